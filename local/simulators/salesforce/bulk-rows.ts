import { type SentRecord, startCall } from './draft.ts';
import { RecordRefusal, resultOrRefusal } from './errors.ts';
import type { Org } from './org.ts';
import { saveChunk } from './save.ts';
import { type Field, familyOf } from './schema.ts';
import type { Table, User } from './table.ts';
import { readDate, readDatetime } from './values.ts';

const CHUNK_ROWS = 200;
const LINE_ENDS = { LF: '\n', CRLF: '\r\n' };
/** A job has no headers: it runs no assignment rule unless it names one, and saves no duplicate. */
const AUTOMATION = { assigns: false, savesDespiteAlert: false };

export interface Ingest {
  readonly org: Org;
  readonly user: User;
  readonly table: Table;
  readonly operation: 'insert' | 'update' | 'upsert';
  readonly key: Field | undefined;
  readonly lineEnding: keyof typeof LINE_ENDS;
}

/** Each row starts with the two cells of its result. */
export interface Processed {
  readonly header: string[];
  readonly saved: string[][];
  readonly refused: string[][];
  readonly error?: string | undefined;
}

/** Undefined for a stray quote, a space beside a quote, or another line ending than the job's. */
function readCsv(text: string, lineEnd: string): string[][] | undefined {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^",\\r\\n]*))(,|${lineEnd}|$)`, 'y');
  const rows: string[][] = [];
  for (let row: string[] = []; cell.lastIndex < text.length || row.length > 0; ) {
    const [, quoted, bare = '', end] = cell.exec(text) ?? [];
    if (end === undefined) return undefined;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ',') continue;
    rows.push(row);
    row = [];
  }
  return rows;
}

export function writeCsv(rows: readonly string[][], lineEnding: Ingest['lineEnding']): string {
  const quoted = (cell: string) => `"${cell.replaceAll('"', '""')}"`;
  return rows.map((row) => row.map(quoted).join() + LINE_ENDS[lineEnding]).join('');
}

function readCell(field: Field, text: string): unknown {
  if (text === '#N/A') return null;
  const family = familyOf(field);
  if (family === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (family === 'number' && Number.isFinite(Number(text))) return Number(text);
  if (family === 'date' ? readDate(text) : family === 'datetime' && readDatetime(text)) return text;
  if (!['boolean', 'number', 'date', 'datetime'].includes(family)) return text;
  throw new RecordRefusal('INVALID_FIELD', `Failed to deserialize field ${field.name}`, [field.name]);
}

export function processRows(job: Ingest, upload: string, failsAfterRows = Infinity): Processed {
  const { org, user, table, operation, key } = job;
  const [header = [], ...rows] = readCsv(upload, LINE_ENDS[job.lineEnding]) ?? [];
  const processed: Processed = { header, saved: [], refused: [] };
  if (header.length === 0 || rows.some((row) => row.length !== header.length))
    return { ...processed, error: 'InvalidBatch : The CSV is malformed' };
  const unknown = header.find((name) => !table.field(name, user));
  if (unknown !== undefined)
    return { ...processed, error: `InvalidBatch : Field name not found : ${unknown}` };

  const fields = header.flatMap((name) => table.field(name, user) ?? []);
  const toRecord = (row: string[]): SentRecord =>
    Object.fromEntries(
      fields.flatMap((field, at) => (row[at] ? [[field.name, readCell(field, row[at])]] : [])),
    );
  const taken = rows.slice(0, failsAfterRows);
  for (let at = 0; at < taken.length; at += CHUNK_ROWS) {
    const read = taken
      .slice(at, at + CHUNK_ROWS)
      .map((row) => ({ row, record: resultOrRefusal(() => toRecord(row)) }));
    const records = read.flatMap(({ record }): SentRecord[] =>
      record instanceof RecordRefusal ? [] : [record],
    );
    const chunk = { operation: operation === 'insert' ? 'create' : operation, table, records, key } as const;
    const results = saveChunk(startCall(org, user), chunk, AUTOMATION);
    for (const { row, record } of read) {
      const result = record instanceof RecordRefusal ? record : results.shift();
      if (result instanceof RecordRefusal) {
        const { statusCode, message, fields: named = [] } = result.error;
        processed.refused.push([
          '',
          `${statusCode}:${message}:${named.map((name) => `${name} `).join('')}--`,
          ...row,
        ]);
      } else if (result) processed.saved.push([result.id, String(result.created), ...row]);
    }
  }
  return taken.length < rows.length
    ? { ...processed, error: 'InternalServerError : Retried 20 times' }
    : processed;
}
