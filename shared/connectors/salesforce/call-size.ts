/** A request of 20 s counts against the org's few long-running slots. Shrinking starts well short of it. */
const SLOW_MS = 12_000;
const AIM_MS = 8000;
const LEAST_RECORDS = 10;
/** How long a size that drew push-back stays out of bounds. */
const CAUTION_MS = 60_000;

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

  observe(call: { records: number; elapsedMs: number; pushedBack: boolean }): void {
    const affordable = (call.records * AIM_MS) / Math.max(call.elapsedMs, 1);
    if (call.pushedBack || call.elapsedMs > SLOW_MS) {
      this.#resize(Math.min(this.#records, affordable, call.pushedBack ? call.records / 2 : affordable));
      this.#shrunkAt = Date.now();
    } else if (Date.now() - this.#shrunkAt > CAUTION_MS) {
      this.#resize(Math.max(this.#records, Math.min(affordable, call.records * 2)));
    }
  }

  #resize(records: number): void {
    this.#records = Math.min(this.#most, Math.max(LEAST_RECORDS, Math.floor(records)));
  }
}
