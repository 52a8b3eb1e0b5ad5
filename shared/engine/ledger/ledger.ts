import * as z from 'zod';
import { type Reason, reasonSchema } from '../failure.ts';
import { PARKED_STATES } from '../outcome.ts';
import { rowSchema } from '../rows/row.ts';
import { endsSchema, heirloomSchema, hintSchema, holdSchema, lookupSchema } from '../stack/hint.ts';
import { parseDoc, type Row, type RowKey, type Table } from '../stack/table.ts';

const ids = z.array(z.string());
const hashes = z.record(z.string(), z.string());
const yes = z.literal(true).optional();

/** What an order did, when, and where it came from. `time` and `reason` are its row's own. */
const changeSchema = z.object({
  at: z.number(),
  what: z.string(),
  file: z.string(),
  channel: z.string().optional(),
  time: z.number().optional(),
  reason: z.string().optional(),
});
export type Change = z.output<typeof changeSchema>;

/** What Goldline knows of one key in one sync. Only the holder of the key's group writes it. */
export const entrySchema = z.object({
  v: z.literal(1),

  /** Where `ids` and `hashes` apply. */
  place: z.string().optional(),
  ids: ids.optional(),
  /** The key's own record and its hashes, while others have joined it and await a merge. */
  primary: z.object({ id: z.string(), hashes: hashes.optional() }).optional(),
  /** Records that merge losers handed over, until the source links them. */
  heirlooms: z.array(heirloomSchema).optional(),
  /** Ids of records that no longer exist, which the source may still link. */
  dead: ids.optional(),
  /** Keyed records that are no longer this key's, and have yet to be removed. */
  former: ids.optional(),
  /** The name under which the key is listed among those that share its keyed record. It goes with `ids`. */
  sharing: z.string().optional(),
  /** Keyed records on which a request with no answer may yet land. They are seen to again after `recheck`. */
  strays: ids.optional(),
  /** Keyed records whose delete was accepted, and may not have been the last word. It is sent again. */
  redo: ids.optional(),
  /** Field to the hash of what the target holds. A field that is absent is unknown. */
  hashes: hashes.optional(),
  /** The hashes cannot be trusted until every field has been sent again. */
  doubt: yes,
  /** The hashes are to be checked against what the target holds. */
  audit: yes,
  /** A create that cannot be repeated was sent, and its result is not known. */
  creating: yes,
  /** The call that was to make a record and has had no answer: its name, and what it sent. */
  call: z.object({ name: z.string(), hashes: hashes.optional() }).optional(),
  /** Its write is in this round of a backfill's bulk job. `isOwed`: it is to be sent even if that is cancelled. */
  bulk: z.object({ id: z.string(), round: z.int(), hashes, isOwed: yes }).optional(),
  /** The backfill during which a poll brought its row. */
  polledDuring: z.string().optional(),
  /** The target's name for the last write that it accepted. */
  ticket: z.string().optional(),
  /** The target has the record, but the input has not ended yet: a callback is owed, for one. */
  sent: z.enum(['delivered', 'accepted']).optional(),
  memo: z.string().optional(),
  /** When a request with no answer can no longer land, and whether one of them was a write to the target. */
  recheck: z.object({ at: z.number(), target: z.boolean() }).optional(),

  /** The highest version among the events seen, and when the record was last read. */
  version: z.number().optional(),
  readAt: z.number().optional(),
  /** A row that cannot be read again, for as long as it may have to be sent. */
  row: rowSchema.optional(),
  /** The stamp of the newest row, and the count that it ended in. */
  stamp: z.string().optional(),
  outcome: z.string().optional(),
  /** The record was deleted in the target, when the mapped values had this hash. It returns if they change. */
  dismissed: z.string().optional(),
  /** From a removal event, with the ids that it linked. */
  removed: ids.optional(),
  erased: yes,
  endsAt: z.number().optional(),
  mergedInto: z.string().optional(),
  /** The source has merged or unmerged it since its values were last delivered. */
  regrouped: yes,

  /** For the syncs that refer to this one: whether the record is being sent, left as it is, or deleted. */
  standing: z.enum(['in', 'out', 'deleted']).optional(),
  /** The keys that this one waits for and has stirred. */
  awaits: ids.optional(),
  /** At a pull: the key that it has waited for in vain. Only a new input makes it ask that one again. */
  gaveUp: z.string().optional(),
  /** At the root of a sync of children: their keys. At a child: the value that it last stood for. */
  children: ids.optional(),
  part: z.object({ valueId: z.string(), content: z.string() }).optional(),
  /** At a relation: its ends, and for a lookup the key that was last given an id. */
  ends: endsSchema.optional(),
  holder: z.string().optional(),
  /** At a record: what relations have said of its lookup fields. */
  lookups: z.array(lookupSchema).optional(),
  /** What the last turn had for other keys. It is sent again if that turn may not have ended. */
  outbox: z.object({ hints: z.array(hintSchema), notify: z.boolean(), unsent: z.boolean() }).optional(),

  hold: holdSchema.optional(),
  /** The brake or an operator has let this change through, or an operator has rejected it. */
  admitted: holdSchema.optional(),
  rejected: holdSchema.optional(),
  /** An operator rejected the merge of its records, so each gets the values. */
  keptApart: yes,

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
  /** The message that last changed `counted`, what that was before, and the message's tally with its number of receipts then. */
  receipt: z
    .object({ id: z.string(), before: z.enum(PARKED_STATES).optional(), tally: z.string(), after: z.int() })
    .optional(),
  /** Oldest first. */
  changes: z.array(changeSchema).optional(),
  /** The last few outcomes, oldest first. */
  history: z.array(z.tuple([z.number(), z.string()])).optional(),
});
export type Entry = z.output<typeof entrySchema>;

