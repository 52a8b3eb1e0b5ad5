import { allFinished } from '../calls/batches.ts';
import { PAUSED, type Reason } from '../failure.ts';
import { type PollState, PollStates } from '../flow/poll-state.ts';
import { addCounts, type Counts, type Outcome, type ParkedState, summarize } from '../outcome.ts';
import { labelOf, underLedgerNames } from '../renames.ts';
import type { Config, Sync } from '../settings.ts';
import type { Stack } from '../stack/stack.ts';
import { sum } from '../sum.ts';
import { Controls } from './controls.ts';
import { groupHolds, type Held } from './holds.ts';
import { type Lane, Ledger, type ParkedKey } from './ledger.ts';
import { type Health, type Lag, NO_SYNC, readTotals, type SeenQuota, type Totals } from './tally.ts';
import { type Traffic, trafficOf } from './traffic.ts';
import { readVerifications, type Verification } from './verification.ts';

export interface SyncStatus extends Readonly<Record<Outcome, number>> {
  /** Absent for a sync that has counts but is no longer in the config. */
  readonly mode: Sync['mode'] | undefined;
  /** When `pause` stopped it. */
  readonly pausedAt: number | undefined;
  /** Inputs that wait for a retry, or for the end of a pause or of a `problem`. */
  readonly waiting: number;
  /** The first 2,000 of them by cause: a code, and the field if there is one. */
  readonly waitingFor: Counts;
  readonly filteredBy: Counts;
  /** What stops the workers, or else the poll. */
  readonly problem: Health['problem'];
  readonly lag: Lag | undefined;
  /** For a source that is polled. `caughtUpAt` is absent while a read is under way. */
  readonly poll: { readonly caughtUpAt?: number; readonly problem?: Health['problem'] } | undefined;
  /** Set from a change of the mapping until the sync is backfilled. */
  readonly mappingChangedAt: number | undefined;
  /** The given config has another mapping or mode than the functions were last seen to run. */
  readonly isUndeployed: boolean;
  /** For a sync that is verified on a schedule. */
  readonly verification: Verification | undefined;
  /** The first 2,000 held records by kind, each kind with a few of its keys. */
  readonly holds: readonly (Omit<Held, 'sync'> & { readonly records: number })[];
  /** The first few failed records. */
  readonly failures: readonly (Reason & { readonly key: string })[];
}

export interface Status {
  /** Zero when every input has its outcome. A work message counts as one, whatever it holds. */
  readonly pending: number;
  readonly queued: { readonly events: number; readonly work: number; readonly deadLetters: number };
  /** The messages in each connection's queues. */
  readonly backlog: { readonly events: Counts; readonly work: Counts };
  /** Events that belong to no sync: of a type that none acts on, not readable and dead-lettered, or given up. */
  readonly events: { readonly ignored: number; readonly malformed: number; readonly dismissed: number };
  /** By connection. */
  readonly quotas: Readonly<Record<string, SeenQuota>>;
  readonly traffic: Traffic;
  readonly syncs: Readonly<Record<string, SyncStatus>>;
}

interface Facts extends Totals {
  readonly config: Config;
  readonly ledger: Ledger;
  readonly controls: Controls;
  readonly polls: ReadonlyMap<string, PollState>;
  readonly verifications: ReadonlyMap<string, Verification>;
}

/** Past this many, counting would be slow and the tally stands in. */
const MOST_COUNTED = 2000;
const HELD_KEYS_SHOWN = 5;

export async function readStatus(stack: Stack, config: Config, mostFailures: number): Promise<Status> {
  const { table } = stack;
  const { syncs: configured } = underLedgerNames(config);
  const { queued, backlog } = await readDepths(stack);
  const [totals, controls, polls, verifications] = await Promise.all([
    readTotals(table),
    Controls.read(table),
    new PollStates(table).readAll(),
    readVerifications(table),
  ]);
  const facts = { ...totals, config, controls, polls, verifications, ledger: new Ledger(table) };

  const labels = new Map(Object.values(configured).map((sync) => [sync.name, labelOf(sync)]));
  for (const name of totals.counts.keys()) {
    if (name === NO_SYNC || labels.has(name)) continue;
    labels.set(name, [...labels.values()].includes(name) ? `${name} (former)` : name);
  }
  const syncs = await allFinished(
    [...labels].map(
      async ([name, label]) => [label, await readSync(facts, name, configured[name], mostFailures)] as const,
    ),
  );
  const { ignored = 0, malformed = 0, dismissed = 0 } = totals.counts.get(NO_SYNC) ?? {};
  return {
    pending: sum([...Object.values(queued), ...syncs.map(([, { waiting }]) => waiting)]),
    queued,
    backlog,
    events: { ignored, malformed, dismissed },
    quotas: Object.fromEntries([...totals.quotas].filter(([name]) => name in config.connections)),
    traffic: trafficOf(Object.fromEntries(totals.counts)),
    syncs: Object.fromEntries(syncs),
  };
}

