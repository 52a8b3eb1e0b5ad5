import { expect, test } from 'vitest';
import { faultOn, isCallback } from '../../world.ts';
import { companySyncs } from '../companies.ts';
import { companyEdits, relationsOf, startCompaniesBothWays } from './both-ways.ts';

test('a child that is created, edited, moved and deleted in Salesforce is a value in Reltio', async () => {
  const world = await startCompaniesBothWays();
  const { salesforce } = world;
  world.company('north', ['1']);
  await world.idle();
  const numbers = (id) => world.golden(id, 'Phone', 'Number');

  // Its parent is new too, and may be handled after it.
  const parent = salesforce.insert('Account', { Name: 'South' });
  const child = salesforce.insert('Phone__c', { Account__c: parent, Number__c: '2' });
  await world.poll();
  const south = world.ownerOf('Organization', parent);
  expect([numbers(south), world.phonesOf(south)]).toEqual([['2'], ['2']]);

  salesforce.update(child, { Number__c: '3' });
  await world.poll();
  expect([numbers(south), world.phonesOf(south)]).toEqual([['3'], ['3']]);

  salesforce.update(child, { Account__c: world.account('north').Id });
  await world.poll();
  expect([numbers('north'), numbers(south)]).toEqual([['1', '3'], []]);
  expect(salesforce.records('Phone__c').map(({ Id }) => Id)).toContain(child);

  salesforce.delete(child);
  await world.poll();
  await world.poll(12);
  expect([numbers('north'), world.phonesOf('north'), world.phonesOf(south)]).toEqual([['1'], ['1'], []]);
  expect((await world.status()).pending).toBe(0);
});

test('lookups and junctions that are set, moved and removed in Salesforce are relations in Reltio', async () => {
  const world = await startCompaniesBothWays();
  const { salesforce } = world;
  for (const id of ['a', 'b', 'c']) world.company(id);
  await world.idle();
  const [a, b, c] = ['a', 'b', 'c'].map((id) => world.account(id).Id);
  const both = () => [relationsOf(world, 'Subsidiary'), relationsOf(world, 'Partner')];

  salesforce.update(a, { Owner_Account__c: b });
  const junction = salesforce.insert('Partnership__c', { From__c: a, To__c: b, Tier__c: 'Gold' });
  await world.poll();
  expect(both()).toEqual([[['b', 'a']], [['a', 'b']]]);

  world.takeWrites();
  salesforce.update(a, { Owner_Account__c: c, Name: 'Renamed' });
  salesforce.update(junction, { To__c: c });
  await world.poll();
  expect(both()).toEqual([[['c', 'a']], [['a', 'c']]]);
  expect(salesforce.records('Partnership__c')).toMatchObject([{ Id: junction, To__c: c }]);
  expect(
    world.takeWrites().flatMap(({ fields }) => fields),
    'the lookup never went back',
  ).not.toContain('Owner_Account__c');

  salesforce.update(a, { Owner_Account__c: null });
  salesforce.delete(junction);
  await world.poll();
  await world.poll(12);
  expect(both()).toEqual([[], []]);
  expect([world.account('a').Owner_Account__c, salesforce.records('Partnership__c')]).toEqual([null, []]);
  expect((await world.status()).pending).toBe(0);
});

test('the children of a record that is filtered out come to rest, and follow it once it passes', async () => {
  const accountEdits = { ...companyEdits.accountEdits, filter: "Name != 'Draft'" };
  const world = await startCompaniesBothWays({}, { syncs: { accountEdits } });
  const { salesforce } = world;
  const parent = salesforce.insert('Account', { Name: 'Draft' });
  for (const Number__c of ['1', '2', '3']) {
    salesforce.insert('Phone__c', { Account__c: parent, Number__c });
    await world.poll();
  }
  await world.sweep();
  const calls = salesforce.calls;
  await world.sweep();
  expect([salesforce.calls, (await world.status()).pending]).toEqual([calls, 0]);

  salesforce.update(parent, { Name: 'South' });
  await world.poll();
  expect(world.golden(world.ownerOf('Organization', parent), 'Phone', 'Number')).toEqual(['1', '2', '3']);
});

test('a lookup that is cleared in Salesforce comes back if its relation is from another source', async () => {
  const world = await startCompaniesBothWays();
  for (const id of ['a', 'b']) world.company(id);
  world.reltio.relate({ type: 'Subsidiary', start: 'b', end: 'a' });
  await world.idle();
  await world.poll(12);
  world.salesforce.update(world.account('a').Id, { Owner_Account__c: null });
  await world.poll();
  expect(world.account('a').Owner_Account__c).toBe(world.account('b').Id);
});

