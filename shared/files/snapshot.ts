import * as z from 'zod';
import type { Bucket } from './bucket.ts';
import { FOLDERS } from './names.ts';
import { runSchema } from './staging.ts';

/** A key, a stamp and a state. */
export const rememberedRowSchema = z.tuple([z.string(), z.string(), z.string()]);

/** What a claim's files have said so far. A file writes runs of its own, and then swaps this in one write. */
export const snapshotSchema = z.object({
  v: z.literal(1),
  /** Of the newest complete file. */
  stamp: z.string().optional(),
  runs: z.array(runSchema),
});
export type Snapshot = z.output<typeof snapshotSchema>;

export const NO_SNAPSHOT: Snapshot = { v: 1, runs: [] };

export function snapshotFolderOf(claim: string): string {
  return `${FOLDERS.snapshots}${claim}/`;
}

function headOf(claim: string): string {
  return `${snapshotFolderOf(claim)}head.json`;
}

export async function readSnapshot(bucket: Bucket, claim: string): Promise<Snapshot> {
  return (await bucket.readJson(headOf(claim), snapshotSchema)) ?? NO_SNAPSHOT;
}

export async function replaceSnapshot(bucket: Bucket, claim: string, snapshot: Snapshot): Promise<void> {
  await bucket.writeJson(headOf(claim), snapshot);
  const used = new Set([headOf(claim), ...snapshot.runs.map(({ key }) => key)]);
  await bucket.remove((await bucket.list(snapshotFolderOf(claim))).filter((key) => !used.has(key)));
}
