import * as z from 'zod';
import { parseAnswer } from '../../../engine/http.ts';
import type { Polled, PollPage } from '../../../engine/source.ts';
import type { Subrequest } from '../client.ts';
import { literalBytes, MOST_LIST_BYTES, type Row, rowSchema } from '../lookups.ts';
import { afterScan, conditionOf, type Position } from './checkpoint.ts';
import type { Selection } from './selection.ts';

const PAGE_ROWS = 2000;

const stampSchema = z.string().refine((text) => !Number.isNaN(Date.parse(text)));
const pageSchema = z
  .object({
    done: z.boolean(),
    records: z.array(rowSchema.extend({ SystemModstamp: stampSchema })),
  })
  .refine(({ done, records }) => done || records.length > 0);

/**
 * The changes to one object, for the syncs that have come equally far. Each page is a query of its own that
 * starts after the last row, so it needs no cursor that could expire.
 */
export class Scan {
  readonly object: string;
  readonly selections: readonly Selection[];
  isFinished = false;
  readonly #columns: readonly string[];
  readonly #hasValues: boolean;
  #position: Position;
  #beganAt: number;

  constructor(object: string, selections: readonly Selection[], position: Position, orgNow: number) {
    this.object = object;
    this.selections = selections;
    this.#position = position;
    this.#beganAt = position.scan?.beganAt ?? orgNow;
    const compared = new Set(selections.flatMap(({ sync, compared }) => (sync.isPull ? compared : [])));
    // Values only save a read, so they are done without where their names would not fit in a URI.
    this.#hasValues = literalBytes([...compared].join()) <= MOST_LIST_BYTES;
    this.#columns = ['Id', 'SystemModstamp', ...(this.#hasValues ? compared : [])];
  }

  /** One row more than a page is asked for, so that a page that is exactly full says whether it is the last. */
  get request(): Subrequest {
    const where = conditionOf(this.#position, this.#beganAt);
    const rest = `WHERE ${where} ORDER BY SystemModstamp, Id LIMIT ${PAGE_ROWS + 1}`;
    const query = `SELECT ${this.#columns.join()} FROM ${this.object} ${rest}`;
    return { method: 'GET', path: `/queryAll?q=${encodeURIComponent(query)}` };
  }

  /** Moves past the answer to `request`, and gives each sync its page. */
  take(answer: unknown, orgNow: number): PollPage[] {
    const { done, records } = parseAnswer('Salesforce', pageSchema, answer);
    // Our own clock may have jumped since the org last told the time.
    const beganAt = Math.min(this.#beganAt, orgNow);
    const last = records.at(-1);
    this.#beganAt = beganAt;
    this.isFinished = done && records.length <= PAGE_ROWS;
    if (this.isFinished) this.#position = afterScan(this.#position, beganAt);
    else if (last) {
      const scan = { beganAt, stamp: Date.parse(last.SystemModstamp), id: last.Id };
      this.#position = { ...this.#position, scan };
    }
    return this.selections.map((selection) => ({
      sync: selection.sync.name,
      status: 'page',
      records: records.map((row) => this.#polled(selection, row)),
      checkpoint: JSON.stringify(this.#position),
      isLast: this.isFinished,
    }));
  }

  #polled(selection: Selection, row: Row): Polled {
    const hasValues =
      this.#hasValues && selection.sync.isPull && !row.IsDeleted && !selection.isOtherType(row);
    return hasValues ? { key: row.Id, values: selection.valuesOf(row) } : { key: row.Id };
  }
}
