import promises from 'node:timers/promises';
import { type Tenant, tenants } from './tenant.ts';

const { setImmediate: nextTurn, setTimeout: reallySleep } = promises;
const RealDate = Date;
/** What Node itself still has under way, as `getActiveResourcesInfo` names it. */
const UNDER_WAY = new Set(['Immediate', 'FSReqCallback', 'FSReqPromise', 'CloseReq']);
export const HOUR_MS = 3_600_000;
const MOST_IDLE_MS = 20_000;
const MOST_TIMERS = 1_000_000;

let epochMs = RealDate.now();
let elapsedMs = 0;
/** The next to fire is the last. Those of one moment fire in the order in which they were set. */
let timers: Timer[] = [];

class Timer {
  dueAt = 0;
  readonly #act: () => void;
  readonly #ms: number;
  readonly #repeats: boolean;
  readonly #tenant: Tenant | undefined = tenants.getStore();

  constructor(act: () => void, ms = 0, repeats = false) {
    this.#act = act;
    this.#ms = ms;
    this.#repeats = repeats;
    this.#start();
  }

  fire(): void {
    if (this.#tenant?.isStopped) return;
    if (this.#repeats) this.#start();
    tenants.run(this.#tenant, this.#act);
  }

  close(): void {
    const place = timers.lastIndexOf(this);
    if (place >= 0) timers.splice(place, 1);
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  #start(): void {
    this.dueAt = elapsedMs + Math.max(1, Math.ceil(this.#ms));
    timers.splice(timers.findLastIndex(({ dueAt }) => dueAt > this.dueAt) + 1, 0, this);
  }
}

/** From here on, time passes only in `runUntil`, and only while nothing else can happen. */
export function takeOverTime(): void {
  const timer =
    (repeats: boolean) =>
    (act: (...values: unknown[]) => void, ms?: number, ...values: unknown[]) =>
      new Timer(() => act(...values), ms, repeats);
  const clear = (given: unknown) => given instanceof Timer && given.close();
  Object.assign(globalThis, {
    setTimeout: timer(false),
    setInterval: timer(true),
    clearTimeout: clear,
    clearInterval: clear,
    Date: new Proxy(RealDate, {
      construct: (target, values, subclass) =>
        Reflect.construct(target, values.length > 0 ? values : [RealDate.now()], subclass),
    }),
  });
  Object.assign(promises, { setTimeout: sleep });
  RealDate.now = () => epochMs + elapsedMs;
  performance.now = () => elapsedMs;
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    new Timer(() => controller.abort(new DOMException('Timed out.', 'TimeoutError')), ms);
    return controller.signal;
  };
}

export function resetTime(startMs: number): void {
  epochMs = startMs;
  elapsedMs = 0;
  timers = [];
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => new Timer(resolve, ms));
}

/** As if the machine had been suspended: a schedule that came due meanwhile runs once. */
export function skipTime(ms: number): void {
  elapsedMs += ms;
}

/** Fires one timer at a time, and lets all that follows from it happen before the next. */
export async function runUntil<Result>(work: Promise<Result>): Promise<Result> {
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  work.then(end, end);
  for (let idleMs = 0, fired = 0; !isOver; ) {
    await nextTurn();
    if (isOver || process.getActiveResourcesInfo().some((kind) => UNDER_WAY.has(kind))) continue;
    const timer = timers.pop();
    if (++fired > MOST_TIMERS) throw new Error('The run does not end.');
    if (timer) {
      idleMs = 0;
      elapsedMs = Math.max(elapsedMs, timer.dueAt);
      timer.fire();
    } else if (idleMs++ < MOST_IDLE_MS) {
      // WebAssembly is compiled on another thread.
      await reallySleep(1);
    } else {
      throw new Error('Everything waits, and no timer is set.');
    }
  }
  return work;
}
