import { describe, expect, it } from 'vitest';
import { describeSchema } from '../../../shared/connectors/salesforce/describe.ts';
import { ObjectFields } from '../../../shared/connectors/salesforce/fields.ts';
import { connectOrg, storyOf, syncTo } from './org.ts';

async function openAccounts(fields, recordType) {
  const to = { connection: 'crm', object: 'Account', recordType };
  const { org, catalog, accounts, open, write } = await connectOrg({
    objects: [{ name: 'Account', fields: { LastName: 'text' } }],
    syncs: { accounts: syncTo('Account', fields, { to }) },
  });
  const types = org.table('Account').schema.recordTypeInfos;
  const destination = await open(accounts);
  return {
    org,
    destination,
    mapping: catalog.syncs.get('accounts').mapping,
    idOf: (name) => types.find(({ developerName }) => developerName === name).recordTypeId,
    async send(record, ids = []) {
      const operation = ids.length > 0 ? 'update' : 'create';
      const [result] = await write([
        { sync: accounts, operation, ids, fields: destination.convert(record).fields },
      ]);
      return result;
    },
  };
}

describe('record types', () => {
  it('are mapped by id or developer name, and left alone by a null', async () => {
    const { destination, idOf } = await openAccounts({ recordtypeid: 'Kind' });
    const convert = (recordtypeid) => destination.convert({ recordtypeid });
    for (const value of ['person', idOf('Person'), idOf('Person').slice(0, 15)]) {
      expect(convert(value).fields).toEqual({ RecordTypeId: idOf('Person') });
    }
    expect(convert(null).fields).toEqual({});
    expect(convert('Okafor').failure.message).toMatch(/^recordtypeid must be.*: Business, Person, Master.$/);
  });

  it('can be one for the whole sync', async () => {
    const { destination, mapping, idOf } = await openAccounts({ Name: { value: 'A' } }, 'Business');
    const { fields } = destination.convert(mapping.apply({}).record);
    expect(fields).toEqual({ Name: 'A', RecordTypeId: idOf('Business') });
  });

  it.each([
    [/must be the id or developer name/, { Name: 'Name' }, 'Partner'],
    [/filled by recordType already/, { RecordTypeId: 'Kind' }, 'Person'],
    [/filled by recordType already/, { recordtypeid: 'Kind' }, 'Person'],
  ])('stop the sync when they do not fit: %s', async (message, fields, recordType) => {
    const { destination } = await openAccounts(fields, recordType);
    expect(destination.failure.message).toMatch(message);
  });
});

describe('person accounts', () => {
  const mapped = { Name: 'Name', LastName: 'LastName', RecordTypeId: 'Kind' };

  it('get no Name, while businesses of the same sync do', async () => {
    const { org, send } = await openAccounts(mapped);
    await send({ Name: 'Ada Okafor', LastName: 'Okafor', RecordTypeId: 'Person' });
    await send({ Name: 'Example Ltd', LastName: null, RecordTypeId: 'Business' });
    expect(org.records('Account')).toMatchObject([
      { Name: 'Okafor', IsPersonAccount: true },
      { Name: 'Example Ltd', IsPersonAccount: false },
    ]);
  });

  it('are switched only when nothing else changes, and otherwise say so', async () => {
    const { org, send } = await openAccounts(mapped);
    const ids = [org.insert('Account', { Name: 'Okafor' })];
    const { failure } = await send({ LastName: 'Okafor', RecordTypeId: 'Person' }, ids);
    expect(failure).toMatchObject({ kind: 'permanent', message: expect.stringContaining('the only change') });
    expect(storyOf(await send({ RecordTypeId: 'Person' }, ids))).toBe('delivered');
  });
});

describe('a state or country picklist', () => {
  const picklistValues = [
    { value: 'WA', label: 'Washington' },
    { value: 'WA', label: 'Western Australia' },
    { value: 'LI', label: 'Limburg' },
    { value: 'VLI', label: 'Limburg' },
  ];
  const account = describeSchema.parse({
    name: 'Account',
    fields: [{ name: 'BillingStateCode', type: 'picklist', picklistValues }],
  });
  const refused = expect.objectContaining({ code: 'INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST' });

  it.each([
    ['wa', 'WA'],
    ['western australia', 'WA'],
    [null, null],
    ['Atlantis', refused],
    ['Limburg', refused],
  ])('takes a code, or a name that has one code: %s', (value, expected) => {
    expect(new ObjectFields(account).convert(account.fields[0], value)).toEqual(expected);
  });
});
