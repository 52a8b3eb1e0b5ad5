import { createInterface } from 'node:readline/promises';
import type { Hold } from '../shared/engine/hint.ts';
import { decideHolds, type Held, listHolds } from '../shared/engine/holds.ts';
import type { Stack } from '../shared/engine/stack.ts';
import type { EndpointsOptions } from './endpoints-file.ts';
import { finding, wrongUse } from './errors.ts';
import { syncNamed } from './project.ts';
import { commandFor, withStack } from './running-stack.ts';
import { counted, type Line, print, printError, printJson, styled } from './terminal.ts';

const KEYS_SHOWN = 5;

interface ApproveOptions extends EndpointsOptions {
  readonly all?: boolean;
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

  return withStack(options, async (stack, config) => {
    const syncs = new Map(Object.entries(config.syncs));
    const names = sync === undefined ? [...syncs.keys()] : [syncNamed(syncs, sync).name];
    const holds = await findHolds(stack, names, options);
    const records = holds.reduce((sum, { keys }) => sum + keys.length, 0);
    const [verb, decision] = options.reject ? ['Reject', 'rejected'] : ['Approve', 'approved'];
    const lines = [...Map.groupBy(holds, (held) => held.sync)].flatMap(([name, own]) => [
      styled('bold', name),
      ...own.flatMap(describeHeld),
    ]);

    const decides = !isListing && records > 0;
    const asks = decides && process.stdin.isTTY && !options.yes;
    if (asks) {
      printError(...lines);
      if (!(await confirm(`${verb} ${counted(records, 'held change')}?`)))
        throw finding('Nothing was changed.');
    }
    if (decides) for (const held of holds) await decideHolds(stack, held, !options.reject);

    if (options.json) return printJson({ decision: decides ? decision : null, records, holds });
    if (records === 0) return print(options.only ? `No ${options.only} is held.` : 'Nothing is held.');
    if (!asks) print(...lines);
    const next = decides
      ? `${counted(records, 'change')} ${decision}. Follow with: ${commandFor(options, 'status')}`
      : `Nothing was changed. Decide with: ${commandFor(options, 'approve', 'SYNC')}  (add --reject to drop them)`;
    print('', next);
  });
}

/** A key that is not held may be a slip for one that is, so it stops the whole decision. */
async function findHolds(
  stack: Stack,
  syncs: readonly string[],
  { only, key }: ApproveOptions,
): Promise<Held[]> {
  const wanted = key && new Set(key);
  const holds = (await Promise.all(syncs.map((sync) => listHolds(stack, sync))))
    .flat()
    .map((held) => ({ ...held, keys: held.keys.filter((own) => wanted?.has(own) ?? true) }))
    .filter(({ hold, keys }) => keys.length > 0 && hold === (only ?? hold));
  const found = new Set(holds.flatMap(({ keys }) => keys));
  const missing = key?.filter((own) => !found.has(own)) ?? [];
  if (missing.length > 0)
    throw finding(`No ${only ?? 'change'} is held for ${missing.join(', ')}. Nothing was changed.`);
  return holds;
}

export function describeHeld({ hold, reason, keys }: Held): Line[] {
  const more = keys.length > KEYS_SHOWN ? ` and ${(keys.length - KEYS_SHOWN).toLocaleString('en')} more` : '';
  return [
    ['  ', styled('yellow', `Held (${hold}): ${counted(keys.length, 'record')}. `), reason],
    `    ${keys.slice(0, KEYS_SHOWN).join(', ')}${more}`,
  ];
}

async function confirm(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl+C and Ctrl+D reject, and both mean no.
  const answer = await prompt.question(`${question} [y/N] `).catch(() => '');
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
