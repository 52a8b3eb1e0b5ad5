import { expect, it } from 'vitest';
import { longId } from '../../../../local/simulators/salesforce/ids.ts';
import { codesOf, openOrg, refusalOf } from './org.ts';

const fieldsOf = ({ body }) => Object.fromEntries(body.fields.map((field) => [field.name, field]));

const saved = (name, fields) => ({
  savedSchemas: {
    [name]: {
      name,
      keyPrefix: '001',
      fields: [
        { name: 'Id', type: 'id', createable: false },
        { name: 'Key__c', type: 'string', externalId: true },
        ...fields,
      ],
    },
  },
});

it('gives ids their case checksum, and rejects one whose case was altered', () => {
  expect(longId('001xx000000Ab1C')).toBe('001xx000000Ab1CAAS');
  expect(longId('001xx000000ab1cAAS')).toBeUndefined();
});

it('provides what the config names, but no misspelt stock field', async () => {
  const { get } = await openOrg({
    objects: [
      { name: 'Contact', externalId: 'Key__c', fields: { LastNmae: 'text', Vip__c: undefined } },
      { name: 'contact', fields: { Vip__c: 'boolean', Note__c: undefined, Birthdate: 'text' } },
      { name: 'Visit__c', fields: { Day__c: 'date', Nmae: 'text' } },
      { name: 'Case', fields: { Subject: 'text' } },
    ],
  });
  const contact = fieldsOf(await get('/sobjects/Contact/describe'));
  expect(contact).toMatchObject({
    Key__c: { externalId: true, unique: true, caseSensitive: true },
    Vip__c: { type: 'boolean' },
    Note__c: { type: 'string', length: 255 },
    Birthdate: { type: 'date' },
  });
  const visit = fieldsOf(await get('/sobjects/Visit__c/describe'));
  expect([contact.LastNmae, visit.Nmae, visit.Day__c.type]).toEqual([undefined, undefined, 'date']);
  expect(fieldsOf(await get('/sobjects/Case/describe')).Subject.type).toBe('string');
  expect((await get('/sobjects/Other__c/describe')).status).toBe(404);
});

it('answers describe with 304 until a field is hidden or changed', async () => {
  const { org, get, upsert, query } = await openOrg();
  const describeSince = ({ headers }) =>
    get('/sobjects/Contact/describe', { 'if-modified-since': headers.get('last-modified') });
  const first = await get('/sobjects/Contact/describe');
  expect((await describeSince(first)).status).toBe(304);
  org.hideField('Contact', 'Title');
  const second = await describeSince(first);
  expect(fieldsOf(second).Title).toBeUndefined();
  org.changeField('Contact', 'LastName', { length: 2 });
  expect(fieldsOf(await describeSince(second)).LastName.length).toBe(2);

  const { body } = await upsert('Contact', [
    { Key__c: 'a', LastName: 'A', Title: 'T' },
    { Key__c: 'b', LastName: 'Abc' },
  ]);
  expect(codesOf(body)).toEqual(['INVALID_FIELD', 'STRING_TOO_LONG']);
  expect(refusalOf(await query('SELECT Title FROM Contact'))).toBe('400 INVALID_FIELD');
});

it('follows a saved schema whose external id ignores case and is not unique', async () => {
  const { org, get, upsert } = await openOrg(saved('Account', []));
  expect(Object.keys(fieldsOf(await get('/sobjects/Account/describe')))).toEqual(['Id', 'Key__c']);
  const id = org.insert('Account', { Key__c: 'abc' });
  expect((await upsert('Account', [{ Key__c: 'ABC' }])).body).toMatchObject([{ id, created: false }]);
  org.insert('Account', { Key__c: 'abc' });
  expect(codesOf((await upsert('Account', [{ Key__c: 'abc' }])).body)).toEqual(['DUPLICATE_EXTERNAL_ID']);
  expect((await get('/sobjects/Account/Key__c/abc')).status).toBe(300);
});

it('keeps state and country picklists in step with their text fields', async () => {
  const countries = [
    { value: 'CA', label: 'Canada' },
    { value: 'US', label: 'United States' },
  ];
  const states = [{ value: 'OH', label: 'Ohio', validFor: 'QA==' }];
  const { org } = await openOrg(
    saved('Account', [
      { name: 'BillingCountry', type: 'string' },
      { name: 'BillingState', type: 'string' },
      { name: 'BillingCountryCode', type: 'picklist', picklistValues: countries },
      { name: 'BillingStateCode', type: 'picklist', picklistValues: states },
    ]),
  );
  const id = org.insert('Account', { BillingCountry: 'United States', BillingStateCode: 'OH' });
  expect(org.records('Account')).toMatchObject([{ BillingCountryCode: 'US', BillingState: 'Ohio' }]);
  for (const fields of [{ BillingCountry: 'USA' }, { BillingCountryCode: 'CA' }])
    expect(() => org.update(id, fields)).toThrow('FIELD_INTEGRITY_EXCEPTION');
  org.update(id, { BillingCountryCode: null });
  expect(org.records('Account')).toMatchObject([{ BillingCountry: null, BillingState: null }]);
});

it('names a person account from its parts', async () => {
  const parts = ['Name', 'FirstName', 'LastName'].map((name) => ({ name, type: 'string' }));
  const flag = { name: 'IsPersonAccount', type: 'boolean', createable: false, updateable: false };
  const { org } = await openOrg(saved('Account', [...parts, flag]));
  const id = org.insert('Account', { FirstName: 'Ada', LastName: 'Okafor' });
  expect(org.records('Account')).toMatchObject([{ Name: 'Ada Okafor', IsPersonAccount: true }]);
  expect(() => org.update(id, { Name: 'X' })).toThrow('INVALID_FIELD_FOR_INSERT_UPDATE');
  expect(() => org.insert('Account', { FirstName: 'Bo' })).toThrow('[LastName]');
});
