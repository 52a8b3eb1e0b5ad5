import { paired } from '../../engine/calls/batches.ts';
import type { JointRead } from '../../engine/calls/read-once.ts';
import type { SecretReader } from '../../engine/calls/secrets.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { failed } from '../../engine/failure.ts';
import type { Hash } from '../../engine/ledger/hash.ts';
import type { KeyPage, ListRequest, Reader, ReadRequest, ReadResult, Source } from '../../engine/source.ts';
import { callsFor, sendCallbacks } from './callback-sender.ts';
import { ReltioClient } from './client.ts';
import { EntitiesApi } from './entities-api.ts';
import { type Fetched, fetchJson, fetchOne } from './fetched.ts';
import { HiddenValues } from './hidden.ts';
import { listKeys } from './listing.ts';
import { markOf } from './marks.ts';
import { ownerFinder } from './owners.ts';
import { interpret, type Reading } from './reading.ts';
import { findByEmail } from './search.ts';
import type { ReltioConnection } from './settings.ts';
import { singly } from './singly.ts';
import { crosswalkFor, subscribe } from './subscription.ts';
import { TenantModel } from './tenant-model.ts';
import { checkAgainstModel, scopeBuilder, shapeOfScope } from './view.ts';

const HIDDEN_BY_COPY = failed({
  kind: 'transient',
  code: 'HIDDEN_BY_COPY',
  message:
    "A withdrawn value still wins in Reltio, through another sync's crosswalk. " +
    'The record goes on once that sync has taken its copy back.',
});

export class ReltioSource implements Source {
  readonly #syncs: readonly CompiledSync[];
  readonly #client: ReltioClient;
  readonly #entities: EntitiesApi;
  readonly #model: TenantModel;
  readonly #batches = { serveHidden: false };

  constructor(settings: ReltioConnection, syncs: readonly CompiledSync[], secrets: SecretReader) {
    this.#syncs = syncs;
    this.#client = new ReltioClient(settings, secrets);
    this.#entities = new EntitiesApi(this.#client);
    this.#model = new TenantModel(this.#client);
  }

  fetchSchemas(deadline: number): Promise<Schemas> {
    return this.#model.fetchSchemas(deadline);
  }

  fetchSample(sync: CompiledSync, key: string, deadline: number): Promise<unknown> {
    return fetchJson(this.#client, subscribe(sync, this.#syncs).collection, key, deadline);
  }

  async *list(request: ListRequest, deadline: number): AsyncIterable<KeyPage> {
    const subscription = subscribe(request.sync, this.#syncs);
    // A misspelt type would give an empty list, and no error.
    await this.#model.fitting((one) => checkAgainstModel(subscription, one), deadline);
    yield* listKeys(this.#client, subscription, request, deadline);
  }

  async open(sync: CompiledSync, deadline: number, hash: Hash, groups = 1): Promise<Reader> {
    this.#client.serveGroups(groups);
    const subscription = subscribe(sync, this.#syncs);
    const model = await this.#model.fitting((one) => checkAgainstModel(subscription, one), deadline);
    const members = model.get(subscription.typeUri)?.();
    const buildScope = scopeBuilder(subscription, members);
    const hidden = new HiddenValues(subscription, members, this.#batches);
    const client = this.#client;
    const entities = this.#entities;

    async function fetchRelation({ key }: ReadRequest): Promise<Fetched> {
      const fetched = await fetchOne(client, 'relations', key, deadline);
      return (fetched.status === 'fetched' && hidden.findWithheld(fetched.entity)) || fetched;
    }

    function fetchAll(requests: readonly ReadRequest[], joint: JointRead | undefined): Promise<Fetched[]> {
      if (subscription.collection === 'relations') return singly(requests, fetchRelation);
      return joint
        ? entities.fetchJointly(requests, hidden, deadline, joint)
        : entities.fetch(requests, hidden, deadline);
    }

    async function look(requests: readonly ReadRequest[], joint?: JointRead): Promise<Reading[]> {
      return paired(requests, await fetchAll(requests, joint)).map(([request, one]) =>
        interpret(request, one, subscription, buildScope, hash),
      );
    }

    /** Only Reltio can say which value wins once an orphan is out of the way. */
    async function read(requests: readonly ReadRequest[], joint?: JointRead): Promise<ReadResult[]> {
      const readings = await look(requests, joint);
      const obscured = readings.filter(({ retraction }) => retraction && sync.mode === 'live');
      const failures = await sendCallbacks(
        client,
        obscured.flatMap(({ retraction }) => retraction ?? []),
        deadline,
      );
      const again = await look(obscured.map(({ request }) => request));
      for (const [index, [first, second]] of paired(obscured, again).entries()) {
        first.result = failures[index] ?? (second.retraction ? HIDDEN_BY_COPY : second.result);
      }
      return readings.map(({ result }) => result);
    }

    return {
      shape: shapeOfScope(subscription, members),
      read,
      mostInMemory: () =>
        subscription.collection === 'entities' ? entities.mostInMemory : Number.POSITIVE_INFINITY,
      callBack: (callbacks) => sendCallbacks(client, callbacks, deadline),
      callsFor,
      ownerOf: ownerFinder(client, subscription, members, deadline),
      markOf: (id) => markOf(crosswalkFor(sync.link, id), hash),
      findByEmail: (address) =>
        findByEmail(client, { typeUri: subscription.typeUri, members }, address, deadline),
    };
  }
}
