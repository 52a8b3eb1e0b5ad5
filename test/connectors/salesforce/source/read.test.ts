import { describe, expect, it } from 'vitest';
import { salesforce } from '../../../../shared/connectors/salesforce/connector.ts';
import { deadline } from '../org.ts';
import { connectSource, syncFrom } from './org.ts';

const same = (...names) => Object.fromEntries(names.map((name) => [name, name]));
const TYPED = {
  name: 'Contact',
  externalId: 'Key__c',
  fields: { Score__c: 'number', Seen__c: 'datetime', Tags__c: 'text' },
};
const twin = (more) => ({ to: { connection: 'crm', object: 'Contact', externalId: 'Key__c', ...more } });

describe('reading Salesforce', () => {
  it('gives expressions typed fields, and values as the target would send them', async () => {
    const sent = {
      LastName: 'Okafor',
      Title: null,
      Birthdate: '1990-02-03',
      DoNotCall: true,
      Score__c: 1.5,
      Seen__c: '2027-01-02T03:04:05.000Z',
      Tags__c: 'a;b',
    };
    const fields = {
      ...same(...Object.keys(sent)),
      Description: 'meta.id',
      EmailBouncedDate: 'SystemModstamp',
    };
    const { org, read, syncs, source } = await connectSource({
      syncs: { contacts: syncFrom('Contact', fields) },
      objects: [TYPED],
      as: { contacts: { twin: twin() } },
    });
    org.changeField('Contact', 'Tags__c', { type: 'multipicklist' });
    const id = org.insert('Contact', { ...sent, Key__c: 'e1' });
    const [{ scope, edit }] = await read([id]);
    const { record } = syncs.contacts.mapping.apply(scope);
    expect(record).toEqual({
      ...sent,
      Tags__c: ['a', 'b'],
      Description: id,
      EmailBouncedDate: '2027-01-15T10:00:00.000Z',
    });
    expect(edit).toEqual({
      values: sent,
      references: {},
      editedAt: Date.now(),
      isEditedByUs: false,
      isCreatedByUs: false,
      twinKey: 'e1',
    });
    const { convert } = salesforce.target.schema(syncs.contacts, await source.fetchSchemas(deadline()));
    expect(convert(record).fields).toMatchObject(edit.values);
  });

  it('tells its own writes by their user', async () => {
    const { org, read, addContacts } = await connectSource();
    const [id] = addContacts(1);
    org.store(org.table('Contact'), org.records('Contact')[0], 'service');
    expect((await read([id]))[0].edit).toMatchObject({ isEditedByUs: true, isCreatedByUs: false });
  });

  it.each([false, true])('calls a record gone only on proof (retrieve sees the bin: %s)', async (seesBin) => {
    const { org, read, addContacts } = await connectSource();
    org.switches.retrieveSeesRecycleBin = seesBin;
    const [deleted, hidden, purged, first, second, last] = addContacts(6);
    org.delete(deleted);
    org.unshared.add(hidden);
    org.purge(purged);
    org.merge(second, first);
    org.merge(last, second);
    expect(await read([deleted, hidden, purged, first, org.userIds.service])).toEqual([
      { status: 'gone' },
      { status: 'unknown' },
      { status: 'unknown' },
      { status: 'merged', into: last },
      { status: 'other-type' },
    ]);
    expect(await read([purged, last], { gone: true })).toMatchObject([
      { status: 'gone' },
      { status: 'found' },
    ]);
    org.delete(last);
    expect(await read([first]), 'a loser whose winner is deleted').toEqual([{ status: 'gone', into: last }]);
  });

  it('reads thousands of live records in one call', async () => {
    const { org, read, addContacts } = await connectSource();
    const ids = addContacts(2500);
    await read([]);
    const { calls } = org;
    const found = (await read(ids)).filter(({ status }) => status === 'found');
    expect([found.length, org.calls - calls]).toEqual([2500, 1]);
  });

  it('leaves other record types alone, live or deleted', async () => {
    const { org, read } = await connectSource({
      syncs: { contacts: syncFrom('Contact', same('LastName'), {}, { recordType: 'partner' }) },
      objects: [
        {
          name: 'Contact',
          fields: {},
          recordTypes: [{ developerName: 'Partner' }, { developerName: 'Staff' }],
        },
      ],
    });
    const idOf = (name) =>
      org.table('Contact').schema.recordTypeInfos.find((one) => one.developerName === name).recordTypeId;
    const ids = ['Partner', 'Staff', 'Staff'].map((name) =>
      org.insert('Contact', { LastName: 'A', RecordTypeId: idOf(name) }),
    );
    org.delete(ids[2]);
    expect((await read(ids)).map(({ status }) => status)).toEqual(['found', 'other-type', 'other-type']);
  });

  it.each([
    ['its own field', { parent: { field: 'accountid' } }],
    ['the first lookup', { parent: {} }],
    ["the twin's relationship", { parent: {}, twin: twin({ relationshipName: 'Contacts' }) }],
  ])("finds a child's parent by %s", async (_, more) => {
    const referents = { parent: { table: 'Account' } };
    const { org, read } = await connectSource({
      objects: [TYPED],
      as: { contacts: { isPull: true, referents, ...more } },
    });
    const AccountId = org.insert('Account', { Name: 'Example' });
    const [{ edit }] = await read([org.insert('Contact', { LastName: 'A', AccountId })]);
    expect(edit).toMatchObject({
      values: { AccountId },
      references: { parent: { field: 'AccountId', id: AccountId } },
    });
  });

  it.each([
    [{ LastName: 'Lastname' }, 'Did you mean LastName?'],
    [{ LastName: 'MailingAddress' }, 'MailingAddress'],
    [{ LastName: 'DoNotCall + 1' }, 'LastName'],
  ])('stops a sync whose mapping %j does not fit', async (fields, words) => {
    const { read } = await connectSource({ syncs: { contacts: syncFrom('Contact', fields) } });
    await expect(read([])).rejects.toMatchObject({
      failure: { kind: 'blocked', code: 'MAPPING', message: expect.stringContaining(words) },
    });
  });

  it('names a field that was hidden since the describe', async () => {
    const { org, read, addContacts } = await connectSource();
    const ids = addContacts(1);
    await read(ids);
    org.hideField('Contact', 'Title');
    await expect(read(ids)).rejects.toMatchObject({
      failure: { code: 'MAPPING', message: expect.stringContaining('Title') },
    });
  });
});

