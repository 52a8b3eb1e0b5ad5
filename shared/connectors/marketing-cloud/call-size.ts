import type { Failure } from '../../engine/failure.ts';

/** Salesforce's own soft limit. Throttling is no reason to make more calls than this size needs. */
const ADVISED_RECORDS = 50;
/** Calls shrink well before they would time out. */
const SLOW_MS = 30_000;
const CAUTION_MS = 60_000;

/** How many records go into a call. It halves when the service pushes back, and doubles after a calm minute. */
export class CallSize {
  records: number;
  readonly #most: number;
  #changedAt = 0;

  constructor(most: number) {
    this.#most = most;
    this.records = most;
  }

  observe(sent: number, elapsedMs: number, failure: Failure | undefined): void {
    const halved = Math.ceil(sent / 2);
    if (failure?.code === 'THROTTLED') this.#set(Math.min(this.records, Math.max(halved, ADVISED_RECORDS)));
    else if (failure?.code === 'TIMEOUT' || elapsedMs > SLOW_MS) this.#set(Math.min(this.records, halved));
    else if (!failure && Date.now() - this.#changedAt > CAUTION_MS)
      this.#set(Math.min(this.#most, this.records * 2));
  }

  #set(records: number): void {
    this.records = records;
    this.#changedAt = Date.now();
  }
}
