import * as z from 'zod';
import { resourcesSchema } from '../shared/engine/resources.ts';

/** The file that `dev --endpoints` writes: how to reach a pipeline that runs on this machine. */
export const endpointsSchema = z.object({
  aws: z.object({
    endpoint: z.url(),
    region: z.string(),
    /** Of the first source connection. `resources.eventQueues` has them all. */
    eventQueueUrl: z.string().optional(),
    landingBucket: z.string(),
    resources: resourcesSchema,
  }),
  /** A live connection has no token. */
  connections: z.record(z.string(), z.object({ url: z.string(), token: z.string().optional() })),
  /** The absolute path of the config file. */
  config: z.string().optional(),
});
export type Endpoints = z.output<typeof endpointsSchema>;
