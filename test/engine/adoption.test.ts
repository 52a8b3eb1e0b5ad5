import { expect, test } from 'vitest';
import { startWorld } from '../world.ts';
import { startCompanies } from './companies.ts';

const withEmail = (Email) => ({ Email: { Email } });

test('matchOn adopts a single match, holds several, and never gives one record to two entities', async () => {
  const world = await startWorld({ sync: { matchOn: ['Email'] } });
  const insert = (Email) => world.salesforce.insert('Contact', { LastName: 'Old', Email });
  const [single] = ['one@example.com', 'two@example.com', 'two@example.com', 'shared@example.com'].map(
    insert,
  );
  world.put('single', withEmail('ONE@example.com'));
  world.put('several', withEmail('two@example.com'));
  for (const id of ['twin1', 'twin2', 'twin3']) world.put(id, withEmail('shared@example.com'));
  world.put('none');
  await world.idle();

  expect(world.links('single')).toEqual([single]);
  expect(world.contacts()).toHaveLength(7);
  expect(world.reltio.ids('Contact')).toHaveLength(6);
  expect(await world.counts()).toMatchObject({ held: 1, delivered: 5 });

  await world.decide(true);
  expect(world.contacts()).toHaveLength(8);
});

test("a duplicate rule's single match is linked, and a pure link carries no values", async () => {
  const to = { connection: 'crm', object: 'Contact', externalId: 'Reltio_Id__c', linkDuplicates: true };
  const world = await startWorld({ sync: { to, callback: 'link' } });
  const Id = world.salesforce.insert('Contact', { LastName: 'Old', Email: 'ada@example.com' });
  world.salesforce.duplicateRule = { object: 'Contact', fields: ['Email'], action: 'block' };
  world.put('ada', withEmail('ada@example.com'));
  await world.idle();
  expect(world.contacts()).toMatchObject([{ Id, LastName: 'ada' }]);
  expect(world.reltio.entity('ada').crosswalks.find(({ value }) => value === Id).attributes).toEqual([]);
});

test('a tenant and an org that only crosswalks link gain no record when every entity changes', async () => {
  const withNoKey = (object) => ({ to: { connection: 'crm', object } });
  const world = await startCompanies({ accounts: withNoKey('Account'), phones: withNoKey('Phone__c') });
  const { reltio, salesforce } = world;
  const ids = Array.from({ length: 30 }, (_, index) => `a${index}`);
  const link = (sourceTable, value, attributes) => ({ type: 'Salesforce', sourceTable, value, attributes });
  // Their events are still in the queue at the cut-over.
  world.pipeline.pause();
  for (const id of ids) {
    const account = salesforce.insert('Account', { Name: id });
    const phone = salesforce.insert('Phone__c', { Number__c: '1', Account__c: account });
    const crosswalks = [
      link('Account', account, { Name: id }),
      link('Phone__c', phone, { Phone: { Type: 'Work', Number: '1' } }),
    ];
    world.company(id, ['1'], {}, { crosswalks });
  }
  world.pipeline.resume();
  await world.idle();
  for (const id of ids) reltio.patch(id, { Name: 'Renamed', Phone: { Type: 'Work', Number: '2' } });
  await world.idle();

  expect(world.takeWrites().filter(({ operation }) => operation !== 'update')).toEqual([]);
  expect(salesforce.records('Account')).toMatchObject(Array(30).fill({ Name: 'Renamed' }));
  expect(salesforce.records('Phone__c')).toMatchObject(Array(30).fill({ Number__c: '2' }));
});

test('an erasure deletes the record and its children whatever onDelete says, and leaves no trace of a value', async () => {
  const world = await startCompanies({ accounts: { onDelete: 'keep' } });
  world.company('a', ['1']);
  await world.idle();
  const [child] = (await world.entry('a', 'phones')).children;
  world.reltio.erase('a');
  await world.idle();

  expect([...world.salesforce.records('Account'), ...world.salesforce.records('Phone__c')]).toEqual([]);
  for (const [key, sync] of [
    ['a', 'accounts'],
    ['a', 'phones'],
    [child, 'phones'],
  ]) {
    const { hashes, memo, part, history } = await world.entry(key, sync);
    expect([hashes, memo, part, history]).toEqual(Array(4).fill(undefined));
  }
});

test('two entities that matched one record in shadow mode do not both adopt it', async () => {
  const sync = { matchOn: ['Email'] };
  const world = await startWorld({ crm: { shards: 1 }, sync: { ...sync, mode: 'shadow' } });
  world.salesforce.insert('Contact', { LastName: 'Old', Email: 'home@example.com' });
  const put = (Title) =>
    ['a', 'b'].map((id) => world.put(id, { Title, Email: { Email: 'home@example.com' } }));
  put('one');
  await world.idle();
  await world.redeploy({ crm: { shards: 1 }, sync });
  put('two');
  await world.idle();
  await world.sweep();
  expect([world.contacts().length, world.reltio.ids('Contact').length]).toEqual([2, 2]);
});

test("another connector's copy that a shadow sync has seen does not outlive its origin", async () => {
  const world = await startWorld({ sync: { mode: 'shadow' } });
  const value = world.salesforce.insert('Contact', { LastName: 'ada', Title: 'Buyer' });
  const crosswalks = [{ type: 'Salesforce', sourceTable: 'Contact', value, attributes: { Title: 'Buyer' } }];
  world.put('ada', { Title: 'Buyer' }, { crosswalks });
  await world.idle();
  await world.redeploy({});
  world.reltio.patch('ada', { Title: null });
  await world.idle();
  expect(world.contacts()).toMatchObject([{ Title: null }]);
});
