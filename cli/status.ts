import { FILES } from '../shared/connectors/files/settings.ts';
import type { Span } from '../shared/engine/ledger/samples.ts';
import type { Status, SyncStatus } from '../shared/engine/ledger/status.ts';
import { totalsOf } from '../shared/engine/ledger/verification.ts';
import { OUTCOMES } from '../shared/engine/outcome.ts';
import { sum } from '../shared/engine/sum.ts';
import { chooseSyncs, type Site } from '../shared/operations/site.ts';
import { readWholeStatus } from '../shared/operations/status.ts';
import { readTrend, type TrendStep } from '../shared/operations/trend.ts';
import { describeHeld, describeHeldFile } from './approve.ts';
import { describeUnfinished } from './backfill.ts';
import type { EndpointsOptions } from './endpoints-file.ts';
import { commandFor, withSite } from './running-stack.ts';
import { counted, type Line, listCounts, print, printJson, styled, table, timeOf } from './terminal.ts';

interface StatusOptions extends EndpointsOptions {
  readonly failures: number;
  readonly over?: Span;
}

const COLUMNS = [...OUTCOMES, 'waiting'] as const;

export function status(options: StatusOptions): Promise<void> {
  return withSite(options, async (site) => {
    if (options.over) {
      const steps = await readTrend(site, options.over);
      return options.json ? printJson({ steps }) : print(...trendTable(steps));
    }
    const current = await readWholeStatus(site, options.failures);
    if (options.json) return printJson(current);

    const pending = [describePending(current), ...describeUnfinished(current.backfill, options)];
    print(...outcomeTable(current), '', ...pending, ...describeCalls(current));
    for (const [name, sync] of Object.entries(current.syncs)) {
      const notes = [
        ...describeStops(name, sync, options),
        ...describeMapping(site, name, sync, options),
        ...describeFlow(sync),
        ...describeVerification(sync),
        ...describeHolds(name, sync, options),
        ...current.heldFiles
          .filter((held) => held.sync === name)
          .flatMap((held) => [...describeHeldFile(held), describeDecision(name, options)]),
        ...describeFailures(name, sync, options),
      ];
      if (notes.length > 0) print('', styled('bold', name), ...notes);
    }
    const { ignored, malformed } = current.events;
    if (ignored > 0) print('', `Ignored: ${counted(ignored, 'event')} that no sync acts on.`);
    const list = commandFor(options, 'failures', '--dead-letters');
    if (malformed > 0)
      print('', [styled('red', 'Malformed: '), `${counted(malformed, 'event')}. See: ${list}`]);
    const [{ stuckGaps }, see] = [current, commandFor(options, 'gaps')];
    if (stuckGaps > 0)
      print('', [styled('red', 'Opt-outs at risk: '), `${counted(stuckGaps, 'subscriber')}. See: ${see}`]);
  });
}

function outcomeTable({ syncs }: Status): Line[] {
  const rows = Object.entries(syncs).map(([name, sync]) => [
    name,
    sync.pausedAt === undefined ? (sync.mode ?? 'removed') : 'paused',
    ...COLUMNS.map((column) => sync[column]),
  ]);
  return table(['sync', 'mode', ...COLUMNS], rows);
}

function trendTable(steps: readonly TrendStep[]): Line[] {
  const rows = steps.flatMap(({ to, syncs }) =>
    Object.entries(syncs)
      .filter(([, counts]) => COLUMNS.some((column) => counts[column] !== 0))
      .map(([name, counts]) => [timeOf(to), name, ...COLUMNS.map((column) => counts[column])]),
  );
  return rows.length > 0
    ? table(['until', 'sync', ...COLUMNS], rows)
    : ['Nothing has been counted in this span.'];
}

function describePending({ pending, queued: { events, work, deadLetters }, backlog }: Status): string {
  if (pending === 0) return 'Nothing is pending.';
  const inQueues = (kind: keyof Status['backlog'], words: string) =>
    Object.entries(backlog[kind]).map(([name, count]) => [`in the ${words} ${name}`, count]);
  const places = Object.fromEntries([
    ...inQueues('events', 'event queue of'),
    ...inQueues('work', 'work queue of'),
  ]);
  const waiting = pending - events - work - deadLetters;
  return `Pending: ${listCounts({ ...places, 'in dead-letter queues': deadLetters, waiting })}.`;
}

