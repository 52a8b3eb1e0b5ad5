import { FailureError, isFailed } from '../../engine/failure.ts';
import { isObject } from './attributes.ts';
import type { ReltioClient } from './client.ts';
import { endsOf } from './entity.ts';
import { fetchLinked, fetchOne } from './fetched.ts';
import { type Members, typeAt } from './model.ts';
import type { Subscription } from './subscription.ts';

/** Gives the key of the entity or relation that has a live link to a target id. */
export function ownerFinder(
  client: ReltioClient,
  subscription: Subscription,
  members: Members | undefined,
  deadline: number,
): (id: string) => Promise<string | undefined> {
  const { collection, typeUri, each } = subscription;

  async function ownerOfReference(id: string): Promise<string | undefined> {
    const linked = await fetchLinked(client, 'relations', id, subscription, deadline);
    if (!linked) {
      // A link on the entity that is referred to does not say who refers to it.
      const entity = await fetchLinked(client, 'entities', id, subscription, deadline);
      return entity?.type === typeUri ? entity.id : undefined;
    }
    // Only a read by id gives the winners at its ends.
    const fetched = await fetchOne(client, 'relations', linked.id, deadline);
    if (isFailed(fetched)) throw new FailureError(fetched.failure);
    if (fetched.status !== 'fetched') return undefined;
    const { startObject, endObject } = fetched.entity;
    const isOfType = (end: unknown) => isObject(end) && end.type === typeUri;
    return endsOf(fetched.entity)?.[isOfType(endObject) && !isOfType(startObject) ? 'end' : 'start'];
  }

  if (typeAt(members, each)?.isReference) return ownerOfReference;
  return async (id) => (await fetchLinked(client, collection, id, subscription, deadline))?.id;
}
