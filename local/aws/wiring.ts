import * as z from 'zod';
import type { Clock } from '../clock.ts';
import type { Endpoint } from './endpoint.ts';
import { type EventPattern, eventPattern } from './event-pattern.ts';
import type { FunctionDefinition } from './instance.ts';
import { allows, type Policy, policyDocument } from './policy.ts';
import type { EventSource } from './poller.ts';
import type { Queue } from './queue.ts';
import { queueWithArn } from './storage.ts';
import type { Resolver } from './template.ts';

/** Lambda starts an event source with five workers. */
const DEFAULT_CONCURRENCY = 5;
const POLLER_ACTIONS = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];
const UNIT_MS: Readonly<Record<string, number>> = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

export interface Schedule {
  readonly target: FunctionDefinition;
  readonly everyMs: number;
}

export interface Subscription {
  readonly topicArn: string;
  readonly queue: Queue;
}

export interface PatternRule {
  readonly bus: string;
  readonly pattern: EventPattern;
  readonly queue: Queue;
}

/** The parts of a stack that hold no data, and that a deployment replaces whole. */
export interface Wiring {
  readonly functions: readonly FunctionDefinition[];
  readonly eventSources: readonly EventSource[];
  readonly schedules: readonly Schedule[];
  readonly subscriptions: readonly Subscription[];
  readonly rules: readonly PatternRule[];
}

const inlinePolicy = z.object({ PolicyDocument: policyDocument });
const roleProperties = z.object({ Policies: z.array(inlinePolicy).default([]) });
const policyProperties = inlinePolicy.extend({ Roles: z.array(z.string()).default([]) });

const functionProperties = z.object({
  Handler: z.string(),
  Role: z.string(),
  Timeout: z.int().min(1).max(900).default(3),
  MemorySize: z.int().default(128),
  ReservedConcurrentExecutions: z.int().default(Infinity),
  RecursiveLoop: z.string().optional(),
  Environment: z.object({ Variables: z.record(z.string(), z.string()).default({}) }).prefault({}),
});

const mappingProperties = z.object({
  EventSourceArn: z.string(),
  FunctionName: z.string(),
  Enabled: z.boolean().default(true),
  BatchSize: z.int().min(1).max(10_000).default(10),
  MaximumBatchingWindowInSeconds: z.int().min(0).max(300).default(0),
  FunctionResponseTypes: z.array(z.string()).default([]),
  ScalingConfig: z.object({ MaximumConcurrency: z.int().min(2).max(1000) }).optional(),
});

const ruleProperties = z.object({
  ScheduleExpression: z
    .string()
    .regex(/^rate\(\d+ (minute|hour|day)s?\)$/, 'only rate() is emulated')
    .optional(),
  EventBusName: z.string().default('default'),
  EventPattern: eventPattern.optional(),
  State: z.string().optional(),
  Targets: z.array(z.object({ Arn: z.string() })),
});

const subscriptionProperties = z.object({
  TopicArn: z.string(),
  Protocol: z.literal('sqs'),
  Endpoint: z.string(),
  RawMessageDelivery: z.literal(true, 'only raw delivery is emulated'),
});

