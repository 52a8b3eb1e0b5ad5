import * as z from 'zod';
import { connectionSettings, vendorUrl } from '../engine/settings.ts';

/** Settings of every connection that logs in to a Salesforce org. */
export const loginSettings = {
  loginUrl: vendorUrl.describe("The org's My Domain address."),
  ...connectionSettings,
  audience: z
    .string()
    .optional()
    .describe('The `aud` claim of a JWT bearer login. By default, login or test.salesforce.com.'),
  apiVersion: z
    .union([z.string().regex(/^\d{2,3}\.0$/, 'must be a version such as 67.0'), z.int().min(46)])
    .default('67.0')
    .describe('The REST API version.'),
};
export type LoginSettings = z.output<z.ZodObject<typeof loginSettings>>;