test("a new record's lookup reaches Reltio although it was read before the record had an entity", async () => {
  const world = await startCompaniesBothWays();
  world.company('a');
  await world.idle();
  const isCreate = ({ body }) => body.includes('Newcomer');
  world.reltio.server.intercept = faultOn(isCreate, { status: 403 }, Infinity);
  const id = world.salesforce.insert('Account', {
    Name: 'Newcomer',
    Owner_Account__c: world.account('a').Id,
  });
  await world.poll();
  world.reltio.server.intercept = undefined;
  await world.sweep();
  await world.sweep(21);
  expect(relationsOf(world, 'Subsidiary')).toEqual([['a', world.ownerOf('Organization', id)]]);
});

test('a junction that a person has edited leaves with an end that Goldline deletes', async () => {
  const world = await startCompaniesBothWays({ accounts: { onFilterExit: 'delete' } });
  for (const id of ['a', 'b']) world.company(id);
  await world.idle();
  const [From__c, To__c] = ['a', 'b'].map((id) => world.account(id).Id);
  const junction = world.salesforce.insert('Partnership__c', { From__c, To__c, Tier__c: 'Gold' });
  await world.poll();
  world.salesforce.update(junction, { Tier__c: 'Tin' });
  await world.poll();
  world.company('a', [], { Status: 'Inactive' });
  await world.idle();
  expect(world.salesforce.records('Partnership__c')).toEqual([]);
});

test.each([[['land-late']], [['land-late', 'lose-response']]])(
  "a first upsert that lands late is not taken for a person's edit (%j)",
  async (faults) => {
    const world = await startCompaniesBothWays();
    const left = [...faults];
    world.salesforce.server.intercept = ({ body }) => (body.includes('North') ? left.shift() : undefined);
    for (const Name of ['North', 'South']) {
      world.company('a', [], { Name });
      await world.idle();
      await world.poll();
    }
    // The read before this write shows the last one to have landed.
    world.company('b');
    world.reltio.relate({ type: 'Subsidiary', start: 'b', end: 'a' });
    await world.idle();
    world.later();
    await world.salesforce.server.landLateRequests();
    expect(world.account('a').Name).toBe('North');
    await world.poll();
    await world.sweep(11);
    expect([world.golden('a', 'Name'), world.account('a').Name]).toEqual([['South'], 'South']);
  },
);

test('a child that is edited to the value of a sibling keeps the edit, and its own value gets a new record', async () => {
  const world = await startCompaniesBothWays({ phones: { brake: { mergesPerHour: 0 } } });
  const { salesforce } = world;
  world.company('north');
  await world.idle();
  salesforce.insert('Phone__c', { Account__c: world.account('north').Id, Number__c: '2' });
  await world.poll();
  world.company('north', ['1']);
  await world.idle();
  const edited = salesforce.records('Phone__c').find(({ Number__c }) => Number__c === '1');
  salesforce.update(edited.Id, { Number__c: '2' });
  await world.poll();
  expect(salesforce.records('Phone__c').find(({ Id }) => Id === edited.Id).Number__c).toBe('2');
  expect(world.phonesOf('north')).toEqual(['1', '2', '2']);
});

test('a value does not take over the child of a record that was deleted in Salesforce', async () => {
  const world = await startCompaniesBothWays();
  const { salesforce } = world;
  world.company('north', ['1']);
  await world.idle();
  const [edited] = salesforce.records('Phone__c');
  const deleted = salesforce.insert('Phone__c', { Account__c: edited.Account__c, Number__c: '2' });
  await world.poll();
  salesforce.delete(deleted);
  salesforce.update(edited.Id, { Number__c: '3' });
  await world.poll();
  expect(world.phonesOf('north')).toEqual(['1', '3']);
});

test("a new record's lookup reaches Reltio once the record that it names passes the filter", async () => {
  const accountEdits = { ...companyEdits.accountEdits, filter: "Name != 'Draft'" };
  const world = await startCompaniesBothWays({}, { syncs: { accountEdits } });
  const { salesforce } = world;
  const owner = salesforce.insert('Account', { Name: 'Draft' });
  const other = salesforce.insert('Account', { Name: 'Draft' });
  const owned = salesforce.insert('Account', { Name: 'South', Owner_Account__c: owner });
  salesforce.insert('Partnership__c', { From__c: owner, To__c: other, Tier__c: 'Gold' });
  await world.poll();
  for (const id of [owner, other]) {
    await world.sweep();
    salesforce.update(id, { Name: 'North' });
    await world.poll();
  }
  const entitiesOf = (...ids) => ids.map((id) => world.ownerOf('Organization', id));
  expect(relationsOf(world, 'Subsidiary')).toEqual([entitiesOf(owner, owned)]);
  expect(relationsOf(world, 'Partner')).toEqual([entitiesOf(owner, other)]);
});

