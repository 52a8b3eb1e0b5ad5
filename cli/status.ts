import { listHolds } from '../shared/engine/holds.ts';
import { OUTCOMES } from '../shared/engine/outcome.ts';
import { DEAD_LETTER_PREFIX } from '../shared/engine/resources.ts';
import { readStatus, type Status, type SyncStatus } from '../shared/engine/status.ts';
import { describeHeld } from './approve.ts';
import type { EndpointsOptions } from './endpoints-file.ts';
import { commandFor, withStack } from './running-stack.ts';
import { counted, type Line, listCounts, print, printJson, styled, table } from './terminal.ts';

interface StatusOptions extends EndpointsOptions {
  readonly failures: number;
}

export function status(options: StatusOptions): Promise<void> {
  return withStack(options, async (stack, config) => {
    const current = await readStatus(stack, config, options.failures);
    if (options.json) return printJson(current);

    print(...outcomeTable(current), '', describePending(current));
    for (const [name, sync] of Object.entries(current.syncs)) {
      const holds = sync.held > 0 ? await listHolds(stack, name) : [];
      const decide = `  Decide with: ${commandFor(options, 'approve', name)}  (add --reject to drop them)`;
      const notes = [
        ...describeFlow(sync),
        ...holds.flatMap(describeHeld),
        ...(holds.length > 0 ? [decide] : []),
      ];
      const failures = describeFailures(sync);
      if (notes.length + failures.length > 0) print('', styled('bold', name), ...notes);
      for (const line of failures) print(line);
    }
    const { ignored, malformed } = current.events;
    if (ignored > 0) print('', `Ignored: ${counted(ignored, 'event')} that no sync acts on.`);
    if (malformed > 0) {
      const place = `s3://${stack.resources.bucket}/${DEAD_LETTER_PREFIX}`;
      print('', [
        styled('red', 'Malformed: '),
        `${counted(malformed, 'event')}, kept with the reason in ${place}`,
      ]);
    }
  });
}

export function outcomeTable({ syncs }: Status): Line[] {
  const columns = [...OUTCOMES, 'waiting'] as const;
  const rows = Object.entries(syncs).map(([name, sync]) => [
    name,
    sync.mode ?? 'removed',
    ...columns.map((column) => sync[column]),
  ]);
  return table(['sync', 'mode', ...columns], rows);
}

function describePending({ pending, queued: { events, work, deadLetters } }: Status): string {
  if (pending === 0) return 'Nothing is pending.';
  const waiting = pending - events - work - deadLetters;
  const places = { 'in event queues': events, 'in work queues': work, 'in dead-letter queues': deadLetters };
  return `Pending: ${listCounts({ ...places, waiting })}.`;
}

function describeFlow({ problem, filteredBy, filtered, waiting, waitingFor }: SyncStatus): Line[] {
  const lines: Line[] = [];
  if (problem) lines.push(['  ', styled('red', `Stopped (${problem.code}): `), problem.message]);
  if (waiting > 0) lines.push(`  Waiting: ${listCounts(waitingFor)}`);
  if (filtered > 0) lines.push(`  Filtered: ${listCounts(filteredBy)}`);
  return lines;
}

function describeFailures({ failed, failures }: SyncStatus): Line[] {
  if (failures.length === 0) return [];
  const heading = failures.length < failed ? `Failed (${failures.length} shown; see --failures):` : 'Failed:';
  return [
    ['  ', styled('red', heading)],
    ...failures.map(({ key, code, message }) => `    ${key}  ${code}  ${message}`),
  ];
}
