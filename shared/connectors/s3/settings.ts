import * as z from 'zod';
import { targetSettings } from '../../engine/settings.ts';

/** The stack's own bucket has other folders, which no sync may write to or be allowed in. */
const OWN_FOLDER = 'exports/';

const folder = z
  .string()
  .regex(
    /^\w[\w.=-]*(\/\w[\w.=-]*)*\/?$/,
    'must be a path such as lake/email, of letters, digits and _ . = -',
  )
  .max(400)
  .overwrite((path) => path.replace(/\/?$/, '/'));

export const s3Connection = z
  .object({
    type: z.literal('s3'),
    bucket: z
      .string()
      .regex(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, 'must be the name of a bucket, not its ARN or its address')
      .optional()
      .describe("A bucket of yours in the stack's region. By default, the stack's own."),
    prefix: folder.default(OWN_FOLDER).describe('The only folder that Goldline is allowed to write in.'),
    ...targetSettings,
    shards: targetSettings.shards
      .unwrap()
      .default(1)
      .describe('How many workers write at once. Each makes its own files.'),
  })
  .refine(({ bucket, prefix }) => bucket !== undefined || prefix.startsWith(OWN_FOLDER), {
    path: ['prefix'],
    message: `must start with ${OWN_FOLDER} in the stack's own bucket`,
  })
  .refine(({ bucket, prefix }) => bucket === undefined || !prefix.startsWith('inbound/'), {
    path: ['prefix'],
    message: 'must not be under inbound/, where files are picked up to be loaded',
  });
export type S3Connection = z.output<typeof s3Connection>;

export const s3To = z.object({
  folder: folder.optional().describe("Under the connection's prefix. By default, the sync's name."),
  format: z.enum(['jsonl', 'csv']).default('jsonl').describe('JSON Lines, or CSV with a header.'),
  partitionBy: z
    .string()
    .optional()
    .describe('The mapped field whose date, in UTC, names the partition. By default, the day of writing.'),
});
