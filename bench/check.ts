import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Pipeline } from '../local/pipeline.ts';
import type { Row } from '../local/simulators/salesforce/schema.ts';
import { sum } from '../shared/engine/sum.ts';
import type { Company } from './companies.ts';
import { type Contact, expectedRecord } from './population.ts';

const entitySchema = z.object({
  attributes: z.record(z.string(), z.array(z.object({ uri: z.string(), ov: z.boolean() }))),
  crosswalks: z.array(
    z.object({
      type: z.string(),
      value: z.string(),
      sourceTable: z.string().optional(),
      deleteDate: z.string().optional(),
      attributes: z.array(z.string()).default([]),
    }),
  ),
});

type Entity = z.output<typeof entitySchema>;

/** Throws unless each contact has exactly one record, with every field right, and one crosswalk to it. */
export function checkContacts(pipeline: Pipeline, contacts: readonly Contact[]): void {
  const rows = pipeline.salesforce().records('Contact');
  const byKey = new Map(rows.map((row) => [row.Reltio_Id__c, row]));
  const faults = contacts.flatMap((contact) => {
    const row = byKey.get(contact.id);
    if (!row) return [`${contact.id} has no record`];
    const entity = entitySchema.parse(pipeline.reltio().entity(contact.id));
    return [
      ...wrongFields(expectedRecord(contact), row),
      ...wrongLinks(entity, 'Contact', [row]),
      ...wrongCopies(entity, contact),
    ].map((fault) => `${contact.id} ${fault}`);
  });
  refuse([...wrongCount('Contact', rows, contacts.length), ...faults]);
}

/** The same for companies, and for their phones, each of which must be under its account. */
export function checkCompanies(pipeline: Pipeline, companies: readonly Company[]): void {
  const accounts = pipeline.salesforce().records('Account');
  const phones = pipeline.salesforce().records('Phone__c');
  const byKey = new Map(accounts.map((row) => [row.Reltio_Id__c, row]));
  const byAccount = Map.groupBy(phones, (row) => row.Account__c);
  const faults = companies.flatMap((company) => {
    const row = byKey.get(company.id);
    if (!row) return [`${company.id} has no record`];
    const entity = entitySchema.parse(pipeline.reltio().entity(company.id));
    const children = byAccount.get(row.Id) ?? [];
    const ownerId = company.owner === undefined ? null : byKey.get(company.owner)?.Id;
    return [
      ...wrongFields({ ...company.fields, Owner_Account__c: ownerId }, row),
      ...wrongLinks(entity, 'Account', [row]),
      ...company.phones.flatMap((phone) => {
        const child = children.find(({ Type__c }) => Type__c === phone.Type__c);
        return child ? wrongFields(phone, child) : [`has no ${phone.Type__c} phone`];
      }),
      ...wrongLinks(entity, 'Phone__c', children),
    ].map((fault) => `${company.id} ${fault}`);
  });
  refuse([
    ...wrongCount('Account', accounts, companies.length),
    ...wrongCount('Phone__c', phones, sum(companies.map((company) => company.phones.length))),
    ...faults,
  ]);
}

function refuse(faults: readonly string[]): void {
  if (faults.length === 0) return;
  throw new Error([`The final state has ${faults.length} faults:`, ...faults.slice(0, 5)].join('\n  '));
}

function wrongCount(object: string, rows: readonly Row[], expected: number): string[] {
  return rows.length === expected ? [] : [`${rows.length} records of ${object}, not ${expected}`];
}

function wrongFields(expected: Readonly<Record<string, unknown>>, row: Row): string[] {
  return Object.entries(expected)
    .filter(([field, value]) => row[field] !== value)
    .map(([field, value]) => `has ${JSON.stringify(row[field])} in ${field}, not ${JSON.stringify(value)}`);
}

function liveLinks({ crosswalks }: Entity, object: string): Entity['crosswalks'] {
  return crosswalks.filter(
    ({ type, sourceTable, deleteDate }) =>
      type === 'configuration/sources/Salesforce' && sourceTable === object && !deleteDate,
  );
}

function wrongLinks(entity: Entity, object: string, rows: readonly Row[]): string[] {
  const linked = liveLinks(entity, object).map(({ value }) => value);
  if (isDeepStrictEqual(linked.sort(), rows.map(({ Id }) => Id).sort())) return [];
  return [`does not have exactly one live crosswalk for each of its records of ${object}`];
}

function wrongCopies(entity: Entity, { mapped }: Contact): string[] {
  const copied = liveLinks(entity, 'Contact').flatMap((link) => link.attributes);
  return Object.keys(mapped)
    .filter((name) => entity.attributes[name]?.some(({ uri, ov }) => ov !== copied.includes(uri)))
    .map((name) => `does not have the current ${name} under its Salesforce crosswalk`);
}
