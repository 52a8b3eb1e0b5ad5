import type { Claim } from './claim.ts';
import type { Cell } from './columns.ts';
import { rememberedRowSchema, type Snapshot } from './snapshot.ts';
import { type Staged, stagedRowSchema } from './stage.ts';
import type { SlotRange, Staging } from './staging.ts';

export interface PartRow {
  readonly key: string;
  /** Of the key's last row. */
  readonly line: number;
  readonly cells: readonly Cell[];
}

/** What a snapshot has of a key: the stamp of the file that last spoke of it, and the claim's own note. */
export interface Remembered {
  readonly stamp: string;
  readonly state: string;
}

/** The keys of a range of slots, in a file and in the snapshot. It fits in memory. */
export interface Part {
  readonly range: SlotRange;
  /** Valid rows, before those of one key were folded. */
  readonly rowCount: number;
  readonly rows: ReadonlyMap<string, PartRow>;
  /** Keys of rejected rows. */
  readonly rejected: ReadonlySet<string>;
  readonly snapshot: ReadonlyMap<string, Remembered>;
}

export async function readPart(
  staging: Staging,
  range: SlotRange,
  sides: { staged: Staged; snapshot: Snapshot; fold: Claim['fold'] },
): Promise<Part> {
  const rows = new Map<string, PartRow>();
  const rejected = new Set<string>();
  let rowCount = 0;
  for await (const batch of staging.read(sides.staged.runs, range, stagedRowSchema)) {
    for (const [line, key, cells] of batch) {
      if (!cells) {
        rejected.add(key);
        continue;
      }
      const earlier = rows.get(key);
      rows.set(key, { key, line, cells: earlier ? sides.fold(earlier.cells, cells) : cells });
      rowCount += 1;
    }
  }
  const snapshot = new Map<string, Remembered>();
  for await (const batch of staging.read(sides.snapshot.runs, range, rememberedRowSchema)) {
    for (const [key, stamp, state] of batch) snapshot.set(key, { stamp, state });
  }
  return { range, rowCount, rows, rejected, snapshot };
}

export interface Difference {
  /** Rows that the snapshot has no newer word of. */
  readonly current: readonly PartRow[];
  readonly stale: readonly PartRow[];
  /** Keys that older files had, and that this one does not have, even in a rejected row. */
  readonly absent: readonly string[];
}

/** Holds a part of the file with this stamp against the snapshot. */
export function diff({ rows, rejected, snapshot }: Part, stamp: string): Difference {
  const isNewer = (key: string) => (snapshot.get(key)?.stamp ?? '') > stamp;
  const { current = [], stale = [] } = Object.groupBy(rows.values(), ({ key }) =>
    isNewer(key) ? 'stale' : 'current',
  );
  const absent = [...snapshot.keys().filter((key) => !rows.has(key) && !rejected.has(key) && !isNewer(key))];
  return { current, stale, absent };
}
