import { expect, test, vi } from 'vitest';
import { Ledger } from '../../../shared/engine/ledger/ledger.ts';
import { dismissFailures } from '../../../shared/operations/failures.ts';
import { openSite } from '../../../shared/operations/site.ts';
import { faultOn } from '../../world.ts';
import { companySyncs } from '../companies.ts';
import { companyEdits, relationsOf, startCompaniesBothWays } from './both-ways.ts';

test("a merge in Salesforce that is held outlasts the twin's write of a field that no pull reads", async () => {
  const accountEdits = { ...companyEdits.accountEdits, brake: { mergesPerHour: 0 } };
  const accounts = { fields: { Name: 'Name', Description: 'Status' } };
  const world = await startCompaniesBothWays({ accounts }, { syncs: { accountEdits } });
  const { salesforce, reltio } = world;
  for (const id of ['a', 'b']) world.company(id);
  await world.idle();
  // Once its mirror has been compared, the twin no longer reads the record before such a write.
  world.later();
  salesforce.update(world.account('b').Id, { Name: 'Renamed' });
  await world.poll();
  salesforce.merge(world.account('a').Id, world.account('b').Id);
  await world.poll();
  world.company('b', [], { Name: 'Renamed', Status: 'Active' });
  await world.idle();
  expect(await world.counts('accounts')).toMatchObject({ waiting: 1, failed: 0 });

  await world.decide(true, 'accountEdits');
  expect(reltio.entity('b').uri).toBe('entities/a');
  expect(salesforce.records('Account').map(({ Reltio_Id__c }) => Reltio_Id__c)).toEqual(['a']);
});

test('a merge into a record that has no entity yet is carried over once it has one', async () => {
  const accountEdits = { ...companyEdits.accountEdits, filter: "Name != 'Draft'" };
  const world = await startCompaniesBothWays({}, { syncs: { accountEdits } });
  const { salesforce, reltio } = world;
  world.company('a');
  await world.idle();
  const survivor = salesforce.insert('Account', { Name: 'Draft' });
  salesforce.merge(survivor, world.account('a').Id);
  await world.poll();
  salesforce.update(survivor, { Name: 'South' });
  await world.poll();
  expect(reltio.ids('Organization')).toHaveLength(1);
  expect(world.linksTo('a', 'Account')).toEqual([survivor]);
});

test("a child that a merge in Salesforce has moved stays its source's, and goes when that withdraws it", async () => {
  const accountEdits = { ...companyEdits.accountEdits, brake: { mergesPerHour: 0 } };
  const world = await startCompaniesBothWays({}, { syncs: { accountEdits } });
  world.company('a');
  world.company('b', ['1']);
  await world.idle();
  world.salesforce.merge(world.account('a').Id, world.account('b').Id);
  await world.poll();
  expect(world.golden('a', 'Phone', 'Number')).toEqual([]);

  await world.decide(true, 'accountEdits');
  expect(world.phonesOf('a')).toEqual(['1']);
  expect((await world.status()).pending).toBe(0);
  world.company('b', []);
  await world.idle();
  expect([world.golden('a', 'Phone', 'Number'), world.phonesOf('a')]).toEqual([[], []]);
  expect((await world.status()).pending).toBe(0);
});

test('a loser gets a new record if the twin deletes its survivor before the merge is carried over', async () => {
  const world = await startCompaniesBothWays({ accounts: { onFilterExit: 'delete' } });
  const { salesforce } = world;
  world.company('a');
  const loser = salesforce.insert('Account', { Name: 'Typed' });
  salesforce.insert('Phone__c', { Account__c: loser, Number__c: '1' });
  await world.poll();
  const key = world.ownerOf('Organization', loser);
  salesforce.merge(world.account('a').Id, loser);
  world.company('a', [], { Status: 'Inactive' });
  await world.idle();
  await world.poll();
  expect(salesforce.records('Account')).toMatchObject([{ Reltio_Id__c: key, Name: 'Typed' }]);
  expect(world.phonesOf(key)).toEqual(['1']);

  // What was typed is its new record's now, and no copy to take back.
  world.reltio.patch(key, { Status: 'Active' });
  await world.idle();
  expect([world.golden(key, 'Name'), world.golden(key, 'Phone', 'Number')]).toEqual([['Typed'], ['1']]);
  expect(await world.counts('accounts')).toMatchObject({ failed: 0, waiting: 0 });
});

