import * as z from 'zod';
import { everyMinutes, targetSettings } from '../../engine/settings.ts';
import { loginSettings } from '../../salesforce-login/settings.ts';

const apiName = z.string().regex(/^[A-Za-z]\w*$/, 'must be an API name, such as Contact or Reltio_Id__c');

const recordType = z
  .string()
  .regex(/^\w+$/, 'must be the id or the developer name of a record type, not its label')
  .optional();

const changeEvents = z.strictObject({
  eventSource: z
    .string()
    .regex(
      /^aws\.partner\/salesforce\.com(\/[\w.-]+)+$/,
      'must be a partner event source, such as aws.partner/salesforce.com/ORG_ID/CHANNEL_ID',
    )
    .describe("The name of the relay's partner event source in EventBridge."),
  createBus: z
    .boolean()
    .default(true)
    .describe('Associates the source with a new event bus. Turn it off if the source has a bus already.'),
});

export const salesforceConnection = z.object({
  type: z.literal('salesforce'),
  ...loginSettings,
  crosswalkSource: z
    .string()
    .overwrite((source) => source.replace(/^configuration\/sources\//, ''))
    .regex(/^[\w.-]+$/, 'must be the name of a Reltio source, such as Salesforce')
    .default('Salesforce')
    .describe("The Reltio source of this org's crosswalks. Each org on a tenant needs its own."),
  reservedApiPercent: z
    .number()
    .min(0)
    .max(99)
    .default(20)
    .describe("Share of the org's daily API quota left to others. Work waits while less than this remains."),
  assignmentRules: z.boolean().default(false).describe('Runs Account, Case and Lead assignment rules.'),
  allowDuplicates: z
    .boolean()
    .default(false)
    .describe('Saves records that a duplicate rule alerts on. Rules that block still block.'),
  collectionsPerCall: z.int().min(1).max(5).default(5).describe('Most collections in one composite call.'),
  recordsPerCollection: z.int().min(1).max(200).default(200).describe('Most records in one collection.'),
  bulkThreshold: z
    .int()
    .min(1)
    .default(10_000)
    .describe('A backfill of at least this many keys uses Bulk API 2.0, if its sync has an `externalId`.'),
  pollMinutes: everyMinutes(1)
    .unwrap()
    .optional()
    .describe('For syncs from the org: minutes between polls. By default 1, or 15 with `changeEvents`.'),
  changeEvents: changeEvents
    .optional()
    .describe('Takes Change Data Capture events from Event Relay, so that edits need not wait for a poll.'),
  ...targetSettings,
});
export type SalesforceConnection = z.output<typeof salesforceConnection>;

export const salesforceFrom = z.object({
  object: apiName.describe('The sObject to read.'),
  recordType: recordType.describe('The id or developer name of the only record type to read.'),
});

export const salesforceTo = z.object({
  object: apiName.describe('The sObject to write.'),
  externalId: apiName
    .optional()
    .describe('A text field, External ID and Unique (case sensitive), that is filled with the source key.'),
  recordType: recordType.describe('The id or developer name of the record type that every record gets.'),
  relationshipName: apiName
    .optional()
    .describe("For a sync of children with no `parent.field`: the child relationship's name on the parent."),
  mergeService: z
    .string()
    .regex(/^\/services\/apexrest(\/\w[\w.-]*)+$/, 'must be a path such as /services/apexrest/Merge')
    .optional()
    .describe("The path of an Apex REST service that merges records, in place of Salesforce's own merge."),
  linkDuplicates: z
    .boolean()
    .default(false)
    .describe('Links the existing record when a duplicate rule refuses a new one for exactly one match.'),
});
export type SalesforceTo = z.output<typeof salesforceTo>;
