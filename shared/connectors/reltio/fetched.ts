import { attempt, type Failed, FailureError, failed, isFailed } from '../../engine/failure.ts';
import { MalformedInput } from '../../engine/source.ts';
import { isObject } from './attributes.ts';
import { Moved, NOT_FOUND, type ReltioClient } from './client.ts';
import { type Collection, type Entity, isLive, parseEntity } from './entity.ts';
import { type Subscription, sourceUri } from './subscription.ts';

export type Fetched =
  | { readonly status: 'fetched'; readonly entity: Entity }
  | { readonly status: 'gone' }
  | { readonly status: 'merged'; readonly into: string }
  | Failed;

export const GONE: Fetched = { status: 'gone' };

/** Without `resolveMergedEntities`, a relation's ends may name merge losers. */
const OPTIONS = { entities: 'sendHidden', relations: 'sendHidden,resolveMergedEntities' };

export function toFetched(json: unknown, collection: Collection): Fetched {
  try {
    return { status: 'fetched', entity: parseEntity(json, collection) };
  } catch (error) {
    if (!(error instanceof MalformedInput)) throw error;
    return failed({ kind: 'transient', code: 'BAD_ENTITY', message: error.message });
  }
}

export async function fetchOne(
  client: ReltioClient,
  collection: Collection,
  key: string,
  deadline: number,
): Promise<Fetched> {
  const path = `/${collection}/${key}?options=${OPTIONS[collection]}`;
  const answer = await attempt(() => client.call({ method: 'GET', path, deadline }));
  if (answer instanceof Moved) return { status: 'merged', into: answer.to };
  if (!isFailed(answer)) return toFetched(answer, collection);
  return answer.failure.code === NOT_FOUND ? GONE : failed({ ...answer.failure, shared: false });
}

/** The entity or relation with a live link to a target id. Reltio finds end-dated ones too. */
export async function fetchLinked(
  client: ReltioClient,
  collection: Collection,
  id: string,
  { sync: { link }, isOwn }: Subscription,
  deadline: number,
): Promise<Entity | undefined> {
  const query = new URLSearchParams({ type: sourceUri(link), sourceTable: link.table });
  const path = `/${collection}/_byCrosswalk/${encodeURIComponent(id)}?${query}`;
  const answer = await attempt(() => client.call({ method: 'GET', path, deadline }));
  if (isFailed(answer)) {
    if ([NOT_FOUND, 'HTTP_404'].includes(answer.failure.code)) return undefined;
    throw new FailureError(answer.failure);
  }
  // An entity comes wrapped in a list of results, and a relation bare.
  const [match] = [answer].flat();
  if (Array.isArray(answer) && (!match || (isObject(match) && (match.errors || match.error))))
    return undefined;
  const fetched = toFetched(isObject(match) ? (match.object ?? match) : match, collection);
  if (isFailed(fetched)) throw new FailureError(fetched.failure);
  const entity = fetched.status === 'fetched' ? fetched.entity : undefined;
  const isEnded = entity?.crosswalks.some((one) => isOwn(one) && one.value === id && !isLive(one));
  return isEnded ? undefined : entity;
}
