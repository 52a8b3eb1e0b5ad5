import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { Worker } from '../shared/engine/flow/worker.ts';
import { makeRoomForGarbage } from '../shared/engine/heap.ts';
import { fromLambda } from '../shared/engine/stack/queues.ts';
import { connections } from './connections.ts';
import { environment, lambda } from './runtime.ts';
import { services } from './services.ts';

makeRoomForGarbage(100);

const worker = new Worker(services, environment('GOLDLINE_CONNECTION'), connections);

export const handler = lambda(async (event: SQSEvent, endsAt): Promise<SQSBatchResponse> => {
  const again = await worker.handle(event.Records.map(fromLambda), endsAt);
  return { batchItemFailures: again.map(({ id }) => ({ itemIdentifier: id })) };
});
