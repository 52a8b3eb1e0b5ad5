import type { Failure, Reason } from '../failure.ts';
import type { Entry } from '../ledger/ledger.ts';
import type { ParkedState } from '../outcome.ts';
import { latestLookups } from '../relatives/lookups.ts';
import { isOlder, laterRow } from '../rows/row.ts';
import type { Hint, Hold } from '../stack/hint.ts';
import type { Hashes } from './diff.ts';
import { orNothing } from './identity.ts';

/** A hint in a worker's hands. */
export interface Task extends Hint {
  readonly group: string;
  /** The first message of the batch that named the key. */
  readonly messageId: string;
}

/** A hint that came of working on `task`, for a key of the same group. */
export function followUp({ group, messageId }: Task, hint: Hint): Task {
  return { ...hint, group, messageId };
}

export type Verdict =
  /** `passed-on`: the input goes on as the inputs of the key's children. */
  | { readonly outcome: 'delivered' | 'accepted' | 'unchanged' | 'stale' | 'passed-on' }
  | { readonly outcome: 'filtered'; readonly why: string }
  | { readonly outcome: 'held'; readonly reason: Reason }
  | { readonly outcome: 'failed'; readonly failure: Failure };

/** One key of one sync on its way through an invocation. */
export interface Job {
  readonly sync: string;
  readonly key: string;
  /** All that the invocation has heard of the key. */
  readonly task: Task;
  /** Changed as the job goes on, and then stored. */
  readonly entry: Entry;
  /** The entry as the table has it. The two share their parts, so those are replaced, never changed. */
  stored: Entry;
  /** The count that the key's open input stood in before this invocation. */
  readonly countedBefore: ParkedState | undefined;
  readonly triesBefore: number;
  readonly isOlderVersion: boolean;
  /** The record was delivered from a read that came after the event, so it need not be read again. */
  readonly isCovered: boolean;
  /** Hints for other keys, and whether those that refer to this one are to be stirred. */
  readonly outbox: { hints: Hint[]; notify: boolean; hasNotified?: boolean };
  /** An input that was counted as accepted has turned out to be lost. */
  isRetracted?: boolean;
  /** For a child, whose root remembers the copies. */
  rootMemo?: string | undefined;
  /** For a child: records that the ledger has for it, but that now stand for another value. */
  taken?: readonly string[];
  /** For a pull: the record that was read, and a digest of its values. */
  pulled?: { readonly id: string; readonly digest: string };
  /** What a bulk job has just made of its write: a record that is provably this key's, or a refusal. */
  savedId?: string;
  refused?: { readonly hashes: Hashes; readonly reason: Reason };
  /** Set by the step that ends its way. */
  verdict?: Verdict;
}

const HOLD_REASONS: Readonly<Record<Hold, string>> = {
  delete: 'More records are leaving than brake.deletesPerHour allows.',
  clear: 'More records are losing a value than brake.clearsPerHour allows.',
  merge: 'More records are merging than brake.mergesPerHour allows. Rejecting keeps them apart.',
  create:
    'A create got no answer, and with no key its record cannot be looked up. If the target has it, link it ' +
    'in the source or reject. If not, approve.',
  orphan:
    'A create got no answer, and the record has since left the source or the filter. If the target has it, ' +
    'remove it there. Either decision ends the hold.',
  match:
    'Several records match on matchOn. Link the right one in the source, or approve to create a new one.',
};

export function holdReason(hold: Hold): Reason {
  return { code: hold.toUpperCase(), message: HOLD_REASONS[hold] };
}

/** Allows for the clocks of SQS and Lambda to differ. */
const CLOCK_MARGIN_MS = 1000;
/** An event that was queued this long before a read tells of nothing that the read did not see. */
const COVERED_MS = 5000;

/** For a hint that takes over a job's open input: one if it has any. */
export function inputsToPassOn({ task, entry }: Job): number {
  return task.inputs > 0 || entry.counted ? 1 : 0;
}

export function fail(job: Job, failure: Failure): void {
  job.verdict = { outcome: 'failed', failure };
}

/** A request with no answer can still land, so the record is delivered once more when it no longer can. */
export function recheckLater(entry: Entry, at: number, target: boolean): void {
  entry.recheck = { at, target: target || entry.recheck?.target === true };
  if (target) entry.doubt = true;
}

function isDue(at: number | undefined): boolean {
  return at !== undefined && at <= Date.now() + CLOCK_MARGIN_MS;
}

/** False for a wake-up that nothing is waiting for. */
export function isWanted(hint: Hint, { parked, recheck, hold, outbox, endsAt }: Entry): boolean {
  if (hint.inputs > 0 || hint.doubt || hint.stir || hint.lost || (hold && hint.decision?.hold === hold))
    return true;
  if (parked?.state === 'waiting') return isDue(parked.dueAt ?? 0);
  return outbox?.unsent === true || isDue(recheck?.at) || isDue(endsAt);
}

