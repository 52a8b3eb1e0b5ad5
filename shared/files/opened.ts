import { hash } from 'node:crypto';
import type { StagedFile } from './claim.ts';
import { type Part, readPart } from './part.ts';
import { expiryOf, type Progress, stagingFolderOf } from './progress.ts';
import { reportKeyOf } from './report.ts';
import type { TurnSetting } from './setting.ts';
import { NO_SNAPSHOT, readSnapshot } from './snapshot.ts';
import type { Staged } from './stage.ts';
import { partition, type Run, type SlotRange } from './staging.ts';

/** Before the function's end: the end of any call to a vendor. */
const DEADLINE_MS = 30_000;

/** A staged file beside its claim's snapshot. */
export interface Opened {
  readonly file: StagedFile;
  rangesWith(runs: readonly Run[]): SlotRange[];
  partAt(range: SlotRange): Promise<Part>;
}

export async function openStaged(setting: TurnSetting, progress: Progress, staged: Staged): Promise<Opened> {
  const { bucket, claim, staging, partBytes, endsAt } = setting;
  const { upload, stamp, rowStamp = stamp, reason, step } = progress;
  const snapshot = claim.keepsSnapshot ? await readSnapshot(bucket, claim.name) : NO_SNAPSHOT;
  const rangesWith = (runs: readonly Run[]) =>
    partition([...staged.runs, ...snapshot.runs, ...runs], partBytes);
  const fold = claim.fold.bind(claim);
  const partAt = (range: SlotRange) => readPart(staging, range, { staged, snapshot, fold });
  const edition = hash('sha256', `${snapshot.stamp} ${snapshot.runs[0]?.key}`).slice(0, 16);
  const folder = `${stagingFolderOf(progress)}${edition}/`;
  const file: StagedFile = {
    ...staged,
    path: upload.path,
    stamp,
    rowStamp,
    hasSnapshot: snapshot.runs.length > 0,
    snapshotStamp: snapshot.stamp,
    heldFor: step === 'review' ? reason : undefined,
    expiresAt: expiryOf(upload),
    previewKey: reportKeyOf(upload, claim.name, 'preview.csv'),
    workspace: { bucket, staging, folder, deadline: endsAt - DEADLINE_MS },
    async *parts(runs) {
      for (const range of rangesWith(runs)) yield await partAt(range);
    },
  };
  return { file, rangesWith, partAt };
}
