import { allFinished } from './batches.ts';
import type { Reason } from './failure.ts';
import { Ledger } from './ledger.ts';
import {
  addCounts,
  type Counts,
  OUTCOMES,
  type Outcome,
  PARKED_STATES,
  type ParkedState,
  splitCountName,
} from './outcome.ts';
import { PollStates } from './poll-state.ts';
import type { Config, Sync } from './settings.ts';
import type { Stack } from './stack.ts';
import { type Health, NO_SYNC, readTotals } from './tally.ts';

export interface SyncStatus extends Readonly<Record<Outcome, number>> {
  /** Absent for a sync that has counts but is no longer in the config. */
  readonly mode: Sync['mode'] | undefined;
  /** Inputs that wait for a retry, or for the end of a pause or of a `problem`. */
  readonly waiting: number;
  /** The first 2,000 of them by cause: a code, and the field if there is one. */
  readonly waitingFor: Counts;
  readonly filteredBy: Counts;
  readonly problem: Health['problem'];
  /** The first few failed records. */
  readonly failures: readonly (Reason & { readonly key: string })[];
}

export interface Status {
  /** Zero when every input has its outcome. A work message counts as one, whatever it holds. */
  readonly pending: number;
  readonly queued: { readonly events: number; readonly work: number; readonly deadLetters: number };
  /** Events that belong to no sync: of a type that none acts on, or not readable and dead-lettered. */
  readonly events: { readonly ignored: number; readonly malformed: number };
  readonly syncs: Readonly<Record<string, SyncStatus>>;
}

export async function readStatus(stack: Stack, config: Config, mostFailures: number): Promise<Status> {
  const { resources, queues, table } = stack;
  const depthOf = async (urls: readonly (string | undefined)[]) => {
    const depths = await allFinished(urls.flatMap((url) => (url ? [queues.depth(url)] : [])));
    return depths.reduce((sum, depth) => sum + depth, 0);
  };
  const eventQueues = Object.values(resources.eventQueues);
  const workQueues = Object.values(resources.workQueues);
  // In the order in which work flows, so that what moves on meanwhile is seen twice rather than missed.
  const events = await depthOf(eventQueues.map(({ url }) => url));
  const work = await depthOf(workQueues.map(({ url }) => url));
  const deadLetters = await depthOf(
    [...eventQueues, ...workQueues].map(({ deadLetterUrl }) => deadLetterUrl),
  );
  const { counts, health } = await readTotals(table);

  const polls = await new PollStates(table).readAll();

  const names = [...new Set([...Object.keys(config.syncs), ...counts.keys()])].filter(
    (name) => name !== NO_SYNC,
  );
  const syncs = await allFinished(
    names.map(async (name): Promise<[string, SyncStatus]> => {
      const tallied = counts.get(name) ?? {};
      const { counts: parked, waitingFor } = await countParked(new Ledger(table), name, tallied);
      const totals = summarize({ ...tallied, ...parked });
      const failures = totals.failed > 0 ? await readFailures(new Ledger(table), name, mostFailures) : [];
      const problem =
        (totals.waiting > 0 ? health.get(name)?.problem : undefined) ?? polls.get(name)?.problem;
      return [name, { ...totals, waitingFor, mode: config.syncs[name]?.mode, problem, failures }];
    }),
  );
  const { ignored = 0, malformed = 0 } = counts.get(NO_SYNC) ?? {};
  return {
    pending: syncs.reduce((sum, [, { waiting }]) => sum + waiting, events + work + deadLetters),
    queued: { events, work, deadLetters },
    events: { ignored, malformed },
    syncs: Object.fromEntries(syncs),
  };
}

/** Past this many, counting would be slow and the tally stands in. */
const MOST_COUNTED = 2000;

/** A crash can leave a tally off by a few, which must not show as work that never ends. The index is exact. */
async function countParked(
  ledger: Ledger,
  sync: string,
  tallied: Counts,
): Promise<{ counts: Counts; waitingFor: Counts }> {
  const counts: Counts = {};
  const waitingFor: Counts = {};
  const count = async (state: ParkedState) => {
    const lanes = state === 'waiting' ? (['due', 'blocked'] as const) : [state];
    const pages = await allFinished(lanes.map((lane) => ledger.firstParked(lane, sync, MOST_COUNTED)));
    // A record that is only due for a recheck has no cause.
    const seen = pages.flat().filter(({ cause }) => cause);
    const isCut = pages.some((page) => page.length === MOST_COUNTED);
    counts[state] = isCut ? Math.max(seen.length, tallied[state] ?? 0) : seen.length;
    if (state === 'waiting') for (const { cause } of seen) addCounts(waitingFor, { [cause]: 1 });
  };
  await allFinished(PARKED_STATES.map(count));
  return { counts, waitingFor };
}

function summarize(counts: Counts): Omit<SyncStatus, 'mode' | 'problem' | 'failures' | 'waitingFor'> {
  const totals: Counts = {};
  const filteredBy: Counts = {};
  for (const [name, count] of Object.entries(counts)) {
    const { outcome, reason } = splitCountName(name);
    addCounts(totals, { [outcome]: count });
    if (reason) filteredBy[reason] = count;
  }
  const outcomes = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, totals[outcome] ?? 0]));
  return { ...(outcomes as Record<Outcome, number>), waiting: totals.waiting ?? 0, filteredBy };
}

async function readFailures(ledger: Ledger, sync: string, most: number): Promise<SyncStatus['failures']> {
  const keys = (await ledger.firstParked('failed', sync, most)).map(({ key }) => key);
  const entries = await ledger.read(sync, keys);
  return keys.flatMap((key) => {
    const parked = entries.get(key)?.parked;
    return parked?.state === 'failed' ? [{ key, ...parked.reason }] : [];
  });
}
