import { allFinished } from '../calls/batches.ts';
import type { Connections } from '../connections.ts';
import type { CompiledSync } from '../connector.ts';
import { attempt, isFailed } from '../failure.ts';
import { Controls } from '../ledger/controls.ts';
import { storedNameOf } from '../renames.ts';
import type { Services } from '../services.ts';
import type { Hint } from '../stack/hint.ts';
import { withLease } from '../stack/lease.ts';
import { hintsOfEdits } from '../two-way/routing.ts';
import { type Page, PollRun, reportBlockage } from './poll-run.ts';
import { type PollState, PollStates } from './poll-state.ts';

/** Before the function's end: the last page that is asked for, and the end of any call that is running. */
const LAST_PAGE_MS = 90_000;
const DEADLINE_MS = 20_000;
/** The schedule fires at any second of its minute. */
const EARLY_MS = 45_000;

function isDue({ finishedRunAt = 0 }: PollState, minutes: number, nudgedAt = 0): boolean {
  const isTime = minutes === 1 || Date.now() >= finishedRunAt + minutes * 60_000 - EARLY_MS;
  return isTime || nudgedAt >= finishedRunAt;
}

/** The scheduled work of one connection: it polls the source, and tends the target. */
export class Poller {
  readonly #services: Services;
  readonly #name: string;
  readonly #connections: Connections;

  constructor(services: Services, connection: string, connections: Connections) {
    this.#services = services;
    this.#name = connection;
    this.#connections = connections;
  }

  /** Does nothing while an earlier run is at work. */
  async run(endsAt: number): Promise<void> {
    const { catalog, table } = this.#services;
    await withLease(table, storedNameOf(catalog.connection(this.#name)), endsAt, async () => {
      const controls = await Controls.read(table);
      await allFinished([this.#poll(controls, endsAt), this.#tend(controls, endsAt - DEADLINE_MS)]);
    });
  }

  async #poll(controls: Controls, endsAt: number): Promise<void> {
    const due = await this.#dueSyncs(controls);
    if (due.size === 0) return;
    const deadline = endsAt - DEADLINE_MS;
    const run = new PollRun(this.#services, due, (page) => this.#hintsOf(page, deadline));
    await run.read(
      (requests) => this.#connections.source(this.#name).poll?.(requests, deadline) ?? [],
      endsAt - LAST_PAGE_MS,
    );
  }

  async #dueSyncs(controls: Controls): Promise<Map<CompiledSync, PollState>> {
    const { catalog, table } = this.#services;
    const polled = catalog.polledSyncs(this.#name);
    const due = new Map<CompiledSync, PollState>();
    if (polled.size === 0) return due;
    const stored = new PollStates(table);
    const [states, nudges] = await Promise.all([stored.readAll(), stored.nudges()]);
    for (const [sync, minutes] of polled) {
      const state = states.get(sync.name) ?? { v: 1 };
      if (!controls.isPaused(sync) && isDue(state, minutes, nudges.get(sync.name))) due.set(sync, state);
    }
    return due;
  }

  async #hintsOf({ sync: name, records }: Page, deadline: number): Promise<Hint[]> {
    const { catalog, table } = this.#services;
    const sync = catalog.syncs.get(name);
    if (!sync?.isPull) return records.map(({ key, row }) => ({ sync: name, key, row, inputs: 1 }));
    return hintsOfEdits(table, sync, records, await this.#connections.hash.get(deadline));
  }

  async #tend(controls: Controls, deadline: number): Promise<void> {
    const { catalog, dispatcher } = this.#services;
    const tended = catalog.tendedSyncs(this.#name);
    if (tended.length === 0) return;
    const syncs = tended.map((sync) =>
      controls.isPaused(sync) ? { ...sync, mode: 'paused' as const } : sync,
    );
    const result = await attempt(async () => {
      for await (const writes of this.#connections.target(this.#name).tend?.(syncs, deadline) ?? []) {
        const hints = writes.map(({ sync, key, ...loss }) => ({ sync, key, inputs: 0, lost: [loss] }));
        await dispatcher.send(hints, { hops: 1 });
      }
    });
    if (isFailed(result)) reportBlockage(this.#services, this.#name, result.failure);
  }
}
