import type { Account } from './account.ts';
import { FAULTS, type FaultName, RowRefusal } from './refusals.ts';

/** Counts requests in windows of a fixed length. */
export class RateWindow {
  readonly #lengthMs: number;
  #window = { startedAt: -Infinity, requests: 0 };

  constructor(lengthMs: number) {
    this.#lengthMs = lengthMs;
  }

  count(now: number): number {
    if (now - this.#window.startedAt >= this.#lengthMs) this.#window = { startedAt: now, requests: 0 };
    return ++this.#window.requests;
  }
}

/** A call that is still being answered. `endsAt` is real time, as the server's latency is. */
export interface OpenCall {
  endsAt: number;
  readonly locks: Set<object>;
}

/** What load does to calls: throttling and deadlocks, earned or staged by a test. */
export class Traffic {
  /** The faults that the next calls get, one each. */
  readonly comingFaults: FaultName[] = [];
  /** How many of the next writes of a row or a membership are a deadlock's victim. */
  deadlocks = 0;
  /** The most calls that were open at once. It takes latency for calls to overlap. */
  peakConcurrency = 0;

  readonly #account: Account;
  readonly #rate = new RateWindow(60_000);
  #open: OpenCall[] = [];

  constructor(account: Account) {
    this.#account = account;
  }

  admit(): OpenCall {
    const { clock, switches } = this.#account;
    const staged = this.comingFaults.shift();
    if (staged) throw FAULTS[staged];
    const now = performance.now();
    this.#open = this.#open.filter(({ endsAt }) => endsAt > now);
    const concurrency = this.#open.length + 1;
    this.peakConcurrency = Math.max(this.peakConcurrency, concurrency);
    if (this.#rate.count(clock.now()) > switches.callsPerMinute || concurrency > switches.mostConcurrentCalls)
      throw FAULTS.throttled;
    const call = { endsAt: now, locks: new Set<object>() };
    this.#open.push(call);
    return call;
  }

  lock(call: OpenCall, resource: object): void {
    const isContested =
      this.#account.switches.parallelWritesDeadlock &&
      this.#open.some((other) => other !== call && other.locks.has(resource));
    if (isContested || this.deadlocks > 0) {
      this.deadlocks = Math.max(this.deadlocks - 1, 0);
      throw new RowRefusal(
        'The transaction was deadlocked with another process and has been chosen as the victim.',
      );
    }
    call.locks.add(resource);
  }
}