describe('hooks of a sync from Salesforce', () => {
  async function mapWith(hooks) {
    const { org, read, syncs } = await connectSource({ hooks: { contacts: hooks } });
    const [{ scope, edit }] = await read([
      org.insert('Contact', { LastName: 'Okafor', Department: 'Sales', Phone: '1' }),
    ]);
    return { mapped: syncs.contacts.mapping.apply(scope), values: edit.values };
  }

  it('run in order, on the fields that are read and no others', async () => {
    const { mapped, values } = await mapWith({
      reads: ['Department'],
      accept: (record) => record.Department === 'Sales' && !('Phone' in record),
      beforeMapping: (record) => ({ ...record, Title: `Head of ${record.Department}` }),
      afterMapping: (fields, record) => ({ ...fields, Description: record.Title }),
    });
    expect(mapped.record).toEqual({
      LastName: 'Okafor',
      Title: 'Head of Sales',
      Description: 'Head of Sales',
    });
    expect(values).toEqual({ LastName: 'Okafor', Title: null, Department: 'Sales' });
  });

  it('see every field without `reads`', async () => {
    const { mapped, values } = await mapWith({ accept: ({ Phone }) => Phone !== '1' });
    expect([mapped.outcome, values.Phone, values.LastModifiedDate]).toEqual(['filtered', '1', undefined]);
  });

  it('fail their record with a wrong result', async () => {
    const { mapped } = await mapWith({ beforeMapping: () => 7 });
    expect(mapped.result.failure).toMatchObject({ code: 'HOOK', field: 'beforeMapping' });
  });
});

describe('previewing records', () => {
  it.each([true, false])('reads records and query results (saved schema: %s)', async (isSaved) => {
    const fields = { LastName: 'LastName', Title: 'Title', EmailBouncedDate: 'CreatedDate' };
    const { source, syncs, catalog, addContacts, org } = await connectSource({
      syncs: { contacts: syncFrom('Contact', fields) },
    });
    const schemas = isSaved ? await source.fetchSchemas(deadline()) : {};
    const reader = salesforce.source.samples(catalog.connection('crm'), syncs.contacts, schemas);
    const [Id] = addContacts(1);
    const record = {
      attributes: { type: 'Contact' },
      Id,
      LastName: 'A',
      CreatedDate: '2027-01-02T03:04:05.000+0000',
    };
    const records = [
      record,
      { ...record, IsDeleted: true },
      { attributes: { type: 'User' }, Id: org.userIds.service },
      { LastName: 'B' },
    ];
    const [found, ...rest] = reader.read({ status: 0, result: { records } });
    expect(syncs.contacts.mapping.apply(found.scope).record).toEqual({
      LastName: 'A',
      Title: null,
      EmailBouncedDate: '2027-01-02T03:04:05.000Z',
    });
    expect(rest.map(({ outcome }) => outcome)).toEqual(['filtered', 'filtered', 'failed']);
    expect([...reader.read([record])]).toMatchObject([{ key: Id }]);
    expect(reader.warnings()).toEqual(['No record has Title, so it reads as null.']);
  });
});
