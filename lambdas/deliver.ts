import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { fromLambda } from '../shared/engine/queues.ts';
import { secretsManagerReader } from '../shared/engine/secrets.ts';
import { AWS_PATIENCE } from '../shared/engine/stack.ts';
import { Worker } from '../shared/engine/worker.ts';
import { environment, lambda } from './runtime.ts';
import { services } from './services.ts';

const secrets = secretsManagerReader(new SecretsManagerClient(AWS_PATIENCE));
const worker = new Worker(services, environment('GOLDLINE_CONNECTION'), secrets);

export const handler = lambda(async (event: SQSEvent, endsAt): Promise<SQSBatchResponse> => {
  const again = await worker.handle(event.Records.map(fromLambda), endsAt);
  return { batchItemFailures: again.map(({ id }) => ({ itemIdentifier: id })) };
});
