import * as z from 'zod';
import type { BulkApi, BulkRow, JobState } from '../../engine/backfill/bulk.ts';
import type { RowResult } from '../../engine/backfill/load.ts';
import { parseAnswer } from '../../engine/calls/http.ts';
import type { CompiledSync } from '../../engine/connector.ts';
import { isFailed } from '../../engine/failure.ts';
import type { Write } from '../../engine/target.ts';
import { readResults } from './bulk-results.ts';
import { bodyOf, type SalesforceClient } from './client.ts';
import type { ObjectSchema } from './schema.ts';
import type { SalesforceConnection } from './settings.ts';

const JOBS = '/jobs/ingest';
/** An empty cell leaves its field alone, and this clears it. */
const NULL = '#N/A';

const STATES = {
  Open: 'open',
  UploadComplete: 'running',
  InProgress: 'running',
  JobComplete: 'complete',
  Failed: 'broken',
  Aborted: 'broken',
} as const;

const createdSchema = z.object({ id: z.string().regex(/^\w+$/) });
const stateSchema = z.object({
  state: z.enum(['Open', 'UploadComplete', 'InProgress', 'JobComplete', 'Failed', 'Aborted']),
});

/** Bulk API 2.0. A kind of row is an object and the field that its rows go by, such as `Contact/Id`. */
export class BulkJobs {
  readonly #client: SalesforceClient;

  constructor(client: SalesforceClient) {
    this.#client = client;
  }

  async create(kind: string, deadline: number): Promise<string> {
    const [object, field] = kind.split('/');
    const way =
      field === 'Id' ? { operation: 'update' } : { operation: 'upsert', externalIdFieldName: field };
    const body = { object, ...way, contentType: 'CSV', lineEnding: 'LF' };
    const answer = await this.#client.plain({ method: 'POST', path: JOBS, body }, deadline, true);
    return parseAnswer('Salesforce', createdSchema, answer).id;
  }

  async submit(job: string, columns: readonly string[], rows: AsyncIterable<BulkRow[]>, deadline: number) {
    const { stringify } = await import('csv-stringify/sync');
    const parts = [Buffer.from(stringify([columns]))];
    for await (const some of rows) {
      const records = some.map(({ cells }) => columns.map((name) => cells[name] ?? ''));
      parts.push(Buffer.from(stringify(records, { quoted_match: /\r/ })));
    }
    await this.#client.csv(`${JOBS}/${job}/batches`, deadline, Buffer.concat(parts.splice(0)));
    await this.#end(job, 'UploadComplete', deadline);
  }

  abort(job: string, deadline: number): Promise<void> {
    return this.#end(job, 'Aborted', deadline);
  }

  /** A job that someone deleted is broken, and has no results. */
  async stateOf(job: string, deadline: number): Promise<JobState> {
    const answer = await this.#client.single({ method: 'GET', path: `${JOBS}/${job}` }, deadline, false);
    if (isFailed(answer) && answer.failure.code === 'NOT_FOUND') return 'broken';
    return STATES[parseAnswer('Salesforce', stateSchema, bodyOf(answer)).state];
  }

  async resultsOf({ id, kind, rows }: { id: string; kind: string; rows: number }, deadline: number) {
    const results = new Map<string, RowResult>();
    for (const file of ['successfulResults', 'failedResults']) {
      if (results.size >= rows) break;
      const load = () => this.#client.csv(`${JOBS}/${id}/${file}/`, deadline);
      await readResults(load, kind.slice(kind.indexOf('/') + 1), results);
    }
    return results;
  }

  async #end(job: string, state: string, deadline: number): Promise<void> {
    const request = { method: 'PATCH', path: `${JOBS}/${job}`, body: { state } } as const;
    parseAnswer('Salesforce', stateSchema, await this.#client.plain(request, deadline, true), true);
  }
}

/** Makes the jobs' rows from writes. */
export class SalesforceBulk extends BulkJobs implements BulkApi {
  readonly #settings: SalesforceConnection;
  readonly #schemaOf: (write: Write) => ObjectSchema;

  constructor(
    settings: SalesforceConnection,
    client: SalesforceClient,
    schemaOf: (write: Write) => ObjectSchema,
  ) {
    super(client);
    this.#settings = settings;
    this.#schemaOf = schemaOf;
  }

  /** A job runs assignment rules only by a rule's id, which the config does not have. */
  thresholdFor({ keyField }: CompiledSync): number | undefined {
    return keyField && !this.#settings.assignmentRules ? this.#settings.bulkThreshold : undefined;
  }

  /** A record that is linked goes by its id, since it may not have the external id yet. */
  rowOf(write: Write): BulkRow | undefined {
    const { object, keyField, createOnly, field, recordId } = this.#schemaOf(write);
    const { operation, ids, fields } = write;
    const cells: Record<string, string> = {};
    for (const [name, value] of Object.entries(fields)) {
      if (value === NULL) return undefined;
      if (operation === 'update' && createOnly.includes(name)) continue;
      // A checkbox has no null.
      cells[name] = String(value ?? (field(name)?.type === 'boolean' ? false : NULL));
    }
    const key = operation === 'upsert' && keyField && cells[keyField.name];
    if (key) return { kind: `${object}/${keyField.name}`, match: key, cells };
    const Id = operation === 'update' && ids.length === 1 && recordId(ids[0] ?? '');
    return Id ? { kind: `${object}/Id`, match: Id, cells: { Id, ...cells } } : undefined;
  }
}
