import * as z from 'zod';
import { batchesWithin, type Limit } from '../../engine/batches.ts';
import { type Failure, failed } from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import type { Write, WriteResult } from '../../engine/target.ts';
import type { Value } from '../../mapping/shape.ts';
import type { Subrequest } from './client.ts';
import { AUTOMATION_CODES, classifyRecordError, errorSchema, MISSING_RECORD_CODES } from './errors.ts';
import type { ObjectSchema } from './schema.ts';

/** Writes that one sObject Collections request can hold. Never empty. */
export type Collection<Item extends Write = Write> = readonly Item[];

const MOST_BYTES = 2_000_000;

export function countRecords(writes: readonly Write[]): number {
  return writes.reduce((sum, write) => sum + Math.max(1, write.ids.length), 0);
}

function roughBytes({ fields }: Write): number {
  let bytes = 0;
  for (const name in fields) {
    const value = fields[name];
    bytes += name.length + (typeof value === 'string' ? value.length : 10);
  }
  return bytes;
}

/** Only an upsert is bound to one object. The others mix up to ten, if each object's records are together. */
function kindOf({ operation, sync }: Write): string {
  return operation === 'upsert' ? `${sync.link.table}/${sync.keyField}` : operation;
}

/** The fewest collections that hold the writes, fullest first. */
export function intoCollections<Item extends Write>(
  writes: readonly Item[],
  most: number,
): Collection<Item>[] {
  const limits: Limit<Item>[] = [
    { most, weigh: (write) => Math.max(1, write.ids.length) },
    { most: MOST_BYTES, weigh: roughBytes },
  ];
  return [...Map.groupBy(writes, kindOf).values()]
    .flatMap((ofKind) =>
      batchesWithin([...Map.groupBy(ofKind, objectOf).values()], [{ most: 10, weigh: () => 1 }]),
    )
    .flatMap((objects) => batchesWithin(objects.flat(), limits))
    .sort((a, b) => b.length - a.length);
}

function objectOf(write: Write): string {
  return write.sync.link.table;
}

function toRecords(write: Write, schema: ObjectSchema): object[] {
  const record: Record<string, Value | object> = { attributes: { type: objectOf(write) } };
  for (const name in write.fields) {
    const field = schema.field(name);
    if (write.operation === 'update' && !field?.updateable) continue;
    // A checkbox has no null.
    record[name] = write.fields[name] ?? (field?.type === 'boolean' ? false : null);
  }
  return write.operation === 'update' ? write.ids.map((Id) => ({ ...record, Id })) : [record];
}

export function toSubrequest(collection: Collection, schemaOf: (write: Write) => ObjectSchema): Subrequest {
  const path = '/composite/sobjects';
  const [first] = collection;
  if (!first || first.operation === 'delete') {
    const ids = collection.flatMap((write) => write.ids).map(encodeURIComponent);
    return { method: 'DELETE', path: `${path}?ids=${ids.join(',')}&allOrNone=false` };
  }
  const body = {
    allOrNone: false,
    records: collection.flatMap((write) => toRecords(write, schemaOf(write))),
  };
  if (first.operation === 'upsert') return { method: 'PATCH', path: `${path}/${kindOf(first)}`, body };
  return { method: first.operation === 'create' ? 'POST' : 'PATCH', path, body };
}

const rowSchema = z.discriminatedUnion('success', [
  z.object({ success: z.literal(true), id: z.string(), created: z.boolean().optional() }),
  z.object({ success: z.literal(false), errors: z.tuple([errorSchema], errorSchema) }),
]);
const rowsSchema = z.array(rowSchema);

/** One result for each write of a collection, from the rows that Salesforce gave for its records. */
export function readResults(collection: Collection, body: unknown): WriteResult[] {
  const rows = parseAnswer('Salesforce', rowsSchema.length(countRecords(collection)), body, true);
  const isChunkFault = rows.every((row) => !row.success && AUTOMATION_CODES.has(row.errors[0].code));
  let next = 0;
  return collection.map((write) => {
    const own = rows.slice(next, next + Math.max(1, write.ids.length));
    next += own.length;
    const failure = own.flatMap((row) => (row.success ? [] : failuresOf(write, row.errors[0])))[0];
    if (failure) return failed({ ...failure, shared: isChunkFault });
    const ids = write.ids.length > 0 ? write.ids : own.flatMap((row) => (row.success ? [row.id] : []));
    const created = write.operation === 'create' || own.some((row) => row.success && row.created);
    return { status: 'delivered', ids, created };
  });
}

function failuresOf(write: Write, error: z.output<typeof errorSchema>): Failure[] {
  const isAlreadyGone = write.operation === 'delete' && MISSING_RECORD_CODES.has(error.code);
  return isAlreadyGone ? [] : [classifyRecordError(error)];
}
