import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { allFinished, batchesOf, batchesWithin, paired } from '../../engine/calls/batches.ts';
import type { SecretReader } from '../../engine/calls/secrets.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { attempt, FailureError, isFailed, mappingError } from '../../engine/failure.ts';
import type { Hash } from '../../engine/ledger/hash.ts';
import type { Table } from '../../engine/stack/table.ts';
import { sum } from '../../engine/sum.ts';
import {
  type Destination,
  type Target,
  type TargetSchema,
  UNLINKED,
  type Write,
  type WriteResult,
} from '../../engine/target.ts';
import { Memberships } from '../../feeds/memberships.ts';
import { type Feed, feedOf } from '../../feeds/settings.ts';
import { Suppressions } from '../../feeds/suppressions.ts';
import { Audience } from './audience.ts';
import { convertingOptOuts, withRefusal } from './bare-opt-out.ts';
import { CallSize } from './call-size.ts';
import { changesOf, joinResults } from './changes.ts';
import { MarketingCloudClient } from './client.ts';
import { Guard } from './feeds/guard.ts';
import { feedSchemaFor } from './feeds/schema.ts';
import { FeedWriter } from './feeds/writer.ts';
import { Gaps } from './gaps.ts';
import { KeyClaims } from './key-claims.ts';
import { withoutSuffix } from './key-spelling.ts';
import { LateOptOuts } from './late-opt-outs.ts';
import { type Layout, layoutFor } from './layout.ts';
import { ListWriter } from './lists.ts';
import { DOUBTED_METADATA_MS, METADATA_MS, Metadata } from './metadata.ts';
import { asSent, declines, satisfies } from './reading.ts';
import { RowWriter } from './rows.ts';
import { tableEntry } from './saved-schemas.ts';
import { type MarketingCloudConnection, marketingCloudTo, writesSubscribers } from './settings.ts';
import { templateNameOf } from './subjects.ts';
import { SubscriberWriter } from './subscribers.ts';
import { Subscriptions } from './subscriptions.ts';
import { Templates } from './templates.ts';
import type { Change, Writer } from './writer.ts';

/** Salesforce advises under 5 MB a call, and a character takes up to five bytes. */
const MOST_CHARACTERS = 1_000_000;
const CHARACTERS_PER_FIELD = 20;

interface Opened {
  readonly layout: Layout;
  readonly writer: Writer;
  readonly claims: KeyClaims | undefined;
}

function sizeOf({ values }: Change): number {
  return sum(Object.values(values).map((value) => (value?.length ?? 0) + CHARACTERS_PER_FIELD));
}

export class MarketingCloudTarget implements Target {
  /** The service goes on with a call after its caller has given up. No limit is published. */
  readonly longestRequestMs = 10 * 60_000;
  readonly #storedName: string;
  readonly #settings: MarketingCloudConnection;
  readonly #table: Table | undefined;
  readonly #metadata: Metadata;
  readonly #templates: Templates;
  readonly #client: MarketingCloudClient;
  readonly #audience: Audience;
  readonly #subscriptions: Subscriptions;
  /** The syncs that put people on a list that they name. */
  readonly #listSyncs: readonly CompiledSync[];
  readonly #size: CallSize;
  readonly #opened = new Map<CompiledSync, Opened>();
  readonly #feeds = new Map<CompiledSync, FeedWriter>();
  /** The syncs that are blocked until their schema changes. */
  readonly #misfits = new Set<CompiledSync>();
  /** Parallel writes to one table or list deadlock, and a subscriber's read must still hold at the write. */
  readonly #inTurn = pLimit(1);

