import type { CompiledSync } from '../engine/connector.ts';
import { attempt, isFailed, type Reason } from '../engine/failure.ts';
import { addCounts, type Counts } from '../engine/outcome.ts';
import { labelOf } from '../engine/renames.ts';
import { checkRequest } from './backfill-request.ts';
import { DryRun } from './dry-run.ts';
import { ACTIONS, type Action, type Prediction } from './prediction.ts';
import { farDeadline, listSelection, type Selection } from './selection.ts';
import type { Site } from './site.ts';

/** What a backfill of one sync would do, if the sync were live. */
export interface SyncPlan {
  readonly sync: string;
  readonly mode: CompiledSync['mode'];
  readonly counts: Record<Action, number>;
  /** For `filter`, `hold`, `wait` and `fail`: records by cause. */
  readonly causes: Partial<Record<Action, Counts>>;
  /** By field: the existing records in which it would change. */
  readonly fields: Counts;
  /** Records that would still differ, since the ledger takes them for delivered. `verify` repairs those. */
  drifted: number;
  /** Records that would be sent though their last try failed. The target may refuse them again. */
  retried: number;
  /** Syncs of its children that were not asked for. A record that is delivered brings those along. */
  readonly unplanned: readonly string[];
  /** By connection. */
  calls: Counts;
  bulkJobs: number;
  /** What stopped it. The counts are those of the records before. */
  problem?: Reason | undefined;
}

/** Is given each page's records, and is waited for. Nothing else keeps them. */
export type PlanListener = (predictions: readonly Prediction[], soFar: SyncPlan) => void | Promise<void>;

/** A dry run of a backfill. It writes nothing, to a vendor or to the stack. */
export async function plan(site: Site, selection: Selection, onPage?: PlanListener): Promise<SyncPlan[]> {
  const { syncs, keys } = checkRequest(site, selection);
  const plans: SyncPlan[] = [];
  for (const sync of syncs) {
    const deadline = farDeadline();
    const followsParents = syncs.some(({ name }) => name === sync.parent?.sync);
    const run = new DryRun(site, sync, { audits: false, followsParents }, deadline);
    const own = blankPlan(sync, syncs);
    plans.push(own);

    const result = await attempt(async () => {
      const pages = listSelection(site, sync, { ...selection, keys }, deadline);
      for await (const { records } of run.metered(pages)) {
        const predictions = await run.predict(records);
        for (const prediction of predictions) count(own, prediction);
        Object.assign(own, run.cost.total(sync));
        await onPage?.(predictions, own);
      }
    });
    if (isFailed(result)) own.problem = { code: result.failure.code, message: result.failure.message };
  }
  return plans;
}

function blankPlan(sync: CompiledSync, planned: readonly CompiledSync[]): SyncPlan {
  const unplanned = sync.dependents
    .filter(({ name, parent }) => parent && !planned.some((one) => one.name === name))
    .map(labelOf);
  const counts = Object.fromEntries(ACTIONS.map((action) => [action, 0])) as SyncPlan['counts'];
  return {
    sync: labelOf(sync),
    mode: sync.mode,
    counts,
    causes: {},
    fields: {},
    drifted: 0,
    retried: 0,
    unplanned,
    calls: {},
    bulkJobs: 0,
  };
}

function count(own: SyncPlan, { action, cause, changes, drift, parked }: Prediction): void {
  own.counts[action] += 1;
  if (cause) own.causes[action] = addCounts(own.causes[action] ?? {}, { [cause]: 1 });
  if (action !== 'create') for (const { field } of changes) addCounts(own.fields, { [field]: 1 });
  if (drift.length > 0 && action !== 'hold') own.drifted += 1;
  if (parked === 'failed' && action !== 'fail' && changes.length > 0) own.retried += 1;
}
