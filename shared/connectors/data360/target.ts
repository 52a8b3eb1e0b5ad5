import { isDeepStrictEqual } from 'node:util';
import { batchesWithin, paired } from '../../engine/calls/batches.ts';
import { Cached } from '../../engine/calls/cached.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { attempt, type Failure, FailureError, isFailed } from '../../engine/failure.ts';
import type { Hash } from '../../engine/ledger/hash.ts';
import { storedNameOf } from '../../engine/renames.ts';
import type { Connection } from '../../engine/settings.ts';
import type { Stores } from '../../engine/stores.ts';
import { sum } from '../../engine/sum.ts';
import {
  type Destination,
  type LostWrite,
  type Target,
  UNLINKED,
  type Write,
  type WriteResult,
} from '../../engine/target.ts';
import { Bucket } from '../../files/bucket.ts';
import type { Fields, Shape } from '../../mapping/shape.ts';
import { checkWrites } from './checker.ts';
import type { Data360Client } from './client.ts';
import { converterFor } from './convert.ts';
import { isSameWord } from './description.ts';
import { NOT_READY } from './errors.ts';
import { Jobs } from './jobs.ts';
import { layOut } from './layout.ts';
import { Loader } from './loader.ts';
import { removeStream } from './provision.ts';
import { LakeRows } from './rows.ts';
import { savedNameOf } from './schema.ts';
import { data360To } from './settings.ts';
import { prefixOf, Shelf } from './shelf.ts';
import { IDS_PER_DELETE, postRows } from './streaming.ts';
import { Streams } from './streams.ts';
import { IN_FLIGHT_MS } from './ticket.ts';
import { MOST_ROW_BYTES, type Stream, toJson, weightOf } from './wire.ts';
import { writeRows } from './writer.ts';

const KEYS_PER_MESSAGE = 1000;
const BACKLOG_MS = 5000;
/** A queue of many small messages is no large load. */
const LEAST_BULK_WRITES = 100;
const ANY_TIME = new Date(0).toISOString();

const objectOf = ({ to }: CompiledSync) => data360To.parse(to).object;

