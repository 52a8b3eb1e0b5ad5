import { hash } from 'node:crypto';
import type * as z from 'zod';
import { batchesOf } from '../engine/calls/batches.ts';
import { addCounts } from '../engine/outcome.ts';
import { sum } from '../engine/sum.ts';
import type { Release } from './claim.ts';
import type { QueuedRow } from './count.ts';
import { type Progress, stagingFolderOf } from './progress.ts';
import type { TurnSetting } from './setting.ts';
import { type rememberedRowSchema, snapshotFolderOf } from './snapshot.ts';
import { type Run, slotOf } from './staging.ts';

const HINTS_PER_SEND = 16_000;
/** A large file is fed in as the queue empties, so that other work never waits behind all of it. */
const MOST_BACKLOG = 200;
const FEW_HINTS = 1000;

export async function hasRoomFor({ backlog, claim }: TurnSetting, { queued }: Release): Promise<boolean> {
  if (claim.pace === 'urgent') return true;
  return queued.length <= FEW_HINTS || (await backlog(claim.runsOn)) < MOST_BACKLOG;
}

async function send(
  { dispatcher, hops }: TurnSetting,
  { stamp }: Progress,
  { queued, salvaged = [] }: Release,
): Promise<void> {
  for (const hints of batchesOf([...salvaged, ...queued.map(({ hint }) => hint)], HINTS_PER_SEND)) {
    // Sent again after a crash, the same hints make messages with the same ids, which workers drop.
    const places = hints.map((hint) => [hint.sync, hint.key, dispatcher.addressOf(hint)?.group]);
    const parent = hash('sha256', JSON.stringify([stamp, places]), 'base64url').slice(0, 16);
    await dispatcher.send(hints, { hops, parent });
  }
}

async function remember(setting: TurnSetting, prefix: string, { snapshot = [] }: Release): Promise<Run[]> {
  const writer = setting.staging.writer<z.output<typeof rememberedRowSchema>>(prefix);
  for (const [key, { stamp, state }] of snapshot) writer.add(slotOf(key), [key, stamp, state]);
  return writer.finish();
}

/** Queues one part of `rowCount` rows, and notes that in `progress`, which the caller saves. */
export async function carryOut(
  setting: TurnSetting,
  progress: Progress,
  part: Progress['parts'][number],
  release: Release & { readonly rowCount: number },
): Promise<void> {
  const { queued, counts = {}, rowCount } = release;
  const list = setting.staging.writer<QueuedRow>(`${stagingFolderOf(progress)}queued-${part.from}-`);
  for (const { line, hint } of queued) list.add(0, [line, hint.sync, hint.key]);
  const listed = await list.finish();
  const folder = snapshotFolderOf(progress.claim);
  const remembered = await remember(setting, `${folder}${progress.upload.id}/${part.from}-`, release);
  await send(setting, progress, release);

  const absentKeys = queued.filter(({ line }) => line === null).length;
  const ended = sum(Object.values(counts));
  addCounts(progress.tally.rows, counts);
  addCounts(progress.tally.rows, { unchanged: rowCount - ended - (queued.length - absentKeys) });
  progress.absentKeys += absentKeys;
  progress.snapshotRuns.push(...remembered);
  part.queued = listed;
}