test("a lookup that an unmerge leaves in the other part's record is cleared, although a merge has moved it", async () => {
  const world = await startCompaniesBothWays();
  const { reltio, salesforce } = world;
  for (const id of ['loser', 'owner', 'survivor']) world.company(id);
  await world.idle();
  const record = world.account('loser').Id;
  world.company('winner');
  reltio.merge('winner', 'loser');
  reltio.relate({ type: 'Subsidiary', start: 'owner', end: 'winner' });
  await world.idle();
  expect(world.account('winner')).toMatchObject({ Id: record, Owner_Account__c: world.account('owner').Id });

  // The loser's worker comes after the winner has let go of the record.
  const isRelease = ({ body }) => body.includes('"Reltio_Id__c":null');
  salesforce.server.intercept = faultOn(isRelease, () => {
    salesforce.merge(world.account('survivor').Id, world.account('owner').Id);
  });
  reltio.unmerge('loser');
  await world.idle();
  await world.poll();
  expect(world.account('loser')).toMatchObject({ Id: record, Owner_Account__c: null });
});

test('a lookup that a delete has emptied does not wait for a pull in shadow', async () => {
  const accountEdits = { ...companyEdits.accountEdits, mode: 'shadow' };
  const world = await startCompaniesBothWays({}, { syncs: { accountEdits } });
  for (const id of ['a', 'b']) world.company(id);
  world.reltio.relate({ type: 'Subsidiary', start: 'b', end: 'a' });
  await world.idle();
  await world.poll(12);
  world.salesforce.delete(world.account('b').Id);
  await world.poll();
  expect(await world.counts('ownerEdits')).toMatchObject({ waiting: 0, failed: 0 });
});

test.each([false, true])(
  'a lookup that a person set and a merge has moved is cleared if its relation is removed unseen (unmerged: %s)',
  async (isUnmerged) => {
    const world = await startCompaniesBothWays({ owners: { mode: 'paused' } });
    const { salesforce, reltio } = world;
    for (const id of ['a', 'b', 'c']) world.company(id);
    await world.idle();
    const [a, b, c] = ['a', 'b', 'c'].map((id) => world.account(id).Id);
    salesforce.update(a, { Owner_Account__c: b });
    await world.poll();
    world.later();
    reltio.unrelate(reltio.relationIds('Subsidiary')[0]);
    salesforce.merge(c, b);
    await world.poll();
    if (isUnmerged) reltio.unmerge('b');
    await world.idle();
    await world.redeploy({ syncs: { ...companySyncs(), ...companyEdits } });
    await world.sweep();
    await world.poll();
    expect([world.account('a').Owner_Account__c, reltio.relationIds('Subsidiary')]).toEqual([null, []]);

    world.takeWrites();
    world.company('a', [], { Name: 'Renamed' });
    await world.idle();
    expect(world.takeWrites().flatMap(({ fields }) => fields)).toEqual(['Name']);
  },
);

