import { isDeepStrictEqual } from 'node:util';
import type { Loading } from '../backfill/loading.ts';
import type { Failure } from '../failure.ts';
import { type Entry, entrySchema, Ledger } from '../ledger/ledger.ts';
import type { Receipts } from '../ledger/receipts.ts';
import type { Health } from '../ledger/tally.ts';
import type { Counts } from '../outcome.ts';
import type { TargetSettings } from '../settings.ts';
import { coalesce } from '../stack/hint.ts';
import type { Table } from '../stack/table.ts';
import { absorb, fail, isWanted, type Job, resumeJob, startJob, type Task } from '../turn/job.ts';
import { settle } from '../turn/settle.ts';
import { Mirrors } from '../two-way/mirrors.ts';

/** How a job ended, for the tally, the timers and the logs. */
export interface Result {
  readonly sync: string;
  readonly key: string;
  readonly group: string;
  readonly counts: Counts;
  readonly parked: Entry['parked'];
  /** How it was parked when the invocation began. */
  readonly before: Job['countedBefore'];
  /** What stopped it, if that stops its whole sync. */
  readonly trouble: Failure | undefined;
  /** It got an answer from the vendors, one way or the other. */
  readonly isTried: boolean;
}

export interface BookRules {
  readonly retries: TargetSettings;
  readonly longestRequestMs: number;
  /** False when the chain of invocations is too long to send anything, so that the sweep has to. */
  readonly maySend: boolean;
  health(sync: string): Health | undefined;
  isReferredTo(sync: string): boolean;
  /** These two are absent where nothing is written. */
  readonly loading?: Loading;
  readonly receipts?: Receipts;
}

/** The rest of an entry changes with every look at a record, and is stored only along with these. */
const ESSENTIAL = entrySchema.keyof().exclude(['readAt', 'version', 'place']).options;

function isWorthStoring(entry: Entry, stored: Entry): boolean {
  // A key that a filter has always kept out needs no history. What a shadow sync would write does.
  const story = entry.history?.at(-1)?.[1] ?? '';
  const hasStory = stored.history !== undefined || story.startsWith('filtered:shadow');
  return ESSENTIAL.some(
    (name) => (name !== 'history' || hasStory) && !isDeepStrictEqual(entry[name], stored[name]),
  );
}

/** Whether what other keys take from an entry has changed. */
function concernsDependents(entry: Entry, stored: Entry): boolean {
  const seen = ({ ids, standing, mergedInto, parked, sent }: Entry) => [
    ids,
    sent === undefined,
    standing,
    mergedInto,
    !ids && parked?.state,
  ];
  return !isDeepStrictEqual(seen(entry), seen(stored));
}

/** A row may have 400 KB. Only an entry with long lists can come near that. */
const MOST_ENTRY_BYTES = 380_000;

function isTooLarge({ entry, outbox }: Job): boolean {
  const hasLists = entry.children ?? entry.heirlooms ?? outbox.hints[0] ?? (entry.memo?.length ?? 0) > 10_000;
  return (
    Boolean(hasLists) && JSON.stringify([{ ...entry, outbox: undefined }, outbox]).length > MOST_ENTRY_BYTES
  );
}

function refuseAsTooLarge(job: Job): void {
  const { children, heirlooms, memo } = job.stored;
  Object.assign(job.entry, { children, heirlooms, memo });
  job.outbox.hints = [];
  const message = 'It has more children, values or merged records than a ledger entry can list: about 5,000.';
  fail(job, { kind: 'permanent', code: 'TOO_LARGE', message });
}

function nameOf({ sync, key }: Job | Task): string {
  return `${sync}#${key}`;
}

/** The ledger's side of an invocation: it turns tasks into jobs, and jobs into stored entries and results. */
export class Books {
  readonly ledger: Ledger;
  readonly mirrors: Mirrors;
  readonly loading: Loading | undefined;
  readonly receipts: Receipts | undefined;
  readonly #rules: BookRules;
  readonly #jobs = new Map<string, Job>();
  readonly #results = new Map<string, Result>();
  #closed = new Set<Job>();

  constructor(table: Table, rules: BookRules) {
    this.ledger = new Ledger(table);
    this.mirrors = new Mirrors(table);
    this.loading = rules.loading;
    this.receipts = rules.receipts;
    this.#rules = rules;
  }