test("a child of the twin's new record reaches Reltio however late that record's link comes", async () => {
  const others = ['phones', 'owners', 'partners', 'ownerEdits', 'partnerEdits'];
  const syncs = Object.fromEntries(others.map((name) => [name, undefined]));
  const world = await startCompaniesBothWays({}, { syncs, crm: { maxRetries: 3, delayBetweenRetries: 1 } });
  const { salesforce, reltio } = world;
  const refusal = { status: 200, body: [{ successful: false, errors: { errorCode: 804 } }] };
  reltio.server.intercept = faultOn(isCallback, refusal, Number.POSITIVE_INFINITY);
  world.company('north');
  await world.idle();
  salesforce.insert('Phone__c', { Account__c: world.account('north').Id, Number__c: '1' });
  await world.poll();
  expect(await world.counts('phoneEdits')).toMatchObject({ waiting: 0, delivered: 0 });

  reltio.server.intercept = undefined;
  await world.sweep();
  expect(world.golden('north', 'Phone', 'Number')).toEqual(['1']);
});

test('an edit is not taken for a trigger although a delete has since touched the record in our name', async () => {
  const world = await startCompaniesBothWays();
  const { salesforce, reltio } = world;
  for (const id of ['a', 'b']) world.company(id);
  await world.idle();
  world.later();
  salesforce.update(world.account('a').Id, { Name: 'Typed', Owner_Account__c: world.account('b').Id });
  reltio.remove('b');
  await world.idle();
  await world.poll();
  expect(world.golden('a', 'Name')).toEqual(['Typed']);
});

test('a lookup that a person set is cleared if its relation is removed before the twin has read it', async () => {
  const owners = { mode: 'paused' };
  const world = await startCompaniesBothWays({ owners });
  const { salesforce, reltio } = world;
  for (const id of ['a', 'b']) world.company(id);
  await world.idle();
  salesforce.update(world.account('a').Id, { Owner_Account__c: world.account('b').Id });
  await world.poll();
  const [key] = reltio.relationIds('Subsidiary');
  world.pipeline.pause('intake');
  reltio.unrelate(key);
  await world.redeploy({ syncs: { ...companySyncs(), ...companyEdits } });
  await world.sweep();
  world.pipeline.resume('intake');
  await world.idle();
  expect(world.account('a').Owner_Account__c).toBe(null);
});

test("an edit does not end a junction's relation because Goldline has deleted one of its ends", async () => {
  const world = await startCompaniesBothWays({
    accounts: { onFilterExit: 'delete' },
    partners: { mode: 'paused' },
  });
  for (const id of ['a', 'b']) world.company(id);
  await world.idle();
  const [From__c, To__c] = ['a', 'b'].map((id) => world.account(id).Id);
  const junction = world.salesforce.insert('Partnership__c', { From__c, To__c, Tier__c: 'Gold' });
  await world.poll();
  world.company('a', [], { Status: 'Inactive' });
  await world.idle();
  world.later();
  world.salesforce.update(junction, { Tier__c: 'Tin' });
  await world.poll();
  expect(relationsOf(world, 'Partner')).toEqual([['a', 'b']]);
  const [relation] = world.reltio.relationIds('Partner');
  expect(world.reltio.relation(relation).attributes.Tier).toMatchObject([{ value: 'Tin' }]);
});

test.each([
  [true, []],
  [false, ['2']],
])(
  'a child keeps its value while the clearing of its parent is held (approved: %s)',
  async (isApproved, left) => {
    const phoneEdits = { ...companyEdits.phoneEdits, brake: { clearsPerHour: 0 } };
    const world = await startCompaniesBothWays({}, { syncs: { phoneEdits } });
    world.company('a');
    await world.idle();
    const child = world.salesforce.insert('Phone__c', { Account__c: world.account('a').Id, Number__c: '1' });
    await world.poll();
    world.later();
    world.salesforce.update(child, { Account__c: null, Number__c: '2' });
    await world.poll();
    expect(world.golden('a', 'Phone', 'Number')).toEqual(['2']);
    await world.decide(isApproved, 'phoneEdits');
    expect(world.golden('a', 'Phone', 'Number')).toEqual(left);
  },
);
