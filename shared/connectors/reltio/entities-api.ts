import * as z from 'zod';
import { allFinished, batchesOf, batchesWithin, type Limit, paired } from '../../engine/batches.ts';
import { attempt, type Failed, type Failure, FailureError, failed, isFailed } from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import { isolating } from '../../engine/isolate.ts';
import { type Callback, MalformedInput, type ReadRequest } from '../../engine/source.ts';
import { isObject } from './attributes.ts';
import { errorSchema, Moved, NOT_FOUND, type ReltioClient, refusal } from './client.ts';
import { type Entity, idOf, parseEntity } from './entity.ts';
import type { HiddenValues } from './hidden.ts';
import { ReadSize } from './read-size.ts';
import { type Subscription, sourceUri } from './subscription.ts';

export type Fetched =
  | { readonly status: 'fetched'; readonly entity: Entity }
  | { readonly status: 'gone' }
  | { readonly status: 'merged'; readonly into: string }
  | Failed;

const GONE: Fetched = { status: 'gone' };

const POST_LIMITS: readonly Limit<Callback>[] = [
  { most: 200, weigh: ({ items }) => items.length },
  { most: 4 * 2 ** 20, weigh: ({ items }) => Buffer.byteLength(JSON.stringify(items)) },
];

/** Any other refusal may pass: 242, say, means that the entity has gone, which the next read will show. */
const LASTING_REFUSALS: Readonly<Record<string, { kind: Failure['kind']; remedy: string }>> = {
  RELTIO_119: { kind: 'blocked', remedy: 'Check that the tenant has the source named in crosswalkSource.' },
  RELTIO_804: { kind: 'blocked', remedy: 'Let the client update this entity type.' },
  RELTIO_OBJECT_TOO_LARGE_TO_SAVE_IT: {
    kind: 'permanent',
    remedy: 'The entity is at a limit of the tenant.',
  },
};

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

function callbackFailure(error: z.output<typeof errorSchema> | undefined): Failed {
  const { code, message: said } = refusal(error, 'CALLBACK');
  const { kind = 'transient', remedy = '' } = LASTING_REFUSALS[code] ?? {};
  return failed({ kind, code, message: `The callback was refused. ${said} ${remedy}`.trim() });
}

/** Batched reads and writes of a tenant's entities. */
export class EntitiesApi {
  readonly #client: ReltioClient;
  readonly #readSize = new ReadSize();
  /** Reltio does not document which form `_byUris` takes. The first that works is kept. */
  #optionForms: readonly (string | string[])[] = ['sendHidden', ['sendHidden']];

  constructor(client: ReltioClient) {
    this.#client = client;
  }

  /** Whole entities, since a callback must know all that our crosswalk holds. A merge loser may give its winner. */
  async fetch(requests: readonly ReadRequest[], hidden: HiddenValues, deadline: number): Promise<Fetched[]> {
    const fetchAll = async (some: readonly ReadRequest[]) => {
      const batches = batchesOf(some, this.#readSize.most);
      const results = batches.map((batch) =>
        isolating(batch, (items) => this.#fetchBatch(items, hidden, deadline)),
      );
      return (await allFinished(results)).flat();
    };
    const { trial } = this.#readSize;
    return [...(await fetchAll(requests.slice(0, trial))), ...(await fetchAll(requests.slice(trial)))];
  }

  async post(callbacks: readonly Callback[], deadline: number): Promise<(Failed | undefined)[]> {
    const batches = batchesWithin(callbacks, POST_LIMITS);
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

  async #fetchBatch(
    requests: readonly ReadRequest[],
    hidden: HiddenValues,
    deadline: number,
  ): Promise<Fetched[]> {
    const items = await this.#byUris(requests, deadline);
    const byId = new Map<string | undefined, Fetched>();
    for (const item of items) {
      if (!isObject(item) || item.errors || item.errorCode) continue;
      const listed = toFetched(item);
      if (listed.status === 'fetched') hidden.noteBatched(listed.entity);
      byId.set(idOf(item.uri ?? item.URI), listed);
    }
    let leftOut = 0;
    const results = requests.map(async ({ key, gone }) => {
      const listed = byId.get(key);
      if (listed && !(listed.status === 'fetched' && hidden.mayBeMissingFrom(listed.entity))) return listed;
      // Absence from a list is no proof. The removal event is, and otherwise we ask.
      if (!listed && gone) return GONE;
      const single = await this.#fetchOne(key, deadline);
      if (single.status !== 'fetched' || single.entity.id !== key) return single;
      if (!listed) leftOut++;
      return hidden.findWithheld(single.entity) ?? single;
    });
    const fetched = await allFinished(results);
    this.#readSize.noteAnswer(items, leftOut);
    return fetched;
  }

  async #byUris(requests: readonly ReadRequest[], deadline: number): Promise<unknown[]> {
    const uris = requests.map(({ key }) => `entities/${key}`);
    const path = '/entities/_byUris?options=sendHidden';
    let answer: unknown;
    for (const options of this.#optionForms) {
      answer = await attempt(() =>
        this.#client.call({ method: 'POST', path, body: { uris, options }, deadline }),
      );
      if (!isFailed(answer)) {
        this.#optionForms = [options];
        return parseAnswer('Reltio', listSchema, answer);
      }
      if (answer.failure.kind !== 'permanent') break;
    }
    const { failure } = answer as Failed;
    if (failure.kind === 'permanent' || failure.code === 'TIMEOUT') this.#readSize.noteRefusal(uris.length);
    throw new FailureError(failure);
  }

  async #fetchOne(key: string, deadline: number): Promise<Fetched> {
    const path = `/entities/${key}?options=sendHidden`;
    const answer = await attempt(() => this.#client.call({ method: 'GET', path, deadline }));
    if (answer instanceof Moved) return { status: 'merged', into: answer.to };
    if (!isFailed(answer)) return toFetched(answer);
    return answer.failure.code === NOT_FOUND ? GONE : failed({ ...answer.failure, shared: false });
  }

  async #postBatch(callbacks: readonly Callback[], deadline: number): Promise<(Failed | undefined)[]> {
    const owners = callbacks.flatMap((callback) => callback.items.map(() => callback));
    const body = callbacks.flatMap(({ items, newId }) =>
      items.map((item) =>
        JSON.parse(
          JSON.stringify(item).replace('"value":"","updateDate"', `"value":"${newId}","updateDate"`),
        ),
      ),
    );
    if (body.length === 0) return callbacks.map(() => undefined);
    const path = '/entities?options=preserveURIs&returnObjects=false';
    const answer = await this.#client.call({ method: 'POST', path, body, writes: true, deadline });
    const results = parseAnswer('Reltio', z.array(itemResultSchema).length(body.length), answer, true);
    const failures = new Map<Callback, Failed>();
    const inOrder = results.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
    for (const [callback, result] of paired(owners, inOrder)) {
      const error = result.errors ?? result.error;
      const isDone = result.successful ?? (result.status !== 'failed' && !error);
      if (!isDone) failures.set(callback, callbackFailure(error));
    }
    return callbacks.map((callback) => failures.get(callback));
  }
}
