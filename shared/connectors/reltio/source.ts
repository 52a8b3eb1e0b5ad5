import { paired } from '../../engine/batches.ts';
import { Cached } from '../../engine/cached.ts';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { attempt, FailureError, failed, isFailed, mappingError } from '../../engine/failure.ts';
import type { Hash } from '../../engine/hash.ts';
import type { SecretReader } from '../../engine/secrets.ts';
import type { Reader, ReadRequest, ReadResult, Source } from '../../engine/source.ts';
import { sendCallbacks } from './callback-sender.ts';
import { ReltioClient } from './client.ts';
import { EntitiesApi } from './entities-api.ts';
import { type Fetched, fetchOne } from './fetched.ts';
import { HiddenValues } from './hidden.ts';
import { type Members, type Model, parseModel } from './model.ts';
import { ownerFinder } from './owners.ts';
import { interpret, type Reading } from './reading.ts';
import type { ReltioConnection } from './settings.ts';
import { singly } from './singly.ts';
import { type Subscription, subscribe } from './subscription.ts';
import { checkAgainstModel, scopeBuilder, shapeOfScope } from './view.ts';

const MODEL_MS = 5 * 60_000;
const DOUBTED_MODEL_MS = 30_000;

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
  readonly #model: Cached<Model>;
  readonly #batches = { serveHidden: false };

  constructor(settings: ReltioConnection, syncs: readonly CompiledSync[], secrets: SecretReader) {
    this.#syncs = syncs;
    this.#client = new ReltioClient(settings, secrets);
    this.#entities = new EntitiesApi(this.#client);
    this.#model = new Cached(async (deadline) =>
      parseModel((await this.fetchSchemas(deadline)).configuration),
    );
  }

  async fetchSchemas(deadline: number): Promise<Schemas> {
    const answer = await attempt(() =>
      this.#client.call({ method: 'GET', path: '/configuration', deadline }),
    );
    if (!isFailed(answer)) return { configuration: answer };
    const { failure } = answer;
    const isRefused = failure.kind !== 'outage' && /^(HTTP|RELTIO)_/.test(failure.code);
    if (!isRefused) throw new FailureError(failure);
    const message = `Cannot read the tenant's configuration, which the mapping is checked against. ${failure.message}`;
    throw new FailureError({ kind: 'blocked', code: failure.code, message });
  }

  async open(sync: CompiledSync, deadline: number, hash: Hash): Promise<Reader> {
    const subscription = subscribe(sync, this.#syncs);
    const members = await this.#checkedMembers(subscription, deadline);
    const buildScope = scopeBuilder(subscription, members);
    const hidden = new HiddenValues(subscription, members, this.#batches);
    const client = this.#client;
    const entities = this.#entities;

    async function fetchRelation({ key }: ReadRequest): Promise<Fetched> {
      const fetched = await fetchOne(client, 'relations', key, deadline);
      return (fetched.status === 'fetched' && hidden.findWithheld(fetched.entity)) || fetched;
    }

    async function look(requests: readonly ReadRequest[]): Promise<Reading[]> {
      const fetched =
        subscription.collection === 'entities'
          ? await entities.fetch(requests, hidden, deadline)
          : await singly(requests, fetchRelation);
      return paired(requests, fetched).map(([request, one]) =>
        interpret(request, one, subscription, buildScope, hash),
      );
    }

    /** Only Reltio can say which value wins once an orphan is out of the way. */
    async function read(requests: readonly ReadRequest[]): Promise<ReadResult[]> {
      const readings = await look(requests);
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
      callBack: (callbacks) => sendCallbacks(client, callbacks, deadline),
      ownerOf: ownerFinder(client, subscription, members, deadline),
    };
  }

  /** A model that does not fit may be out of date, so it is read again sooner. */
  async #checkedMembers(subscription: Subscription, deadline: number): Promise<Members | undefined> {
    let model = await this.#model.get(deadline, MODEL_MS);
    if (checkAgainstModel(subscription, model).length > 0) {
      model = await this.#model.get(deadline, DOUBTED_MODEL_MS);
      const problems = checkAgainstModel(subscription, model);
      if (problems.length > 0) throw mappingError(problems);
    }
    return model.get(subscription.typeUri)?.();
  }
}
