import * as z from 'zod';
import { allFinished, batchesOf, paired } from '../../engine/batches.ts';
import { attempt, type Failed, FailureError, failed, isFailed } from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import { isolating } from '../../engine/isolate.ts';
import { type Callback, MalformedInput, type ReadRequest } from '../../engine/source.ts';
import { errorSchema, NOT_FOUND, type ReltioClient, refusal } from './client.ts';
import { type Entity, idOf, isObject, parseEntity } from './entity.ts';
import { type Subscription, sourceUri } from './subscription.ts';

export type Fetched =
  { readonly status: 'fetched'; readonly entity: Entity } | { readonly status: 'gone' } | Failed;

const BATCH_SIZE = 200;
const GONE: Fetched = { status: 'gone' };

const listSchema = z.array(z.unknown());

/** Older answers say `status` and `error` where newer ones say `successful` and `errors`. */
const itemResultSchema = z.object({
  index: z.number().optional(),
  successful: z.boolean().optional(),
  status: z.string().optional(),
  errors: errorSchema.optional().catch({}),
  error: errorSchema.optional().catch({}),
});

function toFetched(json: unknown): Fetched {
  try {
    return { status: 'fetched', entity: parseEntity(json) };
  } catch (error) {
    if (!(error instanceof MalformedInput)) throw error;
    return failed({ kind: 'transient', code: 'BAD_ENTITY', message: error.message });
  }
}

/** Batched reads and writes of a tenant's entities. */
export class EntitiesApi {
  readonly #client: ReltioClient;
  // Reltio documents neither the largest `_byUris` request nor the form of its options. Both are learnt.
  #readSize = BATCH_SIZE;
  #options: string | string[] = 'sendHidden';

  constructor(client: ReltioClient) {
    this.#client = client;
  }

  /** Whole entities, since a callback must know all that our crosswalk holds. A merge loser gives its winner. */
  async fetch(requests: readonly ReadRequest[], deadline: number): Promise<Fetched[]> {
    const batches = batchesOf(requests, this.#readSize);
    const results = batches.map((batch) => isolating(batch, (items) => this.#fetchBatch(items, deadline)));
    return (await allFinished(results)).flat();
  }

  async post(callbacks: readonly Callback[], deadline: number): Promise<(Failed | undefined)[]> {
    const batches = batchesOf(callbacks, BATCH_SIZE);
    const results = batches.map((batch) => isolating(batch, (items) => this.#postBatch(items, deadline)));
    return (await allFinished(results)).flat();
  }

  async findOwner(id: string, subscription: Subscription, deadline: number): Promise<string | undefined> {
    const { link } = subscription.sync;
    const query = new URLSearchParams({ type: sourceUri(link), sourceTable: link.table });
    const path = `/entities/_byCrosswalk/${encodeURIComponent(id)}?${query}`;
    const answer = await attempt(() => this.#client.call({ method: 'GET', path, deadline }));
    if (isFailed(answer)) {
      if ([NOT_FOUND, 'HTTP_404'].includes(answer.failure.code)) return undefined;
      throw new FailureError(answer.failure);
    }
    const [match] = parseAnswer('Reltio', listSchema, answer);
    return isObject(match) && isObject(match.object) ? idOf(match.object.uri ?? match.object.URI) : undefined;
  }

  async #fetchBatch(requests: readonly ReadRequest[], deadline: number): Promise<Fetched[]> {
    const byId = new Map<string | undefined, unknown>();
    for (const item of await this.#byUris(requests, deadline)) {
      if (isObject(item) && !item.errors && !item.errorCode) byId.set(idOf(item.uri ?? item.URI), item);
    }
    return allFinished(
      requests.map(async ({ key, gone }) => {
        if (byId.has(key)) return toFetched(byId.get(key));
        // Absence from a list is no proof. The removal event is, and otherwise we ask.
        return gone ? GONE : this.#fetchOne(key, deadline);
      }),
    );
  }

  async #byUris(requests: readonly ReadRequest[], deadline: number): Promise<unknown[]> {
    const uris = requests.map(({ key }) => `entities/${key}`);
    const path = '/entities/_byUris?options=sendHidden';
    const ask = (options: string | string[]) =>
      attempt(() => this.#client.call({ method: 'POST', path, body: { uris, options }, deadline }));
    let options = this.#options;
    let answer = await ask(options);
    if (isFailed(answer) && answer.failure.kind === 'permanent') {
      options = typeof options === 'string' ? [options] : options.join();
      answer = await ask(options);
    }
    if (isFailed(answer)) {
      const isTooMany = answer.failure.kind === 'permanent' && uris.length > 40;
      if (isTooMany) this.#readSize = Math.min(this.#readSize, Math.max(40, uris.length >> 1));
      throw new FailureError(answer.failure);
    }
    this.#options = options;
    return parseAnswer('Reltio', listSchema, answer);
  }

  async #fetchOne(key: string, deadline: number): Promise<Fetched> {
    const path = `/entities/${key}?options=sendHidden`;
    const answer = await attempt(() => this.#client.call({ method: 'GET', path, deadline }));
    if (!isFailed(answer)) return toFetched(answer);
    return answer.failure.code === NOT_FOUND ? GONE : failed({ ...answer.failure, shared: false });
  }

  async #postBatch(callbacks: readonly Callback[], deadline: number): Promise<(Failed | undefined)[]> {
    const owners = callbacks.flatMap((callback) => callback.items.map(() => callback));
    const body = callbacks.flatMap((callback) => callback.items);
    const path = '/entities?options=preserveURIs&returnObjects=false';
    const answer = await this.#client.call({ method: 'POST', path, body, writes: true, deadline });
    const results = parseAnswer('Reltio', z.array(itemResultSchema).length(body.length), answer, true);
    const failures = new Map<Callback, Failed>();
    const inOrder = results.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
    for (const [callback, result] of paired(owners, inOrder)) {
      if (result.successful ?? result.status !== 'failed') continue;
      const failure = refusal(result.errors ?? result.error, 'CALLBACK');
      const message = `The target has the record, but the callback was refused. ${failure.message}`;
      // 242: the entity was deleted meanwhile, which the next read will show.
      const kind = failure.code === 'RELTIO_242' ? 'postponed' : 'transient';
      failures.set(callback, failed({ ...failure, kind, message }));
    }
    return callbacks.map((callback) => failures.get(callback));
  }
}