function describeCalls({ quotas, traffic: { writes, batches, callsSaved } }: Status): Line[] {
  const lines = Object.entries(quotas).map(
    ([name, { used, allowed, at }]) =>
      `Quota of ${name}: ${used.toLocaleString('en')} of ${counted(allowed, 'call')} used, as of ${timeOf(at)}.`,
  );
  const sent = `Sent: ${counted(writes, 'record')} in ${counted(batches, 'call')}.`;
  return writes > 0 ? [...lines, `${sent} Saved: ${counted(callsSaved, 'call')}.`] : lines;
}

function describeStops(name: string, sync: SyncStatus, options: StatusOptions): Line[] {
  const { pausedAt, problem, poll } = sync;
  const lines: Line[] = [];
  const add = (colour: 'red' | 'yellow', heading: string, text: string) =>
    lines.push(['  ', styled(colour, `${heading} `), text]);
  if (pausedAt)
    add('yellow', `Paused since ${timeOf(pausedAt)}.`, `Go on with: ${commandFor(options, 'resume', name)}`);
  else if (problem && problem !== poll?.problem)
    add('red', `Stopped (${problem.code}):`, `${problem.message} Since ${timeOf(problem.since)}.`);
  if (poll?.problem)
    add(
      'red',
      `Poll failing (${poll.problem.code}):`,
      `${poll.problem.message} Since ${timeOf(poll.problem.since)}.`,
    );
  return lines;
}

function describeMapping(site: Site, name: string, sync: SyncStatus, options: StatusOptions): Line[] {
  const lines: Line[] = [];
  if (sync.isUndeployed) {
    const remedy = options.endpoints ? 'Start dev again.' : 'Deploy it. That shows here within a minute.';
    lines.push([
      '  ',
      styled('yellow', 'Your config has another mapping or mode than the one that runs. '),
      remedy,
    ]);
  }
  if (!sync.mappingChangedAt) return lines;
  const isOfFiles = chooseSyncs(site, name).some(
    ({ from }) => site.catalog.connection(from.connection).type === FILES,
  );
  const remedy = isOfFiles
    ? 'Only the rows of later files follow it. Send a file with every row.'
    : `Only records that change follow it, until: ${commandFor(options, 'backfill', name)}`;
  return [
    ...lines,
    ['  ', styled('yellow', `Mapping changed at ${timeOf(sync.mappingChangedAt)}. `), remedy],
  ];
}

function describeFlow({ lag, poll, filteredBy, filtered, waiting, waitingFor }: SyncStatus): Line[] {
  const lines: Line[] = [];
  if (lag) lines.push(`  Lag: ${(lag.ms / 1000).toFixed(1)} s, as of ${timeOf(lag.at)}`);
  if (poll?.caughtUpAt) lines.push(`  Polled up to ${timeOf(poll.caughtUpAt)}`);
  if (waiting > 0) lines.push(`  Waiting: ${listCounts(waitingFor)}`);
  if (filtered > 0) lines.push(`  Filtered: ${listCounts(filteredBy)}`);
  return lines;
}

function describeVerification({ verification: { last, running, problem } = { v: 1 } }: SyncStatus): Line[] {
  const lines: Line[] = [];
  if (last)
    lines.push(`  Verified at ${timeOf(last.finishedAt)}: ${listCounts(last.counts) || 'no records'}`);
  for (const [is, keys] of Object.entries(last?.examples ?? {})) lines.push(`    ${is}: ${keys.join(', ')}`);
  if (running) lines.push(`  Verifying since ${timeOf(running.startedAt)}: ${listCounts(totalsOf(running))}`);
  if (problem) lines.push(['  ', styled('red', `Verify failing (${problem.code}): `), problem.message]);
  return lines;
}

function describeHolds(name: string, { holds, held }: SyncStatus, options: StatusOptions): Line[] {
  if (holds.length === 0) return [];
  const others = held - sum(holds.map(({ records }) => records));
  return [
    ...holds.flatMap((one) => describeHeld(one, one.records)),
    ...(others > 0 ? [`  Also held: ${counted(others, 'record')}.`] : []),
    describeDecision(name, options),
  ];
}

function describeDecision(name: string, options: StatusOptions): string {
  return `  Decide with: ${commandFor(options, 'approve', name)}  (add --reject to drop them)`;
}

function describeFailures(name: string, { failed, failures }: SyncStatus, options: StatusOptions): Line[] {
  if (failed === 0) return [];
  return [
    [
      '  ',
      styled('red', `Failed: ${counted(failed, 'record')}. `),
      `By cause: ${commandFor(options, 'failures', name)}`,
    ],
    ...failures.map(({ key, code, message }) => `    ${key}  ${code}  ${message}`),
  ];
}
