import { expect, it } from 'vitest';
import { isWrite } from '../../world.ts';
import { startCompanies } from '../companies.ts';
import { contactEdits } from '../two-way/both-ways.ts';
import { withBackfills } from './loads.ts';

it('loads parents before children and relations, and spares edits', { timeout: 120_000 }, async () => {
  const parts = { crm: { bulkThreshold: 1, shards: 1 }, syncs: { edits: contactEdits } };
  const world = withBackfills(await startCompanies({}, parts));
  const { reltio, salesforce, account, contact } = world;
  const { jobs } = salesforce.bulk;
  world.quietly(() => {
    world.company('a', ['1', '2']);
    world.company('b', ['3']);
    reltio.relate({ type: 'Subsidiary', start: 'a', end: 'b' });
    reltio.relate({ type: 'Partner', start: 'b', end: 'a', attributes: { Tier: 'Gold' } });
  });
  let ordinaryWrites = 0;
  salesforce.server.intercept = (request) => void (isWrite(request) && ordinaryWrites++);

  const { state, syncs } = await world.backfill({ syncs: ['partners', 'phones', 'owners', 'accounts'] });
  expect(state).toBe('finished');
  expect(syncs.map(({ sync, counts }) => [sync, counts])).toEqual([
    ['accounts', { delivered: 2 }],
    ['phones', { delivered: 3 }],
    ['partners', { delivered: 1 }],
    ['owners', { accepted: 1 }],
  ]);
  expect(jobs.map(({ table }) => table.name)).toEqual(['Account', 'Phone__c', 'Partnership__c']);
  expect([world.phonesOf('a'), world.linksTo('a', 'Phone__c').length]).toEqual([['1', '2'], 2]);
  expect([account('b').Owner_Account__c, ordinaryWrites]).toEqual([account('a').Id, 1]);
  expect(salesforce.records('Partnership__c')).toMatchObject([{ From__c: account('b').Id, Tier__c: 'Gold' }]);

  // A two-way sync takes no bulk job. Its load is no edit, and an edit that no poll has seen yet survives one.
  const ids = world.seed('c', 2, () => ({ Title: 'Loaded' }));
  await world.backfill({ syncs: ['contacts'] });
  const writes = reltio.writes;
  expect((await world.backfill({ syncs: ['edits'] })).syncs).toMatchObject([{ counts: { filtered: 2 } }]);
  expect([reltio.writes, jobs.length]).toEqual([writes, 3]);

  world.quietly(() => ids.map((id) => reltio.patch(id, { Title: 'Older' })));
  world.pipeline.clock.advance(2000);
  salesforce.update(contact('c0').Id, { Title: 'Edited' });
  await world.backfill({ syncs: ['contacts'], keys: ['entities/c0', 'c1'] });
  expect(ids.map((id) => contact(id).Title)).toEqual(['Edited', 'Older']);
  expect(reltio.entity('c0').attributes.Title.find(({ ov }) => ov).value).toBe('Edited');
});
