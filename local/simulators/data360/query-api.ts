import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { type Call, jsonBody, parameters, Refusal, type Route } from './call.ts';
import type { Result, SqlEngine } from './sql-engine.ts';
import type { Tenant } from './tenant.ts';

const RESULT_LIFE_MS = 86_400_000;
const PARAMETER_TYPES =
  'BigInt Bool Char Date Double Float Integer Numeric Oid SmallInt Time Timestamp TimestampTZ Unspecified Varchar';

const submitSchema = z.strictObject({
  sql: z.string(),
  rowLimit: z.int().min(0).optional(),
  sqlParameters: z
    .array(
      z.strictObject({
        name: z.string(),
        type: z.enum(PARAMETER_TYPES.split(' ')),
        value: z.string().nullable(),
      }),
    )
    .default([]),
  querySettings: z.record(z.string(), z.string()).optional(),
});
const pollSchema = z.object({ waitTimeMs: z.coerce.number().int().min(0).max(10_000).default(0) });
const rowsSchema = z.object({
  offset: z.coerce.number().int().min(0),
  rowLimit: z.coerce.number().int().min(1).optional(),
  omitSchema: z.stringbool().default(false),
});

interface Query {
  readonly id: string;
  readonly dataSpace: string;
  readonly readyAt: number;
  readonly result: Result;
}

/** The Connect API's `query-sql`. A result is fixed when its query is submitted. */
export class QueryApi {
  readonly routes: readonly Route[] = [
    ['POST /query-sql', 'query', (call) => this.#submit(call)],
    ['GET /query-sql/*', 'queryResult', (call) => this.#poll(call)],
    ['GET /query-sql/*/rows', 'queryResult', (call) => this.#rows(call)],
    ['DELETE /query-sql/*', 'queryResult', (call) => this.#cancel(call)],
  ];
  /** The SQL of each submitted query. */
  readonly submitted: string[] = [];

  readonly #tenant: Tenant;
  readonly #queries = new Map<string, Query>();
  #engine: Promise<SqlEngine> | undefined;

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  async #submit(call: Call): Promise<VendorResponse> {
    const { clock, delays, switches, tables } = this.#tenant;
    const { dataSpace } = call;
    const { sql, rowLimit, sqlParameters } = jsonBody(call, submitSchema);
    this.submitted.push(sql);
    this.#engine ??= import('./sql-engine.ts').then(({ SqlEngine }) => new SqlEngine());
    const visible = [...tables.values()].filter((table) => table.isIn(dataSpace));
    const result = (await this.#engine).run(sql, sqlParameters, visible, switches.namesAreCaseSensitive);
    const id = `c2ltdWxhdGVk%2F00000000-0000-4000-8000-${String(this.#tenant.nextSerial()).padStart(12, '0')}`;
    const query = { id, dataSpace, readyAt: clock.now() + delays.queryMs, result };
    this.#forgetExpired();
    this.#queries.set(id, query);
    const status = this.#status(query);
    return this.#page(query, 0, status.completionStatus === 'Running' ? 0 : rowLimit, { status });
  }

  async #poll(call: Call): Promise<VendorResponse> {
    const query = this.#queryOf(call);
    const waitMs = Math.min(
      parameters(call, pollSchema).waitTimeMs,
      query.readyAt - this.#tenant.clock.now(),
    );
    // A timer can fire a millisecond early by the wall clock.
    if (waitMs > 0) await sleep(waitMs + 1);
    const status = this.#status(query);
    return { status: 200, body: this.#tenant.switches.queryStatusIsNested ? { status } : status };
  }

  #rows(call: Call): VendorResponse {
    const query = this.#queryOf(call);
    const { offset, rowLimit, omitSchema } = parameters(call, rowsSchema);
    if (this.#isRunning(query)) throw new Refusal(400, 'The query is still running');
    if (offset >= query.result.rowCount) throw new Refusal(400, 'The offset must be below the row count');
    return this.#page(query, offset, rowLimit, omitSchema ? { metadata: undefined } : {});
  }

  #cancel(call: Call): VendorResponse {
    this.#queries.delete(this.#queryOf(call).id);
    return { status: 200 };
  }

  #forgetExpired(): void {
    for (const { id, readyAt } of this.#queries.values()) {
      if (this.#tenant.clock.now() < readyAt + RESULT_LIFE_MS) return;
      this.#queries.delete(id);
    }
  }

  #queryOf({ parts: [id = ''], dataSpace }: Call): Query {
    this.#forgetExpired();
    const query = this.#queries.get(id);
    if (query?.dataSpace !== dataSpace)
      throw new Refusal(404, `No query ${id} in the data space ${dataSpace}`);
    return query;
  }

  #isRunning({ readyAt }: Query): boolean {
    return this.#tenant.clock.now() < readyAt;
  }

  #status(query: Query) {
    const isRunning = this.#isRunning(query);
    return {
      queryId: query.id,
      completionStatus: isRunning ? 'Running' : this.#tenant.switches.queryEndsAs,
      progress: isRunning ? 0 : 1,
      rowCount: isRunning ? 0 : query.result.rowCount,
      chunkCount: isRunning ? 0 : 1,
      expirationTime: isRunning ? '' : `seconds: ${Math.floor((query.readyAt + RESULT_LIFE_MS) / 1000)}`,
    };
  }

  #page({ result }: Query, offset: number, rowLimit: number | undefined, more: object): VendorResponse {
    const rows = result.json(offset, Math.min(rowLimit ?? Infinity, this.#tenant.switches.queryPageSize));
    const metadata = result.columns.map((column) =>
      column.type === 'Numeric' ? { ...column, precision: 38, scale: 18 } : column,
    );
    const rest = JSON.stringify({ metadata, returnedRows: rows.length, ...more });
    return {
      status: 200,
      headers: { 'content-type': 'application/json;charset=UTF-8' },
      body: `{"data":[${rows}],${rest.slice(1)}`,
      records: rows.length,
    };
  }
}