  constructor(
    storedName: string,
    settings: MarketingCloudConnection,
    secrets: SecretReader,
    table?: Table,
    syncs: readonly CompiledSync[] = [],
  ) {
    const client = new MarketingCloudClient(settings, secrets);
    const metadata = new Metadata(client);
    this.#storedName = storedName;
    this.#settings = settings;
    this.#table = table;
    this.#client = client;
    this.#metadata = metadata;
    this.#audience = new Audience(settings, client, metadata);
    this.#subscriptions = new Subscriptions(client, this.#audience, table && new Gaps(table, storedName));
    this.#templates = new Templates(client, metadata, table);
    this.#listSyncs = syncs.filter(
      ({ to }) => to.list !== undefined && to.operation !== 'update' && !feedOf({ to }),
    );
    this.#size = new CallSize(settings.batchSize);
  }

  async open(sync: CompiledSync, deadline: number, hash: Hash): Promise<Destination> {
    const schemas = await this.#schemasOf(
      sync,
      deadline,
      this.#misfits.has(sync) ? DOUBTED_METADATA_MS : METADATA_MS,
    );
    const feed = feedOf(sync);
    if (feed) return this.#openFeed(sync, feed, schemas, hash);
    const layout = this.#fitting(sync, layoutFor(sync, schemas));
    const suppressions = this.#table && new Suppressions(this.#table, this.#storedName, hash);
    const writer = this.#writerFor(layout, suppressions);
    const { authUrl, endpoint, accountId } = this.#settings;
    const place = [new URL(authUrl ?? endpoint ?? '').host, accountId, layout.subject.place].join('/');
    const claims =
      layout.keysCanCollide && this.#table ? new KeyClaims(this.#table, layout, place, hash) : undefined;
    this.#opened.set(sync, { layout, writer, claims });

    const { identify, canonical, keys } = layout;
    return {
      ...UNLINKED,
      ...(keys.length > 0 ? { identify, canonical } : { appends: true }),
      // The ledger has the place in each entry.
      place: hash(`${place}/${keys}`),
      convert: convertingOptOuts(layout),
      isOutdated: async () =>
        !isDeepStrictEqual(schemas, await this.#schemasOf(sync, deadline, DOUBTED_METADATA_MS)),
      keyOf: withoutSuffix,
      findByEmail: async (address) =>
        ((await writer.findByEmail?.(layout, address, deadline)) ?? []).map(identify),
      read: async (ids, names) => {
        const stored = await writer.read(layout, ids, deadline);
        return new Map([...stored].map(([id, values]) => [id, asSent(layout, names, values)]));
      },
      list: async (cursor) => {
        const isOwn = layout.to.operation !== 'update';
        const page = isOwn ? await writer.list?.(layout, cursor, deadline) : undefined;
        const ids = (page?.keys ?? []).map((values) => identify(asSent(layout, keys, values)));
        return { records: ids.map((id) => ({ id, key: withoutSuffix(id) ?? id })), cursor: page?.next };
      },
      satisfies: (field, wanted, held) => satisfies(layout, field, wanted, held),
      declines: (held, last) => declines(layout, held !== undefined, last),
    };
  }

  /** A call has one sync and one verb. All that would leave with room to spare comes last, together. */
  pack<Item extends Write>(writes: readonly Item[]): Item[][] {
    const { records } = this.#size;
    const groups = Map.groupBy(writes, ({ sync, operation }) => `${sync.name} ${operation}`);
    const batches = [...groups.values()].flatMap((group) => batchesOf(group, records));
    const rest = batches.filter(({ length }) => length < records).flat();
    return [...batches.filter(({ length }) => length === records), ...(rest.length > 0 ? [rest] : [])];
  }

  write(writes: readonly Write[], deadline: number): Promise<WriteResult[]> {
    return this.#inTurn(async () => {
      const results = new Map(writes.map((write): [Write, WriteResult[]] => [write, []]));
      for (const [feed, own] of Map.groupBy(writes, ({ sync }) => this.#feeds.get(sync))) {
        for (const call of feed ? batchesOf(own, this.#size.records) : []) {
          const answers = await this.#observe(call, async () => (await feed?.write(call, deadline)) ?? []);
          for (const [write, result] of paired(call, answers)) results.set(write, [result]);
        }
      }
      const changes = writes.flatMap((write) => {
        if (this.#feeds.has(write.sync)) return [];
        const own = changesOf(this.#openedFor(write.sync).layout, write);
        if (isFailed(own)) results.set(write, [own]);
        return isFailed(own) ? [] : own;
      });
      for (const group of Map.groupBy(
        changes,
        ({ write, operation }) => `${write.sync.name} ${operation}`,
      ).values()) {
        for (let start = 0; start < group.length; ) {
          const next = group.slice(start, start + this.#size.records);
          const [call = []] = batchesWithin(next, [{ most: MOST_CHARACTERS, weigh: sizeOf }]);
          for (const [{ write }, result] of paired(call, await this.#send(call, deadline)))
            results.get(write)?.push(result);
          start += call.length;
        }
      }
      return writes.map((write) => withRefusal(write, joinResults(write, results.get(write) ?? [])));
    });
  }

  /** A retry may follow a delete that landed late. */
  disturbedBy({ sync, operation, isRetry }: Write): string[] {
    if (sync.to.object !== 'Subscriber' || (operation !== 'delete' && !isRetry)) return [];
    return this.#listSyncs.map(({ name }) => name).filter((name) => sync.siblings.includes(name));
  }

  /** It loses no write, and so yields none. */
  async *tend(syncs: readonly CompiledSync[], deadline: number): AsyncGenerator<never> {
    if (syncs.some(({ mode }) => mode !== 'paused')) await this.#subscriptions.restorer.tend(deadline);
    yield* [];
  }

  async fetchSchemas(syncs: readonly CompiledSync[], deadline: number): Promise<Schemas> {
    const all = await allFinished(syncs.map((sync) => this.#schemasOf(sync, deadline, METADATA_MS, true)));
    if (syncs.some(({ to }) => writesSubscribers(to)))
      await new LateOptOuts(this.#client).since(Date.now(), deadline);
    // The lists also prove the login of a connection whose syncs need no schema.
    const hasLists = syncs.some(({ to }) => to.object !== undefined);
    const lists = hasLists && { List: { v: 1, lists: await this.#metadata.lists(deadline) } };
    return Object.assign({}, ...all, lists);
  }

  async #send(call: readonly Change[], deadline: number): Promise<WriteResult[]> {
    const [first] = call;
    if (!first) return [];
    const { layout, writer, claims } = this.#openedFor(first.write.sync);
    const send = (changes: readonly Change[]) => writer.write(layout, changes, deadline);
    return this.#observe(call, () => (claims ? claims.guard(call, send) : send(call)));
  }

  async #observe(call: readonly unknown[], send: () => Promise<WriteResult[]>): Promise<WriteResult[]> {
    // Slow reads are no reason for smaller calls, which would only need more of them.
    const before = this.#client.writingMs;
    const answer = await attempt(send);
    const failure = isFailed(answer) ? answer.failure : undefined;
    this.#size.observe(call.length, this.#client.writingMs - before, failure);
    return isFailed(answer) ? call.map(() => answer) : answer;
  }

  async #schemasOf(
    sync: CompiledSync,
    deadline: number,
    maxAgeMs: number,
    checksTables = false,
  ): Promise<Schemas> {
    const to = marketingCloudTo.parse(sync.to);
    if (to.object === 'List') return {};
    if (to.object) {
      const attributes = await this.#metadata.attributes(deadline, maxAgeMs);
      const isKeyedByAddress = this.#settings.subscriberPrimaryKey === 'email-address';
      const lists = to.list === undefined ? [] : await this.#metadata.lists(deadline, maxAgeMs);
      return { Subscriber: { v: 1, isKeyedByAddress, attributes }, List: { v: 1, lists } };
    }
    const name = to.template ?? to.dataExtension ?? '';
    const table = await this.#metadata.table(name, deadline, maxAgeMs);
    if (table) {
      const isChecked = checksTables && templateNameOf(to);
      return tableEntry(table, isChecked ? await this.#templates.outdated(table, deadline) : undefined);
    }
    this.#misfits.add(sync);
    const message = `Marketing Cloud has no data extension ${name} in this business unit. Create it, or check accountId.`;
    throw new FailureError({ kind: 'blocked', code: 'MAPPING', message });
  }

  #fitting<Schema extends TargetSchema>(sync: CompiledSync, schema: Schema | undefined): Schema {
    if (!schema) throw new Error(`The schemas that were read for ${sync.name} do not cover it.`);
    if (schema.problems.length > 0) {
      this.#misfits.add(sync);
      throw mappingError(schema.problems);
    }
    this.#misfits.delete(sync);
    return schema;
  }

  #openFeed(sync: CompiledSync, feed: Feed, schemas: Schemas, hash: Hash): Destination {
    const { listId, convert } = this.#fitting(sync, feedSchemaFor(feed, schemas));
    const setting = { client: this.#client, audience: this.#audience, subscriptions: this.#subscriptions };
    if (this.#table) {
      const suppressions = new Suppressions(this.#table, this.#storedName, hash);
      const memberships = new Memberships(this.#table, this.#storedName, hash);
      this.#feeds.set(sync, new FeedWriter({ ...setting, suppressions, memberships, feed, listId }));
    }
    const nothingKept = { isOutdated: async () => false, read: async () => new Map() };
    return { ...UNLINKED, ...nothingKept, place: 'feed', takesOrders: true, convert };
  }

  #writerFor({ to }: Layout, suppressions: Suppressions | undefined): Writer {
    const [client, metadata, audience] = [this.#client, this.#metadata, this.#audience];
    if (to.object === 'List') return new ListWriter(client);
    if (to.object === undefined)
      return new RowWriter(client, this.#templates, ({ name, customerKey }) => {
        metadata.forgetTable(name, customerKey);
        this.#templates.forget(name);
      });
    const subscriptions = this.#subscriptions;
    const guard = suppressions ? new Guard({ client, audience, subscriptions, suppressions }) : subscriptions;
    const syncedLists = this.#listSyncs.flatMap((sync) => marketingCloudTo.parse(sync.to).list ?? []);
    return new SubscriberWriter(client, metadata, audience, subscriptions, guard, syncedLists);
  }

  #openedFor(sync: CompiledSync): Opened {
    const opened = this.#opened.get(sync);
    if (!opened) throw new Error(`The sync ${sync.name} was written to before it was opened.`);
    return opened;
  }
}