/** The parked store is an index over the ledger, with these lanes for each sync. */
export type Lane = 'due' | 'blocked' | 'held' | 'failed' | `ending-${string}`;

/** End dates are often years away, so each month has a lane, which nothing reads until then. */
export function endingLane(at: number): Lane {
  return `ending-${new Date(at).toISOString().slice(0, 7)}`;
}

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

function entriesIn(rows: readonly Row[]): Map<string, Entry> {
  return new Map(rows.map((row) => [row.pk.slice(PREFIX.length), parseDoc(row, entrySchema)]));
}

/** The row's keys say it all. */
export const dependentSchema = z.object({ v: z.literal(1), sk: z.string() });

/** The key that has adopted a record. */
export const adoptionSchema = z.object({ v: z.literal(1), key: z.string() });

function dependentsKey({ sync, key }: Keyed): string {
  return `dependents#${sync}#${key}`;
}

export interface Dependence {
  readonly end: Keyed;
  readonly dependent: Keyed;
}

function dependentRows(pairs: readonly Dependence[]): Row[] {
  const rows = pairs.map(({ end, dependent }) => ({
    pk: dependentsKey(end),
    sk: `${dependent.sync}#${dependent.key}`,
  }));
  return [...new Map(rows.map((row) => [row.pk + row.sk, row])).values()];
}

/** What records that failed alike have in common. It holds no value. */
export function causeOf({ code, field }: Reason): string {
  return field === undefined ? code : `${code} ${field}`;
}

function indexed(entry: Entry): { lane: Lane; dueAt?: number; cause?: string } | undefined {
  const { parked, recheck, hold, outbox, endsAt } = entry;
  const soon = outbox?.unsent ? 0 : recheck?.at;
  if (!parked) {
    if (soon !== undefined) return { lane: 'due', dueAt: soon };
    return endsAt === undefined ? undefined : { lane: endingLane(endsAt), dueAt: endsAt };
  }
  const { state, reason, dueAt } = parked;
  const cause = state === 'held' ? hold : causeOf(reason);
  if (state !== 'waiting') return { lane: state, dueAt: soon ?? endsAt, cause };
  return { lane: dueAt === undefined ? 'blocked' : 'due', dueAt, cause };
}