/** `isUncounted`: the totals do not have the entry's last change of count. */
export function startJob(task: Task, stored: Entry, isUncounted = false): Job {
  const { parked, recheck, receipt, outbox, history, readAt = 0 } = stored;
  const isAtRest = !parked && !recheck && !outbox?.unsent && history?.at(-1)?.[1] === 'delivered';
  const isPlainChange =
    !task.doubt && !task.gone && !task.stir && !task.audit && !task.row && task.at !== undefined;
  const isOwed = outbox && (outbox.unsent || task.doubt);
  return {
    sync: task.sync,
    key: task.key,
    task,
    entry: { ...stored },
    stored,
    countedBefore: isUncounted ? receipt?.before : stored.counted,
    triesBefore: parked?.state === 'waiting' ? parked.tries : 0,
    isOlderVersion: task.version !== undefined && task.version < (stored.version ?? 0),
    isCovered: isAtRest && isPlainChange && (task.at ?? 0) + COVERED_MS < readAt,
    outbox: isOwed ? { hints: [...outbox.hints], notify: outbox.notify } : { hints: [], notify: false },
  };
}

/** For a later wave of the same invocation, after the job's outbox was collected. */
export function resumeJob(job: Job, task: Task): Job {
  const { hints, notify } = job.outbox;
  if (job.verdict?.outcome !== 'failed') job.entry.awaits = undefined;
  job.entry.parked = job.stored.parked;
  return {
    ...job,
    task,
    isCovered: false,
    verdict: undefined,
    outbox: { hints, notify: false, hasNotified: notify || job.outbox.hasNotified },
  };
}

/** Folds what a hint carries into the entry, where it outlasts any wait. */
export function absorb(job: Job, hint: Hint, recheckAt: number): void {
  const { entry, outbox } = job;
  if (isDue(entry.recheck?.at)) {
    if (entry.recheck?.target) entry.doubt = true;
    entry.recheck = undefined;
  }
  if (hint.doubt) recheckLater(entry, recheckAt, true);
  if (hint.version !== undefined) entry.version = Math.max(hint.version, entry.version ?? 0);
  // An operator who spared the record when it left the filter has not been asked about this.
  const isNewCause = (hint.gone && !entry.removed) || (hint.erased && !entry.erased);
  if (isNewCause && entry.rejected === 'delete') entry.rejected = undefined;
  if (hint.gone) entry.removed = [...new Set([...(entry.removed ?? []), ...(hint.ids ?? [])])];
  if (hint.erased) entry.erased = true;
  if (hint.audit) entry.audit = true;
  entry.ends ??= hint.ends;

  if (hint.regrouped) entry.regrouped = outbox.notify = true;
  // After an unmerge, the other part's worker may be about to merge this one's record away.
  if (hint.regrouped && !hint.stir && entry.ids) entry.recheck = { at: recheckAt, target: true };
  if (isDue(entry.parked?.dueAt)) entry.awaits = undefined;
  if (hint.touched?.some((id) => entry.ids?.includes(id))) entry.doubt = true;
  if (hint.memo && !entry.memo?.includes(hint.memo)) entry.memo = (entry.memo ?? '') + hint.memo;
  if (hint.heirlooms?.length) {
    const all = [...(entry.heirlooms ?? []), ...hint.heirlooms];
    entry.heirlooms = [...new Map(all.map((heirloom) => [heirloom.id, heirloom])).values()];
  }
  if (hint.lookups) entry.lookups = latestLookups([...(entry.lookups ?? []), ...hint.lookups]);

  if (hint.former) entry.former = orNothing([...(entry.former ?? []), ...hint.former]);
  if (hint.former) entry.doubt = true;
  absorbRow(job, hint);
  absorbLoss(job, hint);
  if (hint.quiet && !entry.parked && !entry.doubt) job.verdict = { outcome: 'unchanged' };

  const { decision } = hint;
  if (decision && decision.hold === entry.hold) {
    entry[decision.approve ? 'admitted' : 'rejected'] = decision.hold;
    entry.hold = undefined;
    if (decision.hold === 'orphan') entry.creating = undefined;
  }
}

function absorbRow(job: Job, { row }: Hint): void {
  const { entry } = job;
  if (!row) return;
  if (row.isFinal && entry.hashes && !entry.row && !entry.recheck) {
    job.verdict = { outcome: 'unchanged' };
    return;
  }
  // An entry may be stored before the new row has ended, and must not show the last one's outcome then.
  if (isOlder(entry, row)) entry.outcome = undefined;
  if (!isOlder(row, entry)) [entry.row, entry.stamp] = [laterRow(entry.row, row), row.stamp];
  else if (!entry.row) job.verdict = { outcome: 'stale' };
}

/** With a new input at hand, the record is simply sent again. */
function absorbLoss(job: Job, { lost, inputs }: Hint): void {
  const { entry } = job;
  const loss = lost?.find(({ ticket }) => ticket === entry.ticket);
  if (loss) [entry.ticket, entry.doubt] = [undefined, true];
  if (loss?.row) entry.row = laterRow(loss.row, entry.row);
  if (loss?.undeleted) entry.redo = orNothing([...(entry.redo ?? []), loss.undeleted]);
  if (!lost || inputs > 0 || entry.parked) return;
  if (loss) fail(job, { ...loss.reason, kind: 'permanent' });
  job.isRetracted ||= loss !== undefined;
}
