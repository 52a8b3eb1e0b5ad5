import { isDeepStrictEqual } from 'node:util';
import { batchesWithin, paired } from '../../engine/batches.ts';
import { Cached } from '../../engine/cached.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import {
  attempt,
  FailureError,
  failed,
  isFailed,
  mappingError,
  SCHEMA_CHANGED,
} from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import type { SecretReader } from '../../engine/secrets.ts';
import type { Destination, Target, Write, WriteResult } from '../../engine/target.ts';
import type { Fields, Value } from '../../mapping/shape.ts';
import { CallSize } from './call-size.ts';
import { SalesforceClient } from './client.ts';
import { type Collection, countRecords, intoCollections, readResults, toSubrequest } from './collections.ts';
import { type Describe, describeSchema } from './describe.ts';
import { isPushBack, MISSING_RECORD_CODES, SCHEMA_CODES } from './errors.ts';
import { Lookups, shortId } from './lookups.ts';
import { type ObjectSchema, schemaFor } from './schema.ts';
import type { SalesforceConnection } from './settings.ts';
import { convertValue, Refusal } from './values.ts';

/** A describe costs a call. It is kept this long, or a short while once it has refused something. */
const DESCRIBE_MS = 30 * 60_000;
const DOUBTED_DESCRIBE_MS = 30_000;

interface Opened {
  readonly describe: Describe;
  readonly schema: ObjectSchema;
}

export class SalesforceTarget implements Target {
  readonly longestRequestMs = 10 * 60_000;
  readonly #settings: SalesforceConnection;
  readonly #client: SalesforceClient;
  readonly #size: CallSize;
  readonly #describes = new Map<string, Cached<Describe>>();
  readonly #opened = new Map<CompiledSync, Opened>();

  constructor(settings: SalesforceConnection, secrets: SecretReader) {
    this.#settings = settings;
    this.#client = new SalesforceClient(settings, secrets);
    this.#size = new CallSize(settings.collectionsPerCall * settings.recordsPerCollection);
  }

