import { expect, it } from 'vitest';
import { openOrg } from './org.ts';

const objects = [
  { name: 'Contact', fields: {}, lookups: [{ to: 'account' }] },
  {
    name: 'Site__c',
    fields: { Account__c: 'text' },
    lookups: [
      { to: 'Account', relationshipName: 'Sites__r', masterDetail: true },
      { field: 'Keeper__c', to: 'Contact' },
    ],
  },
];

it('describes the lookups that the config names, and reuses a stock one', async () => {
  const { get } = await openOrg({ objects });
  const { body } = await get('/sobjects/Account/describe');
  expect(body.mergeable).toBe(true);
  expect(
    body.childRelationships.filter(({ relationshipName }) => relationshipName).map(Object.values),
  ).toEqual([
    ['Account', 'ParentId', 'ChildAccounts', false],
    ['Contact', 'AccountId', 'Contacts', true],
    ['AccountContactRelation', 'AccountId', 'AccountContactRelations', true],
    ['Site__c', 'Account__c', 'Sites__r', true],
  ]);
});

it('deletes details with their master, clears plain lookups, and fixes the ends of a relation', async () => {
  const { org } = await openOrg({ objects });
  const AccountId = org.insert('Account', { Name: 'A' });
  const ContactId = org.insert('Contact', { LastName: 'L' });
  const relation = org.insert('AccountContactRelation', { AccountId, ContactId });
  expect(() => org.update(relation, { AccountId })).toThrow('INVALID_FIELD_FOR_INSERT_UPDATE');
  expect(() => org.insert('Site__c', {})).toThrow('[Account__c]');
  org.insert('Site__c', { Account__c: AccountId, Keeper__c: ContactId });
  org.delete(ContactId);
  expect([org.records('Site__c'), org.records('AccountContactRelation')]).toMatchObject([
    [{ Keeper__c: null }],
    [],
  ]);
  org.delete(AccountId);
  expect(org.records('Site__c')).toEqual([]);
});

it('takes any record type id unless a saved schema lists them', async () => {
  const recordTypes = [{ developerName: 'Staff' }, { id: '012000000000001', developerName: 'Staff' }];
  const drafted = await openOrg({ objects: [{ name: 'Contact', fields: {}, recordTypes }] });
  const { body } = await drafted.get('/sobjects/Contact/describe');
  expect(body.recordTypeInfos).toMatchObject([{ recordTypeId: '012000000000001AAA' }, { master: true }]);
  const saved = await openOrg({ savedSchemas: { Contact: body } });
  const insert = ({ org }, RecordTypeId) => org.insert('Contact', { LastName: 'L', RecordTypeId });
  expect(insert(drafted, '012000000000002')).toMatch(/^003/);
  expect(insert(saved, '012000000000001')).toMatch(/^003/);
  expect(() => insert(drafted, '001000000000002')).toThrow('MALFORMED_ID');
  expect(() => insert(saved, '012000000000002')).toThrow('INVALID_CROSS_REFERENCE_KEY');
});

it('turns person accounts on when a person field is named', async () => {
  const { org, get } = await openOrg({ objects: [{ name: 'Account', fields: { Tier__pc: 'text' } }] });
  const { body } = await get('/sobjects/Account/describe');
  const [business, person] = body.recordTypeInfos.map(({ recordTypeId }) => recordTypeId);
  const ada = org.insert('Account', { RecordTypeId: '012000000000009', LastName: 'Okafor', Tier__pc: 'A' });
  org.insert('Account', { FirstName: 'Bo', LastName: 'Chen', PersonMailingCity: 'Leeds' });
  const firm = org.insert('Account', { Name: 'Firm' });
  expect(org.records('Account')).toMatchObject([
    { IsPersonAccount: true, Name: 'Okafor' },
    { IsPersonAccount: true, Name: 'Bo Chen', RecordTypeId: person },
    { IsPersonAccount: false, RecordTypeId: business },
  ]);
  expect(() => org.insert('Account', { RecordTypeId: person })).toThrow('[LastName]');
  expect(() => org.update(firm, { LastName: 'L' })).toThrow('INVALID_FIELD_FOR_INSERT_UPDATE');
  expect(() => org.merge(ada, firm)).toThrow('MERGE_FAILED');
  expect(() => org.update(firm, { RecordTypeId: person, Site: 'HQ' })).toThrow('INVALID_PERSON_ACCOUNT');
  org.update(firm, { RecordTypeId: person });
  expect(org.records('Account').at(-1)).toMatchObject({ IsPersonAccount: true, LastName: 'Firm' });
});

it("finds children by their parent's field, whichever condition comes first", async () => {
  const { org, query } = await openOrg();
  const [, wanted] = ['a', 'b'].map((Key__c) =>
    org.insert('Contact', { LastName: 'L', AccountId: org.insert('Account', { Name: 'A', Key__c }) }),
  );
  const { body } = await query(
    "SELECT Id FROM Contact WHERE LastName = 'l' AND Account.Key__c IN ('b', 'c')",
  );
  expect(body.records).toMatchObject([{ Id: wanted }]);
});
