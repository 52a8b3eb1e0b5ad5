import { isDeepStrictEqual } from 'node:util';
import { allFinished, paired } from '../../engine/batches.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import {
  attempt,
  FailureError,
  failed,
  isFailed,
  mappingError,
  SCHEMA_CHANGED,
} from '../../engine/failure.ts';
import type { SecretReader } from '../../engine/secrets.ts';
import type { Destination, Target, Write, WriteResult } from '../../engine/target.ts';
import { SalesforceClient } from './client.ts';
import type { Describe } from './describe.ts';
import { DescribeCache } from './describe-cache.ts';
import { MISSING_RECORD_CODES, SCHEMA_CODES } from './errors.ts';
import { Lookups } from './lookups.ts';
import { type ObjectSchema, schemaFor } from './schema.ts';
import { Sender } from './sender.ts';
import type { SalesforceConnection } from './settings.ts';

/** A describe costs a call. It is kept this long, or a short while once it has refused something. */
const DESCRIBE_MS = 30 * 60_000;
const DOUBTED_DESCRIBE_MS = 30_000;

interface Opened {
  readonly describe: Describe;
  readonly schema: ObjectSchema;
}

type Results = Map<Write, WriteResult>;

export class SalesforceTarget implements Target {
  readonly longestRequestMs = 10 * 60_000;
  readonly #client: SalesforceClient;
  readonly #describes: DescribeCache;
  readonly #sender: Sender;
  readonly #opened = new Map<CompiledSync, Opened>();

  constructor(settings: SalesforceConnection, secrets: SecretReader) {
    this.#client = new SalesforceClient(settings, secrets);
    this.#describes = new DescribeCache(this.#client);
    this.#sender = new Sender(settings, this.#client, ({ sync }) => this.#openedFor(sync).schema);
  }

