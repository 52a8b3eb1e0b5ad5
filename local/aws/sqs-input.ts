import { hash } from 'node:crypto';
import * as z from 'zod';
import { AwsError, type Json } from './call.ts';
import type { Message, MessageAttribute, Queue } from './queue.ts';

const MAX_BYTES = 1024 * 1024;
const OUTSIDE_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

const token = z.string().regex(/^[!-~]{1,128}$/, 'must be 1 to 128 letters, digits or punctuation marks');
const visibilityTimeout = z.int().min(0).max(43_200);
const names = z.array(z.string()).default([]);

const sendInput = z.object({
  MessageBody: z.string().min(1),
  DelaySeconds: z.int().min(0).max(900).optional(),
  MessageGroupId: token.optional(),
  MessageDeduplicationId: token.optional(),
  MessageAttributes: z
    .record(
      z.string().regex(/^[\w.-]{1,256}$/),
      z.object({
        DataType: z.string().regex(/^(String|Number|Binary)(\.|$)/),
        StringValue: z.string().min(1).optional(),
        BinaryValue: z.string().min(1).optional(),
      }),
    )
    .refine((attributes) => Object.keys(attributes).length <= 10, 'must be at most 10')
    .default({}),
});
type SendInput = z.output<typeof sendInput>;

export const receiveInput = z.object({
  MaxNumberOfMessages: z.int().min(1).max(10).default(1),
  WaitTimeSeconds: z.int().min(0).max(20).default(0),
  VisibilityTimeout: visibilityTimeout.optional(),
  AttributeNames: names,
  MessageSystemAttributeNames: names,
  MessageAttributeNames: names,
});
export const deleteInput = z.object({ ReceiptHandle: z.string() });
export const visibilityInput = deleteInput.extend({ VisibilityTimeout: visibilityTimeout });
export const attributesInput = z.object({ AttributeNames: names });

const batchInput = z.object({ Entries: z.array(z.looseObject({ Id: z.string() })) });

function invalid(reason: string): AwsError {
  return new AwsError('InvalidParameterValue', reason);
}

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw invalid(parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
}

export function parseEntries(input: Json): z.output<typeof batchInput>['Entries'] {
  const { Entries } = parseInput(batchInput, input);
  if (Entries.length === 0) throw new AwsError('EmptyBatchRequest');
  if (Entries.length > 10) throw new AwsError('TooManyEntriesInBatchRequest');
  if (Entries.some(({ Id }) => !/^[\w-]{1,80}$/.test(Id))) throw new AwsError('InvalidBatchEntryId');
  const ids = new Set(Entries.map(({ Id }) => Id));
  if (ids.size < Entries.length) throw new AwsError('BatchEntryIdsNotDistinct');
  const bytes = Entries.reduce((sum, entry) => sum + sizeOf(entry), 0);
  if (bytes > MAX_BYTES)
    throw new AwsError('BatchRequestTooLong', `A batch holds at most ${MAX_BYTES} bytes.`);
  return Entries;
}

function sizeOf({ MessageBody, MessageAttributes }: Json): number {
  const attributes = Object.entries((MessageAttributes ?? {}) as Record<string, MessageAttribute>);
  return attributes.reduce(
    (sum, [name, { DataType, StringValue = '', BinaryValue = '' }]) =>
      sum + Buffer.byteLength(name + DataType + StringValue) + Buffer.byteLength(BinaryValue, 'base64'),
    Buffer.byteLength(String(MessageBody ?? '')),
  );
}

function deduplicationIdOf(queue: Queue, input: SendInput): string | undefined {
  if (!queue.isFifo) {
    if (input.MessageDeduplicationId) throw invalid('Only a FIFO queue takes a MessageDeduplicationId.');
    return undefined;
  }
  if (!input.MessageGroupId) throw new AwsError('MissingParameter', 'A FIFO queue needs a MessageGroupId.');
  if (input.DelaySeconds) throw invalid('A FIFO queue takes no DelaySeconds on a message.');
  if (input.MessageDeduplicationId) return input.MessageDeduplicationId;
  if (!queue.settings.deduplicatesByContent) throw invalid('This queue needs a MessageDeduplicationId.');
  return hash('sha256', input.MessageBody);
}

/** Checks one message as SQS does, and sends it. */
export function sendChecked(queue: Queue, entry: Json, hops = 0): Pick<Message, 'id' | 'md5' | 'sequence'> {
  const input = parseInput(sendInput, entry);
  if (sizeOf(input) > MAX_BYTES) throw invalid(`A message holds at most ${MAX_BYTES} bytes.`);
  if (OUTSIDE_XML.test(input.MessageBody)) {
    throw new AwsError('InvalidMessageContents', 'The body has a character that SQS does not take.');
  }
  const draft = {
    body: input.MessageBody,
    md5: hash('md5', input.MessageBody),
    attributes: input.MessageAttributes,
    groupId: input.MessageGroupId,
    deduplicationId: deduplicationIdOf(queue, input),
    hops,
  };
  const { id, sequence } = queue.send(draft, input.DelaySeconds);
  return { id, sequence, md5: draft.md5 };
}
