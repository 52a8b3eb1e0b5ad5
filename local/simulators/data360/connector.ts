import * as z from 'zod';
import { Refusal } from './call.ts';
import type { Stream } from './stream.ts';
import type { Tenant } from './tenant.ts';

export const METADATA_TYPES = {
  Text: 'STRING',
  Email: 'STRING',
  Phone: 'STRING',
  Url: 'STRING',
  Number: 'NUMBER',
  Percent: 'NUMBER',
  Currency: 'NUMBER',
  Boolean: 'BOOLEAN',
  Date: 'DATE',
  DateOnly: 'DATE',
  DateTime: 'DATE_TIME',
} as const;

export type DataType = keyof typeof METADATA_TYPES;

const RESERVED =
  /^(?:date_id|location_id|dat_account_currency|dat_exchange_rate|pacing_period|pacing_end_date|row_count|version)$/i;
const SYSTEM = /^(?:DataSource|DataSourceObject|InternalOrganization|KQ_.*|cdp_sys_.*)$/i;

const nameSchema = z.string().regex(/^[\w-]+$/, 'A name may hold only a-z, A-Z, 0-9, _ and -');

function hasUniqueNames(named: readonly { name: string }[]): boolean {
  return new Set(named.map(({ name }) => name.toLowerCase())).size === named.length;
}

const fieldSchema = z.strictObject({
  name: nameSchema
    .max(39)
    .refine((name) => !name.includes('__'), 'A field name may not contain __')
    .refine((name) => !RESERVED.test(name) && !SYSTEM.test(name), 'This field name is reserved'),
  label: z.string().min(1),
  dataType: z.enum(Object.keys(METADATA_TYPES) as DataType[]),
});

export const objectSchema = z.object({
  name: nameSchema.max(79),
  label: z.string().min(1),
  schemaType: z.string(),
  fields: z.array(fieldSchema).min(1).max(1000).refine(hasUniqueNames, 'Field names must be unique'),
});

export const schemasSchema = z.strictObject({
  schemas: z.array(objectSchema).min(1).refine(hasUniqueNames, 'Object names must be unique'),
});

export type SchemaField = z.infer<typeof fieldSchema>;
export type SchemaObject = z.infer<typeof objectSchema>;

/** An Ingestion API connector, with its schema. */
export class Connector {
  readonly id: string;
  /** As submitted. Ingestion takes this one. */
  readonly sourceName: string;
  /** As returned. A new stream takes this one. */
  readonly name: string;
  readonly label: string;
  status: 'Connected' | 'Disconnected' | 'Failed' | 'NeedsReAuth' = 'Connected';
  objects = new Map<string, SchemaObject>();
  /** By object name. */
  readonly streams = new Map<string, Stream>();
  schemaReadyAt = 0;

  readonly #tenant: Tenant;

  constructor(tenant: Tenant, sourceName: string, label: string) {
    const serial = String(tenant.nextSerial());
    this.#tenant = tenant;
    this.id = `1WMxx${serial.padStart(10, '0')}GAA`;
    this.sourceName = sourceName;
    this.name = `${sourceName}_0a1b2c3d_0000_4000_8000_${serial.padStart(12, '0')}`;
    this.label = label;
    tenant.connectors.push(this);
  }

  putSchema(objects: readonly SchemaObject[]): void {
    if (objects.some(({ schemaType }) => schemaType !== 'IngestApi'))
      throw new Refusal(500, 'An unexpected error occurred', { errorCode: 'INTERNAL_SERVER_ERROR' });
    const { switches, clock, delays } = this.#tenant;
    const next = new Map(switches.schemaPutKeepsOmittedObjects ? this.objects : []);
    for (const object of objects) next.set(object.name, object);
    if (!hasUniqueNames([...next.values()])) throw new Refusal(400, 'Object names must be unique');
    for (const before of this.objects.values()) this.#requireAdditive(before, next.get(before.name));
    this.objects = next;
    this.schemaReadyAt = clock.now() + delays.schemaMs;
    if (switches.newFieldsArrive === 'by-themselves')
      for (const stream of this.streams.values()) stream.addFields(stream.schemaFields);
  }

  #requireAdditive(before: SchemaObject, after: SchemaObject | undefined): void {
    if (!after && this.streams.has(before.name))
      throw new Refusal(400, `The object ${before.name} cannot be removed`);
    if (!after) return;
    const types = new Map(after.fields.map(({ name, dataType }) => [name, dataType]));
    const lost = before.fields.find(({ name, dataType }) => types.get(name) !== dataType);
    if (lost)
      throw new Refusal(400, `The field ${before.name}.${lost.name} cannot be removed or change type`);
  }
}