  async open(sync: CompiledSync, deadline: number): Promise<Destination> {
    const wasRefused = this.#opened.get(sync)?.schema.problems.length;
    const maxAgeMs = wasRefused ? DOUBTED_DESCRIBE_MS : DESCRIBE_MS;
    const describe = await this.#describes.get(sync.link.table, deadline, maxAgeMs);
    if (this.#opened.get(sync)?.describe !== describe) {
      this.#opened.set(sync, { describe, schema: schemaFor(sync, describe) });
    }
    const { schema } = this.#openedFor(sync);
    if (schema.problems.length > 0) throw mappingError(schema.problems);

    const lookups = new Lookups(this.#client, schema, deadline);
    const keyField = sync.keyField && schema.field(sync.keyField);
    const rethrow = async (error: unknown): Promise<never> => {
      const isMisfit = error instanceof FailureError && SCHEMA_CODES.has(error.failure.code);
      throw isMisfit && (await this.#isOutdated(sync, deadline, 0))
        ? new FailureError(SCHEMA_CHANGED)
        : error;
    };
    return {
      place: `${await this.#client.orgId(deadline)}/${describe.name}`,
      convert: schema.convert,
      isOutdated: () => this.#isOutdated(sync, deadline, DOUBTED_DESCRIBE_MS),
      find: async (keys) => (keyField ? lookups.findByKey(keyField, keys).catch(rethrow) : new Map()),
      read: (ids, fields) => lookups.retrieve(ids, fields).catch(rethrow),
    };
  }

  /** All that would leave with room to spare comes last, together, where later writes can top it up. */
  pack<Item extends Write>(writes: readonly Item[]): Item[][] {
    const calls = this.#sender.plan(writes);
    const full = calls.filter(({ isFull }) => isFull).map(({ collections }) => collections.flat());
    const rest = calls.filter(({ isFull }) => !isFull).flatMap(({ collections }) => collections.flat());
    return rest.length > 0 ? [...full, rest] : full;
  }

  async write(writes: readonly Write[], deadline: number): Promise<WriteResult[]> {
    const results: Results = new Map();
    // A delete goes by id alone, so a crosswalk with another object's id would delete that record.
    for (const write of writes) {
      const { recordId } = this.#openedFor(write.sync).schema;
      const records = write.ids.filter((id) => !recordId(id)).map((id) => ({ id }));
      if (records.length > 0) results.set(write, { status: 'lost', records });
    }
    const sound = writes.filter((write) => !results.has(write));
    for (const [write, result] of paired(sound, await this.#sender.send(sound, deadline))) {
      results.set(write, result);
    }

    // Some errors have two possible causes, and only a second look tells which.
    for (const [sync, own] of Map.groupBy(sound, (write) => write.sync)) {
      await this.#excuseMisfits(sync, failedWith(SCHEMA_CODES, own, results), results, deadline);
      const { byId = [], byKey = [] } = Object.groupBy(
        failedWith(MISSING_RECORD_CODES, own, results),
        (write) => (write.ids.length > 0 ? 'byId' : 'byKey'),
      );
      await this.#findLost(sync, byId, results, deadline);
      await this.#createBesideDeleted(byKey, results, deadline);
    }
    return writes.flatMap((write) => results.get(write) ?? []);
  }

  async fetchSchemas(syncs: readonly CompiledSync[], deadline: number): Promise<Schemas> {
    const objects = [...new Set(syncs.map((sync) => sync.link.table))];
    const describes = await allFinished(objects.map((object) => this.#describes.fetch(object, deadline)));
    return Object.fromEntries(paired(objects, describes));
  }

  /** A record is not at fault if the object has changed since it was checked, or if that cannot be told. */
  async #excuseMisfits(
    sync: CompiledSync,
    misfits: Write[],
    results: Results,
    deadline: number,
  ): Promise<void> {
    if (misfits.length === 0) return;
    const isOutdated = await attempt(() => this.#isOutdated(sync, deadline, 0));
    if (isOutdated === false) return;
    for (const write of misfits)
      results.set(write, isOutdated === true ? failed(SCHEMA_CHANGED) : isOutdated);
  }

  /** The missing record is either the write's own or one that a field of it refers to. */
  async #findLost(sync: CompiledSync, writes: Write[], results: Results, deadline: number): Promise<void> {
    const lookups = new Lookups(this.#client, this.#openedFor(sync).schema, deadline);
    const lost = await attempt(() => lookups.findLost(writes.flatMap((write) => write.ids)));
    for (const write of writes) {
      if (isFailed(lost)) {
        results.set(write, lost);
        continue;
      }
      // The winner of a merge holds another record's data too, so a delete never follows it.
      const records = write.ids
        .filter((id) => lost.has(id))
        .map((id) => ({ id, mergedInto: write.operation === 'delete' ? undefined : lost.get(id) }));
      if (records.length > 0) results.set(write, { status: 'lost', records });
    }
  }

  /** An upsert may be refused for a match in the recycle bin. The unique key makes a create as safe. */
  async #createBesideDeleted(writes: Write[], results: Results, deadline: number): Promise<void> {
    const upserts = failedWith(new Set(['ENTITY_IS_DELETED']), writes, results).filter(
      ({ operation }) => operation === 'upsert',
    );
    const creates = upserts.map((write): Write => ({ ...write, operation: 'create' }));
    for (const [write, result] of paired(upserts, await this.#sender.send(creates, deadline))) {
      results.set(write, result);
    }
  }

  #openedFor(sync: CompiledSync): Opened {
    const opened = this.#opened.get(sync);
    if (!opened) throw new Error(`The sync ${sync.name} was written to before it was opened.`);
    return opened;
  }

  async #isOutdated(sync: CompiledSync, deadline: number, maxAgeMs: number): Promise<boolean> {
    const describe = await this.#describes.get(sync.link.table, deadline, maxAgeMs);
    return !isDeepStrictEqual(describe, this.#openedFor(sync).describe);
  }
}

function failedWith(codes: ReadonlySet<string>, writes: readonly Write[], results: Results): Write[] {
  return writes.filter((write) => {
    const result = results.get(write);
    return isFailed(result) && codes.has(result.failure.code);
  });
}
