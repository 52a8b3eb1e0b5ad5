import type { SQSRecord } from 'aws-lambda';
import * as z from 'zod';
import { REGION } from './account.ts';
import type { FunctionDefinition } from './instance.ts';
import type { Lambda } from './lambda.ts';
import { type Lease, type Message, type Queue, systemAttributes } from './queue.ts';

const MAX_PAYLOAD_BYTES = 6 * 1024 * 1024;
/** About what AWS adds to each record. Most of it is the receipt handle, which is shorter here. */
const RECORD_OVERHEAD_BYTES = 900;

export interface EventSource {
  readonly queue: Queue;
  readonly target: FunctionDefinition;
  readonly batchSize: number;
  readonly windowSeconds: number;
  readonly maxConcurrency: number;
  readonly reportsFailures: boolean;
}

export interface PollerOptions {
  readonly skipWaits: boolean;
  readonly quietQueueWaitMs: number;
  readonly maxWorkers: number;
}

const batchResponse = z
  .object({ batchItemFailures: z.array(z.object({ itemIdentifier: z.string() })).nullish() })
  .nullish();

interface Batch {
  readonly leases: Lease[];
  bytes: number;
  isFull: boolean;
  openedAt: number;
  /** It opened after the queue had run dry with nothing running. */
  isOnQuietQueue: boolean;
}

/** An event source mapping: gathers batches from a queue and invokes a function with them. */
export class Poller {
  readonly source: EventSource;
  readonly #lambda: Lambda;
  readonly #options: PollerOptions;
  readonly #onEnded: () => void;
  #batch: Batch | undefined;
  #running = 0;
  #isQuiet = true;

  constructor(source: EventSource, lambda: Lambda, options: PollerOptions, onEnded: () => void) {
    this.source = source;
    this.#lambda = lambda;
    this.#options = options;
    this.#onEnded = onEnded;
  }

  /** Starts every invocation that is due. */
  poll(): void {
    while (this.#running < Math.min(this.source.maxConcurrency, this.#options.maxWorkers)) {
      const batch = this.#gather();
      if (!batch || !this.#isDue(batch)) return;
      this.#batch = undefined;
      void this.#invoke(batch.leases);
    }
  }

  /** Returns the messages that wait in a batch window. */
  stop(): void {
    for (const lease of this.#batch?.leases ?? []) lease.queue.letGo(lease, true);
    this.#batch = undefined;
  }

  #gather(): Batch | undefined {
    const { queue, batchSize } = this.source;
    const batch = this.#batch ?? {
      leases: [],
      bytes: 0,
      isFull: false,
      openedAt: performance.now(),
      isOnQuietQueue: this.#isQuiet,
    };
    const fits = ({ encodedBody, attributes }: Message): boolean => {
      batch.bytes +=
        encodedBody.length + Buffer.byteLength(JSON.stringify(attributes)) + RECORD_OVERHEAD_BYTES;
      batch.isFull = batch.bytes > MAX_PAYLOAD_BYTES;
      return !batch.isFull;
    };
    batch.leases.push(...queue.receive({ limit: batchSize - batch.leases.length, isHeld: true, fits }));
    batch.isFull ||= batch.leases.length === batchSize;
    this.#batch = batch.leases.length > 0 ? batch : undefined;
    this.#isQuiet = !this.#batch && this.#running === 0;
    return this.#batch;
  }

  #isDue({ leases, isFull, openedAt, isOnQuietQueue }: Batch): boolean {
    const windowMs = this.source.windowSeconds * 1000;
    if (isFull || windowMs === 0 || this.#options.skipWaits) return true;
    const quietMs = isOnQuietQueue && leases.length === 1 ? this.#options.quietQueueWaitMs : 0;
    return performance.now() - openedAt >= Math.max(windowMs, quietMs);
  }

  async #invoke(leases: Lease[]): Promise<void> {
    const settle = (result: unknown) => this.#deleteSucceeded(leases, result);
    this.#running++;
    await this.#lambda.invoke(this.source.target, { Records: leases.map(recordOf) }, { leases, settle });
    this.#running--;
    this.#onEnded();
  }

  #deleteSucceeded(leases: Lease[], result: unknown): void {
    const { queue, target, reportsFailures } = this.source;
    const response = batchResponse.safeParse(reportsFailures ? result : undefined);
    const failed = new Set(response.data?.batchItemFailures?.map(({ itemIdentifier }) => itemIdentifier));
    const succeeded = leases.filter(({ message }) => !failed.has(message.id));
    if (!response.success || succeeded.length + failed.size > leases.length) {
      this.#lambda.reportError(
        target,
        'The batch failed whole: its response is malformed or has an unknown id.',
      );
      return;
    }
    for (const { handle } of succeeded) queue.delete(handle);
  }
}

function recordOf(lease: Lease): Record<keyof Omit<SQSRecord, 'md5OfMessageAttributes'>, unknown> {
  const { message, handle, queue } = lease;
  const attributes = Object.entries(message.attributes).map(
    ([name, { DataType, StringValue, BinaryValue }]) => [
      name,
      {
        dataType: DataType,
        stringValue: StringValue,
        binaryValue: BinaryValue,
        stringListValues: [],
        binaryListValues: [],
      },
    ],
  );
  return {
    messageId: message.id,
    receiptHandle: handle,
    body: message.body,
    attributes: systemAttributes(lease),
    messageAttributes: Object.fromEntries(attributes),
    md5OfBody: message.md5,
    eventSource: 'aws:sqs',
    eventSourceARN: queue.arn,
    awsRegion: REGION,
  };
}
