import type { VendorResponse } from '../server.ts';
import { badRequest } from './errors.ts';
import { makeId } from './ids.ts';
import { type ApiRequest, allowMethods, fieldToRead, present } from './request.ts';
import type { Row } from './schema.ts';
import { type Ordering, parseSoql, type Query } from './soql.ts';
import { column, compareValues, compileFilter, parentOf } from './soql-filter.ts';
import type { Table } from './table.ts';

const CURSOR_LIFETIME_MS = 2 * 86_400_000;

type Projection = (row: Row) => Record<string, unknown>;

interface Cursor {
  readonly id: string;
  readonly rows: readonly Row[];
  readonly project: Projection;
  readonly pageSize: number;
  readonly expiresAt: number;
}

function projection(request: ApiRequest, table: Table, paths: readonly string[]): Projection {
  const own = paths.filter((path) => !path.includes('.'));
  const fields = own.map((name) => fieldToRead(request.call, table, name));
  const repeated = fields.find((field, index) => fields.indexOf(field) < index);
  if (repeated) throw badRequest('INVALID_FIELD', `duplicate field selected: ${repeated.name}`);
  const byRelationship = Map.groupBy(
    paths.filter((path) => path.includes('.')),
    (path) => path.slice(0, path.indexOf('.')).toLowerCase(),
  );
  const parents = [...byRelationship].map(([name, parentPaths]) => {
    const parent = parentOf(request.call, table, name);
    const remainders = parentPaths.map((path) => path.slice(name.length + 1));
    return { ...parent, project: projection(request, parent.table, remainders) };
  });
  return (row) => {
    const shown = present(request, table, row, fields);
    for (const { name, read, project } of parents) {
      const parentRow = read(row);
      shown[name] = parentRow ? project(parentRow) : null;
    }
    return shown;
  };
}

function comparator({ call }: ApiRequest, table: Table, { path, descending, nullsLast }: Ordering) {
  const { read } = column(call, table, path);
  return (rowA: Row, rowB: Row): number => {
    const a = read(rowA);
    const b = read(rowB);
    if (a === null || b === null) return (Number(a === null) - Number(b === null)) * (nullsLast ? 1 : -1);
    return compareValues(a, b) * (descending ? -1 : 1);
  };
}

function selectRows(request: ApiRequest, table: Table, { where, orderBy, limit }: Query): Row[] {
  const filter = where && compileFilter(request.call, table, where);
  const comparators = orderBy.map((ordering) => comparator(request, table, ordering));
  const includesBin = request.path[0] === 'queryAll';
  // Sorted by id, so that no client comes to rely on the order of its IN list.
  const candidates = filter?.candidates?.rows().sort((a, b) => compareValues(a.Id, b.Id)) ?? [
    ...table.rows.values(),
  ];
  const { org, user } = request.call;
  const isSeen = (row: Row) => (includesBin || !row.IsDeleted) && org.isShared(row, user);
  const rows = candidates.filter((row) => isSeen(row) && (filter?.matches(row) ?? true));
  for (const compare of comparators.toReversed()) rows.sort(compare);
  return rows.slice(0, limit);
}

function askedPageSize({ headers }: ApiRequest): number {
  const asked = /batchSize=(\d+)/.exec(String(headers['sforce-query-options']))?.[1] ?? 2000;
  return Math.min(Math.max(Number(asked), 200), 2000);
}

/** `/query` and `/queryAll`, with the cursors of results that take more than a page. */
export class Queries {
  readonly #cursors = new Map<string, Cursor>();
  #serial = 0;

  serve(request: ApiRequest): VendorResponse {
    allowMethods(request, 'GET');
    for (const { id, expiresAt } of this.#cursors.values()) {
      if (expiresAt > request.call.org.clock.now()) break;
      this.#cursors.delete(id);
    }
    const [, locator] = request.path;
    if (locator === undefined) return this.#start(request);
    const [, id = '', offset] = /^(\w+)-(\d+)$/.exec(locator) ?? [];
    const cursor = this.#cursors.get(id);
    if (!cursor) throw badRequest('INVALID_QUERY_LOCATOR', 'invalid query locator');
    return this.#page(request, cursor, Number(offset));
  }

  #start(request: ApiRequest): VendorResponse {
    const { org } = request.call;
    const query = parseSoql(request.parameters.get('q') ?? '');
    const table = org.table(query.object);
    if (!table?.schema.queryable)
      throw badRequest('INVALID_TYPE', `sObject type '${query.object}' is not supported.`);
    const project = projection(request, table, query.paths);
    const rows = selectRows(request, table, query);
    if (query.paths.length === 0)
      return { status: 200, body: { totalSize: rows.length, done: true, records: [] } };
    const id = makeId('01g', ++this.#serial);
    const expiresAt = org.clock.now() + CURSOR_LIFETIME_MS;
    return this.#page(request, { id, rows, project, pageSize: askedPageSize(request), expiresAt }, 0);
  }

  #page({ base, call }: ApiRequest, cursor: Cursor, offset: number): VendorResponse {
    const end = offset + Math.min(cursor.pageSize, call.org.switches.queryPageSize);
    const records = cursor.rows.slice(offset, end).map(cursor.project);
    const done = end >= cursor.rows.length;
    if (!done) this.#cursors.set(cursor.id, cursor);
    const nextRecordsUrl = done ? undefined : `${base}/query/${cursor.id}-${end}`;
    const body = { totalSize: cursor.rows.length, done, nextRecordsUrl, records };
    return { status: 200, body, records: records.length };
  }
}
