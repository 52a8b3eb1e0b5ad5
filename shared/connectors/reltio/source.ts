import { paired } from '../../engine/batches.ts';
import { Cached } from '../../engine/cached.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { mappingError } from '../../engine/failure.ts';
import type { Hash } from '../../engine/hash.ts';
import type { SecretReader } from '../../engine/secrets.ts';
import type { Callback, Reader, ReadRequest, ReadResult, Source } from '../../engine/source.ts';
import type { Scope } from '../../mapping/shape.ts';
import { ReltioClient } from './client.ts';
import { Copies } from './copies.ts';
import { EntitiesApi, type Fetched } from './entities-api.ts';
import { type Entity, hasPassed } from './entity.ts';
import { type Model, parseModel } from './model.ts';
import type { ReltioConnection } from './settings.ts';
import { type Subscription, subscribe } from './subscription.ts';
import { checkAgainstModel, scopeBuilder } from './view.ts';

const MODEL_MS = 5 * 60_000;
const DOUBTED_MODEL_MS = 30_000;

export class ReltioSource implements Source {
  readonly #syncs: readonly CompiledSync[];
  readonly #client: ReltioClient;
  readonly #entities: EntitiesApi;
  readonly #model: Cached<Model>;

  constructor(settings: ReltioConnection, syncs: readonly CompiledSync[], secrets: SecretReader) {
    this.#syncs = syncs;
    this.#client = new ReltioClient(settings, secrets);
    this.#entities = new EntitiesApi(this.#client);
    this.#model = new Cached(async (deadline) =>
      parseModel((await this.fetchSchemas(deadline)).configuration),
    );
  }

  async fetchSchemas(deadline: number): Promise<Schemas> {
    return { configuration: await this.#client.call({ method: 'GET', path: '/configuration', deadline }) };
  }

  async open(sync: CompiledSync, deadline: number, hash: Hash): Promise<Reader> {
    const subscription = subscribe(sync, this.#syncs);
    let model = await this.#model.get(deadline, MODEL_MS);
    if (checkAgainstModel(subscription, model).length > 0) {
      model = await this.#model.get(deadline, DOUBTED_MODEL_MS);
      const problems = checkAgainstModel(subscription, model);
      if (problems.length > 0) throw mappingError(problems);
    }
    const buildScope = scopeBuilder(sync.mapping.reads, model.get(subscription.entityType)?.());
    const entities = this.#entities;

    async function read(requests: readonly ReadRequest[], mayRetract: boolean): Promise<ReadResult[]> {
      const fetched = paired(requests, await entities.fetch(requests, deadline));
      const readings = fetched.map(([request, one]) =>
        interpret(request, one, subscription, buildScope, hash),
      );
      const obscured = mayRetract ? readings.filter((reading) => reading.retraction) : [];
      if (obscured.length > 0) {
        const retractions = obscured.flatMap((reading) => reading.retraction ?? []);
        const failures = await entities.post(retractions, deadline);
        const again = await read(
          obscured.map((reading) => reading.request),
          false,
        );
        paired(obscured, again).forEach(([reading, result], index) => {
          reading.result = failures[index] ?? result;
        });
      }
      return readings.map((reading) => reading.result);
    }

    return {
      read: (requests) => read(requests, sync.mode === 'live'),
      callBack: (callbacks) => entities.post(callbacks, deadline),
      ownerOf: (id) => entities.findOwner(id, subscription, deadline),
    };
  }
}

export interface Reading {
  readonly request: ReadRequest;
  result: ReadResult;
  /** Takes back a copy that hides the real value, after which the entity must be read again. */
  readonly retraction?: Callback;
}

export function interpret(
  request: ReadRequest,
  fetched: Fetched,
  subscription: Subscription,
  buildScope: (entity: Entity) => Scope,
  hash: Hash,
): Reading {
  if (fetched.status !== 'fetched') return { request, result: fetched };
  const { entity } = fetched;
  if (entity.type !== subscription.typeUri) return { request, result: { status: 'other-type' } };
  if (entity.id !== request.key) return { request, result: { status: 'merged' } };

  const copies = new Copies(entity, subscription, request, hash);
  const ids = copies.provenance.own.map((crosswalk) => crosswalk.value).sort();
  return {
    request,
    retraction: copies.hidesRealValue ? copies.callback({ ids, retired: [], sent: false }) : undefined,
    result: {
      status: 'found',
      scope: buildScope({ ...entity, attributes: copies.attributes }),
      ended: hasPassed(entity.endDate) || copies.isAllThatIsLeft,
      ids,
      callback: (links) => copies.callback(links),
    },
  };
}
