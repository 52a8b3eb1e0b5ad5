import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import type { Call } from './call.ts';
import { choiceOf, numberOf, textOf } from './elements.ts';
import type { List } from './lists.ts';
import { STATUSES } from './message-schema.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Status, Subscriber } from './subscribers.ts';

const ACTIONS = ['create', 'update', 'upsert', 'delete'];

/** What one `Lists` element of a subscriber asks for. */
export interface ListChange {
  readonly list: List;
  readonly to: Status | 'removed' | 'unchanged';
}

/** Checks the element against the subscriber as stored, and changes nothing yet. */
export function planListChange(
  call: Call,
  unit: BusinessUnit,
  subscriber: Subscriber | undefined,
  entry: XmlElement,
): ListChange {
  const { switches } = call.account;
  const id = numberOf(entry, 'ID');
  if (!id) throw new ObjectRefusal(13001, 'ListIDMissing');
  const list = unit.lists.byId.get(id);
  if (!list) throw new ObjectRefusal(13000, 'ListNotFound');
  call.lock(list);
  const isMember = subscriber && unit.subscribers.membership(subscriber, list);
  const action = textOf(entry, 'Action') ?? (switches.listEntryWithoutActionFails ? 'create' : 'upsert');
  if (!ACTIONS.includes(action) || (action === 'delete' && list === unit.lists.allSubscribers))
    throw new ObjectRefusal(13005, 'ListSubscriberError');
  if (isMember && action === 'create') throw new ObjectRefusal(13006, 'SubscriberAlreadyOnList');
  if (!isMember && action === 'update')
    throw new ObjectRefusal(switches.updatingNonMemberCode, 'SubscriberNotOnList');
  if (!isMember && action === 'delete' && switches.removingNonMemberFails)
    throw new ObjectRefusal(13007, 'SubscriberNotOnList');
  if (action === 'delete') return { list, to: 'removed' };
  const unstated = isMember && !switches.listEntryWithoutStatusReactivates ? 'unchanged' : 'Active';
  return { list, to: choiceOf(entry, 'Status', STATUSES) ?? unstated };
}

export function applyListChange(
  { account, user }: Call,
  unit: BusinessUnit,
  subscriber: Subscriber,
  { list, to }: ListChange,
): void {
  const { subscribers, lists } = unit;
  if (to === 'removed') subscribers.removeFromList(subscriber, list);
  else if (to !== 'unchanged') subscribers.setStatus(subscriber, list, to, user);
  if (
    to === 'Active' &&
    account.switches.joiningListReactivatesMaster &&
    list.classification !== 'SuppressionList'
  )
    subscribers.setStatus(subscriber, lists.allSubscribers, 'Active', user);
}
