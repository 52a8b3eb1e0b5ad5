import {
  ChangeMessageVisibilityCommand,
  CreateQueueCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  ReceiveMessageCommand,
  SendMessageBatchCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { buildApp } from 'fauxqs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startStack } from './stack.ts';

const unpolled = { mapping: { Enabled: false } };
const entry = (Id, more) => ({ Id, MessageBody: `body ${Id}`, ...more });

/** What a client sees of one message's life, and of the limits on a batch. */
async function observe(client, QueueUrl) {
  const run = (Command, input) => client.send(new Command({ QueueUrl, ...input }));
  const refusalOf = (Entries) => run(SendMessageBatchCommand, { Entries }).catch((error) => error.name);
  const counts = async () => {
    const AttributeNames = ['', 'NotVisible', 'Delayed'].map(
      (state) => `ApproximateNumberOfMessages${state}`,
    );
    return (await run(GetQueueAttributesCommand, { AttributeNames })).Attributes;
  };
  const receive = async () => {
    const input = {
      MessageSystemAttributeNames: ['ApproximateReceiveCount'],
      MessageAttributeNames: ['All'],
    };
    return (await run(ReceiveMessageCommand, input)).Messages?.[0];
  };
  const visible = ({ Body, MD5OfBody, Attributes, MessageAttributes }) => [
    Body,
    MD5OfBody,
    Attributes,
    MessageAttributes,
  ];

  const MessageAttributes = { kind: { DataType: 'String', StringValue: 'é' } };
  const Entries = [
    entry('a', { MessageAttributes }),
    entry('b', { DelaySeconds: 60 }),
    entry('c', { MessageBody: '\0' }),
  ];
  const { Successful, Failed } = await run(SendMessageBatchCommand, { Entries });
  const seen = [Successful.map(({ Id }) => Id), Failed.map(({ Id, Code }) => [Id, Code]), await counts()];
  const first = await receive();
  seen.push(visible(first), await receive(), await counts());
  await run(ChangeMessageVisibilityCommand, { ReceiptHandle: first.ReceiptHandle, VisibilityTimeout: 0 });
  const second = await receive();
  await run(DeleteMessageBatchCommand, { Entries: [{ Id: 'a', ReceiptHandle: second.ReceiptHandle }] });
  return [
    ...seen,
    visible(second),
    await counts(),
    await refusalOf([]),
    await refusalOf([entry('a'), entry('a')]),
    await refusalOf([...'abcdefghijk'].map((Id) => entry(Id))),
    await refusalOf([...'ab'].map((Id) => entry(Id, { MessageBody: 'x'.repeat(600_000) }))),
  ];
}

describe('a queue', () => {
  it('answers the SDK as fauxqs, an independent emulator, does', async () => {
    const { aws, client, QueueUrl } = await startStack('', unpolled);
    const fauxqs = buildApp({ logger: false });
    onTestFinished(() => fauxqs.close());
    const endpoint = await fauxqs.listen({ host: '127.0.0.1', port: 0 });
    const other = new SQSClient({ ...aws.clientOptions, endpoint, useQueueUrlAsEndpoint: false });
    const created = await other.send(new CreateQueueCommand({ QueueName: 'Queue' }));

    expect(await observe(client, QueueUrl)).toEqual(await observe(other, created.QueueUrl));
  });

  it.each([
    ['a delay over 900 s', false, { DelaySeconds: 901 }, 'DelaySeconds'],
    ['a body over 1 MiB', false, { MessageBody: 'é'.repeat(524_289) }, 'at most 1048576 bytes'],
    [
      'a group id with a space',
      true,
      { MessageGroupId: 'a b', MessageDeduplicationId: 'd' },
      'MessageGroupId',
    ],
    ['a FIFO message with no group', true, { MessageDeduplicationId: 'd' }, 'needs a MessageGroupId'],
    ['a FIFO message with no deduplication id', true, { MessageGroupId: 'g' }, 'MessageDeduplicationId'],
    ['a delayed FIFO message', true, { MessageGroupId: 'g', DelaySeconds: 1 }, 'no DelaySeconds'],
  ])('refuses %s', async (_, fifo, input, reason) => {
    const { aws, QueueUrl, sendWith } = await startStack('', { ...unpolled, fifo });
    await expect(sendWith(input)).rejects.toThrow(reason);
    expect(aws.queue(QueueUrl).size).toBe(0);
  });

  it('forgets a deduplication id after five minutes', async () => {
    const { aws, QueueUrl, sendWith } = await startStack('', { ...unpolled, fifo: true });
    const sizes = [];
    for (const waitMs of [0, 290_000, 10_000]) {
      aws.clock.advance(waitMs);
      await sendWith({ MessageGroupId: 'g', MessageDeduplicationId: 'd' });
      sizes.push(aws.queue(QueueUrl).size);
    }
    expect(sizes).toEqual([1, 1, 2]);
  });

  it('answers a long poll when a message arrives', async () => {
    const { client, QueueUrl, send } = await startStack('', unpolled);
    const poll = client.send(new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 20 }));
    setTimeout(() => send('late'), 50);
    expect((await poll).Messages).toMatchObject([{ Body: 'late' }]);
  });
});
