import * as z from 'zod';
import { batchesOf, batchesWithin, type Limit } from '../../engine/calls/batches.ts';
import { parseAnswer } from '../../engine/calls/http.ts';
import { type Failure, failed } from '../../engine/failure.ts';
import { sum } from '../../engine/sum.ts';
import type { Write, WriteResult } from '../../engine/target.ts';
import type { Value } from '../../mapping/shape.ts';
import type { Subrequest } from './client.ts';
import { CHUNK_CODES, classifyRecordError, errorSchema } from './errors.ts';
import type { ObjectSchema } from './schema.ts';

/** Writes that one sObject Collections request can hold. Never empty. */
export type Collection<Item extends Write = Write> = readonly Item[];

const MOST_COLLECTION_BYTES = 2_000_000;
const MOST_OBJECTS = 10;

function recordsOf(write: Write): number {
  return Math.max(1, write.ids.length);
}

export function countRecords(writes: readonly Write[]): number {
  return sum(writes.map(recordsOf));
}

function objectOf(write: Write): string {
  return write.sync.link.table;
}

function roughBytes(write: Write): number {
  let bytes = 0;
  for (const name in write.fields) {
    const value = write.fields[name];
    bytes += name.length + (typeof value === 'string' ? value.length : 10);
  }
  return bytes * recordsOf(write);
}

/** Only an upsert is bound to one object. The others mix up to ten, if each object's records are together. */
export function kindOf(write: Write): string {
  return write.operation === 'upsert' ? `${objectOf(write)}/${write.sync.keyField}` : write.operation;
}

/** The fewest collections that hold the writes. Of each kind, only the last has room left. */
export function intoCollections<Item extends Write>(
  writes: readonly Item[],
  most: number,
): Collection<Item>[] {
  const limits: Limit<Item>[] = [
    { most, weigh: recordsOf },
    { most: MOST_COLLECTION_BYTES, weigh: roughBytes },
  ];
  return [...Map.groupBy(writes, kindOf).values()]
    .flatMap((ofKind) => batchesOf([...Map.groupBy(ofKind, objectOf).values()], MOST_OBJECTS))
    .flatMap((objects) => batchesWithin(objects.flat(), limits));
}

export function toRecords(write: Write, schema: ObjectSchema): object[] {
  const record: Record<string, Value | object> = { attributes: { type: objectOf(write) } };
  for (const name in write.fields) {
    // A checkbox has no null.
    record[name] = write.fields[name] ?? (schema.field(name)?.type === 'boolean' ? false : null);
  }
  if (write.operation !== 'update') return [record];
  return write.ids.map((id) => ({ ...record, Id: schema.recordId(id) }));
}

export function toSubrequest(collection: Collection, schemaOf: (write: Write) => ObjectSchema): Subrequest {
  const path = '/composite/sobjects';
  const [first] = collection;
  if (!first || first.operation === 'delete') {
    const ids = collection.flatMap((write) => write.ids.map(schemaOf(write).recordId));
    return { method: 'DELETE', path: `${path}?ids=${ids.join(',')}&allOrNone=false` };
  }
  const body = {
    allOrNone: false,
    records: collection.flatMap((write) => toRecords(write, schemaOf(write))),
  };
  if (first.operation === 'upsert') {
    return { method: 'PATCH', path: `${path}/${kindOf(first)}`, body };
  }
  return { method: first.operation === 'create' ? 'POST' : 'PATCH', path, body };
}

const rowSchema = z.discriminatedUnion('success', [
  z.object({ success: z.literal(true), id: z.string(), created: z.boolean().optional() }),
  z.object({ success: z.literal(false), errors: z.tuple([errorSchema], errorSchema) }),
]);
export const rowsSchema = z.array(rowSchema);
type Row = z.output<typeof rowSchema>;

/** One result for each write of a collection, from the rows that Salesforce gave for its records. */
export function readResults(collection: Collection, body: unknown): WriteResult[] {
  const rows = parseAnswer('Salesforce', rowsSchema.length(countRecords(collection)), body, true);
  let next = 0;
  const answered = collection.map((write) => {
    const own = rows.slice(next, next + recordsOf(write));
    next += own.length;
    return { write, own, saved: own.filter((row) => row.success) };
  });
  // An object's records are saved as one chunk. If any was saved, no exception took the others along.
  const soundChunks = new Set(answered.flatMap(({ write, saved }) => (saved[0] ? [objectOf(write)] : [])));

  return answered.map(({ write, own, saved }) => {
    const [failure] = own.flatMap((row) => failuresOf(write, row));
    if (failure) {
      const shared = CHUNK_CODES.has(failure.code) && !soundChunks.has(objectOf(write));
      // When only some of a key's records took the values, no one hash describes them.
      return failed({ ...failure, shared, uncertain: saved.length > 0 });
    }
    // An id keeps the spelling that its crosswalk has, or the entity would gain a second crosswalk.
    const ids = write.ids.length > 0 ? write.ids : saved.map((row) => row.id);
    const created = write.operation === 'create' || saved.some((row) => row.created);
    return { status: 'delivered', ids, created };
  });
}

function failuresOf(write: Write, row: Row): Failure[] {
  if (row.success) return [];
  const [error] = row.errors;
  const isAlreadyGone = write.operation === 'delete' && error.code === 'ENTITY_IS_DELETED';
  return isAlreadyGone ? [] : [classifyRecordError(error)];
}