  get results(): Result[] {
    return [...this.#results.values()];
  }

  /** When a request that was sent by now can no longer land. */
  get recheckAt(): number {
    return Date.now() + this.#rules.longestRequestMs;
  }

  isReferredTo(sync: string): boolean {
    return this.#rules.isReferredTo(sync);
  }

  /** The jobs that were closed since this was last called. */
  takeClosed(): Job[] {
    const closed = [...this.#closed];
    this.#closed = new Set();
    return closed;
  }

  /**
   * A key that this invocation has had before goes on from where it was, and ends with one result.
   * `given` are entries that the caller has just read.
   */
  async open(sync: string, tasks: readonly Task[], given?: ReadonlyMap<string, Entry>): Promise<Job[]> {
    const unknown = tasks.filter((task) => !this.#jobs.has(nameOf(task))).map(({ key }) => key);
    const entries = await this.ledger.read(
      sync,
      unknown.filter((key) => !given?.has(key)),
    );
    for (const key of unknown) {
      const entry = given?.get(key);
      if (entry) entries.set(key, entry);
    }
    await this.loading?.prepare(tasks, entries);
    const uncounted = await this.receipts?.uncountedAmong(entries.values());
    return tasks.flatMap((task) => {
      const earlier = this.#jobs.get(nameOf(task));
      const stored = earlier?.stored ?? entries.get(task.key) ?? { v: 1 };
      if (!isWanted(task, stored)) return [];
      const [all = task] = coalesce(earlier ? [earlier.task, task] : [task]);
      const job: Job = earlier ? resumeJob(earlier, all) : startJob(task, stored, uncounted?.has(stored));
      if (job.isCovered) job.verdict = { outcome: 'unchanged' };
      const admitted = this.loading?.admit(job, task, this.recheckAt) ?? task;
      absorb(job, earlier?.task.doubt ? { ...admitted, doubt: false } : admitted, this.recheckAt);
      this.#jobs.set(nameOf(job), job);
      return [job];
    });
  }

  /** Stores each job's verdict. A job may be closed again with another, which replaces the first. */
  close(jobs: readonly Job[]): Promise<void> {
    const { retries, maySend, health, isReferredTo } = this.#rules;
    const now = Date.now();
    const settled = jobs.map((job): [Job, Entry] => {
      // The children's own entries have their ids too, so a family that fitted can still be deleted.
      if (job.entry.children && job.entry.removed && isTooLarge(job)) job.entry.removed = [];
      if (isTooLarge(job)) refuseAsTooLarge(job);
      const { sync, key, task, verdict, outbox } = job;
      const { entry, counts } = settle(job, { now, retries, troubleSince: health(sync)?.problem?.since });
      const isRecounted = entry.counted !== job.countedBefore;
      entry.receipt = isRecounted
        ? this.receipts?.issue(task.group, task.messageId, job.countedBefore)
        : undefined;
      this.mirrors.noteParked(job, entry.parked?.state);
      outbox.notify ||= isReferredTo(sync) && !entry.bulk && concernsDependents(entry, job.stored);
      const notify = outbox.notify || outbox.hasNotified === true;
      const hasMail = outbox.hints.length > 0 || notify;
      entry.outbox = hasMail ? { hints: [...outbox.hints], notify, unsent: !maySend } : undefined;

      const failure = verdict?.outcome === 'failed' ? verdict.failure : undefined;
      const trouble = failure?.kind === 'outage' || failure?.kind === 'blocked' ? failure : undefined;
      const isTried = !job.isCovered && failure?.kind !== 'postponed';
      this.#results.set(nameOf(job), {
        sync,
        key,
        group: task.group,
        counts,
        parked: entry.parked,
        before: job.countedBefore,
        trouble,
        isTried,
      });
      this.#closed.add(job);
      return [job, entry];
    });
    return this.store(settled);
  }

  /** Also for use ahead of a step that must not be forgotten. */
  async store(entries: readonly [Job, Entry][]): Promise<void> {
    await this.mirrors.flush();
    const changed = entries.filter(([job, entry]) => isWorthStoring(entry, job.stored));
    // First, since the entry is all that knows of these rows. A key that is in doubt lists itself again.
    await this.ledger.removeDependents(
      changed.flatMap(([job, entry]) => {
        const { sharing } = job.stored;
        return sharing && sharing !== entry.sharing
          ? { end: { sync: job.sync, key: sharing }, dependent: job }
          : [];
      }),
    );
    await this.ledger.write(changed.map(([{ sync, key }, entry]) => ({ sync, key, entry })));
    for (const [job, entry] of changed) job.stored = { ...entry };
  }
}
