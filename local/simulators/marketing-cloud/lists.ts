import { randomUUID } from 'node:crypto';
import type { Account } from './account.ts';
import type { LIST_CLASSIFICATIONS } from './message-schema.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Membership, Subscriber } from './subscribers.ts';

export interface ListDefinition {
  readonly name: string;
  readonly id?: number;
  readonly customerKey?: string;
  readonly classification?: (typeof LIST_CLASSIFICATIONS)[number];
  /** A `Group` has members as a list has, and is not retrieved as one. */
  readonly type?: string;
  readonly description?: string;
  /** The folder's id. */
  readonly category?: number;
}

export interface List extends Required<ListDefinition> {
  readonly objectId: string;
  readonly createdAt: number;
  readonly modifiedAt: number;
  /** Empty for All Subscribers, where each subscriber is their own membership. */
  readonly members: Map<Subscriber, Membership>;
}

const LONGEST_NAME = 50;

export class Lists {
  readonly byId = new Map<number, List>();
  readonly allSubscribers: List;
  readonly #account: Account;

  constructor(account: Account) {
    this.#account = account;
    this.allSubscribers = this.add({ name: 'All Subscribers', type: 'Private' });
  }

  find(isWanted: (list: List) => boolean): List | undefined {
    return this.byId.values().find(isWanted);
  }

  add(definition: ListDefinition): List {
    const { name, id = this.#freeId(), customerKey = `${name} - ${id}` } = definition;
    const {
      classification = 'ExactTargetList',
      type = 'Public',
      description = '',
      category = 1,
    } = definition;
    this.#checkName(name);
    if (this.byId.has(id) || this.find((list) => list.customerKey === customerKey))
      throw new ObjectRefusal(1, 'The key is already in use');
    const now = this.#account.clock.now();
    const made = { objectId: randomUUID(), createdAt: now, modifiedAt: now, members: new Map() };
    const list = { id, name, customerKey, classification, type, description, category, ...made };
    this.byId.set(id, list);
    return list;
  }

  change(list: List, changes: Partial<ListDefinition>): void {
    const {
      name = list.name,
      type = list.type,
      description = list.description,
      category = list.category,
    } = changes;
    if (name !== list.name) this.#checkName(name);
    Object.assign(list, { name, type, description, category, modifiedAt: this.#account.clock.now() });
  }

  delete(list: List): void {
    if (list === this.allSubscribers) throw new ObjectRefusal(2, 'All Subscribers cannot be deleted');
    this.byId.delete(list.id);
  }

  #freeId(): number {
    const id = this.#account.nextId();
    return this.byId.has(id) ? this.#freeId() : id;
  }

  #checkName(name: string): void {
    if (name === '') throw new ObjectRefusal(2, 'ListName is required');
    if (name.length > LONGEST_NAME) throw new ObjectRefusal(13010, 'ListNameTooLong');
    if (this.#account.switches.listNamesAreUnique && this.find((list) => list.name === name))
      throw new ObjectRefusal(2, 'A list with this name already exists');
  }
}
