import type { Keyed } from './feed.ts';

/** By bucket, the sum of the hashes of the rows that a read has passed on. */
export type Sums = Readonly<Record<string, number>>;

/** Past this, rows are passed on unjudged, and the ledger drops the repeats. */
const MOST_HELD = 100_000;
const MODULUS = 2 ** 48;

function add(sums: Record<string, number>, bucket: string, { content }: Keyed): void {
  sums[bucket] = ((sums[bucket] ?? 0) + Number.parseInt(content.slice(0, 12), 16)) % MODULUS;
}

/**
 * Keeps what a read finds again from costing a message and a ledger read each time. Rows are held until
 * the read ends, and a bucket's are dropped if they add up to what the bucket had before.
 */
export class Repeats {
  /** Of every row that was given. */
  readonly sums: Record<string, number> = {};
  readonly #earlier: Sums;
  readonly #heldSums: Record<string, number> = {};
  #held: [bucket: string, row: Keyed][] = [];

  constructor(earlier: Sums) {
    this.#earlier = earlier;
  }

  /** Gives what is to be passed on now. `isNew` says that no earlier read can have had the row. */
  take(row: Keyed, bucket: string, isNew: boolean): Keyed[] {
    add(this.sums, bucket, row);
    if (isNew || this.#earlier[bucket] === undefined || this.#held.length >= MOST_HELD) return [row];
    add(this.#heldSums, bucket, row);
    this.#held.push([bucket, row]);
    return [];
  }

  release(): Keyed[] {
    const changed = this.#held.filter(([bucket]) => this.#heldSums[bucket] !== this.#earlier[bucket]);
    this.#held = [];
    return changed.map(([, row]) => row);
  }
}
