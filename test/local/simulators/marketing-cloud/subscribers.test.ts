import { expect, test } from 'vitest';
import { codesOf, NEWS, openAccount, pairs, person, where } from './account.ts';

const onNews = (Action, Status) => ({ Lists: { ID: NEWS, Status, Action } });

async function withAda(options) {
  const account = await openAccount(options);
  account.cloud.addSubscribers([{ subscriberKey: 'ada', emailAddress: 'ada@example.com', lists: ['News'] }]);
  return account;
}

test('keys ignore case and may share an address, and attributes come along with ID', async () => {
  const { cloud, upsert, write, retrieve, column } = await withAda();
  const Attributes = pairs({ 'first name': ' A&da', Unknown: 'dropped' });
  await upsert(person('ADA', { Attributes }, 'ada@example.com'), person('twin', {}, 'ADA@example.com'));
  expect(cloud.subscriber('ada').attributes).toEqual({ 'First Name': ' A&da' });
  const addresses = where('EmailAddress', 'IN', 'Ada@Example.com', 'ada@example.com');
  expect(await column('Subscriber', 'SubscriberKey', addresses)).toEqual(['ada', 'twin']);
  expect((await retrieve('Subscriber', 'ID')).Results[0].Attributes).toEqual(
    pairs({ 'First Name': ' A&da', Joined: '' }),
  );
  expect((await retrieve('Subscriber', 'Status')).Results[0]).toEqual({ Status: 'Active' });
  expect(codesOf(await write('Delete', { $: 'Subscriber', SubscriberKey: 'twin' }))).toEqual([0]);
  expect(cloud.log.map(({ operation, key }) => `${operation} ${key}`)).toEqual([
    'update ada',
    'create twin',
    'delete twin',
  ]);
});

test('without subscriber keys the address is the identity, and only an ID can change it', async () => {
  const { cloud, upsert } = await withAda({ subscriberPrimaryKey: 'email-address' });
  await upsert(person('ada', {}, 'new@example.com'));
  const rename = (EmailAddress) => ({ $: 'Subscriber', ID: cloud.subscribers()[0].id, EmailAddress });
  expect(codesOf(await upsert(rename('new@example.com'), rename('third@example.com')))).toEqual([12007, 0]);
  expect(cloud.subscribers().map(({ subscriberKey }) => subscriberKey)).toEqual([
    'third@example.com',
    'new@example.com',
  ]);
});

test('each bad subscriber fails alone, with its code, and changes nothing', async () => {
  const { cloud, write } = await withAda();
  cloud.barredAddresses.set('trap@example.com', 12002);
  const created = await write(
    'Create',
    person('ada'),
    person('b', {}, 'b@'),
    person('trap'),
    person('c', { Status: 'Bounced' }),
    person('d', { Attributes: pairs({ Joined: '2025-02-30' }) }),
    person('e', { Lists: { ID: 5 } }),
    person('f', onNews('update')),
  );
  expect(codesOf(created)).toEqual([12014, 12000, 12002, 12016, 12004, 13000, 13007]);
  expect(
    codesOf(await write('Update', person('b'), person('ada', onNews('create'), 'new@example.com'))),
  ).toEqual([12001, 13006]);
  expect(cloud.subscribers()).toMatchObject([{ emailAddress: 'ada@example.com' }]);
});

test.each([
  ['a write with no status', undefined, {}, [{}], 0],
  ['a list entry with no status', 'News', {}, [onNews('upsert')], 0],
  ['Active', undefined, {}, [{ Status: 'Active' }], 1],
  ['Active on the list', 'News', {}, [onNews('upsert', 'Active')], 1],
  ['leaving the list and joining again', 'News', {}, [onNews('delete'), onNews('create')], 1],
  ['no status, by switch', undefined, { omittedStatusReactivates: true }, [{}], 1],
  ['no list status, by switch', 'News', { listEntryWithoutStatusReactivates: true }, [onNews('upsert')], 1],
  [
    'joining a list, by switch',
    undefined,
    { joiningListReactivatesMaster: true },
    [onNews('upsert', 'Active')],
    2,
  ],
])('whether an opt-out survives %s', async (_, list, switches, writes, undone) => {
  const { cloud, upsert } = await withAda();
  Object.assign(cloud.switches, switches);
  cloud.unsubscribe('ada', { list });
  await upsert(...writes.map((rest) => person('ada', rest)));
  expect(cloud.members(list ?? 'All Subscribers')[0].status).toBe(undone ? 'Active' : 'Unsubscribed');
  expect(cloud.resubscribed).toHaveLength(undone);
});

test('deleting someone and adding them again undoes their opt-out', async () => {
  const { cloud, write } = await withAda();
  cloud.unsubscribe('ada');
  await write('Delete', person('ada'));
  await write('Create', person('ada'));
  expect(cloud.subscriber('ada')).toMatchObject({ status: 'Active', lists: {} });
  expect(cloud.resubscribed).toEqual([{ subscriberKey: 'ada', listId: cloud.listId('All Subscribers') }]);
});

test('LogUnsubEvent leaves a list with an event, or all email with none', async () => {
  const { cloud, send, column } = await withAda();
  cloud.addEvents('SentEvent', [{ SendID: 9, SubscriberKey: 'ada', ListID: NEWS }]);
  const execute = async (...requests) =>
    codesOf(
      await send('Execute', {
        Requests: requests.map((one) => ({ Name: 'LogUnsubEvent', Parameters: pairs(one) })),
      }),
    );
  const ada = { SubscriberKey: 'ada' };
  const refused = [{ ...ada, JobID: 8 }, {}, { Reason: 'x' }, { EmailAddress: 'ada@example.com' }];
  expect(await execute(...refused)).toEqual([400, 402, 403, 404]);
  expect(await execute({ ...ada, JobID: 9 }, { ...ada, ListID: NEWS })).toEqual([0, 401]);
  expect(await column('ListSubscriber', 'Status', where('SubscriberKey', 'equals', 'ADA'))).toEqual([
    'Active',
    'Unsubscribed',
  ]);
  expect(await execute(ada, ada)).toEqual([0, 12012]);
  expect(cloud.subscriber('ada').status).toBe('Unsubscribed');
  expect(cloud.events('UnsubEvent')).toMatchObject([
    { SendID: 9, 'List.ID': NEWS, IsMasterUnsubscribed: false },
  ]);
});

test('a list is upserted by its key or id, and by name alone is made again', async () => {
  const { upsert, write, column } = await openAccount();
  const list = (CustomerKey, ListName) => ({ $: 'List', CustomerKey, ListName });
  const { NewID } = (await write('Create', list('k', 'One'))).Results[0];
  expect(
    codesOf(await upsert(list('k', 'Two'), list(undefined, 'News'), list('long', 'x'.repeat(51)))),
  ).toEqual([0, 0, 13010]);
  expect(await column('List', 'ListName')).toEqual(['All Subscribers', 'News', 'Two', 'News']);
  expect(await column('List', 'ID', where('ListName', 'like', 'w'))).toContain(NewID);
});
