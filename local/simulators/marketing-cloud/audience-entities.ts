import type { BusinessUnit } from './account.ts';
import { textElements, wrap } from './elements.ts';
import { type Entity, entity, property } from './entity.ts';
import type { Narrowing } from './filter.ts';
import type { List } from './lists.ts';
import type { Membership, Subscriber } from './subscribers.ts';

const scope = 'list_and_subscribers_read';

export function subscriberEntity(unit: BusinessUnit): Entity {
  const { subscribers, account } = unit;
  // Attributes cannot be asked for by name. They come along with ID.
  const attributesXml = ({ attributes }: Subscriber, names: readonly string[]) =>
    (names.includes('ID') ? account.attributes : [])
      .map(({ name }) => wrap('Attributes', textElements({ Name: name, Value: attributes?.[name] ?? '' })))
      .join('');
  return entity<Subscriber>(unit, {
    type: 'Subscriber',
    scope,
    unretrievable: ['ModifiedDate', 'Attributes', 'Lists'],
    properties: [
      property('Client.PartnerClientKey', 'String', () => null),
      property('PartnerKey', 'String', () => null),
      property('CreatedDate', 'DateTime', (one) => one.createdAt),
      property('ID', 'Int32', (one) => one.id),
      property('EmailAddress', 'String', (one) => one.address),
      { ...property('Attributes', 'String', () => null), xml: attributesXml },
      property('SubscriberKey', 'String', (one) => one.key),
      property('UnsubscribedDate', 'DateTime', (one) => one.unsubscribedAt),
      property('Status', 'String', (one) => one.status),
      property('EmailTypePreference', 'String', (one) => one.preference),
    ],
    candidates({ valuesOf }) {
      const [keys, addresses, ids] = ['SubscriberKey', 'EmailAddress', 'ID'].map(valuesOf);
      if (keys) return subscribers.byKey.getAll(keys);
      if (addresses) return subscribers.byAddress.getAll(addresses);
      return ids
        ? new Set(ids.flatMap((id) => subscribers.byId.get(Number(id)) ?? []))
        : subscribers.byId.values();
    },
  });
}

export function listEntity(unit: BusinessUnit): Entity {
  return entity<List>(unit, {
    type: 'List',
    scope,
    unretrievable: ['Subscribers'],
    properties: [
      property('CreatedDate', 'DateTime', (one) => one.createdAt),
      property('ModifiedDate', 'DateTime', (one) => one.modifiedAt),
      property('ID', 'Int32', (one) => one.id),
      property('ObjectID', 'String', (one) => one.objectId),
      property('CustomerKey', 'String', (one) => one.customerKey),
      property('ListName', 'String', (one) => one.name),
      property('Category', 'Int32', (one) => one.category),
      property('Type', 'String', (one) => one.type),
      property('Description', 'String', (one) => one.description),
      property('ListClassification', 'String', (one) => one.classification),
    ],
    candidates: () => unit.lists.byId.values().filter(({ type }) => type !== 'Group'),
  });
}

interface ListSubscriber {
  readonly list: List;
  readonly subscriber: Subscriber;
  readonly membership: Membership;
}

function* memberships(
  { lists, subscribers }: BusinessUnit,
  { valuesOf }: Narrowing,
): Generator<ListSubscriber> {
  const [listIds, keys] = ['ListID', 'SubscriberKey'].map(valuesOf);
  const people = keys && subscribers.byKey.getAll(keys);
  for (const list of lists.byId.values()) {
    if (listIds && !listIds.includes(String(list.id))) continue;
    for (const subscriber of people ?? subscribers.membersOf(list)) {
      const membership = subscribers.membership(subscriber, list);
      if (membership) yield { list, subscriber, membership };
    }
  }
}

export function listSubscriberEntity(unit: BusinessUnit): Entity {
  return entity<ListSubscriber>(unit, {
    type: 'ListSubscriber',
    scope,
    properties: [
      property('CreatedDate', 'DateTime', (one) => one.membership.createdAt),
      property('ModifiedDate', 'DateTime', (one) => one.membership.modifiedAt),
      property('ID', 'Int32', (one) => one.membership.id),
      property('Status', 'String', (one) => one.membership.status),
      property('ListID', 'Int32', (one) => one.list.id),
      property('SubscriberKey', 'String', (one) => one.subscriber.key),
    ],
    candidates: (filter) => memberships(unit, filter),
  });
}
