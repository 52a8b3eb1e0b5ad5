import { createHash } from 'node:crypto';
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
  /** Of its text. An ETag will not do: it changes with KMS, with the size of an upload's parts, and with PGP. */
  digest: z.string(),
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
  const digest = createHash('sha256');
  const last = { character: '', isInvalid: false };
  const onText = (text: string) => {
    digest.update(text);
    last.character = text.at(-1) ?? last.character;
  };
  for await (const rows of readRows(file, claim.columns, secret, onText)) {
    counts.rows += rows.length;
    for (const row of rows) {
      const checked = claim.check(row);
      const { key } = checked;
      if (key !== undefined)
        accepted.add(slotOf(key), [row.line, key, 'cells' in checked ? checked.cells : null]);
      last.isInvalid = 'reason' in checked && !row.fault;
      if ('cells' in checked) continue;
      rejected.add(0, [row.line, key ?? '', checked.reason]);
      counts.rejected += 1;
      if (row.fault) counts.broken += 1;
    }
    await accepted.drain();
    await rejected.drain();
  }
  // A cut within the last column leaves the row all of its cells.
  if (last.isInvalid && !/[\r\n]/.test(last.character)) counts.broken += 1;
  return {
    v: 1,
    columns: namesOf(claim.columns),
    digest: digest.digest('base64url'),
    ...counts,
    runs: await accepted.finish(),
    rejectedRuns: await rejected.finish(),
  };
}