test('a lookup that a person has just set takes its relation along when an unmerge gives its record away', async () => {
  const world = await startCompaniesBothWays({ owners: { mode: 'paused' } });
  const { reltio, salesforce } = world;
  for (const id of ['loser', 'owner']) world.company(id);
  await world.idle();
  const [record, owner] = ['loser', 'owner'].map((id) => world.account(id).Id);
  world.company('winner');
  reltio.merge('winner', 'loser');
  await world.idle();
  salesforce.update(record, { Owner_Account__c: owner });
  await world.poll();
  expect(relationsOf(world, 'Subsidiary')).toEqual([['owner', 'winner']]);

  reltio.unmerge('loser');
  await world.idle();
  await world.poll();
  expect(relationsOf(world, 'Subsidiary')).toEqual([['owner', 'loser']]);
  expect(world.account('loser')).toMatchObject({ Id: record, Owner_Account__c: owner });
  expect(world.account('winner').Owner_Account__c).toBe(null);
});

test("a new record's link takes no copies although the pull's word of it comes late", async () => {
  const world = await startCompaniesBothWays({}, { crm: { shards: 64 } });
  const { salesforce, reltio, pipeline } = world;
  const { promise: released, resolve: release } = Promise.withResolvers();
  let isFirst = true;
  pipeline.intercept = async ({ action, input }, proceed) => {
    if (isFirst && action === 'SendMessageBatch' && JSON.stringify(input).includes('memo')) {
      isFirst = false;
      await released;
    }
    return proceed();
  };
  const record = salesforce.insert('Account', { Name: 'Typed' });
  await pipeline.invoke('poll');
  const key = await vi.waitUntil(() => world.ownerOf('Organization', record), 20_000);
  world.later();
  world.company('a');
  reltio.merge(key, 'a');
  await vi.waitUntil(
    async () => (await world.entry(key, 'accounts'))?.memo && world.account(key)?.Name === 'a',
    20_000,
  );
  release();
  await world.idle();
  reltio.unmerge('a');
  await world.idle();
  expect(world.golden(key, 'Name')).not.toContain('a');
});

test('with no twin, a merge that a moved child waits for is held once', async () => {
  const accountEdits = { ...companyEdits.accountEdits, brake: { mergesPerHour: 0 } };
  const twins = ['accounts', 'phones', 'owners', 'partners'].map((name) => [name, undefined]);
  const world = await startCompaniesBothWays({}, { syncs: { ...Object.fromEntries(twins), accountEdits } });
  const { salesforce, pipeline } = world;
  const [survivor, loser] = ['North', 'South'].map((Name) => salesforce.insert('Account', { Name }));
  const child = salesforce.insert('Phone__c', { Account__c: loser, Number__c: '1' });
  await world.poll();
  salesforce.merge(survivor, loser);
  await world.stack().dispatcher.send([{ sync: 'phoneEdits', key: child, inputs: 1 }], { hops: 1 });
  await pipeline.idle();
  await world.poll();
  const held = await Array.fromAsync(new Ledger(world.stack().table).parked('held', 'accountEdits'));
  expect(held.flat().map(({ key }) => key)).toEqual([loser]);
});

test('a moved child does not repeat a merge that has failed, and moves once that is dismissed', async () => {
  const world = await startCompaniesBothWays();
  const { salesforce, reltio, pipeline } = world;
  world.company('a');
  world.company('b', ['1']);
  await world.idle();
  const refuse = vi.fn(() => ({ status: 400, body: { errorCode: 131, errorMessage: 'Cannot merge.' } }));
  reltio.server.intercept = faultOn(({ url }) => url.pathname.endsWith('/_sameAs'), refuse, Infinity);
  salesforce.merge(world.account('a').Id, world.account('b').Id);
  await world.poll();
  await world.sweep();
  expect(await world.counts('accountEdits')).toMatchObject({ failed: 1 });
  refuse.mockClear();
  await world.sweep(21);
  expect(refuse).not.toHaveBeenCalled();

  await dismissFailures(
    openSite(pipeline.resources, pipeline.config, { access: pipeline.clientOptions }),
    {},
  );
  await world.idle();
  await world.sweep(21);
  expect(world.golden('a', 'Phone', 'Number')).toEqual(['1']);
  expect(await world.counts('phoneEdits')).toMatchObject({ waiting: 0 });
});
