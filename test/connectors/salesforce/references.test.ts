import { describe, expect, it } from 'vitest';
import { connectOrg, deadline, syncTo, tally } from './org.ts';

const objects = [
  {
    name: 'Site__c',
    externalId: 'Key__c',
    fields: { City__c: 'text' },
    lookups: [
      { field: 'Account__c', to: 'Account', masterDetail: true },
      { field: 'Landlord__c', to: 'Account', relationshipName: 'Lettings__r' },
      { field: 'Keeper__c', to: 'Contact' },
    ],
  },
];

const sites = ({ field, relationshipName, ...more } = {}) =>
  syncTo(
    'Site__c',
    { City__c: 'City' },
    {
      from: { connection: 'mdm', entityType: 'Account', each: 'Address' },
      to: { connection: 'crm', object: 'Site__c', externalId: 'Key__c', relationshipName },
      parent: { sync: 'accounts', field },
      ...more,
    },
  );
const relations = (object, start, end) => ({
  from: { connection: 'mdm', relationType: 'Related' },
  to: { connection: 'crm', object },
  start,
  end,
});
const junction = relations(
  'AccountContactRelation',
  { sync: 'accounts', field: 'accountid' },
  { sync: 'contacts', field: 'ContactId' },
);
const lookup = (field) => relations('Account', { sync: 'accounts', field }, { sync: 'accounts' });

async function connectWith(settings, switches = {}) {
  const connected = await connectOrg({ objects, syncs: { own: settings }, switches });
  const sync = connected.catalog.syncs.get('own');
  const writeOf = (operation, fields, ids = []) => ({ sync, operation, ids, fields });
  return { ...connected, sync, writeOf, open: () => connected.open(sync) };
}

describe('the fields of references', () => {
  it.each([
    [{ parent: 'Account__c' }, sites()],
    [{ parent: 'Landlord__c' }, sites({ field: 'landlord__c' })],
    [{ parent: 'Landlord__c' }, sites({ relationshipName: 'lettings__r' })],
    [{ start: 'AccountId', end: 'ContactId' }, junction],
    [{ start: 'ParentId' }, lookup('parentid')],
  ])('are found and spelt as Salesforce does: %o', async (fields, settings) => {
    const { open, target, catalog, sync } = await connectWith(settings);
    expect((await open()).referenceFields).toEqual(fields);
    const saved = await target.fetchSchemas([...catalog.syncs.values()], deadline());
    expect(catalog.targetConnector('crm').schema(sync, saved).problems).toEqual([]);
  });

  it.each([
    [/Keeper__c is not a lookup to Account/, sites({ field: 'Keeper__c' })],
    [/Did you mean Account__c/, sites({ field: 'Acount__c' })],
    [/no child relationship Letings__r.*Did you mean Lettings__r/, sites({ relationshipName: 'Letings__r' })],
    [/Account__c is filled by a reference/, sites({ fields: { Account__c: 'City' } })],
    [
      /Lead has no lookup to Account/,
      sites({ to: { connection: 'crm', object: 'Lead' }, fields: { City: 'City' } }),
    ],
    [/MasterRecordId is read-only/, lookup('MasterRecordId')],
  ])('stop the sync when they do not fit: %s', async (message, settings) => {
    const { open } = await connectWith(settings);
    expect((await open()).failure).toMatchObject({
      code: 'MAPPING',
      message: expect.stringMatching(message),
    });
  });

  it.each([
    ['a lookup', lookup('ParentId'), 'Account', { createable: false, deletable: false }],
    ['a junction with no fields', junction, 'AccountContactRelation', { updateable: false }],
  ])('need no permission that %s cannot use', async (_, settings, object, denied) => {
    const { org, open } = await connectWith(settings);
    Object.assign(org.table(object).schema, denied);
    expect(await open()).toHaveProperty('place');
  });
});

describe('a child', () => {
  it.each([{}, { unwritableFieldFailsRequest: true }, { resentCreateOnlyFieldFails: false }])(
    'can be upserted again although its parent is create-only (%o)',
    async (switches) => {
      const { org, open, write, writeOf } = await connectWith(sites(), switches);
      await open();
      const Account__c = org.insert('Account', { Name: 'A' });
      const upsert = (Key__c, City__c) => writeOf('upsert', { Key__c, City__c, Account__c });
      const [{ ids }] = await write([upsert('e:1', 'Old')]);
      expect(await write([upsert('e:1', 'New'), upsert('e:2', 'Other')])).toMatchObject([
        { status: 'delivered', ids, created: false },
        { status: 'delivered', created: true },
      ]);
      expect(org.records('Site__c').map(({ City__c }) => City__c)).toEqual(['New', 'Other']);
    },
  );

  it('is updated without its create-only parent, and with no call if that is all', async () => {
    const { org, open, write, writeOf, callsOf } = await connectWith(sites());
    await open();
    const Account__c = org.insert('Account', { Name: 'A' });
    const ids = [org.insert('Site__c', { Account__c })];
    const update = async (fields) =>
      expect(tally(await write([writeOf('update', fields, ids)]))).toEqual({ delivered: 1 });
    expect(await callsOf(() => update({ Account__c }))).toBe(0);
    await update({ Account__c, City__c: 'Oslo' });
    expect(org.records('Site__c')).toMatchObject([{ City__c: 'Oslo' }]);
  });

  it('is packed beside its siblings', async () => {
    const { open, target, writeOf } = await connectWith(sites());
    await open();
    const [batch] = target.pack([...'abab'].map((Account__c) => writeOf('create', { Account__c })));
    expect(batch.map(({ fields }) => fields.Account__c)).toEqual([...'aabb']);
  });

  it("never matches another parent's child", async () => {
    const { org, open } = await connectWith(sites({ matchOn: ['City__c'] }));
    const parents = ['A', 'B'].map((Name) => org.insert('Account', { Name }));
    const id = org.insert('Site__c', { Account__c: parents[0], City__c: 'Oslo' });
    const records = parents.map((Account__c) => ({ Account__c, City__c: 'Oslo' }));
    expect(await (await open()).match(records)).toEqual([[id], []]);
  });
});
