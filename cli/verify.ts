import type { Counts } from '../shared/engine/outcome.ts';
import { sum } from '../shared/engine/sum.ts';
import { chooseSyncs, type Site } from '../shared/operations/site.ts';
import {
  FAULTS,
  type Finding,
  STANDINGS,
  type SyncVerdict,
  verify as verifySyncs,
} from '../shared/operations/verify.ts';
import { EXIT, wrongUse } from './errors.ts';
import {
  describeChanges,
  type ListingOptions,
  nameRecord,
  selectionOf,
  withListing,
} from './record-listing.ts';
import { commandFor, withSite } from './running-stack.ts';
import { counted, type Line, listCounts, print, printJson, showProgress, styled, table } from './terminal.ts';

interface VerifyOptions extends ListingOptions {
  readonly repair?: boolean;
}

function faultsIn(counts: Counts): number {
  return sum(FAULTS.map((fault) => counts[fault] ?? 0));
}

export async function verify(names: readonly string[], options: VerifyOptions): Promise<void> {
  const { repair, all } = options;
  if (repair && names.length === 0 && !all) throw wrongUse('Name the syncs to repair, or give --all.');
  const selection = await selectionOf(names, options);
  return withSite(options, async (site) => {
    const [syncs, records] = await withListing(
      options,
      ({ sync, is }: Finding) => `${sync} ${is}`,
      (add) =>
        verifySyncs(site, { ...selection, repair }, (findings, { sync, counts }) => {
          showProgress(`${sync}: ${listCounts(counts)}`);
          return add(findings);
        }),
    );
    const isClean = syncs.every(
      ({ problem, skipped, counts }) => !problem && !(skipped && selection.syncs) && faultsIn(counts) === 0,
    );
    if (!isClean) process.exitCode = EXIT.finding;
    if (options.json) return printJson({ isClean, syncs, records });

    const rows = syncs
      .filter(({ skipped }) => !skipped)
      .map(({ sync, counts }) => [sync, ...STANDINGS.map((name) => counts[name] ?? 0)]);
    if (rows.length > 0) print(...table(['sync', ...STANDINGS], rows));
    for (const one of syncs) {
      const own = records.filter(({ sync }) => sync === one.sync);
      const lines = [...own.flatMap(describeFinding), ...describeSync(site, one, options)];
      if (lines.length > 0) print('', styled('bold', one.sync), ...lines);
    }
    if (isClean && rows.length > 0) print('', 'Source and target agree.');
  });
}

function describeSync(
  site: Site,
  { sync, counts, skipped, problem }: SyncVerdict,
  options: VerifyOptions,
): Line[] {
  if (skipped) return [`  Not verified. ${skipped}`];
  const { repairs = 0, held = 0, unlinked = 0, failing = 0 } = counts;
  const narrowed = options.where ?? options.key ?? options.keysFrom;
  const advice =
    narrowed === undefined
      ? `Repair with: ${commandFor(options, 'verify', sync, '--repair')}`
      : 'Add --repair to repair them.';
  const isShadow = chooseSyncs(site, sync).some(({ mode }) => mode === 'shadow');
  const notes = [
    problem && ['  ', styled('red', `Stopped (${problem.code}): `), problem.message],
    unlinked > 0 && '  Goldline never linked the unlinked records, and leaves them alone.',
    failing > 0 && '  A failing record has to be mended in the source or in the mapping.',
    held > 0 && `  Held for a decision: ${counted(held, 'repair')}. See: ${commandFor(options, 'approve')}`,
    repairs > 0 && `  Queued: ${counted(repairs, 'repair')}. Follow with: ${commandFor(options, 'status')}`,
    !options.repair &&
      faultsIn(counts) > failing &&
      `  ${isShadow ? 'It is in shadow mode, which writes nothing.' : advice}`,
  ];
  return notes.filter((note) => note !== false && note !== undefined);
}

function describeFinding({ is, changes, ...record }: Finding): Line[] {
  return [
    ['    ', styled(is === 'failing' ? 'red' : 'yellow', is), ' ', nameRecord(record)],
    ...describeChanges(is === 'missing' ? [] : changes),
  ];
}
