import { backoffMs } from '../calls/backoff.ts';
import { type Failure, storable } from '../failure.ts';
import type { Entry } from '../ledger/ledger.ts';
import { addCounts, type Counts } from '../outcome.ts';
import type { TargetSettings } from '../settings.ts';
import type { Job, Verdict } from './job.ts';

export interface Circumstances {
  readonly now: number;
  readonly retries: Pick<TargetSettings, 'maxRetries' | 'delayBetweenRetries'>;
  /** When the sync's present trouble began. */
  readonly troubleSince: number | undefined;
}

const MOST_HISTORY = 5;
/** An outage that has lasted this long is left to the sweep, which tries a few records a minute. */
const BRIEF_OUTAGE_MS = 60_000;

/** The other key stirs a record that awaits it. This is only a net, and too long for the retry queue. */
const AWAITING_MS = 20 * 60_000;

function park(
  failure: Failure,
  tries: number,
  { now, retries, troubleSince }: Circumstances,
): NonNullable<Entry['parked']> {
  const reason = storable(failure);
  switch (failure.kind) {
    case 'permanent':
      return { state: 'failed', reason, tries };
    case 'transient': {
      if (tries >= retries.maxRetries) return { state: 'failed', reason, tries };
      const dueAt = now + Math.round(backoffMs(retries.delayBetweenRetries, tries + 1));
      return { state: 'waiting', reason, tries: tries + 1, dueAt };
    }
    case 'outage': {
      const lastedMs = now - (troubleSince ?? now);
      const dueAt = now + Math.round(backoffMs(Math.max(lastedMs, retries.delayBetweenRetries), 1));
      return { state: 'waiting', reason, tries, dueAt: lastedMs < BRIEF_OUTAGE_MS ? dueAt : undefined };
    }
    case 'blocked':
      return { state: 'waiting', reason, tries };
    case 'postponed':
      return { state: 'waiting', reason, tries, dueAt: now };
    case 'awaiting':
      return { state: 'waiting', reason, tries, dueAt: failure.until ?? now + AWAITING_MS };
  }
}

/** The name of the count that an input ends in. A record with nothing to send may still have a story. */
function nameOf(verdict: Verdict, { entry, task, isOlderVersion }: Job): string {
  if (verdict.outcome === 'filtered') return `filtered:${verdict.why}`;
  if (verdict.outcome !== 'unchanged') return verdict.outcome;
  if (entry.sent) return entry.sent;
  if (task.echo) return 'filtered:echo';
  return isOlderVersion ? 'stale' : 'unchanged';
}

/**
 * Gives the entry as it is to be stored after the job's verdict, and the change to the counts.
 *
 * A key has at most one open input. Any others were coalesced into it, and end here.
 */
export function settle(job: Job, circumstances: Circumstances): { entry: Entry; counts: Counts } {
  const { task, countedBefore, verdict } = job;
  if (!verdict) throw new Error(`A job of ${job.sync} has no verdict.`);
  const entry = { ...job.entry };
  let name = nameOf(verdict, job);

  if (verdict.outcome === 'failed') {
    entry.parked = park(verdict.failure, job.triesBefore, circumstances);
    name = entry.parked.state;
  } else if (verdict.outcome === 'held') {
    entry.parked = { state: 'held', reason: verdict.reason, tries: 0 };
    entry.sent = undefined;
  } else {
    entry.parked = entry.sent = entry.hold = entry.admitted = entry.awaits = entry.audit = undefined;
  }

  // A recheck or a stir has no input of its own. It gets one if it leaves something to be seen to.
  const isOpen = name === 'held' || name === 'failed';
  const inputs = Math.max(task.inputs + (countedBefore ? 1 : 0), isOpen ? 1 : 0);
  const counts: Counts = {};
  if (countedBefore) counts[countedBefore] = -1;
  if (job.isRetracted) counts.accepted = -1;
  if (inputs > 0 && verdict.outcome !== 'passed-on') addCounts(counts, { [name]: 1 });
  const isSuperseded = inputs > 1 && countedBefore && countedBefore !== 'waiting' && !entry.parked;
  if (isSuperseded) addCounts(counts, { stale: 1 });
  if (inputs > 1) addCounts(counts, { unchanged: inputs - (isSuperseded ? 2 : 1) });

  entry.counted = inputs > 0 ? entry.parked?.state : undefined;

  const isOwnOutcome = inputs > 0 && verdict.outcome !== 'stale';
  if (entry.stamp !== undefined && isOwnOutcome) entry.outcome = name;
  if (!entry.parked && !entry.recheck) entry.row = undefined;

  const story = entry.parked ? `${name}:${entry.parked.reason.code}` : name;
  const isNews = !['unchanged', 'stale', 'filtered:echo', 'passed-on'].includes(name) || countedBefore;
  const isRepeat = entry.history?.at(-1)?.[1] === story && (entry.parked || verdict.outcome === 'filtered');
  if (isNews && !isRepeat) {
    entry.history = [...(entry.history ?? []).slice(1 - MOST_HISTORY), [circumstances.now, story]];
  }
  return { entry: entry.erased ? purged(entry) : entry, counts };
}

/** Of an erased record, only what it takes to finish the job is kept: ids, and no trace of a value. */
function purged({
  hashes,
  dismissed,
  call,
  primary,
  memo,
  part,
  history,
  lookups,
  parked,
  ...rest
}: Entry): Entry {
  const message = 'The record was erased, so the rest of the reason is not kept.';
  const isQuoting = parked && parked.state !== 'held';
  return { ...rest, parked: isQuoting ? { ...parked, reason: { ...parked.reason, message } } : parked };
}
