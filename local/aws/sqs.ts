import { setTimeout as sleep } from 'node:timers/promises';
import {
  AwsError,
  type Caller,
  encodings,
  type Json,
  type JsonService,
  notEmulated,
  type Permission,
} from './call.ts';
import { type Lease, type Queue, systemAttributes } from './queue.ts';
import {
  attributesInput,
  deleteInput,
  parseEntries,
  parseInput,
  receiveInput,
  sendChecked,
  visibilityInput,
} from './sqs-input.ts';

const LONG_POLL_STEP_MS = 10;

type MessageAction = (queue: Queue, input: Json, caller: Caller) => Json;

/** Each of these also has a batch form. */
const MESSAGE_ACTIONS: Readonly<Record<string, MessageAction>> = {
  SendMessage(queue, input, { invocation }) {
    const { id, md5, sequence } = sendChecked(queue, input, invocation?.hops);
    return {
      MessageId: id,
      MD5OfMessageBody: md5,
      ...(queue.isFifo && { SequenceNumber: String(sequence) }),
    };
  },
  DeleteMessage(queue, input) {
    queue.delete(parseInput(deleteInput, input).ReceiptHandle);
    return {};
  },
  ChangeMessageVisibility(queue, input) {
    const { ReceiptHandle, VisibilityTimeout } = parseInput(visibilityInput, input);
    if (!queue.changeVisibility(ReceiptHandle, VisibilityTimeout)) throw new AwsError('MessageNotInflight');
    return {};
  },
};

export class Sqs implements JsonService {
  /** By ARN. */
  readonly queues = new Map<string, Queue>();

  queueAt(url: string): Queue {
    return this.#find((queue) => queue.url === url);
  }

  permissions(action: string, input: Json): Permission[] {
    const resource = action === 'ListQueues' ? '*' : this.#queueOf(input).arn;
    return [{ action: `sqs:${action.replace(/Batch$/, '')}`, resource }];
  }

  perform(action: string, input: Json, caller: Caller): Json | Promise<Json> {
    if (action === 'ListQueues') {
      const prefix = String(input.QueueNamePrefix ?? '');
      const queues = [...this.queues.values()].filter(({ name }) => name.startsWith(prefix));
      return { QueueUrls: queues.map(({ url }) => url) };
    }
    const act = MESSAGE_ACTIONS[action.replace(/Batch$/, '')];
    if (act && action.endsWith('Batch')) return performBatch(act, this.#queueOf(input), input, caller);
    if (act) return act(this.#queueOf(input), input, caller);
    switch (action) {
      case 'ReceiveMessage':
        return receive(this.#queueOf(input), input, caller);
      case 'GetQueueAttributes':
        return {
          Attributes: pick(
            attributesOf(this.#queueOf(input)),
            parseInput(attributesInput, input).AttributeNames,
          ),
        };
      case 'GetQueueUrl':
        return { QueueUrl: this.#queueOf(input).url };
      case 'PurgeQueue':
        this.#queueOf(input).purge();
        return {};
      default:
        throw notEmulated(`sqs:${action}`);
    }
  }

  #queueOf({ QueueUrl, QueueName }: Json): Queue {
    return this.#find((queue) => queue.url === QueueUrl || queue.name === QueueName);
  }

  #find(matches: (queue: Queue) => boolean): Queue {
    const queue = this.queues.values().find(matches);
    if (!queue) throw new AwsError('QueueDoesNotExist', 'The specified queue does not exist.');
    return queue;
  }
}

function performBatch(act: MessageAction, queue: Queue, input: Json, caller: Caller): Json {
  const Successful: Json[] = [];
  const Failed: Json[] = [];
  for (const entry of parseEntries(input)) {
    try {
      Successful.push({ Id: entry.Id, ...act(queue, entry, caller) });
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      Failed.push({ Id: entry.Id, SenderFault: true, Code: error.code, Message: error.message });
    }
  }
  return { Successful, Failed };
}

async function receive(queue: Queue, json: Json, caller: Caller): Promise<Json> {
  const input = parseInput(receiveInput, json);
  const { invocation } = caller;
  const systemNames = [...input.AttributeNames, ...input.MessageSystemAttributeNames];
  const giveUpAt = performance.now() + input.WaitTimeSeconds * 1000;
  while (!caller.hasHungUp()) {
    const leases = queue.receive({
      limit: input.MaxNumberOfMessages,
      visibilitySeconds: input.VisibilityTimeout,
      isHeld: invocation !== undefined,
    });
    invocation?.hold(leases);
    if (leases.length > 0) return answerWith(leases, systemNames, input.MessageAttributeNames);
    if (performance.now() >= giveUpAt) break;
    await sleep(LONG_POLL_STEP_MS);
  }
  return {};
}

function answerWith(leases: readonly Lease[], systemNames: string[], names: string[]): Json {
  const Messages: Json[] = [];
  const parts: (string | Buffer)[] = [];
  for (const lease of leases) {
    const { id, md5, attributes, body, encodedBody } = lease.message;
    const facts = {
      MessageId: id,
      ReceiptHandle: lease.handle,
      MD5OfBody: md5,
      Attributes: pick(systemAttributes(lease), systemNames),
      MessageAttributes: pick(attributes, names),
    };
    const before = Messages.length === 0 ? '{"Messages":[' : '},';
    parts.push(`${before}${JSON.stringify(facts).slice(0, -1)},"Body":`, encodedBody);
    Messages.push({ ...facts, Body: body });
  }
  const answer = { Messages };
  encodings.set(answer, [...parts, '}]}']);
  return answer;
}

/** SQS gives only the attributes that were asked for, and leaves out an empty map. */
function pick(attributes: Readonly<Json>, names: readonly string[]): Json | undefined {
  const isAll = names.includes('All') || names.includes('.*');
  const entries = Object.entries(attributes).filter(([name]) => isAll || names.includes(name));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function attributesOf(queue: Queue): Json {
  const { visible, inFlight, delayed } = queue.counts;
  const { visibilitySeconds, delaySeconds, redrive } = queue.settings;
  return {
    QueueArn: queue.arn,
    ApproximateNumberOfMessages: String(visible),
    ApproximateNumberOfMessagesNotVisible: String(inFlight),
    ApproximateNumberOfMessagesDelayed: String(delayed),
    VisibilityTimeout: String(visibilitySeconds),
    DelaySeconds: String(delaySeconds),
    FifoQueue: queue.isFifo ? 'true' : undefined,
    RedrivePolicy:
      redrive &&
      JSON.stringify({ deadLetterTargetArn: redrive.queue.arn, maxReceiveCount: redrive.maxReceiveCount }),
  };
}
