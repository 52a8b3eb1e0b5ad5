import * as z from 'zod';
import { connectionSettings, type Endpoint, targetSettings, vendorUrl } from '../../engine/settings.ts';

const arn = (service: string, rest: string) =>
  z.string().regex(new RegExp(`^arn:aws[a-z-]*:${service}:${rest}$`), `must be an ARN of ${service}`);

const events = z
  .strictObject({
    role: z
      .strictObject({
        principals: z
          .array(arn('iam', ':\\d{12}:.+'))
          .min(1)
          .describe('ARNs of the Reltio users that send events, from Reltio Support.'),
        externalIds: z.array(z.string().min(2)).min(1).describe('External ids, from Reltio Support.'),
      })
      .optional()
      .describe('Creates the role that Reltio assumes to send to the event queue.'),
    queueArn: arn('sqs', '[a-z0-9-]+:\\d{12}:[\\w-]+')
      .optional()
      .describe('A standard queue that Reltio already sends to, read in place of a new one.'),
    topicArn: arn('sns', '[a-z0-9-]+:\\d{12}:[\\w-]+')
      .optional()
      .describe('A topic that Reltio already publishes to. The event queue subscribes to it.'),
  })
  .refine((choice) => Object.keys(choice).length <= 1, 'takes only one of role, queueArn and topicArn');

export const reltioConnection = z.object({
  type: z.literal('reltio'),
  tenantUrl: vendorUrl.describe('`https://ENVIRONMENT.reltio.com/reltio/api/TENANT`.'),
  authUrl: vendorUrl
    .default('https://auth.reltio.com')
    .describe('The token service, with or without `/oauth/token`.'),
  ...connectionSettings,
  shards: targetSettings.shards,
  serviceUser: z
    .union([z.string().min(1), z.array(z.string().min(1))])
    .default([])
    .describe("The name or names that Reltio puts in `updatedBy` for Goldline's own writes."),
  deltaFiltering: z
    .boolean()
    .default(true)
    .describe('Drops events whose deltas touch no attribute that a sync reads.'),
  maxRetries: z.int().min(0).max(12).default(4).describe('Retries of a request that Reltio could not serve.'),
  delayBetweenRetries: z
    .int()
    .min(0)
    .max(60_000)
    .default(1000)
    .describe('Milliseconds before the first retry of a request. Each further wait doubles, with jitter.'),
  events: events.prefault({}).describe('How events reach the stack.'),
});
export type ReltioConnection = z.output<typeof reltioConnection>;

const shortName = (collection: string, message: string) =>
  z
    .string()
    .overwrite((type) => type.replace(`configuration/${collection}/`, ''))
    .regex(/^[\w.-]+$/, message)
    .optional();

const entityType = shortName('entityTypes', 'must be the name of an entity type, such as Contact');
const relationType = shortName('relationTypes', 'must be the name of a relation type, such as Employment');

const namesOneType = (end: { entityType?: string | undefined; relationType?: string | undefined }) =>
  (end.entityType === undefined) !== (end.relationType === undefined);

export const reltioFrom = z
  .object({
    entityType: entityType.describe('The entity type to read.'),
    each: z
      .string()
      .regex(/^[\w-]+(\.[\w-]+)*$/, 'must be the path of an attribute, such as Phone or Address.Zip')
      .optional()
      .describe('For a sync of children: the nested or reference attribute that gives one for each value.'),
    relationType: relationType.describe('The relation type to read, in place of an entity type.'),
  })
  .refine(namesOneType, 'needs either entityType or relationType');

export const reltioTo = z
  .object({
    entityType: entityType.describe('The entity type to write.'),
    each: z
      .string()
      .regex(/^[\w-]+$/, 'must be the name of a top-level attribute, such as Phone')
      .optional()
      .describe('For a sync of children: the nested or reference attribute that gets a value for each.'),
    relationType: relationType.describe('The relation type to write, in place of an entity type.'),
    source: shortName('sources', 'must be the name of a source in the tenant, such as Events').describe(
      "The crosswalks' source. Required unless the records come from Salesforce, which has `crosswalkSource`.",
    ),
    sourceTable: z.string().min(1).optional().describe("With `source`: the crosswalks' source table."),
  })
  .refine(namesOneType, 'needs either entityType or relationType');

/** The field that holds the source key in a sync with `to.source`. It is the crosswalk's value. */
export const KEY_FIELD = 'meta.crosswalk';

/** The type that a sync reads or writes, such as `configuration/entityTypes/Contact`. */
export function typeUriOf(end: Endpoint): string {
  const { entityType, relationType } = reltioFrom.parse(end);
  return `configuration/${relationType ? `relationTypes/${relationType}` : `entityTypes/${entityType}`}`;
}
