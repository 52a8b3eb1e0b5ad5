import { allFinished } from '../calls/batches.ts';
import type { Table } from '../stack/table.ts';
import type { Entry } from './ledger.ts';
import { GroupTally } from './tally.ts';

type Receipt = NonNullable<Entry['receipt']>;

/**
 * The ledger is written before the tally, so a worker that died may have changed the count that an entry stands
 * in and not the totals. The entry's receipt says which message did it, and which tally was to count that.
 */
export class Receipts {
  readonly #table: Table;
  readonly #held: ReadonlyMap<string, GroupTally>;
  /** By name. After a change of `shards`, a receipt may name the tally of another group. */
  readonly #known: Map<string, GroupTally>;
  /** A message may come back from the dead-letter queue after its tally has moved far on. */
  readonly #inHand: ReadonlySet<string>;

  /** `held` are the worker's own tallies, by group. */
  constructor(table: Table, held: ReadonlyMap<string, GroupTally>, messageIds: readonly string[]) {
    this.#table = table;
    this.#held = held;
    this.#known = new Map(held.values().map((tally) => [tally.name, tally]));
    this.#inHand = new Set(messageIds);
  }

  issue(group: string, id: string, before: Receipt['before']): Receipt | undefined {
    const own = this.#held.get(group);
    return own && { id, before, tally: own.name, after: own.tally.receipted };
  }

  /** Those of the entries whose last change of count has not reached the totals. */
  async uncountedAmong(entries: Iterable<Entry>): Promise<Set<Entry>> {
    const all = [...entries].flatMap((entry) => (entry.receipt ? { entry, ...entry.receipt } : []));
    const unknown = [...new Set(all.map(({ tally }) => tally))].filter((name) => !this.#known.has(name));
    for (const tally of await allFinished(unknown.map((name) => GroupTally.named(this.#table, name))))
      this.#known.set(tally.name, tally);
    const uncounted = all.filter(
      ({ id, tally, after }) => this.#inHand.has(id) || this.#known.get(tally)?.lacks(id, after),
    );
    return new Set(uncounted.map(({ entry }) => entry));
  }
}
