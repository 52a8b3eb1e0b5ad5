import * as z from 'zod';
import { everyMinutes } from '../../../engine/settings.ts';

const object = z.string().min(1);

export const data360From = z
  .object({
    object: object
      .optional()
      .describe('A data lake object, data model object or calculated insight, by API name or label.'),
    query: z.string().min(1).optional().describe('A SELECT statement, in place of `object`.'),
    key: z
      .union([z.string(), z.array(z.string()).min(1)])
      .optional()
      .describe("The column that identifies a row, or a list of them. By default, the object's primary key."),
    changedAt: z
      .string()
      .optional()
      .describe('A timestamp column that rises when a row changes. Without one, each read takes every row.'),
    overlapMinutes: z
      .int()
      .min(1)
      .max(43_200)
      .default(60)
      .describe('How long after its `changedAt` a row may show up, and still be in the next read.'),
    fullReadHours: z
      .int()
      .min(0)
      .default(24)
      .describe(
        'With `changedAt`: hours between reads of every row, which find still later ones. 0 is never.',
      ),
    everyMinutes: everyMinutes(60),
  })
  .refine(
    ({ object, query }) => (object === undefined) !== (query === undefined),
    'needs object or query, and not both',
  )
  .refine(({ query, key }) => query === undefined || key !== undefined, {
    path: ['query'],
    message: 'needs a key beside it: the column that identifies a row',
  });
export type Data360From = z.output<typeof data360From>;

export const data360Table = z.object({ object: object.describe('The object, by API name or label.') });
