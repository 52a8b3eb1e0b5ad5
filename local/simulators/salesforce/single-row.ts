import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { idNotAllowed, rowById } from './draft.ts';
import { duplicateDetails } from './duplicates.ts';
import { notFound, RecordRefusal, RequestRefusal, resultOrRefusal } from './errors.ts';
import { longId } from './ids.ts';
import {
  type ApiRequest,
  allowMethods,
  automationOf,
  fieldToRead,
  keyInPath,
  parseBody,
  present,
  rowUrl,
  tableInPath,
} from './request.ts';
import { saveOne } from './save.ts';
import { type Field, familyOf, type Row } from './schema.ts';
import type { Table } from './table.ts';

const recordSchema = z.record(z.string(), z.unknown());

function describe({ call, headers }: ApiRequest, table: Table): VendorResponse {
  const lastModified = { 'last-modified': new Date(table.schemaModifiedAt).toUTCString() };
  if (Date.parse(String(headers['if-modified-since'])) >= table.schemaModifiedAt)
    return { status: 304, headers: lastModified };
  return {
    status: 200,
    headers: lastModified,
    body: { ...table.schema, fields: table.visibleFields(call.user) },
  };
}

/** What the URL already says may not be in the body too. */
function recordInBody(request: ApiRequest, table: Table, key?: Field) {
  const record = parseBody(request, recordSchema);
  for (const name of Object.keys(record)) {
    const field = table.field(name);
    if (field && (field === key || field.type === 'id')) throw idNotAllowed(field.name);
  }
  return record;
}

function created(request: ApiRequest, table: Table, id: string, more?: object): VendorResponse {
  const body = { id, success: true, errors: [], ...more };
  return { status: 201, headers: { location: rowUrl(request, table, id) }, body, records: 1 };
}

function create(request: ApiRequest, table: Table): VendorResponse {
  allowMethods(request, 'POST');
  const record = recordInBody(request, table);
  const { id } = saveOne(request.call, { operation: 'create', table }, record, automationOf(request));
  return created(request, table, id);
}

function serveRow(request: ApiRequest, table: Table, row: Row): VendorResponse {
  const { call, method, parameters } = request;
  if (method === 'GET') {
    const names = parameters.get('fields')?.split(',').concat('Id');
    const fields = names?.map((name) => fieldToRead(call, table, name)) ?? table.visibleFields(call.user);
    return { status: 200, body: present(request, table, row, fields), records: 1 };
  }
  const operation = method === 'PATCH' ? 'update' : 'delete';
  const record = method === 'PATCH' ? recordInBody(request, table) : {};
  saveOne(call, { operation, table }, { ...record, Id: row.Id }, automationOf(request));
  return { status: 204, records: 1 };
}

function serveById(request: ApiRequest, table: Table, id: string): VendorResponse {
  const { org } = request.call;
  const row = resultOrRefusal(() => rowById(org, table, id));
  if (!(row instanceof RecordRefusal)) return serveRow(request, table, row);
  const { statusCode, message } = row.error;
  if (statusCode === 'MALFORMED_ID' && /^\w{18}$/.test(id) && !longId(id)) throw row;
  if (statusCode !== 'ENTITY_IS_DELETED' || org.switches.deletedRowIsNotFound) throw notFound();
  throw new RequestRefusal(404, statusCode, message, []);
}

function serveByKey(request: ApiRequest, table: Table, keyName: string, text: string): VendorResponse {
  const key = keyInPath(request, table, keyName, true);
  if (key.type === 'id') return serveById(request, table, text);
  const value = familyOf(key) === 'number' ? Number(text) : text.trim();
  const matches = table.findLive(key, value);
  if (matches.length > 1) return { status: 300, body: matches.map(({ Id }) => rowUrl(request, table, Id)) };
  const [match] = matches;
  if (match && request.method !== 'PATCH') return serveRow(request, table, match);
  if (!match && (request.method !== 'PATCH' || request.parameters.get('updateOnly') === 'true'))
    throw notFound();
  const record = { ...recordInBody(request, table, key), [key.name]: value };
  const { id } = saveOne(request.call, { operation: 'upsert', table, key }, record, automationOf(request));
  if (!match) return created(request, table, id, { created: true });
  return { status: 200, body: { id, success: true, errors: [], created: false }, records: 1 };
}

function route(request: ApiRequest): VendorResponse {
  const [, objectName = '', idOrKey, keyValue, ...extra] = request.path;
  const table = tableInPath(request, objectName);
  if (extra.length > 0) throw notFound();
  if (idOrKey === undefined) return create(request, table);
  if (idOrKey === 'describe' && keyValue === undefined) {
    allowMethods(request, 'GET');
    return describe(request, table);
  }
  allowMethods(request, 'GET', 'PATCH', 'DELETE');
  if (keyValue === undefined) return serveById(request, table, idOrKey);
  return serveByKey(request, table, idOrKey, keyValue);
}

/** Everything under `/sobjects`. Here a record's error is the request's. */
export function serveSingleRow(request: ApiRequest): VendorResponse {
  const response = resultOrRefusal(() => route(request));
  if (!(response instanceof RecordRefusal)) return response;
  const { statusCode, message, fields } = response.error;
  const matches = duplicateDetails(request, response);
  return {
    status: 400,
    body: [{ ...matches, message, errorCode: statusCode, fields: matches ? undefined : fields }],
  };
}
