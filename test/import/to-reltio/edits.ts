import { expect } from 'vitest';
import { connectors } from '../../../shared/connectors/registry.ts';
import { describeSchema } from '../../../shared/connectors/salesforce/describe.ts';
import { Catalog } from '../../../shared/engine/catalog.ts';
import { item, withUris } from '../files.ts';

export const [PERSON, FIRM, SHOP] = ['1', '2', '3'].map((digit) => `01200000000000${digit}AAA`);

/** Each field with its type and its value. */
export const FIELDS = {
  Id: ['id', '003000000000001AAA'],
  SystemModstamp: ['datetime', null],
  RecordTypeId: ['reference', PERSON],
  FirstName: ['string', 'Ada'],
  MiddleName: ['string', null],
  LastName: ['string', "O'Neil"],
  Email: ['email', 'ada@example.com'],
  Age__c: ['double', 41],
  DoNotCall: ['boolean', true],
  Birthdate: ['date', '1985-03-09'],
  Tags__c: ['multipicklist', 'vip;donor'],
};
const describeOf = (fields) =>
  describeSchema.parse({
    name: 'Contact',
    fields: Object.entries(fields).map(([name, [type]]) => ({ name, type })),
  });
export const RECORD = Object.fromEntries(Object.entries(FIELDS).map(([name, [, value]]) => [name, value]));

/** An array stands for nested values, each an object of its members. */
export const entries = (attributes, within = '') =>
  Object.entries(attributes).map(([path, value]) => entry(within + path, value));
export const entry = (path, value, more = {}) => ({
  uri: withUris(`@${path}`),
  value: Array.isArray(value) ? value.map((one) => ({ attributeMapping: entries(one, `${path}.`) })) : value,
  ...more,
});
export const NAME = entry('LastName', 'LastName');
export const edits = (section = {}, more = {}) =>
  item({}, { to_salesforce: {}, to_reltio: { attributeMapping: [NAME], ...section }, ...more });
export const withEntries = (...more) => edits({ attributeMapping: [NAME, ...more] });
export const saved = (fields = FIELDS) => ({
  configuration: { entityTypes: [] },
  describes: [describeOf(fields)],
});

export function apply({ config }, fields = FIELDS, record = RECORD, name = 'contact-edits') {
  const catalog = new Catalog(config, connectors);
  const sync = catalog.syncs.get(name);
  const source = catalog.sourceConnector('crm');
  const schemas = { Contact: describeOf(fields) };
  expect(source.schema(sync, schemas).problems).toEqual([]);
  const [{ scope }] = source.samples(catalog.connection('crm'), sync, schemas).read(record);
  return sync.mapping.apply(scope);
}
