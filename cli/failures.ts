import { sum } from '../shared/engine/sum.ts';
import { countDeadLetters, listDeadLetters } from '../shared/operations/dead-letters.ts';
import { type FailureGroup, groupFailures } from '../shared/operations/failures.ts';
import { listParked } from '../shared/operations/parked.ts';
import type { Site } from '../shared/operations/site.ts';
import { wrongUse } from './errors.ts';
import { commandFor, type PageOptions, printNext, withSite } from './running-stack.ts';
import { counted, type Line, print, printJson, someOf, styled, table, timeOf } from './terminal.ts';

interface FailuresOptions extends PageOptions {
  readonly cause?: string;
  readonly list?: boolean;
  readonly deadLetters?: boolean;
}

export function failures(sync: string | undefined, options: FailuresOptions): Promise<void> {
  const { cause, deadLetters } = options;
  if (deadLetters && (sync ?? cause) !== undefined)
    throw wrongUse('A dead-lettered message has no sync and no cause. Give --dead-letters alone.');
  return withSite(options, async (site) => {
    if (deadLetters) return printDeadLetters(site, options);
    if (options.list) return printRecords(site, sync, options);

    const [groups, deadLetterCount] = await Promise.all([
      groupFailures(site, { sync, cause }),
      countDeadLetters(site),
    ]);
    const records = sum(groups.map((group) => group.records));
    if (options.json) return printJson({ records, groups, deadLetters: deadLetterCount });
    for (const group of groups) print(...describeGroup(group, options), '');
    print(
      records === 0
        ? 'No record has failed.'
        : `${counted(records, 'failed record')}. Add --list to see each.`,
    );
    if (deadLetterCount > 0)
      print(`Some messages could not be read: ${commandFor(options, 'failures', '--dead-letters')}`);
  });
}

function describeGroup(
  { sync, cause, records, message, remedy, keys }: FailureGroup,
  options: FailuresOptions,
): Line[] {
  return [
    [styled('bold', sync), '  ', styled('red', cause), `  ${counted(records, 'record')}`],
    `  ${someOf(keys, records)}`,
    `  Reason: ${message}`,
    `  Remedy: ${remedy}`,
    `  Replay: ${commandFor(options, 'replay', sync, '--cause', cause)}`,
  ];
}

async function printRecords(site: Site, sync: string | undefined, options: FailuresOptions): Promise<void> {
  const page = await listParked(site, 'failed', { sync, cause: options.cause }, options);
  if (options.json) return printJson(page);
  const rows = page.items.map((one) => [
    one.sync,
    one.key,
    one.since ? timeOf(one.since) : '',
    one.code,
    one.message,
  ]);
  print(
    ...(rows.length > 0
      ? table(['sync', 'key', 'since', 'code', 'reason'], rows)
      : ['No record has failed.']),
  );
  printNext(page);
}

async function printDeadLetters(site: Site, options: FailuresOptions): Promise<void> {
  const page = await listDeadLetters(site, options);
  if (options.json) return printJson(page);
  if (page.items.length === 0) return print('No message is dead-lettered.');
  const rows = page.items.map(({ object, sentAt, reason }) => [object, timeOf(sentAt), reason]);
  print(...table([`object in s3://${site.resources.bucket}`, 'sent', 'reason'], rows));
  printNext(page);
}
