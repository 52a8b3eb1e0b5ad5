import { paired } from '../../engine/batches.ts';
import { attempt, isFailed } from '../../engine/failure.ts';
import type { Write, WriteResult } from '../../engine/target.ts';
import { CallSize } from './call-size.ts';
import type { SalesforceClient, SubResult } from './client.ts';
import { countRecords, readResults, toSubrequest } from './collections.ts';
import { type PlannedCall, planCalls } from './packing.ts';
import type { ObjectSchema } from './schema.ts';
import type { SalesforceConnection } from './settings.ts';

/** Sends writes in as few calls as the org will take. */
export class Sender {
  readonly #settings: SalesforceConnection;
  readonly #client: SalesforceClient;
  readonly #schemaOf: (write: Write) => ObjectSchema;
  readonly #size: CallSize;

  constructor(
    settings: SalesforceConnection,
    client: SalesforceClient,
    schemaOf: (write: Write) => ObjectSchema,
  ) {
    this.#settings = settings;
    this.#client = client;
    this.#schemaOf = schemaOf;
    this.#size = new CallSize(settings.collectionsPerCall * settings.recordsPerCollection);
  }

  plan<Item extends Write>(writes: readonly Item[]): PlannedCall<Item>[] {
    return planCalls(writes, { ...this.#settings, recordsPerCall: this.#size.records });
  }

  /** Results match the writes by position. */
  async send(writes: readonly Write[], deadline: number): Promise<WriteResult[]> {
    const results = new Map<Write, WriteResult>();
    // Each call can change the size of the next, so what is left is planned again.
    const nextCall = () => this.plan(writes.filter((write) => !results.has(write)))[0];
    for (let call = nextCall(); call; call = nextCall()) {
      const sent = call.collections.flat();
      const startedAt = Date.now();
      const own = await this.#make(call, deadline);
      this.#size.observe({
        records: countRecords(sent),
        elapsedMs: Date.now() - startedAt,
        failures: own.filter(isFailed).map(({ failure }) => failure),
        savedAny: !own.every(isFailed),
      });
      for (const [write, result] of paired(sent, own)) results.set(write, result);
    }
    return writes.flatMap((write) => results.get(write) ?? []);
  }

  async #make({ collections, isPlain }: PlannedCall, deadline: number): Promise<WriteResult[]> {
    const subrequests = collections.map((collection) => toSubrequest(collection, this.#schemaOf));
    const [lone] = subrequests;
    const answer = await attempt<SubResult[]>(async () =>
      isPlain && lone
        ? [{ status: 'answered', body: await this.#client.plain(lone, deadline, true) }]
        : this.#client.composite(subrequests, deadline, true),
    );
    const parts = isFailed(answer) ? collections.map(() => answer) : answer;
    const results: WriteResult[] = [];
    for (const [collection, part] of paired(collections, parts)) {
      const own = isFailed(part) ? part : await attempt(async () => readResults(collection, part.body));
      results.push(...(isFailed(own) ? collection.map(() => own) : own));
    }
    return results;
  }
}
