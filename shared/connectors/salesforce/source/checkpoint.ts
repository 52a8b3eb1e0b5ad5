import * as z from 'zod';
import { instant, quote } from '../lookups.ts';

/** A row is stamped when it is saved and seen when its transaction commits, up to ten minutes later. */
const LATEST_COMMIT_MS = 11 * 60_000;
/** The first poll comes a little after the deployment. */
const FIRST_REACH_MS = 15 * 60_000;

/** Nothing has been read yet. `firstTriedAt` is by our own clock, as the org may not have answered. */
const startSchema = z.object({ v: z.literal(1), firstTriedAt: z.number() });

/** Times are by the org's clock, in whole seconds. */
const positionSchema = z.object({
  v: z.literal(1),
  /** Rows stamped before this have been read, unless they were committed late. */
  read: z.number(),
  /** Rows stamped before this have been read at a time when none could still be committed. */
  settled: z.number(),
  /** A scan that is under way: when it began, and its last row. */
  scan: z.object({ beganAt: z.number(), stamp: z.number(), id: z.string() }).optional(),
});
export type Position = z.output<typeof positionSchema>;

export const checkpointSchema = z.union([positionSchema, startSchema]);

export function firstCheckpoint(): string {
  return JSON.stringify({ v: 1, firstTriedAt: Date.now() });
}

export function wholeSecond(ms: number): number {
  return Math.floor(ms / 1000) * 1000;
}

export function positionOf(checkpoint: string, orgAheadMs: number): Position {
  const parsed = checkpointSchema.parse(JSON.parse(checkpoint));
  if ('read' in parsed) return parsed;
  const start = wholeSecond(parsed.firstTriedAt + orgAheadMs - FIRST_REACH_MS);
  return { v: 1, read: start, settled: start };
}

/** One query makes both passes: over the rows that are new, and over those that have just become final. */
export function conditionOf({ read, settled, scan }: Position, beganAt: number): string {
  const stamp = (operator: string, ms: number) =>
    `SystemModstamp ${operator} ${instant(new Date(ms).toJSON())}`;
  return [
    stamp('>=', scan?.stamp ?? settled),
    `(${stamp('<', beganAt - LATEST_COMMIT_MS)} OR ${stamp('>=', read)})`,
    ...(scan ? [`(${stamp('>', scan.stamp)} OR Id > ${quote(scan.id)})`] : []),
  ].join(' AND ');
}

/** The second in which the scan began is read again, since more may have been saved in it. */
export function afterScan({ settled }: Position, beganAt: number): Position {
  return { v: 1, read: beganAt, settled: Math.max(settled, beganAt - LATEST_COMMIT_MS) };
}