  async open(sync: CompiledSync, deadline: number): Promise<Destination> {
    const wasRefused = this.#opened.get(sync)?.schema.problems.length;
    const describe = await this.#describe(sync, deadline, wasRefused ? DOUBTED_DESCRIBE_MS : DESCRIBE_MS);
    if (this.#opened.get(sync)?.describe !== describe) {
      this.#opened.set(sync, { describe, schema: schemaFor(sync, describe) });
    }
    const { schema } = this.#openedFor(sync);
    if (schema.problems.length > 0) throw mappingError(schema.problems);

    const lookups = new Lookups(this.#client, describe.name, deadline);
    const keyField = sync.keyField && schema.field(sync.keyField)?.name;
    return {
      place: `${await this.#client.orgId(deadline)}/${describe.name}`,
      convert: schema.convert,
      isOutdated: () => this.#isOutdated(sync, deadline, DOUBTED_DESCRIBE_MS),
      find: async (keys) => (keyField ? lookups.findByKey(keyField, keys) : new Map()),
      async read(ids, fields) {
        const rows = await lookups.retrieve(ids, fields);
        const held = new Map<string, Fields>();
        for (const id of ids) {
          const row = rows.get(shortId(id));
          if (row)
            held.set(id, Object.fromEntries(fields.map((name) => [name, asSent(schema, name, row[name])])));
        }
        return held;
      },
    };
  }

  pack<Item extends Write>(writes: readonly Item[]): Item[][] {
    const calls = batchesWithin<Collection<Item>>(this.#collect(writes), [
      { most: this.#settings.collectionsPerCall, weigh: () => 1 },
      { most: this.#size.records, weigh: countRecords },
    ]);
    return calls.map((collections) => collections.flat());
  }

  async write(writes: readonly Write[], deadline: number): Promise<WriteResult[]> {
    const results = new Map<Write, WriteResult>();
    // What was packed as one call becomes several if the org has pushed back since.
    for (const call of this.pack(writes)) {
      for (const [write, result] of await this.#call(this.#collect(call), deadline))
        results.set(write, result);
    }
    for (const [sync, own] of Map.groupBy(writes, (write) => write.sync)) {
      await this.#explainFailures(sync, own, results, deadline);
    }
    return writes.flatMap((write) => results.get(write) ?? []);
  }

  async fetchSchemas(syncs: readonly CompiledSync[], deadline: number): Promise<Schemas> {
    const objects = [...new Set(syncs.map((sync) => sync.link.table))];
    const describes = await Promise.all(objects.map((object) => this.#fetchDescribe(object, deadline)));
    return Object.fromEntries(paired(objects, describes));
  }

  #collect<Item extends Write>(writes: readonly Item[]): Collection<Item>[] {
    return intoCollections(writes, Math.min(this.#settings.recordsPerCollection, this.#size.records));
  }

  async #call(collections: readonly Collection[], deadline: number): Promise<[Write, WriteResult][]> {
    const writes = collections.flat();
    const subrequests = collections.map((own) =>
      toSubrequest(own, ({ sync }) => this.#openedFor(sync).schema),
    );
    const startedAt = Date.now();
    const answer = await attempt(async () => {
      const parts = await this.#client.composite(subrequests, deadline, true);
      return paired(collections, parts).flatMap(([own, part]) =>
        isFailed(part) ? own.map(() => part) : readResults(own, part.body),
      );
    });
    const results = isFailed(answer) ? writes.map(() => answer) : answer;
    this.#size.observe({
      records: countRecords(writes),
      elapsedMs: Date.now() - startedAt,
      pushedBack: results.some((result) => isFailed(result) && isPushBack(result.failure)),
    });
    return paired(writes, results);
  }

  /** Some errors have two possible causes, and only a second look tells which. */
  async #explainFailures(
    sync: CompiledSync,
    writes: readonly Write[],
    results: Map<Write, WriteResult>,
    deadline: number,
  ): Promise<void> {
    const failedWith = (codes: ReadonlySet<string>) =>
      writes.filter((write) => {
        const result = results.get(write);
        return isFailed(result) && codes.has(result.failure.code);
      });

    const misfits = failedWith(SCHEMA_CODES);
    if (misfits.length > 0 && (await attempt(() => this.#isOutdated(sync, deadline, 0)))) {
      for (const write of misfits) results.set(write, failed(SCHEMA_CHANGED));
    }

    const updates = failedWith(MISSING_RECORD_CODES).filter((write) => write.operation === 'update');
    if (updates.length === 0) return;
    const { describe, schema } = this.#openedFor(sync);
    const ids = updates.flatMap((write) => write.ids);
    const canMerge = schema.field('MasterRecordId') !== undefined;
    const lost = await attempt(() =>
      new Lookups(this.#client, describe.name, deadline).findLost(ids, canMerge),
    );
    const byId = Map.groupBy(isFailed(lost) ? [] : lost, (record) => record.id);
    for (const write of updates) {
      const records = write.ids.flatMap((id) => byId.get(id) ?? []);
      if (isFailed(lost)) results.set(write, lost);
      else if (records.length > 0) results.set(write, { status: 'lost', records });
    }
  }

  #openedFor(sync: CompiledSync): Opened {
    const opened = this.#opened.get(sync);
    if (!opened) throw new Error(`The sync ${sync.name} was written to before it was opened.`);
    return opened;
  }

  async #isOutdated(sync: CompiledSync, deadline: number, maxAgeMs: number): Promise<boolean> {
    return !isDeepStrictEqual(await this.#describe(sync, deadline, maxAgeMs), this.#openedFor(sync).describe);
  }

  #describe({ link: { table } }: CompiledSync, deadline: number, maxAgeMs: number): Promise<Describe> {
    const cached =
      this.#describes.get(table) ??
      new Cached(async (by) =>
        parseAnswer('Salesforce', describeSchema, await this.#fetchDescribe(table, by)),
      );
    this.#describes.set(table, cached);
    return cached.get(deadline, maxAgeMs);
  }

  async #fetchDescribe(object: string, deadline: number): Promise<unknown> {
    const answer = await attempt(() => this.#client.get(`/sobjects/${object}/describe`, deadline));
    if (!isFailed(answer)) return answer;
    if (!['NOT_FOUND', 'INVALID_TYPE'].includes(answer.failure.code)) throw new FailureError(answer.failure);
    const message = `Salesforce has no object ${object}, or it is hidden from the integration user.`;
    throw new FailureError({ kind: 'blocked', code: 'MAPPING', message });
  }
}

/** A stored value, spelt as it would have been sent. An unticked checkbox has nothing left to clear. */
function asSent(schema: ObjectSchema, name: string, stored: unknown): Value {
  const field = schema.field(name);
  if (!field || (typeof stored !== 'string' && typeof stored !== 'number' && stored !== true)) return null;
  const value = convertValue(field, stored);
  return value instanceof Refusal ? stored : (value ?? null);
}
