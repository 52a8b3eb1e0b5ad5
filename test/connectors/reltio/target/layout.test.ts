import { describe, expect, it } from 'vitest';
import { tenantModel } from '../../../../local/simulators/reltio/model.ts';
import { parseConfig } from '../../../../shared/config/load.ts';
import { connectors } from '../../../../shared/connectors/registry.ts';
import { Catalog } from '../../../../shared/engine/catalog.ts';
import { configText } from '../../../world.ts';
import { childEdits, edits, junctionEdits, lookupEdits } from './pulls.ts';

const configuration = tenantModel({ entityTypes: [], sources: [] });
const old = { type: 'reltio', tenantUrl: 'https://old.example.com/reltio/api/Old', secret: 'old' };
const configOf = (syncs) => parseConfig(configText({ connections: { old }, syncs: { edits, ...syncs } }));

function schemaOf(sync) {
  const catalog = new Catalog(
    configOf({ [sync.parent ? 'kids' : 'edits']: { ...edits, ...sync } }),
    connectors,
  );
  return catalog.targetConnector('mdm').schema([...catalog.syncs.values()].at(-1), { configuration });
}

describe("a mapping is checked against the tenant's model", () => {
  it.each([
    [{ 'Phone[1].Numbr': 'Phone' }, 'Contact has no attribute Phone.Numbr. Did you mean Number?'],
    [{ Phone: 'Phone' }, 'Phone has members. Name one of them, such as Phone.Type.'],
    [{ 'Title.Text': 'Title' }, 'Contact has no attribute Title.Text.'],
    [
      { 'Phone[0].Number': 'Phone' },
      'Phone[0].Number is not a path such as LastName, Email.Email or Phone[1].Number.',
    ],
    [
      { 'Email.Email': 'Email', 'Email[1].Email': 'Email' },
      'Email[1].Email is the same value as Email.Email. Keep one.',
    ],
    [{ Age: { value: 'old' } }, 'Age takes a number.'],
  ])('%j', (fields, message) => {
    expect(schemaOf({ fields }).problems.map((problem) => problem.message)).toEqual([message]);
  });

  it('with its type and its each', () => {
    expect(schemaOf({}).problems).toEqual([]);
    expect(schemaOf({ to: { ...edits.to, entityType: 'Contakt' } }).problems[0].message).toMatch(
      /mean Contact/,
    );
    expect(schemaOf(childEdits('Title', { Text: 'Name' })).problems[0].field).toBe('each');
  });
});

describe('a value', () => {
  const { convert } = schemaOf({});

  it("takes its attribute's type", () => {
    const fields = {
      Age: '41',
      Active: 'TRUE',
      DoB: '1985-03-01T00:00:00Z',
      Title: 7,
      Status: '',
      Description: ['a', 'b'],
    };
    expect(convert(fields).fields).toEqual({
      Age: 41,
      Active: true,
      DoB: '1985-03-01',
      Title: '7',
      Status: null,
      Description: ['a', 'b'],
    });
  });

  it.each([{ Age: 'forty' }, { Active: 'maybe' }, { DoB: '1985-02-30' }, { Nope: 1 }])(
    'is refused in %j',
    (fields) => {
      expect(convert(fields).failure).toMatchObject({ kind: 'permanent', field: Object.keys(fields)[0] });
    },
  );
});

describe('a sync to Reltio is refused', () => {
  const keyed = (to) => ({
    ...edits,
    from: { connection: 'old', entityType: 'Contact' },
    to: { ...edits.to, ...to },
  });
  const kids = childEdits('Phone', { Number: 'Name' });

  it.each([
    ['to.source: is missing', keyed()],
    ['to.source: is the crosswalkSource of crm', keyed({ source: 'Salesforce' })],
    ['to.connection: is the source too', keyed({ connection: 'old', source: 'Events' })],
    ['to.source: is not for a sync from crm', { ...kids, to: { ...kids.to, source: 'Events' } }],
    ['takes only whole entities', { ...keyed({ source: 'Events' }), parent: { sync: 'edits' } }],
    ['to: writes the same crosswalks as the sync edits', edits],
    ['to.each: makes children', { ...kids, parent: undefined }],
    ['to.entityType: must be Contact', { ...kids, to: { ...kids.to, entityType: 'Individual' } }],
    ['parent.sync: contacts goes from mdm', { ...kids, parent: { ...kids.parent, sync: 'contacts' } }],
    ['matchOn: is not for a sync to Reltio', { ...kids, matchOn: ['Number'] }],
    ['end: is missing', { ...junctionEdits, end: undefined }],
    ['from.object: must be Contact', { ...lookupEdits, from: junctionEdits.from }],
    [
      'to.relationType: is that of the sync lookups',
      { ...lookupEdits, start: { sync: 'edits', field: 'Mentor__c' } },
    ],
  ])('with %s', (message, sync) => {
    expect(() => configOf({ lookups: lookupEdits, sync })).toThrow(message);
  });
});
