import { standingRefusal } from '../backfill/parking.ts';
import { allFinished, paired } from '../calls/batches.ts';
import { isolating } from '../calls/isolate.ts';
import type { JointRead } from '../calls/read-once.ts';
import { attempt, FailureError, isFailed, OUT_OF_TIME, PAUSED } from '../failure.ts';
import type { Books } from '../flow/books.ts';
import type { Controls } from '../ledger/controls.ts';
import type { Entry } from '../ledger/ledger.ts';
import { parkWithRoots, rootTasks } from '../relatives/children.ts';
import { rootOf } from '../stack/hint.ts';
import type { Table } from '../stack/table.ts';
import type { Target, Write, WriteResult } from '../target.ts';
import { recordPull } from '../two-way/pull-record.ts';
import { noteAnswer } from '../two-way/twin-writes.ts';
import { closeAndCallBack } from './callback.ts';
import { type Decided, decide } from './decide.ts';
import { closeDismissed } from './dismissals.ts';
import { type Examination, examine } from './examine.ts';
import { removeForgotten } from './forgetting.ts';
import { fail, type Job, recheckLater, type Task } from './job.ts';
import { forgetIds } from './keyed.ts';
import { Packer } from './packer.ts';
import { inPortions } from './portions.ts';
import { noteAhead, recordResult } from './record.ts';

export interface TurnSetting extends Examination {
  readonly table: Table;
  readonly books: Books;
  readonly controls: Controls;
  /** Counts what leaves for the target. */
  readonly traffic: { writes: number; batches: number };
  /** For a dry run. */
  onDecided?(decided: Decided): void;
  /** How many calls to the target may run at once. */
  readonly lanes: number;
  /** No read or write starts after `lastStart`, and none runs past `deadline`. */
  readonly lastStart: number;
  readonly deadline: number;
}

type Pending = Write & { readonly decided: Decided };

/** Takes keys from source to target: read, map, diff, write, record, call back. */
export class Turn {
  readonly #setting: TurnSetting;
  readonly #packers = new Map<Target, Packer<Pending>>();

  constructor(setting: TurnSetting) {
    this.#setting = setting;
  }

  async run(tasks: readonly Task[]): Promise<void> {
    await inPortions(this.#setting, tasks, (...portion) => this.#prepare(...portion)).finally(() =>
      allFinished([...this.#packers.values()].map((one) => one.finish())),
    );
  }

  #packerFor(target: Target): Packer<Pending> {
    const packer =
      this.#packers.get(target) ??
      new Packer<Pending>(target, this.#setting.lanes, (call) => this.#deliver(target, call));
    this.#packers.set(target, packer);
    return packer;
  }

  async #prepare(sync: string, given: readonly Task[], joint: JointRead | undefined): Promise<void> {
    const { catalog, books, table, controls, openPassage } = this.#setting;
    const tasks = await closeDismissed(books, sync, await removeForgotten(books, sync, given));
    const compiled = catalog.syncs.get(sync);
    const hasChildren = compiled?.kind === 'child' && !compiled.isPull;
    const direct = hasChildren ? tasks.filter(({ key }) => key !== rootOf(key)) : [];
    const jobs = await books.open(sync, hasChildren ? rootTasks(tasks) : tasks);
    const unread = jobs.filter((job) => !job.verdict);
    const decided = await this.#orFail(unread, async () => {
      if (compiled && controls.isPaused(compiled)) throw new FailureError(PAUSED);
      const passage = await openPassage(sync);
      const setting = { catalog, openPassage, joint };
      const mapped = await examine(setting, passage, unread, direct, (child) => jobs.push(child));
      return decide(passage, mapped, table);
    });

    for (const one of decided) this.#setting.onDecided?.(one);
    const ended = [...jobs.filter((job) => job.verdict), ...(await parkWithRoots(books, unread, direct))];
    const idle: Decided[] = [];
    const writes: Pending[] = [];
    for (const one of decided) {
      if (books.loading?.stage(one)) ended.push(one.job);
      else if (!one.plan.write || standingRefusal(one)) idle.push(one);
      else writes.push({ ...one.plan.write, decided: one });
    }
    for (const one of idle) await this.#record(one, standingRefusal(one));
    const sending = decided[0] && this.#packerFor(decided[0].passage.target).add(writes);
    await allFinished([Promise.resolve(sending), books.close(ended), closeAndCallBack(books, idle)]);
  }

  async #deliver(target: Target, call: readonly Pending[]): Promise<void> {
    const { books, deadline, traffic } = this.#setting;
    const all = call.map(({ decided }) => decided);
    const results = await this.#packerFor(target).inLane(() =>
      this.#orFail(
        all.map(({ job }) => job),
        async () => {
          const name = target.nameCall?.(call);
          await books.store(
            all.flatMap((decided): [Job, Entry][] => {
              const entry = noteAhead(decided, name);
              return entry ? [[decided.job, entry]] : [];
            }),
          );
          const sent = await isolating(
            call,
            (writes) => {
              traffic.writes += writes.length;
              traffic.batches += 1;
              return target.write(writes, deadline, name);
            },
            ({ operation, decided }, { failure }) => {
              // Whatever the repeat brings, the first request may land after it.
              if (failure.uncertain) recheckLater(decided.job.entry, books.recheckAt, true);
              return operation !== 'create' || !failure.uncertain;
            },
          );
          return paired(all, sent);
        },
      ),
    );
    await allFinished(results.map(([decided, result]) => this.#record(decided, result)));
    await closeAndCallBack(books, all);
  }

  async #record(decided: Decided, result: WriteResult | undefined): Promise<void> {
    if (decided.passage.sync.isPull) return recordPull(this.#setting.catalog, decided, result);
    if (result) noteAnswer(decided, result);
    await recordResult(decided, result);
    forgetIds(decided);
  }

  /** Runs a step for some jobs, if there is time. If the step fails as a whole, so does each of them. */
  async #orFail<Item>(jobs: readonly Job[], step: () => Promise<Item[]>): Promise<Item[]> {
    if (jobs.length === 0) return [];
    const result = await attempt(() => {
      if (Date.now() > this.#setting.lastStart) throw new FailureError(OUT_OF_TIME);
      return step();
    });
    if (!isFailed(result)) return result;
    for (const job of jobs) fail(job, result.failure);
    return [];
  }
}