async function readDepths({ resources, queues }: Stack): Promise<Pick<Status, 'queued' | 'backlog'>> {
  const { eventQueues, workQueues } = resources;
  const depthsOf = async (named: typeof eventQueues): Promise<Counts> => {
    const depths = Object.entries(named).map(async ([name, { url }]) => [name, await queues.depth(url)]);
    return Object.fromEntries(await allFinished(depths));
  };
  // In the order in which work flows, so that what moves on meanwhile is seen twice rather than missed.
  const events = await depthsOf(eventQueues);
  const work = await depthsOf(workQueues);
  const deadLetterUrls = [eventQueues, workQueues]
    .flatMap((named) => Object.values(named))
    .flatMap(({ deadLetterUrl }) => deadLetterUrl ?? []);
  const deadLetters = sum(await allFinished(deadLetterUrls.map((url) => queues.depth(url))));
  return {
    queued: { events: sum(Object.values(events)), work: sum(Object.values(work)), deadLetters },
    backlog: { events, work },
  };
}

async function readSync(
  { config, ledger, controls, counts, health, lags, polls, verifications }: Facts,
  name: string,
  sync: Sync | undefined,
  mostFailures: number,
): Promise<SyncStatus> {
  const tallied = summarize(counts.get(name) ?? {});
  // A crash can leave a tally off by a few, which must not show as work that never ends. The index is exact.
  const count = async (state: ParkedState, ...lanes: Lane[]) => {
    const pages = await allFinished(lanes.map((lane) => ledger.firstParked(lane, name, MOST_COUNTED)));
    // A record that is only due for a recheck has no cause.
    const seen = pages.flat().filter(({ cause }) => cause);
    const isCut = pages.some((page) => page.length === MOST_COUNTED);
    return { seen, total: isCut ? Math.max(seen.length, tallied[state]) : seen.length };
  };
  const [waiting, held, failed] = await Promise.all([
    count('waiting', 'due', 'blocked'),
    count('held', 'held'),
    count('failed', 'failed'),
  ]);

  const poll = polls.get(name);
  const stopped = waiting.total > 0 ? health.get(name)?.problem : undefined;
  const isResumed = stopped?.code === PAUSED.code && sync && !controls.isPaused(sync);
  return {
    ...tallied,
    waiting: waiting.total,
    held: held.total,
    failed: failed.total,
    waitingFor: waiting.seen.reduce((causes, { cause }) => addCounts(causes, { [cause]: 1 }), {}),
    mode: sync?.mode,
    pausedAt: sync && controls.pausedAt(name),
    problem: (isResumed ? undefined : stopped) ?? poll?.problem,
    lag: lags.get(name),
    poll: poll && { caughtUpAt: poll.finishedRunAt, problem: poll.problem },
    mappingChangedAt: sync && sync.mode !== 'shadow' ? controls.mappingOf(name)?.changedAt : undefined,
    isUndeployed: sync !== undefined && controls.runsOtherThan(sync, config),
    verification: sync?.verify && verifications.get(name),
    holds: groupHolds(name, held.seen).map(({ hold, reason, keys }) => ({
      hold,
      reason,
      records: keys.length,
      keys: keys.slice(0, HELD_KEYS_SHOWN),
    })),
    failures: await readFailures(ledger, name, failed.seen.slice(0, mostFailures)),
  };
}

async function readFailures(
  ledger: Ledger,
  sync: string,
  failed: readonly ParkedKey[],
): Promise<SyncStatus['failures']> {
  const keys = failed.map(({ key }) => key);
  const entries = await ledger.read(sync, keys);
  return keys.flatMap((key) => {
    const parked = entries.get(key)?.parked;
    return parked?.state === 'failed' ? [{ key, ...parked.reason }] : [];
  });
}
