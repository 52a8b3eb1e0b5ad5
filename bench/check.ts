import * as z from 'zod';
import type { Pipeline } from '../local/pipeline.ts';
import type { Row } from '../local/simulators/salesforce/schema.ts';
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

/** Throws unless each contact has exactly one record, with every field right, and one crosswalk to it. */
export function checkFinalState(pipeline: Pipeline, contacts: readonly Contact[]): void {
  const rows = pipeline.salesforce().records('Contact');
  const byKey = new Map(rows.map((row) => [row.Reltio_Id__c, row]));
  const faults = contacts.flatMap((contact) => {
    const row = byKey.get(contact.id);
    const found = row
      ? [...wrongFields(contact, row), ...wrongLinks(contact, row, pipeline.reltio().entity(contact.id))]
      : ['has no record'];
    return found.map((fault) => `${contact.id} ${fault}`);
  });
  if (rows.length !== contacts.length)
    faults.unshift(`${rows.length} records for ${contacts.length} contacts`);
  if (faults.length === 0) return;
  throw new Error([`The final state has ${faults.length} faults:`, ...faults.slice(0, 5)].join('\n  '));
}

function wrongFields(contact: Contact, row: Row): string[] {
  return Object.entries(expectedRecord(contact))
    .filter(([field, value]) => row[field] !== value)
    .map(([field, value]) => `has ${JSON.stringify(row[field])} in ${field}, not ${JSON.stringify(value)}`);
}

function wrongLinks({ mapped }: Contact, row: Row, entity: unknown): string[] {
  const { attributes, crosswalks } = entitySchema.parse(entity);
  const [link, ...others] = crosswalks.filter(({ type }) => type === 'configuration/sources/Salesforce');
  if (link?.value !== row.Id || link.sourceTable !== 'Contact' || link.deleteDate || others.length > 0) {
    return ['does not have exactly one Salesforce crosswalk, live and to its record'];
  }
  return Object.keys(mapped)
    .filter((name) => attributes[name]?.some(({ uri, ov }) => ov !== link.attributes.includes(uri)))
    .map((name) => `does not have the current ${name} under its Salesforce crosswalk`);
}
