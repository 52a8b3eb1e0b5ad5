import { expect, it } from 'vitest';
import { openOrg, refusalOf } from './org.ts';

async function openSeededOrg() {
  const opened = await openOrg();
  const AccountId = opened.org.insert('Account', { Name: 'Acme' });
  const contacts = [
    { Key__c: 'a', LastName: "O'Neil", Score__c: 10, Birthdate: '1990-05-01', AccountId },
    { Key__c: 'A', LastName: 'back\\slash', Score__c: 2, Title: '50% off', Seen__c: '2027-01-15T10:00:00Z' },
    { Key__c: 'b', LastName: 'Chen', Title: '500 club', DoNotCall: true },
  ];
  return { ...opened, ids: contacts.map((contact) => opened.org.insert('Contact', contact)) };
}

it('filters, orders and limits as SOQL does', async () => {
  const { org, query, ids } = await openSeededOrg();
  const keysWhere = async (clauses) =>
    (await query(`select key__c from contact ${clauses}`)).body.records?.map(({ Key__c }) => Key__c).join('');
  const expected = {
    "WHERE Key__c = 'A'": 'A',
    "WHERE LastName = 'CHEN'": 'b',
    "WHERE LastName IN ('back\\\\slash', 'o\\'neil')": 'aA',
    "WHERE Title != '50% off'": 'ab',
    "WHERE Title NOT IN ('500 club')": 'aA',
    'WHERE Title = null': 'a',
    "WHERE Title LIKE '50%'": 'Ab',
    "WHERE Title LIKE '50\\%%'": 'A',
    "WHERE LastName LIKE 'c_EN'": 'b',
    'WHERE Score__c < 9.5': 'A',
    'WHERE Birthdate >= 1990-05-01': 'a',
    'WHERE Seen__c = 2027-01-15T11:00:00+01:00': 'A',
    "WHERE Key__c = 'a' OR (DoNotCall = true AND (NOT Score__c > 0))": 'ab',
    "WHERE Key__c = 'b' OR LastName = 'Chen'": 'b',
    "WHERE Account.Name = 'acme'": 'a',
    [`WHERE Id IN ('${ids[2].slice(0, 15)}', '${ids[0]}')`]: 'ab',
    'ORDER BY Score__c': 'bAa',
    'ORDER BY LastName': 'Aba',
    'ORDER BY DoNotCall DESC, Score__c DESC NULLS LAST LIMIT 2': 'ba',
  };
  const actual = {};
  for (const clauses of Object.keys(expected)) actual[clauses] = await keysWhere(clauses);
  expect(actual).toEqual(expected);

  org.update(ids[1], { Key__c: 'z' });
  expect([await keysWhere("WHERE Key__c = 'A'"), await keysWhere("WHERE Key__c = 'z'")]).toEqual(['', 'z']);
});

it('refuses what Salesforce refuses', async () => {
  const { query } = await openOrg();
  const expected = {
    "LastName = 'O'Neil'": 'MALFORMED_QUERY',
    "LastName = 'a\\zb'": 'MALFORMED_QUERY',
    "LastName = 'a\nb'": 'MALFORMED_QUERY',
    'Id IN ()': 'MALFORMED_QUERY',
    'Title = null AND Email = null OR Phone = null': 'MALFORMED_QUERY',
    "Birthdate = '1990-05-01'": 'INVALID_FIELD',
    'LastName = 5': 'INVALID_FIELD',
    "Description = 'x'": 'INVALID_FIELD',
    'Nope.Name = null': 'INVALID_FIELD',
    "Id = 'abc'": 'INVALID_QUERY_FILTER_OPERATOR',
  };
  for (const [condition, code] of Object.entries(expected))
    expect(refusalOf(await query(`SELECT Id FROM Contact WHERE ${condition}`)), condition).toBe(
      `400 ${code}`,
    );
  expect(refusalOf(await query('SELECT Id, id FROM Contact'))).toBe('400 INVALID_FIELD');
  expect(refusalOf(await query('SELECT Id FROM Nope'))).toBe('400 INVALID_TYPE');
});

it('nests parent fields, and counts', async () => {
  const { query } = await openSeededOrg();
  const { records } = (await query('SELECT account.name, Account.Owner.Username FROM Contact LIMIT 2')).body;
  expect(records).toMatchObject([
    { Account: { Name: 'Acme', Owner: { Username: 'ordinary@example.com' } } },
    { Account: null },
  ]);
  expect((await query('SELECT COUNT() FROM Contact')).body).toEqual({
    totalSize: 3,
    done: true,
    records: [],
  });
});

it('pages through a cursor that keeps deleted rows and lasts two days', async () => {
  const { org, clock, get, query, ids } = await openSeededOrg();
  Object.assign(org.switches, { queryPageSize: 2, sessionTimeoutMs: Infinity });
  org.delete(ids[2]);
  const first = (await query('SELECT Id FROM Contact', 'queryAll')).body;
  expect(first).toMatchObject({ totalSize: 3, done: false, records: [{ Id: ids[0] }, { Id: ids[1] }] });
  expect((await get(first.nextRecordsUrl)).body).toMatchObject({ done: true, records: [{ Id: ids[2] }] });
  clock.advance(2 * 86_400_000);
  expect(refusalOf(await get(first.nextRecordsUrl))).toBe('400 INVALID_QUERY_LOCATOR');
});
