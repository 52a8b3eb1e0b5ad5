import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import type { SentRecord } from './draft.ts';
import { duplicateDetails } from './duplicates.ts';
import { badRequest, notFound, RecordRefusal } from './errors.ts';
import { longId } from './ids.ts';
import type { Operation } from './org.ts';
import {
  type ApiRequest,
  allowMethods,
  automationOf,
  fieldToRead,
  keyInPath,
  parseBody,
  present,
  tableInPath,
} from './request.ts';
import { type SaveResult, saveChunk } from './save.ts';
import type { Field } from './schema.ts';
import type { Table } from './table.ts';

const MOST_WRITTEN = 200;
const MOST_RETRIEVED = 2000;
const MOST_CHUNKS = 10;

const writeSchema = z.strictObject({
  allOrNone: z.boolean().default(false),
  records: z.array(z.looseObject({ attributes: z.object({ type: z.string() }) })),
});
const retrieveSchema = z.strictObject({ ids: z.array(z.string()), fields: z.array(z.string()).min(1) });

interface Item {
  /** Or why the record belongs to no object. */
  readonly table: Table | RecordRefusal;
  readonly record: SentRecord;
}

interface Write {
  readonly operation: Operation;
  readonly allOrNone: boolean;
  readonly items: readonly Item[];
  readonly key?: Field;
}

function checkCount(count: number, most: number): void {
  if (count === 0) throw badRequest('REQUIRED_FIELD_MISSING', 'At least 1 record is required');
  if (count > most)
    throw badRequest(
      'EXCEEDED_ID_LIMIT',
      `record limit reached. cannot submit more than ${most} records into this call`,
    );
}

function runsOfOneObject(items: readonly Item[]) {
  const runs: { table: Item['table']; records: SentRecord[] }[] = [];
  for (const { table, record } of items) {
    const run = runs.at(-1);
    if (run?.table === table) run.records.push(record);
    else runs.push({ table, records: [record] });
  }
  if (runs.filter(({ table }) => !(table instanceof RecordRefusal)).length > MOST_CHUNKS)
    throw badRequest(
      'INVALID_BATCH_REQUEST',
      `Cannot have more than ${MOST_CHUNKS} chunks in a single operation.`,
    );
  return runs;
}

function write(request: ApiRequest, { operation, allOrNone, items, key }: Write): VendorResponse {
  checkCount(items.length, MOST_WRITTEN);
  const { call } = request;
  const runs = runsOfOneObject(items);
  const save = () =>
    runs.flatMap(({ table, records }) =>
      table instanceof RecordRefusal
        ? [table]
        : saveChunk(call, { operation, table, records, key }, automationOf(request)),
    );
  const stands = (results: SaveResult[]) =>
    !allOrNone || !results.some((result) => result instanceof RecordRefusal);
  const results = call.org.transaction(save, stands);
  const rolledBack = stands(results)
    ? undefined
    : new RecordRefusal(
        'ALL_OR_NONE_OPERATION_ROLLED_BACK',
        'Record rolled back because not all records were valid',
      );

  const body = results.map((saved) => {
    const result = saved instanceof RecordRefusal ? saved : (rolledBack ?? saved);
    if (!(result instanceof RecordRefusal))
      return { id: result.id, success: true, errors: [], created: key && result.created };
    const padding = call.org.switches.failedResultsHaveAllKeys ? { id: null, created: key && false } : {};
    const matches = call.org.switches.collectionsNameDuplicates
      ? duplicateDetails(request, result)
      : undefined;
    return { success: false, errors: [{ ...matches, ...result.error }], ...padding };
  });
  return { status: 200, body, records: items.length };
}

function readWrite(request: ApiRequest) {
  const { allOrNone, records } = parseBody(request, writeSchema);
  const items = records.map((record) => {
    const { type } = record.attributes;
    const table = request.call.org.table(type);
    return {
      record,
      table: table ?? new RecordRefusal('INVALID_TYPE', `sObject type '${type}' is not supported.`),
    };
  });
  return { allOrNone, items };
}

function upsert(request: ApiRequest, table: Table, keyName: string): VendorResponse {
  allowMethods(request, 'PATCH');
  const key = keyInPath(request, table, keyName, request.call.org.switches.collectionsUpsertByIdLookup);
  const sent = readWrite(request);
  if (sent.items.some((item) => item.table !== table))
    throw badRequest('INVALID_TYPE', `All records must be of type ${table.name}.`);
  return write(request, { operation: 'upsert', key, ...sent });
}

function listParameter({ parameters }: ApiRequest, name: string): string[] {
  return parameters.get(name)?.split(',').filter(Boolean) ?? [];
}

function destroy(request: ApiRequest): VendorResponse {
  const items = listParameter(request, 'ids').map((Id) => ({
    record: { Id },
    table: request.call.org.tableOfId(Id) ?? new RecordRefusal('MALFORMED_ID', `malformed id ${Id}`),
  }));
  return write(request, {
    operation: 'delete',
    allOrNone: request.parameters.get('allOrNone') === 'true',
    items,
  });
}

function retrieve(request: ApiRequest, table: Table): VendorResponse {
  allowMethods(request, 'GET', 'POST');
  const { call } = request;
  const inUrl = { ids: listParameter(request, 'ids'), fields: listParameter(request, 'fields') };
  const asked = parseBody(request.method === 'GET' ? { ...request, body: inUrl } : request, retrieveSchema);
  checkCount(asked.ids.length, MOST_RETRIEVED);
  const fields = [...asked.fields, 'Id'].map((name) => fieldToRead(call, table, name));
  const body = asked.ids.map((id) => {
    const row = table.rows.get(longId(id) ?? '');
    const isVisible =
      row &&
      call.org.isShared(row, call.user) &&
      (!row.IsDeleted || call.org.switches.retrieveSeesRecycleBin);
    return isVisible ? present(request, table, row, fields) : null;
  });
  return { status: 200, body, records: body.length };
}

/** Everything under `/composite/sobjects`. */
export function serveCollection(request: ApiRequest): VendorResponse {
  const [, , objectName, keyName, ...extra] = request.path;
  if (extra.length > 0) throw notFound();
  if (objectName !== undefined) {
    const table = tableInPath(request, objectName);
    return keyName === undefined ? retrieve(request, table) : upsert(request, table, keyName);
  }
  allowMethods(request, 'POST', 'PATCH', 'DELETE');
  if (request.method === 'DELETE') return destroy(request);
  return write(request, {
    operation: request.method === 'POST' ? 'create' : 'update',
    ...readWrite(request),
  });
}
