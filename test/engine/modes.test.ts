import { expect, test } from 'vitest';
import { startWorld } from '../world.ts';

test('a shadow sync records what it would write, and writes nothing anywhere', async () => {
  const world = await startWorld({ sync: { mode: 'shadow' } });
  await world.putMany(2);
  expect(world.contacts()).toEqual([]);
  expect(world.reltio.writes).toBe(0);
  expect(await world.counts()).toMatchObject({ filteredBy: { 'shadow-upsert': 2 } });
  expect((await world.entry('c0')).history).toEqual([[expect.any(Number), 'filtered:shadow-upsert']]);

  await world.redeploy({});
  world.reltio.patch('c0', { Title: 'Chief' });
  await world.idle();
  expect(world.contacts()).toMatchObject([{ LastName: 'c0', Title: 'Chief' }]);
});

test('a paused sync parks its work for longer than a queue would keep it, deletes too', async () => {
  const world = await startWorld();
  await world.putMany(2);
  await world.redeploy({ sync: { mode: 'paused' } });
  const calls = world.salesforce.calls;
  world.reltio.patch('c0', { Title: 'Chief' });
  world.reltio.remove('c1');
  await world.idle();
  await world.sweep(30 * 24 * 60);
  expect(world.salesforce.calls).toBe(calls);
  expect(await world.status()).toMatchObject({
    pending: 2,
    syncs: { contacts: { problem: { code: 'PAUSED' } } },
  });

  await world.redeploy({});
  await world.sweep();
  expect(world.contacts()).toMatchObject([{ Title: 'Chief' }]);
  expect(await world.counts()).toMatchObject({ delivered: 4, waiting: 0 });
});

test('a misspelt attribute stops its sync by name, blanks nothing, and loses nothing', async () => {
  const accounts = {
    from: { connection: 'mdm', entityType: 'Organization' },
    to: { connection: 'crm', object: 'Account', externalId: 'Reltio_Id__c' },
    fields: { Name: 'Name' },
  };
  const withTitle = (Title) => ({ sync: { fields: { LastName: 'LastName', Title } }, syncs: { accounts } });
  const world = await startWorld(withTitle('Title'));
  await world.putMany(1, () => ({ Title: 'Buyer' }));
  await world.redeploy(withTitle('Titel'));
  world.reltio.patch('c0', { LastName: 'Okafor' });
  world.reltio.put({ type: 'Organization', attributes: { Name: 'Example Ltd' } });
  await world.idle();

  expect(world.contacts()).toMatchObject([{ LastName: 'c0', Title: 'Buyer' }]);
  expect(world.salesforce.records('Account')).toHaveLength(1);
  const { waiting, problem } = await world.counts();
  expect(waiting).toBe(1);
  expect(problem.message).toMatch(/Titel.*Did you mean Title\?/);

  await world.redeploy(withTitle('Title'));
  await world.sweep();
  expect(world.contacts()).toMatchObject([{ LastName: 'Okafor', Title: 'Buyer' }]);
});

test('after a change of shard count, queued work waits for old workers and then goes to its new group', async () => {
  const world = await startWorld();
  await world.putMany(20);
  world.pipeline.pause('deliver');
  await world.putMany(20, () => ({ Title: 'Chief' }));
  await world.redeploy({ crm: { shards: 3 } });
  world.takeWrites();
  world.pipeline.resume('deliver');
  await world.idle();
  expect(world.takeWrites()).toEqual([]);

  await world.sweep(3);
  expect(world.contacts().filter(({ Title }) => Title === 'Chief')).toHaveLength(20);
  expect(await world.counts()).toMatchObject({ delivered: 40, waiting: 0 });
});
