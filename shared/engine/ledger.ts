import * as z from 'zod';
import { reasonSchema } from './failure.ts';
import { holdSchema } from './hint.ts';
import { PARKED_STATES } from './outcome.ts';
import { parseDoc, type Row, type RowKey, type Table } from './table.ts';

const ids = z.array(z.string());
const yes = z.literal(true).optional();

/** What Goldline knows of one key in one sync. Only the holder of the key's group writes it. */
export const entrySchema = z.object({
  v: z.literal(1),

  /** Where `ids` and `hashes` apply. */
  place: z.string().optional(),
  ids: ids.optional(),
  /** The source has been seen to link `ids`, so from now on its links alone say which records are meant. */
  linked: yes,
  /** Ids of records that no longer exist, which the source may still link. */
  dead: ids.optional(),
  /** Field to the hash of what the target holds. A field that is absent is unknown. */
  hashes: z.record(z.string(), z.string()).optional(),
  /** The hashes cannot be trusted until every field has been sent again. */
  doubt: yes,
  /** A create that cannot be repeated was sent, and its result is not known. */
  creating: yes,
  /** The target has the record, but the input has not ended yet: a callback is owed, for one. */
  sent: z.enum(['delivered', 'accepted']).optional(),
  memo: z.string().optional(),
  /** When a request with no answer can no longer land, and whether one of them was a write to the target. */
  recheck: z.object({ at: z.number(), target: z.boolean() }).optional(),

  /** The highest version among the events seen, and when the record was last read. */
  version: z.number().optional(),
  readAt: z.number().optional(),
  /** From a removal event, with the ids that it linked. */
  removed: ids.optional(),

  hold: holdSchema.optional(),
  /** The brake or an operator has let this change through, or an operator has rejected it. */
  admitted: holdSchema.optional(),
  rejected: holdSchema.optional(),

  parked: z
    .object({
      state: z.enum(PARKED_STATES),
      reason: reasonSchema,
      tries: z.int(),
      /** Absent while the whole sync is blocked. */
      dueAt: z.number().optional(),
    })
    .optional(),
  /** The count that this key's open input stands in. */
  counted: z.enum(PARKED_STATES).optional(),
  /** The message that last changed `counted`, and what it was before, for when that message comes again. */
  receipt: z.object({ id: z.string(), before: z.enum(PARKED_STATES).optional() }).optional(),
  /** The last few outcomes, oldest first. */
  history: z.array(z.tuple([z.number(), z.string()])).optional(),
});
export type Entry = z.output<typeof entrySchema>;

/** The parked store is an index over the ledger, with these lanes for each sync. */
export type Lane = 'due' | 'blocked' | 'held' | 'failed';

export interface ParkedKey {
  readonly key: string;
  readonly dueAt: number;
  /** The kind of hold, or the failure's code and field. */
  readonly cause: string;
}

export interface Keyed {
  readonly sync: string;
  readonly key: string;
}

const PREFIX = 'record#';

function rowKey({ sync, key }: Keyed): RowKey {
  return { pk: PREFIX + key, sk: sync };
}

function indexed({
  parked,
  recheck,
  hold,
}: Entry): { lane: Lane; dueAt?: number; cause?: string } | undefined {
  if (!parked) return recheck && { lane: 'due', dueAt: recheck.at };
  const { state, reason, dueAt } = parked;
  if (state === 'held') return { lane: state, cause: hold };
  const cause = [reason.code, reason.field ?? []].flat().join(' ');
  if (state === 'failed') return { lane: state, cause };
  return { lane: dueAt === undefined ? 'blocked' : 'due', dueAt, cause };
}

export class Ledger {
  readonly #table: Table;

  constructor(table: Table) {
    this.#table = table;
  }

  /** By key. A key that was never recorded has no entry. */
  async read(sync: string, keys: readonly string[]): Promise<Map<string, Entry>> {
    const rows = await this.#table.getAll(keys.map((key) => rowKey({ sync, key })));
    return new Map(rows.map((row) => [row.pk.slice(PREFIX.length), parseDoc(row, entrySchema)]));
  }

  write(records: readonly (Keyed & { readonly entry: Entry })[]): Promise<void> {
    const rows = records.map((record): Row => {
      const place = indexed(record.entry);
      const lane = place && `${place.lane}#${record.sync}`;
      return { ...rowKey(record), doc: JSON.stringify(record.entry), ...place, lane };
    });
    return this.#table.putAll(rows);
  }

  /** The index lags a little, so what it gives is only ever a hint. */
  async *parked(lane: Lane, sync: string, pageSize?: number): AsyncGenerator<ParkedKey[]> {
    for await (const rows of this.#table.query({ lane: `${lane}#${sync}` }, pageSize)) {
      yield rows.map(({ pk, dueAt = 0, cause = '' }) => ({
        key: pk.slice(PREFIX.length),
        dueAt: Number(dueAt),
        cause: String(cause),
      }));
    }
  }
}
