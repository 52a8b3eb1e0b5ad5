import * as z from 'zod';
import { reasonSchema } from '../failure.ts';

/** What became of a row in a bulk job. */
const rowResultSchema = z.discriminatedUnion('is', [
  z.object({ is: z.literal('saved'), id: z.string(), created: z.boolean() }),
  /** For a fault of its own, which no second look would change. */
  z.object({ is: z.literal('refused'), reason: reasonSchema }),
  /** `unsaved` goes the ordinary way, and so does `unknown`, which may yet land. `dropped` was cancelled. */
  z.object({ is: z.enum(['unsaved', 'unknown', 'dropped']) }),
]);
export type RowResult = z.output<typeof rowResultSchema>;

/** Marks a hint as a backfill's. */
export const loadSchema = z.object({
  id: z.string(),
  round: z.int(),
  /** Its write is to be staged for a bulk job. */
  isBulk: z.boolean().optional(),
  /** The row that was staged in an earlier round has ended. */
  staged: z.object({ round: z.int(), result: rowResultSchema }).optional(),
});
export type Load = z.output<typeof loadSchema>;
