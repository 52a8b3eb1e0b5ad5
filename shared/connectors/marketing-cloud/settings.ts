import * as z from 'zod';
import { connectionSettings, targetSettings, vendorUrl } from '../../engine/settings.ts';

/** Salesforce advises at most this many calls at once. */
export const MOST_THREADS = 20;

export const marketingCloudConnection = z
  .object({
    type: z.literal('marketing-cloud'),
    authUrl: vendorUrl.optional().describe("The installed package's Authentication Base URI, for OAuth."),
    endpoint: vendorUrl
      .optional()
      .describe('The address of `Service.asmx`, for a login with a username and password.'),
    ...connectionSettings,
    accountId: z
      .int()
      .positive()
      .optional()
      .describe("The business unit's MID. By default, the unit that owns the package or the user."),
    subscriberPrimaryKey: z
      .enum(['subscriber-key', 'email-address'])
      .default('subscriber-key')
      .describe('What identifies a subscriber: `email-address` in an account without subscriber keys.'),
    batchSize: z
      .int()
      .min(1)
      .max(300)
      .default(300)
      .describe('Most records in one call. Calls shrink by themselves on timeouts and throttling.'),
    ...targetSettings,
    shards: z
      .int()
      .min(1)
      .max(MOST_THREADS)
      .default(1)
      .describe('How many workers write at once. With several, writes to one table or list can deadlock.'),
  })
  .refine(({ authUrl, endpoint }) => authUrl !== undefined || endpoint !== undefined, {
    message: 'needs authUrl, or endpoint for a login with a username and password',
  });
export type MarketingCloudConnection = z.output<typeof marketingCloudConnection>;
