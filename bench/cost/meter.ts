import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { AwsCall, Json } from '../../local/aws/call.ts';
import type { Run } from '../../local/aws/lambda.ts';
import type { Pipeline } from '../../local/pipeline.ts';
import type { VendorRequest } from '../../local/simulators/server.ts';
import { isSimulated } from '../../local/vendors.ts';
import { sum } from '../../shared/engine/sum.ts';
import { type Bill, charge, type Item } from './prices.ts';
import { TableUnits } from './table-units.ts';

/** Assumed, and added to the emulators' own time. */
const AWS_LATENCY_MS = { dynamodb: 5, sqs: 10, s3: 25, secretsmanager: 25 };
/** Lambda gives a function one whole processor at this size, and a share of one below it. */
const WHOLE_CPU_MB = 1769;
const SQS_CHUNK_BYTES = 64 * 1024;
/** What CloudWatch adds to each line, and Lambda's START, END and REPORT lines. */
const LINE_BYTES = 26;
const PLATFORM_LOG_BYTES = 270 + 3 * LINE_BYTES;
/** A request's headers and its share of TLS. */
const REQUEST_BYTES = 1000;

const sent = z.array(z.object({ MessageBody: z.string(), MessageAttributes: z.unknown() })).default([]);
const received = z
  .array(z.object({ Body: z.string(), MessageAttributes: z.unknown().optional() }))
  .default([]);
const handed = z.object({
  Records: z
    .array(z.object({ body: z.string(), messageAttributes: z.unknown(), eventSourceARN: z.string() }))
    .default([]),
});
const metricLine = z.object({
  _aws: z.object({
    CloudWatchMetrics: z.array(z.object({ Metrics: z.array(z.object({ Name: z.string() })) })),
  }),
});

function sizeOf(body: string, attributes: unknown): number {
  return Buffer.byteLength(body) + JSON.stringify(attributes ?? {}).length;
}

function chunksOf(sizes: readonly number[]): number {
  return Math.max(1, Math.ceil(sum(sizes) / SQS_CHUNK_BYTES));
}

/** `queue` is a URL or an ARN. */
function sqsItemOf(queue: string): Item {
  return queue.endsWith('.fifo') ? 'sqsFifo' : 'sqsStandard';
}

/** Counts what AWS would bill for a pipeline's work. It must see the table's first write. */
export class Meter {
  readonly table = new TableUnits();
  readonly #pipeline: Pipeline;
  readonly #isCounted: (functionName: string) => boolean;
  #bill: Bill | undefined;

  constructor(pipeline: Pipeline, isCounted: (functionName: string) => boolean) {
    this.#pipeline = pipeline;
    this.#isCounted = isCounted;
    pipeline.intercept = (call, proceed) => this.#pass(call, proceed);
    pipeline.onRun = (run) => this.#countRun(run);
    for (const { type, name } of Object.values(pipeline.config.connections)) {
      const server = isSimulated(type) && pipeline.simulator(type, name).server;
      if (!server || !('intercept' in server)) continue;
      server.intercept = ({ body }: VendorRequest) => {
        this.#charge('sentBytes', body.length + REQUEST_BYTES);
        return undefined;
      };
    }
  }

  /** `metrics` is how many custom metrics got data. */
  async measure(work: () => Promise<unknown>): Promise<{ bill: Bill; metrics: number }> {
    const bill: Bill = new Map();
    const { logs } = this.#pipeline;
    logs.length = 0;
    this.#bill = bill;
    await work();
    this.#bill = undefined;
    const lines = logs.flatMap(({ functionName, text }) => (this.#isCounted(functionName) ? text : []));
    charge(bill, 'logBytes', sum(lines.map((line) => Buffer.byteLength(line) + LINE_BYTES)));
    const names = lines
      .filter((line) => line.startsWith('{"_aws"'))
      .flatMap((line) => metricLine.parse(JSON.parse(line))._aws.CloudWatchMetrics)
      .flatMap(({ Metrics }) => Metrics.map(({ Name }) => Name));
    return { bill, metrics: new Set(names).size };
  }

  #charge(item: Item, units: number): void {
    if (this.#bill) charge(this.#bill, item, units);
  }

  async #pass(call: AwsCall, proceed: (input?: Json) => Promise<Json>): Promise<Json> {
    const { functionName, service, action, input } = call;
    if (this.#bill) await sleep(AWS_LATENCY_MS[service]);
    const answer = await proceed(action === 'UpdateItem' ? { ...input, ReturnValues: 'ALL_NEW' } : input);
    const units = service === 'dynamodb' && this.table.of(action, input, answer);
    if (!this.#isCounted(functionName)) return answer;
    if (units && 'reads' in units) this.#charge('readUnits', units.reads);
    else if (units) this.#charge('writeUnits', units.writes);
    else if (service === 'sqs') this.#countQueueCall(call, answer);
    else if (service === 'secretsmanager') this.#charge('secretCalls', 1);
    else if (!action.startsWith('DeleteObject'))
      this.#charge(action === 'GetObject' ? 's3Reads' : 's3Writes', 1);
    return answer;
  }

  #countQueueCall({ action, input }: AwsCall, answer: Json): void {
    const queue = String(input.QueueUrl);
    if (action === 'ReceiveMessage') {
      const sizes = received.parse(answer.Messages).map((one) => sizeOf(one.Body, one.MessageAttributes));
      this.#countReceive(queue, sizes);
      return;
    }
    const entries = sent.parse(action === 'SendMessageBatch' ? input.Entries : undefined);
    this.#charge(
      sqsItemOf(queue),
      chunksOf(entries.map((one) => sizeOf(one.MessageBody, one.MessageAttributes))),
    );
  }

  /** The vendor sent each of its events in a call of its own. */
  #countReceive(queue: string, sizes: readonly number[]): void {
    const nameIn = (address: string) => address.split(/[:/]/).at(-1);
    const { eventQueues } = this.#pipeline.resources;
    const isVendors = Object.values(eventQueues).some(({ url }) => nameIn(url) === nameIn(queue));
    const sends = isVendors ? sum(sizes.map((size) => chunksOf([size]))) : 0;
    this.#charge(sqsItemOf(queue), chunksOf(sizes) + sends);
  }

  #countRun({ definition: { name, memoryMb }, event, wallMs, cpuMs }: Run): void {
    if (!this.#isCounted(name)) return;
    const billedMs = Math.max(wallMs, wallMs + cpuMs * (WHOLE_CPU_MB / memoryMb - 1));
    this.#charge('invocations', 1);
    this.#charge('gbSeconds', (Math.ceil(billedMs) / 1000) * (memoryMb / 1024));
    this.#charge('logBytes', PLATFORM_LOG_BYTES);
    const { Records } = handed.parse(event);
    const queue = Records[0]?.eventSourceARN;
    if (queue === undefined) return;
    // Lambda's own receive, and its delete.
    this.#countReceive(
      queue,
      Records.map((one) => sizeOf(one.body, one.messageAttributes)),
    );
    this.#charge(sqsItemOf(queue), 1);
  }
}
