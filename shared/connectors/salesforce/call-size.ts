import type { Failure } from '../../engine/failure.ts';
import { isGovernorLimit, isPushBack } from './errors.ts';

/** A request of 20 s counts against the org's few long-running slots. Shrinking starts well short of it. */
const SLOW_MS = 12_000;
const AIM_MS = 8000;
const LEAST_RECORDS = 10;
/** How long a size that drew push-back stays out of bounds. */
const CAUTION_MS = 60_000;

export interface ObservedCall {
  readonly records: number;
  readonly elapsedMs: number;
  readonly failures: readonly Failure[];
  readonly savedAny: boolean;
}

/** How many records go into a call: as many as the org has lately shown that it can take. */
export class CallSize {
  readonly #most: number;
  #records: number;
  #shrunkAt = 0;

  constructor(most: number) {
    this.#most = most;
    this.#records = most;
  }

  get records(): number {
    return this.#records;
  }

  observe({ records, elapsedMs, failures, savedAny }: ObservedCall): void {
    const affordable = (records * AIM_MS) / Math.max(elapsedMs, 1);
    const pushedBack = failures.some(isPushBack);
    if (records === 1 && failures.some(isGovernorLimit)) {
      // The calls that shrank on the way here failed for this record's sake, not for their size.
      this.#resize(this.#most);
    } else if (pushedBack || elapsedMs > SLOW_MS) {
      if (records <= LEAST_RECORDS) return;
      this.#resize(Math.min(this.#records, affordable, pushedBack ? records / 2 : affordable));
      this.#shrunkAt = Date.now();
    } else if (savedAny && Date.now() - this.#shrunkAt > CAUTION_MS) {
      this.#resize(Math.max(this.#records, Math.min(affordable, records * 2)));
    }
  }

  #resize(records: number): void {
    this.#records = Math.min(this.#most, Math.max(LEAST_RECORDS, Math.floor(records)));
  }
}
