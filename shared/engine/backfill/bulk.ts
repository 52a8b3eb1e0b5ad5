import * as z from 'zod';
import type { CompiledSync } from '../connector.ts';
import type { Write } from '../target.ts';
import type { RowResult } from './load.ts';

export const bulkRowSchema = z.object({
  /** Rows of one kind share a job. It says all that the target needs to make one. */
  kind: z.string(),
  /** What tells the row apart in the job's results. */
  match: z.string(),
  cells: z.record(z.string(), z.string()),
});
export type BulkRow = z.output<typeof bulkRowSchema>;

/** `broken` is over too, but some rows may have no result. */
export type JobState = 'open' | 'running' | 'complete' | 'broken';

/** A target's jobs that take very many writes, and answer for each. A call that fails throws a `FailureError`. */
export interface BulkApi {
  /** From how many keys a backfill of the sync uses jobs. Undefined if it cannot. */
  thresholdFor(sync: CompiledSync): number | undefined;
  /** For a sync that is open. Undefined for a write that has to go the ordinary way. */
  rowOf(write: Write): BulkRow | undefined;
  /** Gives the id of an open job, which writes nothing until it is submitted. */
  create(kind: string, deadline: number): Promise<string>;
  submit(
    job: string,
    columns: readonly string[],
    rows: AsyncIterable<BulkRow[]>,
    deadline: number,
  ): Promise<void>;
  abort(job: string, deadline: number): Promise<void>;
  stateOf(job: string, deadline: number): Promise<JobState>;
  /** By `match`, for a job that is over. `rows` is how many it was given. */
  resultsOf(
    job: { id: string; kind: string; rows: number },
    deadline: number,
  ): Promise<Map<string, RowResult>>;
}