export function readWiring(resolver: Resolver, codeFolder: string, endpoint: Endpoint, clock: Clock): Wiring {
  const functions = readFunctions(resolver, codeFolder);
  const functionAt = (reference: string): FunctionDefinition => {
    const found = functions.find(({ logicalId, arn }) => reference === logicalId || reference === arn);
    if (!found) throw new Error(`The template has no function ${reference}.`);
    return found;
  };

  const eventSources = resolver
    .resources('AWS::Lambda::EventSourceMapping', mappingProperties)
    .filter(({ properties }) => properties.Enabled)
    .map(({ id, properties }) => {
      const target = functionAt(properties.FunctionName);
      const isOutside = !endpoint.sqs.queues.has(properties.EventSourceArn);
      const queue = queueWithArn(properties.EventSourceArn, endpoint, clock);
      // The user's own queue is taken to follow AWS's advice.
      if (isOutside) queue.settings = { ...queue.settings, visibilitySeconds: 6 * target.timeoutSeconds };
      const source = {
        queue,
        target,
        batchSize: properties.BatchSize,
        windowSeconds: properties.MaximumBatchingWindowInSeconds,
        maxConcurrency: properties.ScalingConfig?.MaximumConcurrency ?? DEFAULT_CONCURRENCY,
        reportsFailures: properties.FunctionResponseTypes.includes('ReportBatchItemFailures'),
      };
      const fault = faultOf(source);
      if (fault) throw new Error(`Lambda would refuse ${id}: ${fault}.`);
      return source;
    });

  const enabled = resolver
    .resources('AWS::Events::Rule', ruleProperties)
    .map(({ properties }) => properties)
    .filter(({ State }) => State !== 'DISABLED');
  const rules = enabled.flatMap(({ EventBusName: bus, EventPattern: pattern, Targets }) =>
    pattern ? Targets.map(({ Arn }) => ({ bus, pattern, queue: queueWithArn(Arn, endpoint, clock) })) : [],
  );
  const schedules = enabled.flatMap(({ ScheduleExpression, Targets }) => {
    if (!ScheduleExpression) return [];
    const [, count, unit = ''] = /(\d+) (minute|hour|day)/.exec(ScheduleExpression) ?? [];
    const everyMs = Number(count) * (UNIT_MS[unit] ?? 0);
    return Targets.map(({ Arn }) => ({ target: functionAt(Arn), everyMs }));
  });

  const subscriptions = resolver
    .resources('AWS::SNS::Subscription', subscriptionProperties)
    .map(({ properties }) => ({
      topicArn: properties.TopicArn,
      queue: queueWithArn(properties.Endpoint, endpoint, clock),
    }));

  return { functions, eventSources, schedules, rules, subscriptions };
}

/** The policies that the stack makes for people, and so attaches to no role. */
export function readOperatorPolicy(resolver: Resolver): Policy {
  return resolver
    .resources('AWS::IAM::ManagedPolicy', policyProperties)
    .flatMap(({ properties }) => (properties.Roles.length > 0 ? [] : properties.PolicyDocument.Statement));
}

function readFunctions(resolver: Resolver, codeFolder: string): FunctionDefinition[] {
  const roles = resolver.resources('AWS::IAM::Role', roleProperties);
  const attached = ['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy']
    .flatMap((type) => resolver.resources(type, policyProperties))
    .map(({ properties }) => properties);
  const policyOf = (roleArn: string): Policy =>
    roles
      .filter(({ arn }) => arn === roleArn)
      .flatMap(({ name, properties }) => [
        ...properties.Policies,
        ...attached.filter(({ Roles }) => Roles.includes(name)),
      ])
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);

  return resolver.resources('AWS::Lambda::Function', functionProperties).map(({ id, arn, properties }) => {
    const [name = '', exportName = ''] = properties.Handler.split('.');
    return {
      name,
      logicalId: id,
      arn,
      codeFolder,
      exportName,
      environment: properties.Environment.Variables,
      timeoutSeconds: properties.Timeout,
      memoryMb: properties.MemorySize,
      reservedConcurrency: properties.ReservedConcurrentExecutions,
      allowsLoops: properties.RecursiveLoop === 'Allow',
      policy: policyOf(properties.Role),
    };
  });
}

function faultOf({ queue, target, batchSize, windowSeconds }: EventSource): string | undefined {
  const missing = POLLER_ACTIONS.find((action) => !allows(target.policy, { action, resource: queue.arn }));
  if (missing) return `the function's role lacks ${missing} on the queue`;
  if (queue.settings.visibilitySeconds < target.timeoutSeconds) {
    return "the queue's visibility timeout is shorter than the function's timeout";
  }
  if (queue.isFifo && windowSeconds > 0) return 'a FIFO queue takes no batch window';
  if (batchSize > 10 && windowSeconds === 0) return 'a batch of more than 10 needs a batch window';
  return undefined;
}
