import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Connections } from '../connections.ts';
import type { CompiledSync } from '../connector.ts';
import { type Failure, FailureError, OUT_OF_TIME } from '../failure.ts';
import type { Services } from '../services.ts';
import { Folder } from './folder.ts';
import { type Backfill, type Order, type Progress, readBackfill, saveProgress } from './state.ts';

/** Before the function's end: the last start of anything, and the end of any call that is running. */
const LAST_START_MS = 25_000;
const DEADLINE_MS = 10_000;
const NAP_MS = { least: 50, most: 1000 };

/** What the parts of one invocation share. They change `progress` in place, and then `save`. */
export class Run {
  readonly services: Services;
  readonly connections: Connections;
  readonly folder: Folder;
  readonly progress: Progress;
  readonly deadline: number;
  order: Order;
  readonly #lastStart: number;
  readonly #inTurn = pLimit(1);

  constructor(services: Services, connections: Connections, backfill: Backfill, endsAt: number) {
    this.services = services;
    this.connections = connections;
    this.folder = new Folder(connections.bucket, backfill.order.id);
    this.order = backfill.order;
    this.progress = backfill.progress;
    this.deadline = endsAt - DEADLINE_MS;
    this.#lastStart = endsAt - LAST_START_MS;
  }

  get hasTime(): boolean {
    return Date.now() < this.#lastStart;
  }

  get wantsKeys(): boolean {
    return this.order.wish === 'run' && !this.progress.failure;
  }

  syncNamed(name: string): CompiledSync {
    const sync = this.services.catalog.syncs.get(name);
    if (sync) return sync;
    const message = `The deployed config has no sync ${name}. Deploy it, and start the backfill again.`;
    throw new FailureError({ kind: 'permanent', code: 'UNKNOWN_SYNC', message });
  }

  /** Opens both ends as a worker would, so that a sync which cannot run parks no keys. */
  async open(sync: CompiledSync): Promise<void> {
    const { connections, deadline } = this;
    const hash = await connections.hash.get(deadline);
    const { shape } = await connections.source(sync.from.connection).open(sync, deadline, hash);
    await connections.target(sync.to.connection).open(sync, deadline, hash, async () => shape);
  }

  async readWish(): Promise<void> {
    this.order = (await readBackfill(this.services.table))?.order ?? this.order;
  }

  /** The next run tries again, unless the failure is permanent. */
  note({ kind, code, message }: Failure): void {
    if (code === OUT_OF_TIME.code) return;
    this.progress[kind === 'permanent' ? 'failure' : 'problem'] = { code, message };
  }

  save(): Promise<void> {
    return this.#inTurn(() => saveProgress(this.services.table, this.progress));
  }

  nap(ms = 0): Promise<void> {
    return sleep(Math.min(Math.max(ms, NAP_MS.least), NAP_MS.most));
  }
}
