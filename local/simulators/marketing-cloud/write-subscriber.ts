import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import { mergeAttributes } from './attributes.ts';
import type { Call, Operation, Saved } from './call.ts';
import { isEmailAddress } from './columns.ts';
import { childrenOf, choiceOf, numberOf, pairsOf, textOf } from './elements.ts';
import { applyListChange, type ListChange, planListChange } from './list-entries.ts';
import { STATUSES } from './message-schema.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Status, Subscriber } from './subscribers.ts';

function findSubscribers({ account, subscribers }: BusinessUnit, object: XmlElement): Subscriber[] {
  const id = numberOf(object, 'ID');
  const key = textOf(object, 'SubscriberKey');
  const address = textOf(object, 'EmailAddress');
  if (id) return [subscribers.byId.get(id) ?? []].flat();
  if (key && (account.hasSubscriberKeys || !address)) return [subscribers.withKey(key) ?? []].flat();
  return subscribers
    .withAddress(address ?? '')
    .slice(0, account.switches.addressReachesEveryKey ? undefined : 1);
}

function checkNewAddress({ account, subscribers }: BusinessUnit, address: string, owner?: Subscriber): void {
  if (!isEmailAddress(address)) throw new ObjectRefusal(12000, 'InvalidEmailAddress');
  const code = account.barredAddresses.get(address.toLowerCase());
  if (code) throw new ObjectRefusal(code, code === 12002 ? 'TriggeredSpamFilter' : 'OnGlobalUnsubList');
  if (!account.hasSubscriberKeys && subscribers.withAddress(address).some((other) => other !== owner))
    throw new ObjectRefusal(12007, 'EmailAddressAlreadyExists');
}

/** Checks a new subscriber, and gives the step that stores them. */
function planCreate({ account, user }: Call, unit: BusinessUnit, object: XmlElement): () => Subscriber {
  const address = textOf(object, 'EmailAddress') ?? '';
  checkNewAddress(unit, address);
  const key = account.hasSubscriberKeys ? textOf(object, 'SubscriberKey') : address;
  if (!key || key.length > 254)
    throw new ObjectRefusal(2, 'A SubscriberKey of at most 254 characters is required');
  const { createdAsUnsubscribed } = account.switches;
  let status: Status | undefined = choiceOf(object, 'Status', STATUSES);
  if (status === 'Unsubscribed' && createdAsUnsubscribed === 'ignored') status = undefined;
  if (
    status === 'Bounced' ||
    status === 'Deleted' ||
    (status === 'Unsubscribed' && createdAsUnsubscribed === 'refused')
  )
    throw new ObjectRefusal(12016, 'CannotCreateWithThisStatus');
  return () => unit.subscribers.add(key, address, status, user);
}

function planUpdate(
  { account, user }: Call,
  unit: BusinessUnit,
  object: XmlElement,
  subscriber: Subscriber,
): () => Subscriber {
  const { switches } = account;
  const key = textOf(object, 'SubscriberKey');
  if (key && account.hasSubscriberKeys && unit.subscribers.withKey(key) !== subscriber)
    throw new ObjectRefusal(2, 'A SubscriberKey cannot be changed');
  const address = textOf(object, 'EmailAddress') ?? subscriber.address;
  if (address !== subscriber.address) checkNewAddress(unit, address, subscriber);
  const status =
    choiceOf(object, 'Status', STATUSES) ?? (switches.omittedStatusReactivates ? 'Active' : undefined);
  if (status === 'Unsubscribed' && subscriber.status === status && switches.repeatedUnsubscribeFails)
    throw new ObjectRefusal(12012, 'AlreadyMasterUnsubscribed');
  return () => {
    if (address !== subscriber.address) unit.subscribers.changeAddress(subscriber, address);
    if (status) unit.subscribers.setStatus(subscriber, unit.lists.allSubscribers, status, user);
    subscriber.modifiedAt = account.clock.now();
    return subscriber;
  };
}

function save(call: Call, unit: BusinessUnit, object: XmlElement, old: Subscriber | undefined): Subscriber {
  const store = old ? planUpdate(call, unit, object, old) : planCreate(call, unit, object);
  const attributes = mergeAttributes(call.account, old, pairsOf(object, 'Attributes'));
  const changes: ListChange[] = [];
  let listError: unknown;
  try {
    for (const entry of childrenOf(object, 'Lists')) changes.push(planListChange(call, unit, old, entry));
  } catch (error) {
    if (!call.account.switches.savesDespiteListError) throw error;
    listError = error;
  }
  const subscriber = store();
  subscriber.attributes = attributes;
  subscriber.preference = textOf(object, 'EmailTypePreference') ?? subscriber.preference;
  for (const change of changes) applyListChange(call, unit, subscriber, change);
  if (listError) throw listError;
  return subscriber;
}

export function writeSubscriber(
  call: Call,
  unit: BusinessUnit,
  operation: Operation,
  object: XmlElement,
): Saved {
  const saved = (done: Saved['operation'], { key, id }: Subscriber): Saved => {
    const fields = object.children.map(
      (child) => (child.name === 'Attributes' && textOf(child, 'Name')) || child.name,
    );
    return { operation: done, object: 'Subscriber', key, fields, id };
  };
  const found = findSubscribers(unit, object);
  const [first] = found;
  if (first && operation === 'create')
    throw new ObjectRefusal(12014, 'The subscriber is already on the list');
  if (!first && (operation === 'update' || operation === 'delete' || numberOf(object, 'ID')))
    throw new ObjectRefusal(call.account.switches.missingSubscriberCode, 'SubscriberNotFound');
  if (!first) return saved('create', save(call, unit, object, undefined));
  for (const subscriber of found) {
    if (operation === 'delete') unit.subscribers.delete(subscriber);
    else save(call, unit, object, subscriber);
  }
  return saved(operation === 'delete' ? operation : 'update', first);
}
