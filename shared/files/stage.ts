import * as z from 'zod';
import type { Claim } from './claim.ts';
import { type Cell, namesOf } from './columns.ts';
import { readRows } from './read.ts';
import { runSchema, type Staging, slotOf } from './staging.ts';
import type { Bytes, PgpSecret } from './unwrap.ts';

/** A line, its key and its cells. A rejected row whose key is known has no cells, and only shows that it is there. */
export const stagedRowSchema = z.tuple([
  z.number(),
  z.string(),
  z.custom<readonly Cell[]>(Array.isArray).nullable(),
]);
/** A line (null for a row that is absent), its key and the reason. */
export const rejectedRowSchema = z.tuple([z.number().nullable(), z.string(), z.string()]);
export type RejectedRow = z.output<typeof rejectedRowSchema>;

/** A file that was read to its end and found whole. */
export const stagedSchema = z.object({
  v: z.literal(1),
  /** What the cells are. The config may have changed since. */
  columns: z.array(z.string()),
  rows: z.int(),
  /** Of those rows: how many failed their check, and how many of these were broken lines. */
  rejected: z.int(),
  broken: z.int(),
  runs: z.array(runSchema),
  rejectedRuns: z.array(runSchema),
});
export type Staged = z.output<typeof stagedSchema>;

/** Reads, checks and stages a file under `prefix`. If this throws, nothing refers to what it wrote. */
export async function stage(
  file: Bytes,
  claim: Pick<Claim, 'columns' | 'check'>,
  { staging, prefix, secret }: { staging: Staging; prefix: string; secret: PgpSecret },
): Promise<Staged> {
  const accepted = staging.writer<z.output<typeof stagedRowSchema>>(`${prefix}rows-`);
  const rejected = staging.writer<RejectedRow>(`${prefix}rejected-`);
  const counts = { rows: 0, rejected: 0, broken: 0 };
  for await (const rows of readRows(file, claim.columns, secret)) {
    counts.rows += rows.length;
    for (const row of rows) {
      const checked = claim.check(row);
      const { key } = checked;
      if (key !== undefined)
        accepted.add(slotOf(key), [row.line, key, 'cells' in checked ? checked.cells : null]);
      if ('cells' in checked) continue;
      rejected.add(0, [row.line, key ?? '', checked.reason]);
      counts.rejected += 1;
      if (row.fault) counts.broken += 1;
    }
    await accepted.drain();
    await rejected.drain();
  }
  return {
    v: 1,
    columns: namesOf(claim.columns),
    ...counts,
    runs: await accepted.finish(),
    rejectedRuns: await rejected.finish(),
  };
}
