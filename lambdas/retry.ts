import type { SQSEvent } from 'aws-lambda';
import { fromLambda } from '../shared/engine/queues.ts';
import { relayWakeUps } from '../shared/engine/retry.ts';
import { lambda, stack } from './runtime.ts';

export const handler = lambda((event: SQSEvent) =>
  relayWakeUps(stack.dispatcher, event.Records.map(fromLambda)),
);
