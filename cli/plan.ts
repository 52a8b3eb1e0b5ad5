import { addCounts, type Counts } from '../shared/engine/outcome.ts';
import { plan as planSyncs, type SyncPlan } from '../shared/operations/plan.ts';
import { ACTIONS, type Prediction } from '../shared/operations/prediction.ts';
import { EXIT } from './errors.ts';
import {
  describeChanges,
  type ListingOptions,
  nameRecord,
  selectionOf,
  withListing,
} from './record-listing.ts';
import { commandFor, withSite } from './running-stack.ts';
import { counted, type Line, listCounts, print, printJson, showProgress, styled, table } from './terminal.ts';

const HEADINGS = { filter: 'Filtered', hold: 'Held', wait: 'Waiting', fail: 'Failing' } as const;

function isNews({ action, drift }: Prediction): boolean {
  return (action !== 'unchanged' && action !== 'filter') || drift.length > 0;
}

export async function plan(names: readonly string[], options: ListingOptions): Promise<void> {
  const selection = await selectionOf(names, options);
  return withSite(options, async (site) => {
    const [syncs, records] = await withListing(
      options,
      ({ sync, action, cause }: Prediction) => `${sync} ${action} ${cause}`,
      (add) =>
        planSyncs(site, selection, (predictions, { sync, counts }) => {
          showProgress(`${sync}: ${listCounts(counts)}`);
          return add(predictions.filter(isNews));
        }),
    );
    if (syncs.some(({ problem, counts }) => problem || counts.fail > 0)) process.exitCode = EXIT.finding;
    const calls = syncs.reduce<Counts>((sum, one) => addCounts(sum, one.calls), {});
    if (options.json) return printJson({ syncs, calls, records });

    const rows = syncs.map(({ sync, counts }) => [sync, ...ACTIONS.map((action) => counts[action])]);
    print(...table(['sync', ...ACTIONS], rows));
    for (const one of syncs) {
      const own = records.filter(({ sync }) => sync === one.sync);
      const lines = [...describeSync(one, options), ...own.flatMap(describeRecord)];
      if (lines.length > 0) print('', styled('bold', one.sync), ...lines);
    }
    const cost = listCalls(calls);
    print('', `${cost && `API calls, about: ${cost}. `}Nothing was written.`);
  });
}

function listCalls(calls: Counts): string {
  return Object.entries(calls)
    .map(([name, count]) => `${count.toLocaleString('en')} to ${name}`)
    .join(', ');
}

function describeSync(plan: SyncPlan, options: ListingOptions): Line[] {
  const { sync, mode, causes, fields, drifted, retried, unplanned, bulkJobs, problem } = plan;
  const repair = commandFor(options, 'verify', sync, '--repair');
  const notes = [
    problem && ['  ', styled('red', `Stopped (${problem.code}): `), problem.message],
    mode !== 'live' && `  It has \`mode: ${mode}\`. This is what it would do if it were live.`,
    Object.keys(fields).length > 0 && `  Fields that change: ${listCounts(fields)}`,
    ...(['filter', 'hold', 'wait', 'fail'] as const).map(
      (action) => causes[action] && `  ${HEADINGS[action]}: ${listCounts(causes[action])}`,
    ),
    bulkJobs > 0 && `  It would use about ${counted(bulkJobs, 'bulk job')}.`,
    retried > 0 && `  Failed before, and may again: ${counted(retried, 'record')}`,
    drifted > 0 &&
      `  Changed in the target, and left so: ${counted(drifted, 'record')}. Repair with: ${repair}`,
    unplanned.length > 0 &&
      `  A new record also brings along its ${unplanned.join(', ')}, which this plan leaves out.`,
  ];
  return notes.filter((note) => note !== false && note !== undefined);
}

function describeRecord({ action, changes, drift, ...record }: Prediction): Line[] {
  return [
    ['    ', styled(action === 'fail' ? 'red' : 'cyan', action), ' ', nameRecord(record)],
    ...describeChanges(changes),
    ...describeChanges(drift, action === 'hold' ? ' (held)' : ' (not sent)'),
  ];
}
