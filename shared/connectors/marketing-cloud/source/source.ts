import type { CompiledSync, Schemas, SourceConnector } from '../../../engine/connector.ts';
import type { ExportRequest, RowPage } from '../../../engine/export.ts';
import { attempt, isFailed, mappingError } from '../../../engine/failure.ts';
import type { KeyPage, ListRequest, PollPage, PollRequest, Reader, Source } from '../../../engine/source.ts';
import { MarketingCloudClient } from '../client.ts';
import { DOUBTED_METADATA_MS, METADATA_MS } from '../metadata.ts';
import { marketingCloudConnection } from '../settings.ts';
import { Entities, savedEntity } from './entities.ts';
import { exportPages } from './export.ts';
import { type Feed, feedOf, readerOf } from './feed.ts';
import { listRows } from './listing.ts';
import { FeedPoll } from './poll.ts';
import { sampleReader } from './samples.ts';
import { marketingCloudFrom, minutesBetweenReads } from './settings.ts';

class MarketingCloudSource implements Source {
  readonly #client: MarketingCloudClient;
  readonly #entities: Entities;
  readonly #syncs: readonly CompiledSync[];

  constructor(client: MarketingCloudClient, syncs: readonly CompiledSync[]) {
    this.#client = client;
    this.#entities = new Entities(client);
    this.#syncs = syncs;
  }

  async open(sync: CompiledSync, deadline: number): Promise<Reader> {
    return readerOf(await this.#feed(sync, deadline));
  }

  /** The syncs take turns page by page, so that years of opens hold up no unsubscribe. */
  async *poll(requests: readonly PollRequest[], deadline: number): AsyncGenerator<PollPage> {
    const turns = requests.map((request) => ({
      sync: request.sync.name,
      pages: this.#pages(request, deadline),
    }));
    for (let turn = turns.shift(); turn; turn = turns.shift()) {
      const { sync, pages } = turn;
      const next = await attempt(() => pages.next());
      if (isFailed(next)) yield { sync, ...next };
      else if (!next.done && turns.push(turn)) yield next.value;
    }
  }

  list(request: ListRequest, deadline: number): AsyncIterable<KeyPage> {
    return listRows(request, (poll) => this.#pages(poll, deadline));
  }

  export(request: ExportRequest, deadline: number): AsyncIterable<RowPage> {
    return exportPages(this.#client, this.#entities, request, deadline);
  }

  fetchSchemas(deadline: number): Promise<Schemas> {
    return this.#entities.fetchSchemas(
      this.#syncs.map(({ from }) => marketingCloudFrom.parse(from)),
      deadline,
    );
  }

  async *#pages({ sync, checkpoint }: PollRequest, deadline: number): AsyncGenerator<PollPage> {
    yield* new FeedPoll(this.#client, await this.#feed(sync, deadline), checkpoint, deadline).pages();
  }

  /** A schema that does not fit may be out of date, so it is read again sooner. */
  async #feed(sync: CompiledSync, deadline: number, maxAgeMs = METADATA_MS): Promise<Feed> {
    const feed = feedOf(
      sync,
      await this.#entities.get(marketingCloudFrom.parse(sync.from), deadline, maxAgeMs),
    );
    if (feed.problems.length === 0) return feed;
    if (maxAgeMs === METADATA_MS) return this.#feed(sync, deadline, DOUBTED_METADATA_MS);
    throw mappingError(feed.problems);
  }
}

export const marketingCloudSource: SourceConnector = {
  from: marketingCloudFrom,
  family: (from) => JSON.stringify(from),
  pollMinutes: (_connection, from) => minutesBetweenReads(marketingCloudFrom.parse(from)),
  connect: (connection, syncs, secrets) =>
    new MarketingCloudSource(
      new MarketingCloudClient(marketingCloudConnection.parse(connection), secrets),
      syncs,
    ),
  schema(sync, schemas) {
    const entity = savedEntity(marketingCloudFrom.parse(sync.from), schemas);
    return entity && feedOf(sync, entity);
  },
  samples: (_connection, sync, schemas) =>
    sampleReader(sync, savedEntity(marketingCloudFrom.parse(sync.from), schemas)),
};
