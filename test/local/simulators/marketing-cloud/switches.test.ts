import { expect, test } from 'vitest';
import { CHILD, codesOf, NEWS, openAccount, person, row, where } from './account.ts';

const ROWS = 'DataExtensionObject[Guests]';
const code = async (answer) => codesOf(await answer).join();
const status = async (answer) => (await answer).OverallStatus.split(':')[0];

async function stored({ upsert, column }, name, value) {
  await upsert(row({ Id: 'a', [name]: value }));
  return (await column(ROWS, name))[0];
}

async function createUnsubscribed({ cloud, upsert }) {
  await upsert(person('bo', { Status: 'Unsubscribed' }));
  return cloud.subscriber('bo')?.status;
}

async function failListEntry({ cloud, upsert }) {
  await upsert(person('ada', { Lists: { ID: NEWS, Action: 'create' } }, 'new@example.com'));
  return cloud.subscriber('ada').emailAddress;
}

async function unsubscribeByAddress({ cloud, write }) {
  cloud.addSubscribers([{ subscriberKey: 'twin', emailAddress: 'ada@example.com' }]);
  await write('Update', { $: 'Subscriber', EmailAddress: 'ada@example.com', Status: 'Unsubscribed' });
  return cloud.subscriber('twin').status;
}

function unsubscribeInChild({ cloud }) {
  cloud.unit(CHILD).addSubscribers([{ subscriberKey: 'ada', emailAddress: 'ada@example.com' }]);
  cloud.unit(CHILD).unsubscribe('ada');
  return cloud.subscriber('ada').status;
}

async function readSharedTable({ login, retrieve }) {
  await login({ account_id: CHILD });
  return status(retrieve('DataExtensionObject[ENT.Guests]', 'Id'));
}

async function writeInParallel({ cloud, upsert }) {
  cloud.server.latency = { perCallMs: 250, perRecordMs: 0 };
  return (await Promise.all(['a', 'b'].map((Id) => code(upsert(row({ Id })))))).sort().join();
}

const optOut = person('ada', { Status: 'Unsubscribed' });
const between = where('ID', 'between', NEWS, NEWS + 1);

test.each([
  ['valuesIgnoreCase', false, ({ write }) => code(write('Create', person('ADA'))), ['12014', '0']],
  ['updateUpsertsSubscribers', false, ({ upsert }) => code(upsert(person('ada'))), ['0', '68001']],
  ['createdAsUnsubscribed', 'ignored', createUnsubscribed, ['Unsubscribed', 'Active']],
  ['savesDespiteListError', true, failListEntry, ['ada@example.com', 'new@example.com']],
  ['addressReachesEveryKey', true, unsubscribeByAddress, ['Active', 'Unsubscribed']],
  ['repeatedUnsubscribeFails', true, ({ upsert }) => code(upsert(optOut, optOut)), ['0,0', '0,12012']],
  ['childUnsubscribeReachesEnterprise', true, unsubscribeInChild, ['Active', 'Unsubscribed']],
  ['sharedTablePrefixWorks', true, readSharedTable, ['Error', 'OK']],
  ['parallelWritesDeadlock', true, writeInParallel, ['0,0', '0,2']],
  ['unknownColumnFails', true, ({ upsert }) => code(upsert(row({ Id: 'a', X: 1 }))), ['0', '2']],
  ['rowErrorCodeIs', 'outer', ({ upsert }) => code(upsert(row({ Id: '' }))), ['2', '70004']],
  ['padsDecimals', false, (account) => stored(account, 'Spend', '-10'), ['-10.00', '-10']],
  [
    'rowDateOffsetIs',
    'converted',
    (account) => stored(account, 'Born', '2025-07-04T18:00:00Z'),
    ['7/4/2025 6:00:00 PM', '7/4/2025 12:00:00 PM'],
  ],
  [
    'oneValueInFails',
    true,
    ({ retrieve }) => status(retrieve(ROWS, 'Id', where('Id', 'IN', 'a'))),
    ['OK', 'Error'],
  ],
  ['betweenIncludesEnds', false, ({ column }) => column('List', 'ListName', between), [['News'], []]],
  [
    'unsubListIsRetrievable',
    false,
    ({ retrieve }) => status(retrieve('UnsubEvent', 'List.ID')),
    ['OK', 'Error'],
  ],
])('%s set to %s changes the answer', async (name, value, probe, expected) => {
  const answers = [{}, { [name]: value }].map(async (switches) => {
    const account = await openAccount();
    account.cloud.addSubscribers([{ subscriberKey: 'ada', emailAddress: 'ada@example.com', lists: [NEWS] }]);
    Object.assign(account.cloud.switches, switches);
    return probe(account);
  });
  expect(await Promise.all(answers)).toEqual(expected);
});
