import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import middy from '@middy/core';
import type { Context } from 'aws-lambda';
import { limitHeapGrowth } from '../shared/engine/heap.ts';
import { underLedgerNames } from '../shared/engine/renames.ts';
import type { Config } from '../shared/engine/settings.ts';
import { CONFIG_FILE, OWN_QUEUE_MARK, resourcesSchema } from '../shared/engine/stack/resources.ts';
import { connectStack } from '../shared/engine/stack/stack.ts';
import type { Telemetry } from '../shared/engine/telemetry.ts';
import { loggable } from './loggable.ts';

// What every function sets up once, at its cold start.

export function environment(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`The environment variable ${name} is not set.`);
  return value;
}

/** Checked when the stack was synthesized, and shipped in one asset with this code. */
export const config: Config = underLedgerNames(
  JSON.parse(readFileSync(join(environment('LAMBDA_TASK_ROOT'), CONFIG_FILE), 'utf8')),
);

const resources = environment('GOLDLINE_RESOURCES').replaceAll(
  OWN_QUEUE_MARK,
  environment('GOLDLINE_QUEUES'),
);

export const stack = connectStack(resourcesSchema.parse(JSON.parse(resources)), config);

limitHeapGrowth();

const logger = new Logger();
const metrics = new Metrics();

export const telemetry: Telemetry = {
  info: (message, facts) => logger.info(message, facts),
  warn: (message, facts) => logger.warn(message, facts),
  count: (metric, amount) => void metrics.addMetric(metric, MetricUnit.Count, amount),
};

function publishMetrics(): void {
  if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
}

/** `endsAt` is when the function times out. Events hold field values, so they are never logged. */
export function lambda<Event, Result>(
  work: (event: Event, endsAt: number) => Promise<Result>,
): middy.MiddyfiedHandler<Event, Result> {
  return middy<Event, Result>(async (event: Event, context: Context) => {
    // The rest of Lambda's context is the same in every line of a log group, and would be half of its bytes.
    logger.appendKeys({ function_request_id: context.awsRequestId });
    try {
      return await work(event, Date.now() + context.getRemainingTimeInMillis());
    } catch (error) {
      throw loggable(error);
    }
  }).use({ after: publishMetrics, onError: publishMetrics });
}
