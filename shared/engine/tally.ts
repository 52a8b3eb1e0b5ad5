import * as z from 'zod';
import { reasonSchema } from './failure.ts';
import { addCounts, type Counts } from './outcome.ts';
import { parseDoc, type Row, type Table } from './table.ts';

const healthSchema = z.object({
  at: z.number(),
  /** What stops the whole sync, and since when. */
  problem: reasonSchema.extend({ since: z.number() }).optional(),
});
export type Health = z.output<typeof healthSchema>;

/**
 * One message group's totals, stored in one row with the receipts of its latest messages. The row is
 * written last, and whole, so a message is either counted and known or neither. A FIFO group redelivers
 * before it moves on, so older receipts are not needed.
 */
export const tallySchema = z.object({
  v: z.literal(1),
  receipts: z.array(z.string()),
  /** Messages that were split after a crash. What they did to the ledger before it was never counted. */
  abandoned: z.array(z.string()),
  /** The message that a worker took up alone, and how often it has been started. */
  attempt: z.object({ id: z.string(), starts: z.int() }).optional(),
  counts: z.record(z.string(), z.record(z.string(), z.number())),
  health: z.record(z.string(), healthSchema),
});
export type Tally = z.output<typeof tallySchema>;

const PARTITION = 'tally';
const INTAKE = 'intake#';
const MOST_RECEIPTS = 50;

export class GroupTally {
  readonly tally: Tally;
  readonly #table: Table;
  readonly #name: string;
  #revision: number;

  private constructor(table: Table, name: string, row: Row | undefined) {
    this.#table = table;
    this.#name = name;
    this.#revision = Number(row?.revision ?? 0);
    this.tally = row
      ? parseDoc(row, tallySchema)
      : { v: 1, receipts: [], abandoned: [], counts: {}, health: {} };
  }

  static async read(table: Table, target: string, group: string): Promise<GroupTally> {
    const name = `work#${target}#${group}`;
    return new GroupTally(table, name, await table.get({ pk: PARTITION, sk: name }));
  }

  count(sync: string, counts: Counts): void {
    this.tally.counts[sync] = addCounts(this.tally.counts[sync] ?? {}, counts);
  }

  abandon(messageId: string): Promise<void> {
    this.tally.abandoned = [...this.tally.abandoned, messageId].slice(-MOST_RECEIPTS);
    return this.save([messageId]);
  }

  async save(receipts: readonly string[]): Promise<void> {
    this.tally.receipts = [...this.tally.receipts, ...receipts].slice(-MOST_RECEIPTS);
    const row = { pk: PARTITION, sk: this.#name, doc: JSON.stringify(this.tally) };
    const isSaved = await this.#table.putIfUnchanged(row, this.#revision++);
    if (!isSaved) throw new Error(`The tally ${this.#name} changed while its group was held.`);
  }
}

/** Stands where a sync's name would, for events that belong to none: `ignored` and `malformed`. */
export const NO_SYNC = '*';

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
}

export async function readTotals(table: Table): Promise<Totals> {
  const totals: Totals = { counts: new Map(), health: new Map() };
  const add = (sync: string, counts: Counts) =>
    totals.counts.set(sync, addCounts(totals.counts.get(sync) ?? {}, counts));
  for (const row of (await Array.fromAsync(table.query({ pk: PARTITION }))).flat()) {
    if (row.sk.startsWith(INTAKE)) {
      for (const [attribute, count] of Object.entries(row)) {
        const [sync = '', name] = attribute.split('|');
        if (name) add(sync, { [name]: Number(count) });
      }
      continue;
    }
    const { counts, health } = parseDoc(row, tallySchema);
    for (const [sync, own] of Object.entries(counts)) add(sync, own);
    for (const [sync, own] of Object.entries(health)) {
      if (own.at > (totals.health.get(sync)?.at ?? 0)) totals.health.set(sync, own);
    }
  }
  return totals;
}
