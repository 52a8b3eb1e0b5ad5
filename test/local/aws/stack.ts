import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { onTestFinished } from 'vitest';
import { LocalAws } from '../../../local/aws/aws.ts';

export const arn = (id) => ({ 'Fn::GetAtt': [id, 'Arn'] });
export const allow = (Action, Resource) => ({ Effect: 'Allow', Action, Resource });
export const POLLING = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];

/** In scope for every test handler. It speaks the wire protocol itself, so an instance starts in milliseconds. */
const PRELUDE = `
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
const { env } = process;
const log = (value) => console.log(JSON.stringify(value));
async function send(method, path, headers, body) {
  const authorization = 'AWS4-HMAC-SHA256 Credential=' + env.AWS_ACCESS_KEY_ID + '/scope';
  const outgoing = request(env.AWS_ENDPOINT_URL + path, { method, headers: { ...headers, authorization } });
  const [incoming] = await once(outgoing.end(body), 'response');
  return { status: incoming.statusCode, body: await text(incoming) };
}
const call = async (target, input) =>
  JSON.parse((await send('POST', '/', { 'x-amz-target': target }, JSON.stringify(input))).body);
const sqs = (action, input) => call('AmazonSQS.' + action, { QueueUrl: env.QUEUE, ...input });
const dynamodb = (action, input) => call('DynamoDB_20120810.' + action, { TableName: env.TABLE, ...input });
`;

/** A function `worker` whose handler has `body` as its text, with `event` and `Records` in scope. */
export function codeOf(body) {
  const folder = mkdtempSync(join(tmpdir(), 'goldline-handler-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const handler = `export async function handler(event, context) { const { Records } = event; ${body} }`;
  writeFileSync(join(folder, 'worker.mjs'), PRELUDE + handler);
  return folder;
}

/** A queue with a dead-letter queue, a table, a bucket, a secret, and a worker that polls the queue. */
export function templateOf({ fifo, queue, worker, mapping, grants = [], more } = {}) {
  const key = (AttributeName) => [{ AttributeName, KeyType: 'HASH' }];
  const resource = (type, Properties) => ({ Type: `AWS::${type}`, Properties });
  const RedrivePolicy = { deadLetterTargetArn: arn('Dead'), maxReceiveCount: 3 };
  return {
    Resources: {
      Dead: resource('SQS::Queue', { FifoQueue: fifo }),
      Queue: resource('SQS::Queue', { FifoQueue: fifo, RedrivePolicy, ...queue }),
      Bucket: resource('S3::Bucket', {}),
      Key: resource('SecretsManager::Secret', { GenerateSecretString: { PasswordLength: 20 } }),
      Table: resource('DynamoDB::Table', {
        KeySchema: key('pk'),
        AttributeDefinitions: ['pk', 'lane'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
        GlobalSecondaryIndexes: [
          { IndexName: 'lanes', KeySchema: key('lane'), Projection: { ProjectionType: 'KEYS_ONLY' } },
        ],
      }),
      Role: resource('IAM::Role', {}),
      Policy: resource('IAM::Policy', {
        Roles: [{ Ref: 'Role' }],
        PolicyDocument: { Statement: [allow(POLLING, arn('Queue')), ...grants] },
      }),
      Worker: resource('Lambda::Function', {
        Handler: 'worker.handler',
        Role: arn('Role'),
        Timeout: 20,
        Environment: { Variables: { QUEUE: { Ref: 'Queue' }, TABLE: { Ref: 'Table' } } },
        ...worker,
      }),
      Mapping: resource('Lambda::EventSourceMapping', {
        EventSourceArn: arn('Queue'),
        FunctionName: { Ref: 'Worker' },
        FunctionResponseTypes: ['ReportBatchItemFailures'],
        ScalingConfig: { MaximumConcurrency: 2 },
        ...mapping,
      }),
      ...more,
    },
    Outputs: { Queue: { Value: { Ref: 'Queue' } }, Dead: { Value: { Ref: 'Dead' } } },
  };
}

export async function startStack(body, shape = {}, options = {}) {
  const aws = new LocalAws({ skipWaits: true, ...options });
  const code = codeOf(body);
  onTestFinished(() => aws.close());
  await aws.deploy(templateOf(shape), code);
  const QueueUrl = aws.outputs.Queue;
  const client = new SQSClient({ ...aws.clientOptions, maxAttempts: 1 });
  return {
    aws,
    client,
    QueueUrl,
    send: (...bodies) => aws.send(QueueUrl, bodies),
    sendWith: (input) => client.send(new SendMessageCommand({ QueueUrl, MessageBody: 'x', ...input })),
    logged: () => aws.logs.map(({ text }) => JSON.parse(text)),
    errors: () => aws.errors.map(({ text }) => text),
    deadBodies: () =>
      aws
        .queue(aws.outputs.Dead)
        .peek()
        .map(({ body }) => body),
  };
}
