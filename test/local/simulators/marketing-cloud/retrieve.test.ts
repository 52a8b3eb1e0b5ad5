import { expect, test } from 'vitest';
import { both, openAccount, where } from './account.ts';

const NOON = `${new Date(Date.now() - 86_400_000).toISOString().slice(0, 10)}T12:00:00`;

test('pages hold 2,500 rows, and a cursor neither goes back nor lasts', async () => {
  const { cloud, clock, retrieve } = await openAccount();
  cloud.addEvents(
    'OpenEvent',
    Array.from({ length: 2501 }, (_, SendID) => ({ SendID, EventDate: `${NOON}Z` })),
  );
  const next = ({ RequestID }) => retrieve(undefined, undefined, undefined, { ContinueRequest: RequestID });
  const first = await retrieve('OpenEvent', 'SendID');
  expect([first.OverallStatus, first.Results.length]).toEqual(['MoreDataAvailable', 2500]);
  expect(await next(first)).toMatchObject({ OverallStatus: 'OK', Results: [{ SendID: '2500' }] });
  expect((await next(first)).OverallStatus).toMatch(/^Error/);
  const small = await retrieve('OpenEvent', 'SendID', undefined, { Options: { BatchSize: 2 } });
  expect((await next(small)).Results).toEqual([{ SendID: '2' }, { SendID: '3' }]);
  cloud.switches.cursorLifetimeMs = 1000;
  clock.advance(1000);
  expect((await next(small)).OverallStatus).toMatch(/^Error/);
});

test('dates are in UTC-6 with no offset, and a late event appears at its own time', async () => {
  const { cloud, clock, column } = await openAccount();
  cloud.addEvents('ClickEvent', [{ EventDate: `${NOON}.870Z` }]);
  cloud.addEvents('ClickEvent', [{ EventDate: `${NOON}Z` }], { lateByMs: 60_000 });
  const local = NOON.replace('T12', 'T06');
  const dates = (filter) => column('ClickEvent', 'EventDate', filter);
  const from = where('EventDate', 'greaterThanOrEqual', local);
  expect(await dates(from)).toEqual([`${local}.87`]);
  clock.advance(60_000);
  const before = where('EventDate', 'lessThan', `${NOON}.870Z`);
  expect(await dates(both(from, 'AND', before))).toEqual([local]);
  expect(await dates(both(before, 'OR', where('EventDate', 'greaterThan', local)))).toHaveLength(2);
  cloud.switches.convertsOffsets = false;
  expect(await dates(both(from, 'AND', before))).toHaveLength(2);
});

test('a refused Retrieve is a 200 with the reason in its status', async () => {
  const { retrieve } = await openAccount();
  const { $: _, ...untyped } = where('ID', 'equals', 1);
  for (const [request, reason] of [
    [['subscriber', 'ID'], 'Unable to find a handler'],
    [['Subscriber', 'ModifiedDate'], 'Property(s) ModifiedDate do not match'],
    [['DataExtensionObject[Guests]', 'Nope'], 'Invalid column name'],
    [['DataExtensionObject[Guests]', 'Id', where('Id', 'like', 'a')], 'not supported'],
    [['List', 'ID', untyped], 'Unknown filter of type FilterPart'],
    [['List', 'ID', where('ID', 'equals')], 'Filter array cannot be null'],
  ])
    expect(await retrieve(...request)).toMatchObject({
      status: 200,
      OverallStatus: expect.stringContaining(reason),
    });
});

test('whatever Describe calls retrievable can be retrieved', async () => {
  const { cloud, send, retrieve } = await openAccount();
  cloud.addSubscribers([{ emailAddress: 'ada@example.com' }]);
  const SendID = cloud.putSend({ 'Email.ID': 4, Subject: 'Hello' });
  cloud.unsubscribe('ada@example.com');
  cloud.addEvents('SentEvent', [{ SendID, ListID: 77 }]);
  cloud.addEvents('SMSMTEvent', [{ 'SMSTriggeredSend.SmsSendId': 's', 'Subscriber.SubscriberKey': 'k' }]);
  cloud.addEvents('SMSMOEvent', [{ 'Keyword.CustomerKey': 'STOP' }]);
  const events = ['OpenEvent', 'ClickEvent', 'BounceEvent', 'SurveyEvent'];
  for (const type of events) cloud.addEvents(type, [{ SendID }]);
  const expected = {
    ...Object.fromEntries(
      events.map((type) => [type, { SendID: String(SendID), Client: { ID: '7000001' } }]),
    ),
    SentEvent: { EventType: 'Sent', PartnerProperties: [{ Name: 'ListID', Value: '77' }] },
    UnsubEvent: { IsMasterUnsubscribed: 'true' },
    SMSMTEvent: { Subscriber: { SubscriberKey: 'k' } },
    SMSMOEvent: { Keyword: { CustomerKey: 'STOP' } },
    Send: { Email: { ID: '4' } },
    Subscriber: { Status: 'Unsubscribed' },
    List: { Type: 'Private' },
    ListSubscriber: { SubscriberKey: 'ada@example.com' },
    DataExtension: { SendableDataExtensionField: { Name: 'Id' } },
    DataExtensionField: { CustomerKey: '[guests-key].[Vip]' },
  };
  const ObjectDefinitionRequest = Object.keys(expected).map((ObjectType) => ({ ObjectType }));
  const { ObjectDefinition } = await send('Describe', { DescribeRequests: { ObjectDefinitionRequest } });
  const found = {};
  for (const { ObjectType, Properties } of ObjectDefinition) {
    const names = Properties.filter(({ IsRetrievable }) => IsRetrievable === 'true').map(({ Name }) => Name);
    [found[ObjectType]] = (await retrieve(ObjectType, names)).Results;
  }
  expect(found).toMatchObject(expected);
  const attributes = ObjectDefinition.flatMap((one) => one.ExtendedProperties?.ExtendedProperty ?? []);
  expect(attributes).toMatchObject([{ Name: 'First Name', MaxLength: '10' }, { DataType: 'date' }]);
});
