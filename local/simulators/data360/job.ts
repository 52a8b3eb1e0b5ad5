import { isUtf8 } from 'node:buffer';
import { CsvError, parse } from 'csv-parse/sync';
import type { Stream } from './stream.ts';
import type { Tenant } from './tenant.ts';
import { cellOf } from './values.ts';

export type JobState = 'Open' | 'UploadComplete' | 'InProgress' | 'JobComplete' | 'Failed' | 'Aborted';

const RETENTION_MS = 7 * 86_400_000;

/** Undefined unless the file is UTF-8 and RFC 4180. */
function rowsOf(file: Buffer): string[][] | undefined {
  if (!isUtf8(file)) return undefined;
  try {
    return parse(file, {
      record_delimiter: ['\r\n', '\n'],
      relax_column_count: true,
      skip_empty_lines: true,
    });
  } catch (error) {
    if (error instanceof CsvError) return undefined;
    throw error;
  }
}

/** A bulk job. Its files are read only when it runs, so an upload never shows what is wrong with one. */
export class Job {
  readonly id: string;
  readonly stream: Stream;
  readonly operation: 'upsert' | 'delete';
  readonly createdAt: number;
  state: JobState = 'Open';
  closedAt: number | undefined;
  files = 0;
  bytes = 0;
  rows = 0;
  /** Set it before the job has run, and it ends as Failed with nothing stored. */
  fails = false;
  isDeleted = false;

  readonly #tenant: Tenant;
  #uploads: Buffer[] = [];

  constructor(tenant: Tenant, stream: Stream, operation: 'upsert' | 'delete') {
    this.#tenant = tenant;
    this.id = `3f6c1a90-0000-4000-8000-${String(tenant.nextSerial()).padStart(12, '0')}`;
    this.stream = stream;
    this.operation = operation;
    this.createdAt = tenant.clock.now();
    stream.job = this;
  }

  get isUnfinished(): boolean {
    return this.state === 'Open' || this.state === 'UploadComplete' || this.state === 'InProgress';
  }

  get suspendsStreaming(): boolean {
    return this.state === 'Open' ? this.#tenant.switches.openJobSuspendsStreaming : this.isUnfinished;
  }

  upload(file: Buffer): void {
    this.#uploads.push(file);
    this.files++;
    this.bytes += file.length;
  }

  close(): void {
    this.state = 'UploadComplete';
    this.closedAt = this.#tenant.clock.now();
  }

  end(state: JobState): void {
    this.state = state;
    this.#uploads = [];
  }

  delete(): void {
    if (this.isUnfinished) this.end('Aborted');
    this.isDeleted = true;
  }

  catchUp(): void {
    if (!this.isUnfinished) return;
    const now = this.#tenant.clock.now();
    const { bulkMs } = this.#tenant.delays;
    if (this.closedAt === undefined) {
      if (now - this.createdAt >= RETENTION_MS) this.delete();
    } else if (now - this.closedAt >= bulkMs) {
      const succeeded = !this.fails && this.files > 0 && this.#uploads.every((file) => this.#load(file));
      this.end(succeeded ? 'JobComplete' : 'Failed');
      this.stream.lastRun = { at: this.closedAt + bulkMs, records: this.rows };
    } else if (now - this.closedAt >= bulkMs / 2) this.state = 'InProgress';
  }

  /** False for a file that cannot be read. The files before it stay loaded. */
  #load(file: Buffer): boolean {
    const rows = rowsOf(file);
    if (!rows) return false;
    if (this.operation === 'upsert') return this.#upsert(rows.shift() ?? [], rows);
    for (const [key = '', modified = ''] of rows)
      this.stream.deleteAsOf(key, cellOf('TimestampTZ', modified) ?? null);
    this.rows += rows.length;
    return true;
  }

  #upsert(header: readonly string[], rows: readonly string[][]): boolean {
    const { stream } = this;
    const { primaryKey } = stream.settings;
    if (!header.includes(primaryKey)) return false;
    const keyAt = stream.fields.findIndex(({ name }) => name === primaryKey);
    const fields = stream.fields.map((field) => ({
      name: field.name,
      type: stream.typeOf(field),
      column: header.indexOf(field.name),
      blank: stream.requiredFields.includes(field.name) ? undefined : null,
    }));
    for (const row of rows) {
      const cells = fields.map(({ type, column, blank }) => {
        const text = row[column];
        return text ? cellOf(type, text) : blank;
      });
      const key = cells[keyAt] ?? undefined;
      const badField = fields.find((_, at) => cells[at] === undefined);
      if (row.length !== header.length) stream.drop(key, ['The row and the header differ in length']);
      else if (badField || !key) stream.drop(key, [`#/${badField?.name}: missing or not valid`]);
      else stream.replace(key, cells, this.#tenant.switches.bulkIgnoresRecordModified);
    }
    this.rows += rows.length;
    return true;
  }
}
