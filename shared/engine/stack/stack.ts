import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { underLedgerNames } from '../renames.ts';
import type { Config } from '../settings.ts';
import { Dispatcher } from './dispatcher.ts';
import { Queues } from './queues.ts';
import type { Resources } from './resources.ts';
import { Table } from './table.ts';

/** A running stack, as a function or a command reaches it. */
export interface Stack {
  readonly resources: Resources;
  readonly table: Table;
  readonly queues: Queues;
  readonly dispatcher: Dispatcher;
}

/** Where AWS is, and as whom it is called. What is absent comes from the environment. */
export interface AwsAccess {
  readonly endpoint?: string;
  readonly region?: string;
  readonly credentials?: { readonly accessKeyId: string; readonly secretAccessKey: string };
}

/** The SDK's defaults are three attempts and no timeout: one hung socket would take a whole invocation. */
export const AWS_PATIENCE = {
  maxAttempts: 6,
  requestHandler: { connectionTimeout: 5000, requestTimeout: 10_000, throwOnRequestTimeout: true },
} as const;

/** The SDK's own pipes each answer into a second stream and a zeroed array, a seventh of intake's time. */
async function streamCollector(answer: Readable): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  await finished(answer.on('data', (chunk: Buffer) => chunks.push(chunk)));
  return Buffer.concat(chunks);
}

export function connectStack(resources: Resources, config: Config, access: AwsAccess = {}): Stack {
  // Else the SDK assembles its middleware and its endpoint anew for each call.
  const caching = { cacheMiddleware: true, cacheEndpoints: true };
  const options = { ...AWS_PATIENCE, ...access, ...caching, streamCollector };
  // TLS already guards the bodies that SQS's checksums would.
  const queues = new Queues(new SQSClient({ ...options, md5: false }));
  return {
    resources,
    queues,
    table: new Table(new DynamoDBClient(options), resources.table),
    dispatcher: new Dispatcher(queues, resources, underLedgerNames(config)),
  };
}
