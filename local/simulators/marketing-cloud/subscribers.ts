import type { Account, User } from './account.ts';
import { CaselessIndex, isSameText } from './caseless-index.ts';
import type { List, Lists } from './lists.ts';
import type { STATUSES } from './message-schema.ts';

export type Status = (typeof STATUSES)[number];

export interface AttributeDefinition {
  readonly name: string;
  readonly type?: 'text' | 'number' | 'date' | 'boolean';
  readonly maxLength?: number;
  readonly required?: boolean;
}

export interface Membership {
  readonly id: number;
  readonly createdAt: number;
  modifiedAt: number;
  status: Status;
}

/** A subscriber is also their own membership of All Subscribers. */
export interface Subscriber extends Membership {
  key: string;
  address: string;
  preference: string;
  unsubscribedAt: number | undefined;
  attributes: Readonly<Record<string, string>> | undefined;
}

/** A business unit's people, and who is on which list. Checks nothing. */
export class Subscribers {
  readonly byId = new Map<number, Subscriber>();
  readonly byKey = new CaselessIndex<Subscriber>();
  readonly byAddress = new CaselessIndex<Subscriber>();
  readonly #account: Account;
  readonly #lists: Lists;
  /** Opt-outs whose record was deleted, as list id and key. */
  readonly #erasedOptOuts = new Set<string>();

  constructor(account: Account, lists: Lists) {
    this.#account = account;
    this.#lists = lists;
  }

  withKey(key: string): Subscriber | undefined {
    const { valuesIgnoreCase } = this.#account.switches;
    return this.byKey.get(key).find((one) => isSameText(one.key, key, valuesIgnoreCase));
  }

  withAddress(address: string): Subscriber[] {
    const { valuesIgnoreCase } = this.#account.switches;
    return this.byAddress.get(address).filter((one) => isSameText(one.address, address, valuesIgnoreCase));
  }

  membership(subscriber: Subscriber, list: List): Membership | undefined {
    return list === this.#lists.allSubscribers ? subscriber : list.members.get(subscriber);
  }

  membersOf(list: List): Iterable<Subscriber> {
    return list === this.#lists.allSubscribers ? this.byId.values() : list.members.keys();
  }

  add(key: string, address: string, wanted: Status | undefined, user: User): Subscriber {
    const { clock, switches } = this.#account;
    const hadOptedOut = this.#takeErasedOptOut(key, this.#lists.allSubscribers);
    const status = wanted ?? (hadOptedOut && !switches.deleteForgetsOptOut ? 'Unsubscribed' : 'Active');
    const now = clock.now();
    const subscriber = {
      id: this.#account.nextId(),
      createdAt: now,
      modifiedAt: now,
      status,
      key,
      address,
      preference: 'HTML',
      unsubscribedAt: status === 'Unsubscribed' ? now : undefined,
      attributes: undefined,
    };
    this.byId.set(subscriber.id, subscriber);
    this.#index('add', subscriber);
    if (hadOptedOut) this.#noteReturn(subscriber, this.#lists.allSubscribers, status, user);
    return subscriber;
  }

  changeAddress(subscriber: Subscriber, address: string): void {
    this.#index('delete', subscriber);
    subscriber.address = address;
    if (!this.#account.hasSubscriberKeys) subscriber.key = address;
    this.#index('add', subscriber);
  }

  delete(subscriber: Subscriber): void {
    for (const list of this.#lists.byId.values()) this.removeFromList(subscriber, list);
    this.byId.delete(subscriber.id);
    this.#index('delete', subscriber);
  }

  /** Joins the list if need be. On All Subscribers, this is the master status. */
  setStatus(subscriber: Subscriber, list: List, status: Status, user: User): void {
    const membership = this.membership(subscriber, list);
    if (membership?.status === status) return;
    if (membership?.status === 'Unsubscribed' || this.#takeErasedOptOut(subscriber.key, list))
      this.#noteReturn(subscriber, list, status, user);
    const now = this.#account.clock.now();
    if (membership) Object.assign(membership, { status, modifiedAt: now });
    else
      list.members.set(subscriber, { id: this.#account.nextId(), createdAt: now, modifiedAt: now, status });
    if (membership !== subscriber) return;
    subscriber.unsubscribedAt = status === 'Unsubscribed' ? now : undefined;
    if (status === 'Unsubscribed') this.#spreadMasterUnsubscribe(subscriber, user);
  }

  removeFromList(subscriber: Subscriber, list: List): void {
    if (this.membership(subscriber, list)?.status === 'Unsubscribed')
      this.#erasedOptOuts.add(`${list.id} ${subscriber.key.toLowerCase()}`);
    list.members.delete(subscriber);
  }

  #spreadMasterUnsubscribe(subscriber: Subscriber, user: User): void {
    const { switches, parent, units } = this.#account;
    for (const list of switches.masterUnsubscribeReachesLists ? this.#lists.byId.values() : [])
      if (list.members.has(subscriber) && list.classification !== 'SuppressionList')
        this.setStatus(subscriber, list, 'Unsubscribed', user);
    if (this === parent.subscribers || !switches.childUnsubscribeReachesEnterprise) return;
    for (const { subscribers, lists } of units) {
      const same = subscribers.withKey(subscriber.key);
      if (same) subscribers.setStatus(same, lists.allSubscribers, 'Unsubscribed', user);
    }
  }

  #index(change: 'add' | 'delete', subscriber: Subscriber): void {
    this.byKey[change](subscriber.key, subscriber);
    this.byAddress[change](subscriber.address, subscriber);
  }

  #takeErasedOptOut(key: string, list: List): boolean {
    return this.#erasedOptOuts.size > 0 && this.#erasedOptOuts.delete(`${list.id} ${key.toLowerCase()}`);
  }

  #noteReturn({ key }: Subscriber, list: List, status: Status, user: User): void {
    if (user === 'service' && status !== 'Unsubscribed')
      this.#account.resubscribed.push({ subscriberKey: key, listId: list.id });
  }
}
