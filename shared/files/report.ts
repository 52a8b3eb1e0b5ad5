import * as z from 'zod';
import { reasonSchema } from '../engine/failure.ts';
import { addCounts, type Counts, OUTCOMES, splitCountName } from '../engine/outcome.ts';
import { FOLDERS } from './names.ts';
import { type Progress, type Upload, uploadSchema } from './progress.ts';

const counts = z.record(z.string(), z.int());

/** What became of one file, for one of its readers. */
export const reportSchema = z.object({
  v: z.literal(1),
  file: uploadSchema,
  /** The sync or feed. Absent when nothing reads a file of this name. */
  reader: z.string().optional(),
  /** `done` and `failed` are final. */
  status: z.enum(['working', 'held', 'done', 'failed']),
  reason: reasonSchema.optional(),
  /** It cannot go on until what `reason` names is mended, or passes. */
  isBlocked: z.literal(true).optional(),
  rows: z.int(),
  /** Each outcome, and `waiting`. They add up to `rows`. */
  outcomes: counts,
  filteredBy: counts,
  /** The outcomes of the keys that a snapshot lacked. */
  absent: counts,
  /** The key of the CSV of rejected rows. */
  rejectedRows: z.string().optional(),
});
export type Report = z.output<typeof reportSchema>;

/** A key may have 1,024 bytes, and a character takes up to three. */
const MOST_PATH_LENGTH = 280;

export function reportFolderOf(path: string): string {
  return `${FOLDERS.reports}${path.slice(0, MOST_PATH_LENGTH).toWellFormed()}/`;
}

export function reportKeyOf({ path, id }: Upload, reader: string | undefined, ending = 'json'): string {
  return `${reportFolderOf(path)}${[id, reader ?? [], ending].flat().join('.')}`;
}

export function rejectedKeyOf({ upload, claim }: Progress): string {
  return reportKeyOf(upload, claim, 'rejected.csv');
}

function summarize(total: number, rest: string, ...tallies: (Counts | undefined)[]) {
  const outcomes: Counts = Object.fromEntries([...OUTCOMES, 'waiting'].map((outcome) => [outcome, 0]));
  const filteredBy: Counts = {};
  let left = total;
  for (const [name, count] of tallies.flatMap((tally) => Object.entries(tally ?? {}))) {
    const { outcome, reason } = splitCountName(name);
    addCounts(outcomes, { [outcome]: count });
    if (reason) addCounts(filteredBy, { [reason]: count });
    left -= count;
  }
  return { outcomes: addCounts(outcomes, { [rest]: left }), filteredBy };
}

function statusOf({ step, isFailed, reason }: Progress): Report['status'] {
  if (step === 'close') return isFailed ? 'failed' : 'done';
  return step === 'review' && reason ? 'held' : 'working';
}

export function reportOf(progress: Progress): Report {
  const { upload, claim, reason, blockedBy, rows, tally, open, absentKeys } = progress;
  const status = statusOf(progress);
  const hasFailures = Boolean(tally.rows.failed || tally.absent.failed);
  return {
    v: 1,
    file: upload,
    reader: claim,
    status,
    reason: blockedBy ?? reason,
    isBlocked: blockedBy && true,
    rows,
    ...summarize(rows, status === 'held' ? 'held' : 'waiting', tally.rows, open?.tally.rows),
    absent: summarize(absentKeys, 'waiting', tally.absent, open?.tally.absent).outcomes,
    rejectedRows: hasFailures && status !== 'working' ? rejectedKeyOf(progress) : undefined,
  };
}

/** For a file that was not opened. */
export function refusalOf(file: Upload, reader: string | undefined, reason: Report['reason']): Report {
  const none = summarize(0, 'waiting');
  return { v: 1, file, reader, status: 'failed', reason, rows: 0, ...none, absent: none.outcomes };
}
