import type { Held } from '../shared/engine/ledger/holds.ts';
import type { Hold } from '../shared/engine/stack/hint.ts';
import { sum } from '../shared/engine/sum.ts';
import type { HeldFile } from '../shared/feeds/holds.ts';
import { effectOf } from '../shared/operations/effects.ts';
import { decideOnFiles, findHeldFiles } from '../shared/operations/files.ts';
import { decideOn, findHolds } from '../shared/operations/holds.ts';
import { finding, wrongUse } from './errors.ts';
import { commandFor, type SyncOptions, withSite } from './running-stack.ts';
import { confirm, counted, type Line, print, printError, printJson, someOf, styled } from './terminal.ts';

const KEYS_SHOWN = 5;

interface ApproveOptions extends SyncOptions {
  readonly reject?: boolean;
  readonly only?: Hold;
  readonly key?: readonly string[];
  readonly yes?: boolean;
}

export function approve(sync: string | undefined, options: ApproveOptions): Promise<void> {
  const isListing = sync === undefined && !options.all;
  if (sync !== undefined && options.all) throw wrongUse('Name a sync or give --all, not both.');
  if (isListing && (options.reject || options.yes))
    throw wrongUse('Name the sync to decide on, or give --all.');

  return withSite(options, async (site) => {
    const holds = await findHolds(site, { sync, cause: options.only, keys: options.key });
    const files = options.only || options.key ? [] : await findHeldFiles(site, sync);
    const records = files.length + sum(holds.map(({ keys }) => keys.length));
    const [verb, decision] = options.reject
      ? (['Reject', 'rejected'] as const)
      : (['Approve', 'approved'] as const);
    const lines = [...Map.groupBy(holds, (held) => held.sync)].flatMap(([name, own]) => [
      styled('bold', name),
      ...own.flatMap((held) => [
        ...describeHeld(held),
        `    Once ${decision}: ${effectOf(site, held, decision)}`,
      ]),
    ]);
    lines.push(...files.flatMap((held) => [styled('bold', held.sync), ...describeHeldFile(held)]));

    const decides = !isListing && records > 0;
    const asks = decides && process.stdin.isTTY && !options.yes;
    if (asks) {
      printError(...lines);
      if (!(await confirm(`${verb} ${counted(records, 'held change')}?`)))
        throw finding('Nothing was changed.');
    }
    if (decides) await decideOn(site, holds, !options.reject);
    if (decides) await decideOnFiles(site, files, !options.reject);

    if (options.json) return printJson({ decision: decides ? decision : null, records, holds, files });
    if (records === 0) return print(options.only ? `No ${options.only} is held.` : 'Nothing is held.');
    if (!asks) print(...lines);
    const next = decides
      ? `${counted(records, 'change')} ${decision}. Follow with: ${commandFor(options, 'status')}`
      : `Nothing was changed. Decide with: ${commandFor(options, 'approve', 'SYNC')}  (add --reject to drop them)`;
    print('', next);
  });
}

export function describeHeld({ hold, reason, keys }: Omit<Held, 'sync'>, records = keys.length): Line[] {
  return [
    ['  ', styled('yellow', `Held (${hold}): ${counted(records, 'record')}. `), reason],
    `    ${someOf(keys.slice(0, KEYS_SHOWN), records)}`,
  ];
}

export function describeHeldFile({ file, reason, sample, removals, preview }: HeldFile): Line[] {
  const heading = ['  ', styled('yellow', `Held (replace): ${file}. `), reason];
  if (removals === 0) return [heading];
  return [heading, `    ${someOf(sample, removals)}`, `    All of them are in the bucket, in ${preview}`];
}
