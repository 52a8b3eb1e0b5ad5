import * as z from 'zod';
import { reasonSchema } from '../failure.ts';
import { addCounts, type Counts } from '../outcome.ts';
import { parseDoc, type Row, type Table } from '../stack/table.ts';

const healthSchema = z.object({
  at: z.number(),
  /** What stops the whole sync, and since when. */
  problem: reasonSchema.extend({ since: z.number() }).optional(),
});
export type Health = z.output<typeof healthSchema>;

const lagSchema = z.object({ at: z.number(), ms: z.number() });
/** How long the oldest input of a turn had been queued, when that turn ended. */
export type Lag = z.output<typeof lagSchema>;

const quotaSchema = z.object({ at: z.number(), used: z.number(), allowed: z.number() });
/** A vendor's allowance of calls, as its answer at that time gave it. */
export type SeenQuota = z.output<typeof quotaSchema>;

/**
 * One message group's totals, stored in one row with the receipts of its latest messages. The row is
 * written last, and whole, so a message is either counted and known or neither. A FIFO group redelivers
 * before it moves on, so older receipts are not needed.
 */
export const tallySchema = z.object({
  v: z.literal(1),
  receipts: z.array(z.string()),
  /** How many there have ever been. */
  receipted: z.int(),
  /** Messages that were split or forwarded after a crash. What they did to the ledger before it was never counted. */
  abandoned: z.array(z.string()),
  /** The message that a worker took up alone, and how often it has been started. */
  attempt: z.object({ id: z.string(), starts: z.int() }).optional(),
  counts: z.record(z.string(), z.record(z.string(), z.number())),
  health: z.record(z.string(), healthSchema),
  lags: z.record(z.string(), lagSchema),
  /** By connection. */
  quotas: z.record(z.string(), quotaSchema),
});
export type Tally = z.output<typeof tallySchema>;

const PARTITION = 'tally';
const INTAKE = 'intake#';
const MOST_RECEIPTS = 50;

export class GroupTally {
  readonly tally: Tally;
  readonly name: string;
  readonly #table: Table;
  #revision: number;

  private constructor(table: Table, name: string, row: Row | undefined) {
    this.#table = table;
    this.name = name;
    this.#revision = Number(row?.revision ?? 0);
    this.tally = row
      ? parseDoc(row, tallySchema)
      : { v: 1, receipts: [], receipted: 0, abandoned: [], counts: {}, health: {}, lags: {}, quotas: {} };
  }

  static read(table: Table, target: string, group: string): Promise<GroupTally> {
    return GroupTally.named(table, `work#${target}#${group}`);
  }

  static async named(table: Table, name: string): Promise<GroupTally> {
    return new GroupTally(table, name, await table.get({ pk: PARTITION, sk: name }));
  }

  count(sync: string, counts: Counts): void {
    this.tally.counts[sync] = addCounts(this.tally.counts[sync] ?? {}, counts);
  }

  /** Whether a message that was begun after this many receipts is known not to have been counted. */
  lacks(messageId: string, after: number): boolean {
    const { receipts, receipted, abandoned } = this.tally;
    return (
      abandoned.includes(messageId) || (receipted - after <= receipts.length && !receipts.includes(messageId))
    );
  }

  abandon(messageId: string): void {
    this.tally.abandoned = [...this.tally.abandoned, messageId].slice(-MOST_RECEIPTS);
  }

  async save(receipts: readonly string[]): Promise<void> {
    this.tally.receipts = [...this.tally.receipts, ...receipts].slice(-MOST_RECEIPTS);
    this.tally.receipted += receipts.length;
    const row = { pk: PARTITION, sk: this.name, doc: JSON.stringify(this.tally) };
    const isSaved = await this.#table.putIfUnchanged(row, this.#revision++);
    if (!isSaved) throw new Error(`The tally ${this.name} changed while its group was held.`);
  }
}

/** Stands where a sync's name would, for what belongs to none: ignored and malformed events, and `Traffic`. */
export const NO_SYNC = '*';

/** Its other attributes are counts, named by a sync, a bar and an outcome. */
export const droppedSchema = z.looseObject({ v: z.literal(1) });

/** Counts what never becomes work. Unlike a group's totals, these repeat when a message does. */
export function countDropped(
  table: Table,
  connection: string,
  counts: ReadonlyMap<string, Counts>,
): Promise<void> {
  const amounts = [...counts].flatMap(([sync, own]) =>
    Object.entries(own).map(([name, n]) => [`${sync}|${name}`, n]),
  );
  return table.add({ pk: PARTITION, sk: INTAKE + connection }, Object.fromEntries(amounts));
}

export interface Totals {
  readonly counts: Map<string, Counts>;
  /** What the latest worker to try each sync found. */
  readonly health: Map<string, Health>;
  readonly lags: Map<string, Lag>;
  readonly quotas: Map<string, SeenQuota>;
}

/** Groups work side by side, so the slowest of those that have just reported speaks for the sync. */
const SAME_TIME_MS = 60_000;

function latest<Report extends { at: number }>(
  reports: readonly Record<string, Report>[],
): Map<string, Report> {
  return new Map(reports.flatMap((one) => Object.entries(one)).sort(([, a], [, b]) => a.at - b.at));
}

function worstLags(reports: readonly Tally['lags'][]): Map<string, Lag> {
  const newest = latest(reports);
  const recent = reports
    .flatMap((one) => Object.entries(one))
    .filter(([sync, { at }]) => at > (newest.get(sync)?.at ?? 0) - SAME_TIME_MS);
  return new Map(recent.sort(([, a], [, b]) => a.ms - b.ms));
}

export async function readTotals(table: Table): Promise<Totals> {
  const counts = new Map<string, Counts>();
  const add = (sync: string, more: Counts) => counts.set(sync, addCounts(counts.get(sync) ?? {}, more));
  const rows = await table.partition(PARTITION);
  const { intake = [], work = [] } = Object.groupBy(rows, ({ sk }) =>
    sk.startsWith(INTAKE) ? 'intake' : 'work',
  );
  for (const [attribute, count] of intake.flatMap((row) => Object.entries(droppedSchema.parse(row)))) {
    const [sync = '', name] = attribute.split('|');
    if (name) add(sync, { [name]: Number(count) });
  }
  const tallies = work.map((row) => parseDoc(row, tallySchema));
  for (const [sync, own] of tallies.flatMap((tally) => Object.entries(tally.counts))) add(sync, own);
  return {
    counts,
    health: latest(tallies.map(({ health }) => health)),
    lags: worstLags(tallies.map(({ lags }) => lags)),
    quotas: latest(tallies.map(({ quotas }) => quotas)),
  };
}
