import { expect, test } from 'vitest';
import { startWorld } from '../world.ts';

test('a sync with existingId updates the record that it names, and creates, links and deletes nothing', async () => {
  const world = await startWorld({
    sync: {
      to: { connection: 'crm', object: 'Contact' },
      lookups: { firm: { connection: 'crm', object: 'Account', by: 'Id', key: 'Firm' } },
      existingId: 'CrmId',
      fields: { Title: 'Title', Department: 'lookup.firm.Name' },
    },
  });
  const { salesforce: org, reltio } = world;
  const [kept, winner, loser, deleted] = ['kept', 'winner', 'loser', 'deleted'].map((LastName) =>
    org.insert('Contact', { LastName }),
  );
  const firm = org.insert('Account', { Name: 'Acme' });
  org.merge(winner, loser);
  org.delete(deleted);
  for (const [id, CrmId] of Object.entries({ kept, loser, deleted, odd: 'a@example.com' }))
    world.put(id, { CrmId, Title: id, Firm: "no ' id" });
  world.put('blank', { Title: 'blank' });
  await world.idle();
  expect(await world.counts()).toMatchObject({ delivered: 2, failed: 0, filteredBy: { 'no-match': 3 } });
  expect(world.links('kept')).toEqual([]);

  // Only the lookup's key reads this attribute.
  reltio.patch('kept', { Firm: firm.slice(0, 15) });
  reltio.remove('loser');
  await world.idle();
  expect(world.contacts()).toMatchObject([
    { Id: kept, Title: 'kept', Department: 'Acme' },
    { Id: winner, Title: 'loser', Department: null },
  ]);
});
