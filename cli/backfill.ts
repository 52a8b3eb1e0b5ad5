import { setTimeout as sleep } from 'node:timers/promises';
import { labelOf } from '../shared/engine/renames.ts';
import {
  type BackfillStatus,
  backfillStatus,
  type SyncProgress,
  startBackfill,
  steerBackfill,
} from '../shared/operations/backfill.ts';
import { type BackfillRequest, checkRequest } from '../shared/operations/backfill-request.ts';
import type { Site } from '../shared/operations/site.ts';
import type { EndpointsOptions } from './endpoints-file.ts';
import { EXIT, finding, wrongUse } from './errors.ts';
import { type ListingOptions, selectionOf } from './record-listing.ts';
import { commandFor, withSite } from './running-stack.ts';
import {
  confirm,
  counted,
  type Line,
  listCounts,
  print,
  printJson,
  showProgress,
  styled,
} from './terminal.ts';

const LOOK_EVERY_MS = 2000;
const AT_REST = ['finished', 'cancelled', 'failed', 'paused'];
const WAITS: Partial<Record<BackfillStatus['state'], string>> = {
  starting: 'It starts within a minute.',
  pausing: 'It rests once the keys that were sent, and any bulk job, are done.',
  cancelling: 'It ends within a minute, or when its bulk job has.',
};

interface BackfillOptions extends ListingOptions {
  readonly recreate?: boolean;
  readonly yes?: boolean;
  readonly wait?: boolean;
  readonly pause?: boolean;
  readonly resume?: boolean;
  readonly cancel?: boolean;
}

export async function backfill(syncs: readonly string[], options: BackfillOptions): Promise<void> {
  const { all, where, key, keysFrom, recreate } = options;
  const starts = syncs.length > 0 || all === true;
  const wish = (options.pause && 'pause') || (options.resume && 'run') || (options.cancel && 'cancel');
  if (starts && wish)
    throw wrongUse('--pause, --resume and --cancel take no sync: one backfill runs at a time.');
  if (!starts && (where ?? key ?? keysFrom ?? recreate) !== undefined)
    throw wrongUse('Name the syncs to load first, or give --all.');
  const request = { ...(await selectionOf(syncs, options)), recreate };

  return withSite(options, async (site) => {
    let status = starts
      ? await start(site, request, options)
      : await (wish ? steerBackfill(site, wish) : backfillStatus(site));
    if (options.resume && status?.state === 'running' && !options.json) print('It goes on within a minute.');
    if (status && (options.wait ?? (starts && process.stdout.isTTY))) status = await follow(site, status);
    const isFaulty = status?.syncs.some(({ counts }) => counts.failed || counts.held);
    if (status?.state === 'failed' || (status?.state === 'finished' && isFaulty))
      process.exitCode = EXIT.finding;
    if (options.json) printJson({ backfill: status ?? null });
    else if (status) print(...describe(status), ...adviceOn(site, status, options));
    else print(`No backfill has run. Start one with: ${commandFor(options, 'backfill', 'SYNC')}`);
  });
}

async function start(
  site: Site,
  request: BackfillRequest,
  { yes }: BackfillOptions,
): Promise<BackfillStatus> {
  const { clears } = checkRequest(site, request);
  if (clears.length > 0 && !yes) {
    const harm = `This removes every row of ${clears.join(' and of ')}, whoever wrote it.`;
    if (!process.stdin.isTTY) throw wrongUse(`${harm} Add --yes to go ahead.`);
    if (!(await confirm(`${harm} Go ahead?`))) throw finding('Nothing was changed.');
  }
  return startBackfill(site, request);
}

async function follow(site: Site, first: BackfillStatus): Promise<BackfillStatus> {
  showProgress('It runs in the stack, and goes on if you press Ctrl+C.');
  let [status, shown] = [first, ''];
  while (!AT_REST.includes(status.state)) {
    const current = status.syncs.find(({ state }) => state === 'begun');
    const detail = status.problem?.message ?? WAITS[status.state] ?? (current && describeSync(current));
    const line = [status.state, detail].filter(Boolean).join(': ');
    if (line !== shown) showProgress(line);
    shown = line;
    await sleep(LOOK_EVERY_MS);
    status = (await backfillStatus(site)) ?? status;
  }
  return status;
}

function describeSync({
  sync,
  state,
  listed,
  isListed,
  sent,
  inBulk,
  bulkJobs,
  counts,
}: SyncProgress): string {
  if (state === 'queued') return `${sync}: not begun`;
  const parts = [
    `${sent.toLocaleString('en')} of ${counted(listed, 'record')}${isListed ? '' : ' so far'}`,
    listCounts({ ...counts, 'in bulk jobs': inBulk }),
    bulkJobs > 0 && counted(bulkJobs, 'bulk job'),
  ];
  return `${sync}: ${parts.filter(Boolean).join('; ')}`;
}

function describe({ state, orderedAt, problem, syncs }: BackfillStatus): Line[] {
  const ordered = new Date(orderedAt).toISOString().slice(0, 16).replace('T', ' ');
  return [
    [`The backfill of ${ordered} UTC: `, styled('bold', state)],
    ...syncs.map((sync) => `  ${describeSync(sync)}`),
    ...(problem ? [styled('yellow', problem.message)] : []),
  ];
}

/** For `status`, which is silent about one that has run its course. */
export function describeUnfinished(status: BackfillStatus | undefined, options: EndpointsOptions): Line[] {
  if (!status || status.state === 'finished' || status.state === 'cancelled') return [];
  const names = status.syncs.map(({ sync }) => sync).join(', ');
  return [`Backfill of ${names}: ${status.state}. See: ${commandFor(options, 'backfill')}`];
}

function adviceOn(site: Site, { state, syncs }: BackfillStatus, options: BackfillOptions): Line[] {
  const shadowed = [...site.catalog.syncs.values()]
    .filter(({ mode }) => mode === 'shadow')
    .map(labelOf)
    .filter((name) => syncs.some(({ sync }) => sync === name));
  const has = (outcome: string) => syncs.some(({ counts }) => counts[outcome]);
  const advice = [
    ...shadowed.map(
      (name) => `${name} is in shadow mode: it writes nothing, and its records count as filtered.`,
    ),
    WAITS[state],
    state === 'paused' && `Go on with: ${commandFor(options, 'backfill', '--resume')}`,
    !AT_REST.includes(state) && `Follow with: ${commandFor(options, 'backfill', '--wait')}`,
    has('failed') && `See what failed with: ${commandFor(options, 'failures')}`,
    has('held') && `See what is held with: ${commandFor(options, 'approve')}`,
    has('waiting') && `Waiting records are tried again. Follow them with: ${commandFor(options, 'status')}`,
  ].filter((line) => typeof line === 'string');
  return advice.length > 0 ? ['', ...advice] : [];
}
