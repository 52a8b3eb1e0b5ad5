import * as z from 'zod';
import { reasonSchema } from '../failure.ts';
import { parseDoc, type Table } from '../stack/table.ts';

// A stack runs one backfill at a time. Operators write its order, and the function its progress.

export const orderSchema = z.object({
  v: z.literal(1),
  id: z.string(),
  orderedAt: z.number(),
  /** Under their ledger names, in the order of loading. */
  syncs: z.array(z.string()),
  where: z.string().optional(),
  /** A list of keys is in the bucket. */
  hasKeys: z.boolean(),
  recreates: z.boolean(),
  wish: z.enum(['run', 'pause', 'cancel']),
});
export type Order = z.output<typeof orderSchema>;

/** Pages in the bucket, and how far they have been sent. */
const feedSchema = z.object({ pages: z.int(), page: z.int(), offset: z.int() });
export type Feed = z.output<typeof feedSchema>;

const jobSchema = z.object({
  kind: z.string(),
  columns: z.array(z.string()),
  rows: z.int(),
  id: z.string().optional(),
  submittedAt: z.number().optional(),
  pollAt: z.number().optional(),
  ending: z.enum(['complete', 'broken', 'unsaved', 'dropped']).optional(),
});
export type BulkJob = z.output<typeof jobSchema>;

/** The rows that some rounds have staged, from then until their keys have the results. */
const cargoSchema = z.object({
  firstRound: z.int(),
  startedAt: z.number(),
  receipts: z.array(z.string()),
  rows: z.int(),
  bytes: z.int(),
  isSealed: z.boolean(),
  jobs: z.array(jobSchema),
  results: feedSchema.optional(),
});
export type Cargo = z.output<typeof cargoSchema>;

/** One sync's part. */
const stepSchema = z.object({
  sync: z.string(),
  /** Of the mapping, when the step began. */
  edition: z.int(),
  listed: z.int(),
  sent: z.int(),
  keys: feedSchema,
  cursor: z.string().optional(),
  /** `reading` outlasts a run only if that failed. */
  listing: z.enum(['resting', 'reading', 'done']),
  counts: z.record(z.string(), z.number()),
  bulkJobs: z.int(),
  isBulkRefused: z.boolean().optional(),
  cargoes: z.array(cargoSchema),
  isDone: z.boolean(),
});
export type Step = z.output<typeof stepSchema>;

/** The hints that are on their way: at most one message for each group. */
const roundSchema = z.object({
  number: z.int(),
  /** Of the keys, or of the oldest cargo's results. */
  feed: z.enum(['keys', 'results']),
  taken: z.int(),
  isBulk: z.boolean(),
  sentAt: z.number(),
});
export type Round = z.output<typeof roundSchema>;

export const progressSchema = z.object({
  v: z.literal(1),
  id: z.string(),
  /** The targets are cleared, if they were to be. */
  isPrepared: z.boolean(),
  steps: z.array(stepSchema),
  rounds: z.int(),
  round: roundSchema.optional(),
  /** A worker found the sync blocked. Nothing more is sent until one finds otherwise. */
  isTroubled: z.boolean().optional(),
  /** What the last run waited for. */
  problem: reasonSchema.optional(),
  /** Why it cannot go on. It ends once what is under way has. */
  failure: reasonSchema.optional(),
  ended: z.object({ as: z.enum(['finished', 'cancelled', 'failed']), at: z.number() }).optional(),
});
export type Progress = z.output<typeof progressSchema>;

export interface Backfill {
  readonly order: Order;
  readonly progress: Progress;
  /** Of the order's row. */
  readonly revision: number;
}

const BACKFILL_PARTITION = 'backfill';

/** The one that runs, or else the last. */
export async function readBackfill(table: Table): Promise<Backfill | undefined> {
  const rows = await table.partition(BACKFILL_PARTITION);
  const [orderRow, progressRow] = ['order', 'progress'].map((name) => rows.find(({ sk }) => sk === name));
  if (!orderRow) return undefined;
  const order = parseDoc(orderRow, orderSchema);
  const stored = progressRow && parseDoc(progressRow, progressSchema);
  const progress: Progress =
    stored?.id === order.id ? stored : { v: 1, id: order.id, isPrepared: false, steps: [], rounds: 0 };
  return { order, progress, revision: Number(orderRow.revision) };
}

/** False if another operator came first. */
export function saveOrder(table: Table, order: Order, revision: number): Promise<boolean> {
  return table.putIfUnchanged({ pk: BACKFILL_PARTITION, sk: 'order', doc: JSON.stringify(order) }, revision);
}

export function saveProgress(table: Table, progress: Progress): Promise<void> {
  return table.put({ pk: BACKFILL_PARTITION, sk: 'progress', doc: JSON.stringify(progress) });
}

/** Whether the results of what a round has staged are still to come. */
export function isRoundOpen({ progress }: Backfill, { id, round }: { id: string; round: number }): boolean {
  const oldest = progress.steps.at(-1)?.cargoes[0]?.firstRound ?? progress.round?.number;
  return progress.id === id && oldest !== undefined && round >= oldest;
}

/** About how many keys a running backfill has yet to queue for these syncs. */
export async function keysToCome(table: Table, syncs: readonly string[]): Promise<number> {
  const { order, progress } = (await readBackfill(table)) ?? {};
  const step = order?.wish === 'run' && !progress?.ended ? progress?.steps.at(-1) : undefined;
  if (!step || !syncs.includes(step.sync)) return 0;
  return step.listing === 'done' ? step.listed - step.sent : step.listed;
}
