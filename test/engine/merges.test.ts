import { expect, test } from 'vitest';
import { groupOf } from '../../shared/engine/stack/hint.ts';
import { faultOn } from '../world.ts';
import { startCompanies } from './companies.ts';

const isMerge = ({ url }) => url.pathname.includes('/Soap/');
const keysOf = (world) =>
  world.salesforce
    .records('Account')
    .map(({ Reltio_Id__c }) => Reltio_Id__c)
    .sort();

/** Gives the events of some edits, and keeps them from the queue. */
function eventsOf({ pipeline }, edit) {
  const events = [];
  pipeline.sendEvents = (sent) => events.push(...sent);
  edit();
  delete pipeline.sendEvents;
  return events;
}

test("any number of losers merge into the winner's record, with their children, and an unmerge parts them", async () => {
  const world = await startCompanies();
  const losers = ['a', 'b', 'c'];
  for (const id of losers) world.company(id, ['shared', id]);
  await world.idle();
  world.company('winner', ['shared']);
  await world.idle();
  const { Id } = world.account('winner');

  for (const id of losers) world.reltio.merge('winner', id);
  await world.idle();
  expect(world.salesforce.records('Account')).toMatchObject([{ Id, Reltio_Id__c: 'winner' }]);
  expect(world.linksTo('winner', 'Account')).toEqual([Id]);
  expect(world.phonesOf('winner')).toEqual(['a', 'b', 'c', 'shared']);

  world.reltio.unmerge('b');
  await world.idle();
  expect(keysOf(world)).toEqual(['b', 'winner']);
  expect(world.account('b').Name).toBe('b');
  expect([world.phonesOf('b'), world.phonesOf('winner')]).toEqual([
    ['b', 'shared'],
    ['a', 'c', 'shared'],
  ]);
  expect(world.salesforce.records('Phone__c')).toHaveLength(5);
});

test('the events of a chain of merges work one at a time in reverse, ahead of a create', async () => {
  const world = await startCompanies();
  world.company('a');
  world.company('b');
  await world.idle();
  const events = eventsOf(world, () => {
    world.company('c');
    world.reltio.merge('b', 'a');
    world.reltio.merge('c', 'b');
  });
  for (const event of events.reverse()) {
    world.pipeline.sendEvents([event]);
    await world.idle();
  }
  expect(keysOf(world)).toEqual(['c']);
  expect(await world.counts('accounts')).toMatchObject({ failed: 0, waiting: 0 });
});

test('a loser whose callback never landed leaves no orphan, and a merge with no answer is safe to repeat', async () => {
  const world = await startCompanies();
  world.company('winner');
  await world.idle();
  world.reltio.server.intercept = faultOn(
    ({ url }) => url.pathname.endsWith('/entities'),
    () => {
      world.reltio.merge('winner', 'loser');
      return 'lose-request';
    },
  );
  world.salesforce.server.intercept = faultOn(isMerge, 'lose-response');
  world.company('loser');
  await world.idle();
  expect(keysOf(world)).toEqual(['winner']);
  expect(world.linksTo('winner', 'Account')).toEqual([world.account('winner').Id]);
});

test.each(['leaves', 'stays'])(
  "with merging off each record gets the winner's values, and an unmerge where the link %s gives each its own",
  async (addedCrosswalkOnUnmerge) => {
    const world = await startCompanies({ accounts: { processMerge: false } });
    Object.assign(world.reltio.switches, { addedCrosswalkOnUnmerge });
    world.company('a');
    world.company('b');
    await world.idle();
    world.reltio.merge('a', 'b');
    world.company('a', [], { Name: 'Both' });
    await world.idle();
    expect(world.salesforce.records('Account')).toMatchObject([{ Name: 'Both' }, { Name: 'Both' }]);

    world.reltio.unmerge('b');
    await world.idle();
    expect([world.account('a').Name, world.account('b').Name]).toEqual(['Both', 'b']);
    expect(world.linksTo('b', 'Account')).toEqual([world.account('b').Id]);
    expect(world.reltio.ids('Organization')).toHaveLength(2);
  },
);

test.each([
  [true, 1],
  [false, 2],
])('merges past the brake are held, and a decision of %s leaves %i records', async (approve, records) => {
  const world = await startCompanies({ accounts: { brake: { mergesPerHour: 0 } } });
  world.company('a');
  world.company('b');
  await world.idle();
  world.reltio.merge('a', 'b');
  world.company('a', [], { Name: 'Meanwhile' });
  await world.idle();
  expect(world.salesforce.records('Account')).toMatchObject(Array(2).fill({ Name: 'Meanwhile' }));
  expect(await world.counts('accounts')).toMatchObject({ held: 1 });

  await world.decide(approve, 'accounts');
  world.company('a', [], { Name: 'Both' });
  await world.idle();
  expect(world.salesforce.records('Account')).toMatchObject(Array(records).fill({ Name: 'Both' }));
  expect(await world.counts('accounts')).toMatchObject({ held: 0 });
});

