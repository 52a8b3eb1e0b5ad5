import { FailureError, isFailed } from '../../engine/failure.ts';
import { isObject } from './attributes.ts';
import type { ReltioClient } from './client.ts';
import { type Collection, type Entity, endsOf, isLive } from './entity.ts';
import { fetchByCrosswalk, fetchOne } from './fetched.ts';
import { type Members, typeAt } from './model.ts';
import { crosswalkFor, type Subscription } from './subscription.ts';

/** The entity that shows a relation as a reference value. */
export async function referrerOf(
  client: ReltioClient,
  relation: Entity,
  typeUri: string,
  deadline: number,
): Promise<string | undefined> {
  // Only a read by id gives the winners at its ends.
  const fetched = await fetchOne(client, 'relations', relation.id, deadline);
  if (isFailed(fetched)) throw new FailureError(fetched.failure);
  if (fetched.status !== 'fetched') return undefined;
  const { startObject, endObject } = fetched.entity;
  const isOfType = (end: unknown) => isObject(end) && end.type === typeUri;
  return endsOf(fetched.entity)?.[isOfType(endObject) && !isOfType(startObject) ? 'end' : 'start'];
}

/** Gives the key of the entity or relation that has a live link to a target id. */
export function ownerFinder(
  client: ReltioClient,
  subscription: Subscription,
  members: Members | undefined,
  deadline: number,
): (id: string) => Promise<string | undefined> {
  const { sync, collection, typeUri, each, isOwn } = subscription;

  async function fetchLinked(among: Collection, id: string): Promise<Entity | undefined> {
    const entity = await fetchByCrosswalk(client, among, crosswalkFor(sync.link, id), deadline);
    const isEnded = entity?.crosswalks.some((one) => isOwn(one) && one.value === id && !isLive(one));
    return isEnded ? undefined : entity;
  }

  async function ownerOfReference(id: string): Promise<string | undefined> {
    const relation = await fetchLinked('relations', id);
    if (relation) return referrerOf(client, relation, typeUri, deadline);
    // A link on the entity that is referred to does not say who refers to it.
    const entity = await fetchLinked('entities', id);
    return entity?.type === typeUri ? entity.id : undefined;
  }

  if (typeAt(members, each)?.isReference) return ownerOfReference;
  return async (id) => (await fetchLinked(collection, id))?.id;
}
