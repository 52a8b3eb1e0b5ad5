import type { Reason } from '../engine/failure.ts';
import type { Hint } from '../engine/hint.ts';
import type { Counts } from '../engine/outcome.ts';
import type { Cell, Columns, FileRow } from './columns.ts';
import type { Part, Remembered } from './part.ts';
import type { Staged } from './stage.ts';

export type Checked =
  | { readonly key: string; readonly cells: readonly Cell[] }
  /** With a key, the row is known to be there, and so is not absent from a snapshot. */
  | { readonly key?: string | undefined; readonly reason: string };

/** A file that is whole and staged. */
export interface StagedFile extends Pick<Staged, 'columns' | 'rows' | 'rejected' | 'broken'> {
  /** Under `inbound/`. */
  readonly path: string;
  /** Orders files, as text: the time in the name or else of upload, a space, and the upload's id. */
  readonly stamp: string;
  /** The stamp of the newest file that was released as complete. */
  readonly snapshotStamp: string | undefined;
  /** Why it is held, if its last review held it. */
  readonly heldFor: Reason | undefined;
  /** For a review that must count. Each call reads the file and the snapshot again. */
  parts(): AsyncIterable<Part>;
}

export type Review =
  /** `isComplete`: what it lacks is gone. A `warning` goes in the report, and raises the alarm. */
  | { readonly action: 'release'; readonly isComplete: boolean; readonly warning?: Reason }
  /** It is reviewed again each minute, and later files pass it. */
  | { readonly action: 'hold'; readonly reason: Reason }
  /** Its rows end as `stale`. */
  | { readonly action: 'skip'; readonly reason: Reason };

export interface Queued {
  /** Of the one row that this hint answers for. Null for a key that the file lacks. */
  readonly line: number | null;
  /** Its `row` has the file's stamp, by which the report finds its outcome in the ledger. */
  readonly hint: Hint;
}

export interface Release {
  readonly queued: readonly Queued[];
  /** Rows that end here. Those that are neither queued nor counted are `unchanged`. */
  readonly counts?: Counts;
  /** The part's keys in the next snapshot, all of them. */
  readonly snapshot?: Iterable<readonly [key: string, Remembered]>;
}

/**
 * What reads the files of one name: a sync, or a feed. Its files are released one at a time, oldest stamp
 * first among those that wait. After a crash a step is taken again, so each must bear that.
 */
export interface Claim {
  /** Letters, digits, `-` and `_`. Its snapshot and its waiting files are kept under this name. */
  readonly name: string;
  /** Tested against the path under `inbound/`, with no `.zip`, `.gz` or `.pgp`. */
  readonly names: RegExp;
  /** The same, as the report of a misnamed file shows it. */
  readonly pattern: string;
  readonly expectEveryHours?: number | undefined;
  /** The connection whose work queue gets its hints. */
  readonly runsOn: string;
  readonly keepsSnapshot: boolean;
  readonly columns: Columns;
  /** Also gets the rows that have a `fault`. */
  check(row: FileRow): Checked;
  /** For a key that a file has twice. */
  fold(earlier: readonly Cell[], later: readonly Cell[]): readonly Cell[];
  review(file: StagedFile): Promise<Review>;
  release(part: Part, file: StagedFile, isComplete: boolean): Promise<Release>;
}