test('the brake counts each record that a merge takes away', async () => {
  const world = await startCompanies({ accounts: { brake: { mergesPerHour: 5 } } });
  const losers = Array.from({ length: 8 }, (_, i) => `l${i}`);
  for (const id of ['w', ...losers]) world.company(id);
  await world.idle();
  world.pipeline.pause();
  for (const id of losers) world.reltio.merge('w', id);
  world.pipeline.resume();
  await world.idle();
  expect(world.salesforce.records('Account').length).toBe(9);
});

test('a winner that inherits a link to a record of an undone merge gets a record of its own', async () => {
  const world = await startCompanies();
  world.company('a');
  world.company('b');
  await world.idle();
  world.salesforce.server.intercept = faultOn(isMerge, () => {
    world.reltio.unmerge('b');
    world.company('c');
    world.reltio.merge('c', 'b');
  });
  world.reltio.merge('a', 'b');
  await world.idle();
  expect(keysOf(world)).toEqual(['a', 'c']);
  expect(await world.counts('accounts')).toMatchObject({ failed: 0 });
});

test("a child's copy that lands on a merge's winner does not outlive its origin", async () => {
  const world = await startCompanies();
  const { reltio } = world;
  for (const id of ['winner', 'loser']) world.company(id);
  await world.idle();
  const isChildCallback = ({ body }) => body.includes('Phone__c');
  reltio.server.intercept = faultOn(isChildCallback, () => {
    world.pipeline.pause('deliver');
    reltio.merge('winner', 'loser');
  });
  world.company('loser', ['1']);
  await world.idle();
  reltio.unmerge('loser');
  await world.idle();
  reltio.remove('loser');
  await world.idle();
  expect(world.linksTo('winner', 'Phone__c')).toHaveLength(1);
  world.pipeline.resume('deliver');
  await world.idle();
  await world.sweep(21);
  expect(world.linksTo('winner', 'Phone__c')).toEqual([]);
  expect(world.salesforce.records('Phone__c')).toEqual([]);
});

test('a part that is unmerged just as its record is merged away gets a new one', async () => {
  const world = await startCompanies();
  const { reltio, salesforce, pipeline } = world;
  const [winner, loser] = ['a', ['b', 'c', 'd'].find((id) => groupOf(id, 4) !== groupOf('a', 4))];
  for (const id of [winner, loser]) world.company(id);
  await world.idle();
  salesforce.server.intercept = faultOn(isMerge, async () => {
    reltio.unmerge(loser);
    await expect
      .poll(async () => (await world.entry(loser, 'accounts')).regrouped, { timeout: 20_000 })
      .toBe(true);
  });
  // The loser's own worker never sees it merged.
  pipeline.pause('intake');
  reltio.merge(winner, loser);
  await world.stack().dispatcher.send([{ sync: 'accounts', key: winner, inputs: 1 }], { hops: 1 });
  await expect.poll(() => reltio.entity(loser).uri, { timeout: 20_000 }).toBe(`entities/${loser}`);
  pipeline.resume('intake');
  await world.idle();
  await world.sweep(11);
  expect(keysOf(world)).toEqual([winner, loser]);
});

test.each([
  ['before any event', () => []],
  ["with only its removal's event", (events) => events],
])('a winner that is found deleted %s spares the children that an unmerge took', async (_, arriving) => {
  const world = await startCompanies();
  const { reltio, salesforce, pipeline } = world;
  const stir = async () => {
    await world.stack().dispatcher.send([{ sync: 'phones', key: 'a', inputs: 1 }], { hops: 1 });
    await world.idle();
  };
  world.company('a', ['1']);
  world.company('b', ['2']);
  await world.idle();
  const kept = salesforce.records('Phone__c').find(({ Number__c }) => Number__c === '2').Id;
  const late = eventsOf(world, () => reltio.merge('a', 'b'));
  await stir();
  late.push(...eventsOf(world, () => reltio.unmerge('b')));
  const removal = eventsOf(world, () => reltio.remove('a'));
  await pipeline.sendEvents(arriving(removal));
  await stir();
  await pipeline.sendEvents([...late, ...removal]);
  await world.idle();
  await world.sweep(11);
  expect(salesforce.records('Phone__c')).toMatchObject([{ Id: kept, Account__c: world.account('b').Id }]);
});

test('a winner that is found deleted before any event spares the one record that an unmerge took', async () => {
  const world = await startCompanies();
  const { reltio, salesforce, pipeline } = world;
  world.company('b');
  await world.idle();
  const { Id } = world.account('b');
  const late = [];
  for (const edits of [
    () => [world.company('a'), reltio.merge('a', 'b')],
    () => [reltio.unmerge('b'), reltio.remove('a')],
  ]) {
    late.push(...eventsOf(world, edits));
    await world.stack().dispatcher.send([{ sync: 'accounts', key: 'a', inputs: 1 }], { hops: 1 });
    await world.idle();
  }
  await pipeline.sendEvents(late);
  await world.idle();
  await world.sweep(11);
  expect(salesforce.records('Account')).toMatchObject([{ Id, Reltio_Id__c: 'b' }]);
});
