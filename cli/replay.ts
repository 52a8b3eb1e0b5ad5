import { sum } from '../shared/engine/sum.ts';
import { dismissDeadLetters, replayDeadLetters } from '../shared/operations/dead-letters.ts';
import { dismissFailures, replayFailures } from '../shared/operations/failures.ts';
import type { Site } from '../shared/operations/site.ts';
import { EXIT, finding, wrongUse } from './errors.ts';
import { commandFor, type SyncOptions, withSite } from './running-stack.ts';
import { confirm, counted, listCounts, print, printJson } from './terminal.ts';

interface ReplayOptions extends SyncOptions {
  readonly cause?: string;
  readonly key?: readonly string[];
  readonly deadLetters?: boolean;
  readonly yes?: boolean;
}

const ACTIONS = {
  replay: { done: 'replayed', onRecords: replayFailures, onMessages: replayDeadLetters },
  dismiss: { done: 'dismissed', onRecords: dismissFailures, onMessages: dismissDeadLetters },
} as const;
type Action = keyof typeof ACTIONS;

/** `replay` and `dismiss`, which choose failures alike. */
export function settleFailures(
  action: Action,
  sync: string | undefined,
  options: ReplayOptions,
): Promise<void> {
  const { all, cause, key: keys, deadLetters } = options;
  const isNarrowed = (sync ?? cause ?? keys) !== undefined;
  if ([isNarrowed, all, deadLetters].filter(Boolean).length !== 1)
    throw wrongUse('Choose failures by a sync, --cause or --key, or give --all or --dead-letters alone.');
  if (cause?.trim() === '') throw wrongUse('--cause is empty.');

  return withSite(options, async (site) => {
    const question = deadLetters
      ? 'Delete every dead-lettered message?'
      : 'Give up on these failures? The target stays as it is, and a failed row is forgotten.';
    const asks = action === 'dismiss' && process.stdin.isTTY && !options.yes;
    if (asks && !(await confirm(question))) throw finding('Nothing was changed.');
    if (deadLetters) return settleMessages(site, action, options);

    const syncs = await ACTIONS[action].onRecords(site, { sync, cause, keys });
    const records = sum(Object.values(syncs));
    if (options.json) return printJson({ records, syncs });
    if (records === 0) return print('No such failure is open.');
    print(`${counted(records, 'failure')} ${ACTIONS[action].done}: ${listCounts(syncs)}.`);
    print(`The workers take it from here. Follow with: ${commandFor(options, 'status')}`);
  });
}

async function settleMessages(site: Site, action: Action, options: ReplayOptions): Promise<void> {
  const { closed, kept } = await ACTIONS[action].onMessages(site);
  if (kept > 0) process.exitCode = EXIT.finding;
  if (options.json) return printJson({ closed, kept });
  print(`${counted(closed, 'message')} ${ACTIONS[action].done}.`);
  if (kept > 0)
    print(
      `Still unreadable: ${counted(kept, 'message')}. See: ${commandFor(options, 'failures', '--dead-letters')}`,
    );
}
