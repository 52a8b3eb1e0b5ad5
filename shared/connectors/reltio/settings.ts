import * as z from 'zod';
import { connectionSettings, type Endpoint, vendorUrl } from '../../engine/settings.ts';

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

const typeName = (collection: string, message: string) =>
  z
    .string()
    .overwrite((type) => type.replace(`configuration/${collection}/`, ''))
    .regex(/^[\w.-]+$/, message)
    .optional();

export const reltioFrom = z
  .object({
    entityType: typeName('entityTypes', 'must be the name of an entity type, such as Contact').describe(
      'The entity type to read.',
    ),
    each: z
      .string()
      .regex(/^[\w-]+(\.[\w-]+)*$/, 'must be the path of an attribute, such as Phone or Address.Zip')
      .optional()
      .describe('For a sync of children: the nested or reference attribute that gives one for each value.'),
    relationType: typeName(
      'relationTypes',
      'must be the name of a relation type, such as Employment',
    ).describe('The relation type to read, in place of an entity type.'),
  })
  .refine(
    ({ entityType, relationType }) => (entityType === undefined) !== (relationType === undefined),
    'needs either entityType or relationType',
  );

/** The type that a sync reads, such as `configuration/entityTypes/Contact`. */
export function typeUriOf(from: Endpoint): string {
  const { entityType, relationType } = reltioFrom.parse(from);
  return `configuration/${relationType ? `relationTypes/${relationType}` : `entityTypes/${entityType}`}`;
}
