import type { CompiledSync } from '../connector.ts';
import { attempt, type Failure, isFailed, OUT_OF_TIME, storable } from '../failure.ts';
import type { Services } from '../services.ts';
import type { PollPage, PollRequest } from '../source.ts';
import type { Hint } from '../stack/hint.ts';
import { blockageOf } from './blockage.ts';
import { type PollState, PollStates } from './poll-state.ts';

export type Page = Extract<PollPage, { status: 'page' }>;

/** Pages are gathered up to this many records, so that each group's messages leave full. */
const MOST_GATHERED = 10_000;

export function reportBlockage({ telemetry }: Services, name: string, { code }: Failure): void {
  if (code === OUT_OF_TIME.code) return;
  telemetry.count(blockageOf({ code }), 1);
  telemetry.warn('Scheduled work could not go on', { name, code });
}

/** One run's way from pages to hints. A checkpoint is stored only after the hints before it are queued. */
export class PollRun {
  readonly #services: Services;
  readonly #requests: readonly PollRequest[];
  readonly #states: Map<string, PollState>;
  readonly #hintsOf: (page: Page) => Promise<Hint[]>;
  readonly #unfinished: Set<string>;
  readonly #hints: Hint[] = [];
  readonly #startedAt = Date.now();

  constructor(
    services: Services,
    due: ReadonlyMap<CompiledSync, PollState>,
    hintsOf: (page: Page) => Promise<Hint[]>,
  ) {
    this.#services = services;
    this.#requests = [...due].map(([sync, { checkpoint }]) => ({ sync, checkpoint }));
    this.#states = new Map([...due].map(([{ name }, state]) => [name, state]));
    this.#hintsOf = hintsOf;
    this.#unfinished = new Set(this.#states.keys());
  }

  /** Asks for no page after `lastPageAt`. */
  async read(
    pages: (requests: readonly PollRequest[]) => AsyncIterable<PollPage> | PollPage[],
    lastPageAt: number,
  ): Promise<void> {
    const result = await attempt(async () => {
      for await (const page of pages(this.#requests)) {
        if (isFailed(page)) this.#fail(page.sync, page.failure);
        else await this.#take(page);
        if (Date.now() > lastPageAt) break;
      }
    });
    if (isFailed(result)) for (const sync of this.#unfinished) this.#fail(sync, result.failure);
    await this.#flush();
  }

  async #take(page: Page): Promise<void> {
    const { sync, checkpoint, isLast } = page;
    for (const hint of await this.#hintsOf(page)) this.#hints.push(hint);
    this.#states.set(sync, { v: 1, checkpoint, finishedRunAt: isLast ? this.#startedAt : undefined });
    if (isLast) this.#unfinished.delete(sync);
    if (this.#hints.length >= MOST_GATHERED || page.isStoredAtOnce) await this.#flush();
  }

  #fail(sync: string, failure: Failure): void {
    this.#unfinished.delete(sync);
    const { code, message } = storable(failure);
    if (code === OUT_OF_TIME.code) return;
    reportBlockage(this.#services, sync, failure);
    const state = this.#states.get(sync) ?? { v: 1 };
    this.#states.set(sync, {
      ...state,
      problem: { code, message, since: state.problem?.since ?? Date.now() },
    });
  }

  async #flush(): Promise<void> {
    await this.#services.dispatcher.send(this.#hints.splice(0), { hops: 1 });
    await new PollStates(this.#services.table).write(this.#states);
  }
}