export class Ledger {
  readonly #table: Table;

  constructor(table: Table) {
    this.#table = table;
  }

  /** By key. A key that was never recorded has no entry. */
  async read(sync: string, keys: readonly string[]): Promise<Map<string, Entry>> {
    return entriesIn(await this.#table.getAll(keys.map((key) => rowKey({ sync, key }))));
  }

  /** Every entry of a sync, in no order. It reads the whole table. `cursor` is undefined on the last page. */
  async *scan(
    sync: string,
    from?: string,
  ): AsyncGenerator<{ entries: Map<string, Entry>; cursor: string | undefined }> {
    let after: RowKey | undefined = from === undefined ? undefined : JSON.parse(from);
    do {
      const { rows, last } = await this.#table.scan(PREFIX, sync, after);
      after = last;
      yield { entries: entriesIn(rows), cursor: last && JSON.stringify(last) };
    } while (after);
  }

  write(records: readonly (Keyed & { readonly entry: Entry })[]): Promise<void> {
    const rows = records.map((record): Row => {
      const place = indexed(record.entry);
      const lane = place && `${place.lane}#${record.sync}`;
      return { ...rowKey(record), doc: JSON.stringify(record.entry), ...place, lane };
    });
    return this.#table.putAll(rows);
  }

  remove(records: readonly Keyed[]): Promise<void> {
    return this.#table.deleteAll(records.map(rowKey));
  }

  /** Notes that each `dependent` refers to `end`. A row for each, since one record may have very many. */
  addDependents(pairs: readonly Dependence[]): Promise<void> {
    return this.#table.putAll(dependentRows(pairs).map((row) => ({ ...row, v: 1 })));
  }

  removeDependents(pairs: readonly Dependence[]): Promise<void> {
    return this.#table.deleteAll(dependentRows(pairs));
  }

  /** All of them, or the first `most`. */
  async dependentsOf(end: Keyed, most?: number): Promise<Keyed[]> {
    const rows: { sk: string }[] = [];
    for await (const page of this.#table.query({ pk: dependentsKey(end) }, most)) {
      for (const row of page) rows.push(dependentSchema.parse(row));
      if (most !== undefined && rows.length >= most) break;
    }
    return rows.map(({ sk }) => ({ sync: sk.slice(0, sk.indexOf('#')), key: sk.slice(sk.indexOf('#') + 1) }));
  }

  /** Two keys that match one record must not both adopt it. The first to ask has it. */
  async claim(place: string, id: string, key: string): Promise<boolean> {
    const row = { pk: `claim#${place}#${id}`, sk: 'claim' };
    return (
      (await this.#table.putIfUnchanged({ ...row, v: 1, key }, 0)) ||
      adoptionSchema.parse(await this.#table.get(row)).key === key
    );
  }

  async firstParked(lane: Lane, sync: string, most: number): Promise<ParkedKey[]> {
    const keys: ParkedKey[] = [];
    for await (const page of most > 0 ? this.parked(lane, sync, most) : []) {
      if (keys.push(...page) >= most) break;
    }
    return keys.slice(0, most);
  }

  /** The index lags a little, so what it gives is only ever a hint. The keys come in order, from after `afterKey`. */
  async *parked(lane: Lane, sync: string, pageSize?: number, afterKey?: string): AsyncGenerator<ParkedKey[]> {
    const after = afterKey === undefined ? undefined : PREFIX + afterKey;
    for await (const rows of this.#table.query({ lane: `${lane}#${sync}`, after }, pageSize)) {
      yield rows.map(({ pk, dueAt = Number.POSITIVE_INFINITY, cause = '' }) => ({
        key: pk.slice(PREFIX.length),
        dueAt: Number(dueAt),
        cause: String(cause),
      }));
    }
  }
}