export class Data360Target implements Target {
  /** Longer than a write is in flight, so that one that is sent again has nothing ahead of it. */
  readonly longestRequestMs = IN_FLIGHT_MS + 5 * 60_000;
  readonly #name: string;
  readonly #storedName: string;
  readonly #client: Data360Client;
  readonly #stores: Stores | undefined;
  readonly #streams: Streams;
  /** By sync, as it was last opened. */
  readonly #opened = new Map<string, Stream>();
  /** The same with the shadow syncs, whose writes a dry run packs. */
  readonly #weighed = new Map<string, Stream>();
  readonly #weights = new WeakMap<Write, number>();
  readonly #waitingKeys = new Cached(async () => {
    const queued = ((await this.#stores?.backlog(this.#name)) ?? 0) * KEYS_PER_MESSAGE;
    return queued + ((await this.#stores?.keysToCome?.(this.#name)) ?? 0);
  });

  constructor(connection: Connection, client: Data360Client, stores: Stores | undefined) {
    this.#name = connection.name;
    this.#storedName = storedNameOf(connection);
    this.#client = client;
    this.#stores = stores;
    this.#streams = new Streams(client, stores?.table);
  }

  async open(
    sync: CompiledSync,
    deadline: number,
    _hash: Hash,
    sourceShape?: () => Promise<Shape | undefined>,
  ): Promise<Destination> {
    const shape = await sourceShape?.();
    // Nothing is created for a shadow sync, or by a command that runs without a stack.
    const writes = sync.mode === 'live' && this.#stores !== undefined;
    const stream = writes ? await this.#streams.prepare(sync, shape, deadline) : undefined;
    if (stream) this.#opened.set(sync.name, stream);
    const layout = stream ?? (await this.#streams.layOut(sync, shape, deadline));
    this.#weighed.set(sync.name, stream ?? { ...layout, blank: 'null' });
    const { to, key, description } = layout;
    return {
      ...UNLINKED,
      place: `${await this.#client.orgId(deadline)}/${description.stream?.dataLakeObjectInfo.name ?? to.object}`,
      convert: converterFor(layout),
      identify: (fields) => String(fields[key]),
      replacesRecords: !layout.isPartial,
      isOutdated: async () =>
        !isDeepStrictEqual(description, await this.#streams.describeAgain(to.object, deadline)),
      read: (ids, names) => new LakeRows(this.#client, layout, names).withIds(ids, deadline),
      list: (cursor) => new LakeRows(this.#client, layout, []).list(cursor, deadline),
      findByEmail: (address) => {
        const named = layout.columns.map(({ name }) => name).filter((name) => /mail/i.test(name));
        return new LakeRows(this.#client, layout, named).withEmail(address, deadline);
      },
    };
  }

  pack<Item extends Write>(writes: readonly Item[]): Item[][] {
    const groups = Map.groupBy(writes, ({ sync, operation }) => `${sync.name} ${operation === 'delete'}`);
    const limits = [{ most: MOST_ROW_BYTES, weigh: (write: Item) => this.#weigh(write) }];
    const packed = [...groups.values()].map((own) => batchesWithin(own, limits));
    const rest = packed.flatMap((batches) => batches.pop() ?? []);
    return [...packed.flat(), ...(rest.length > 0 ? [rest] : [])];
  }

  async write(writes: readonly Write[], deadline: number): Promise<WriteResult[]> {
    const { bulkThreshold } = this.#client.settings;
    const results = new Map<Write, WriteResult>();
    for (const [sync, own] of Map.groupBy(writes, (write) => write.sync)) {
      const stream = this.#streamOf(sync);
      const bytes = sum(own.map((write) => this.#weigh(write)));
      const isLarge = own.length >= LEAST_BULK_WRITES || bytes > MOST_ROW_BYTES / 2;
      const isLoading = isLarge && (await this.#waitingKeys.get(deadline, BACKLOG_MS)) >= bulkThreshold;
      const shelf = this.#shelfOf(stream.to.object);
      const sent = await attempt(() =>
        writeRows({ client: this.#client, stream, shelf, isLoading, deadline }, own),
      );
      for (const [write, result] of paired(own, isFailed(sent) ? own.map(() => sent) : sent)) {
        if (isFailed(result) && doubtsDescription(result.failure)) this.#streams.forget(stream.to.object);
        results.set(write, result);
      }
    }
    return writes.flatMap((write) => results.get(write) ?? []);
  }

  /** Goes by what is in the bucket, so that rows which were staged for a sync that is gone still leave it. */
  async *tend(syncs: readonly CompiledSync[], deadline: number): AsyncGenerator<LostWrite[]> {
    const prefix = prefixOf(this.#storedName);
    const keys = await this.#bucket().list(prefix);
    const busy = keys.map((key) => key.slice(prefix.length).split('/')).filter(([, , parcel]) => parcel);
    let failure: FailureError | undefined;
    for (const object of new Set([...syncs.map(objectOf), ...busy.map(([name = '']) => name)])) {
      try {
        yield* this.#tendObject(
          object,
          syncs.filter((sync) => objectOf(sync) === object),
          busy.some(([name]) => name === object),
          deadline,
        );
      } catch (error) {
        if (!(error instanceof FailureError)) throw error;
        if (doubtsDescription(error.failure)) this.#streams.forget(object);
        // Waiting for the hour's allowance of jobs is no fault.
        if (error.failure.code !== 'HTTP_429') failure = error;
      }
    }
    if (failure) throw failure;
  }

  /** Nothing empties a data lake object, so its stream is deleted. The next `open` makes it again. */
  async clear(syncs: readonly CompiledSync[], deadline: number): Promise<void> {
    for (const object of new Set(syncs.map(objectOf))) {
      const { stream } = await this.#streams.describe(object, deadline, 0);
      if (stream) await removeStream(this.#client, stream.name, deadline);
      this.#streams.forget(object);
      const shelf = this.#shelfOf(object);
      const parcels = [...(await shelf.list('staged')), ...(await shelf.list('sent'))];
      await shelf.bucket.remove(parcels.map(({ key }) => key));
    }
  }

  async tryOut(sync: CompiledSync, records: readonly Fields[], deadline: number) {
    const layout = layOut(sync, await this.#streams.describe(objectOf(sync), deadline));
    if (!isSameWord(layout.description.stream?.status, 'Active')) return undefined;
    const stream = await this.#streams.withBlank(layout, deadline);
    const rows = records.map((record) => stamped(stream, record));
    const refusals = await postRows(this.#client, stream, rows, { deadline, isTrial: true });
    return rows.map((row) => refusals.get(row));
  }

  async fetchSchemas(syncs: readonly CompiledSync[], deadline: number): Promise<Schemas> {
    const schemas: Record<string, unknown> = {};
    for (const sync of syncs)
      schemas[savedNameOf(sync)] = await this.#streams.describe(objectOf(sync), deadline);
    return schemas;
  }

  async *#tendObject(
    object: string,
    syncs: readonly CompiledSync[],
    hasParcels: boolean,
    deadline: number,
  ): AsyncGenerator<LostWrite[]> {
    const client = this.#client;
    const shelf = this.#shelfOf(object);
    const tending = await shelf.readTending();
    const { checksPerHour, bulkThreshold } = client.settings;
    const [sync] = syncs;
    const isChecked = checksPerHour > 0 && sync !== undefined;
    const loader = new Loader({
      jobs: new Jobs(client, object, deadline),
      shelf,
      tending,
      isChecked,
      deadline,
    });
    await shelf.renew(tending);
    yield* loader.follow();
    // What follows lists the bucket twice more, which an idle object would pay for each minute.
    if (!hasParcels) return;
    if (sync) {
      const current = async () => layOut(sync, await this.#streams.describe(object, deadline));
      yield* checkWrites({ client, shelf, tending, deadline, layOut: current });
    } else await shelf.bucket.remove((await shelf.list('sent')).map(({ key }) => key));
    if (syncs.some(({ mode }) => mode === 'paused')) return;
    await loader.start(async () => (await this.#waitingKeys.get(deadline, 0)) >= bulkThreshold / 10);
  }

  /** A delete weighs its share of a request's ids. */
  #weigh(write: Write): number {
    if (write.operation === 'delete') return Math.floor(MOST_ROW_BYTES / IDS_PER_DELETE) * write.ids.length;
    const stream = this.#weighed.get(write.sync.name) ?? this.#streamOf(write.sync);
    const weight =
      this.#weights.get(write) ?? weightOf(toJson(stream, stamped(stream, write.record ?? write.fields)));
    this.#weights.set(write, weight);
    return weight;
  }

  #streamOf({ name }: CompiledSync): Stream {
    const stream = this.#opened.get(name);
    if (!stream) throw new Error(`The sync ${name} was not opened for writing.`);
    return stream;
  }

  #bucket(): Bucket {
    if (!this.#stores) throw new Error('Only a stack writes to Data 360.');
    return new Bucket(this.#stores.s3, this.#stores.bucket);
  }

  #shelfOf(object: string): Shelf {
    return new Shelf(this.#bucket(), this.#storedName, object);
  }
}

function stamped({ stamp }: Stream, record: Fields): Fields {
  return stamp ? { ...record, [stamp]: ANY_TIME } : record;
}

function doubtsDescription({ code }: Failure): boolean {
  return [NOT_READY, 'REFUSED', 'HTTP_400', 'HTTP_404'].includes(code);
}
