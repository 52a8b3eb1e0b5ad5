import type { BusinessUnit } from './account.ts';
import { mergeAttributes } from './attributes.ts';
import { type ColumnDefinition, cellText } from './columns.ts';
import type { Pair } from './elements.ts';
import type { List, ListDefinition } from './lists.ts';
import { saveRow } from './save-row.ts';
import type { Status, Subscriber } from './subscribers.ts';
import { cellOf, type Table, type TableDefinition } from './table.ts';
import type { EventType, Values } from './tracking.ts';
import { EVENT_PROPERTIES, namesAndKinds, SEND_PROPERTIES } from './tracking-entities.ts';

/** A list's id or name. */
type ListName = number | string;

/** Values as they would be sent: a date without an offset is in server time. */
type RowValues = Readonly<Record<string, string | number | boolean | null>>;

export interface SubscriberSeed {
  readonly emailAddress: string;
  /** The address, unless given. */
  readonly subscriberKey?: string;
  readonly status?: Status;
  readonly attributes?: Readonly<Record<string, string>>;
  readonly lists?: readonly ListName[];
}

function asPairs(values: RowValues): Pair[] {
  return Object.entries(values).map(([name, value]) => [name, value === null ? null : String(value)]);
}

/** A primary key is required and, if text, has a length, without a test having to say so. */
function withKeyDefaults(column: ColumnDefinition): ColumnDefinition {
  if (!column.primaryKey) return column;
  return {
    ...column,
    required: true,
    maxLength: column.maxLength ?? ((column.type ?? 'Text') === 'Text' ? 254 : undefined),
  };
}

/** Refuses names that the type lacks, and turns ISO dates into instants. */
function trackingReader(type: string, properties: string): (values: Values) => Values {
  const kinds = new Map(namesAndKinds(properties).map(({ name, kind }) => [name, kind]));
  return (values) => {
    const read = { ...values };
    for (const [name, value] of Object.entries(values)) {
      if (!kinds.has(name)) throw new Error(`The simulated ${type} has no property ${name}.`);
      if (kinds.get(name) === 'DateTime' && typeof value === 'string') read[name] = Date.parse(value);
    }
    return read;
  };
}

/** What a marketer, a recipient or a test does in one business unit. It costs no calls and is not logged. */
export class UnitControls {
  readonly #unit: BusinessUnit;

  constructor(unit: BusinessUnit) {
    this.#unit = unit;
  }

  get accountId(): number {
    return this.#unit.id;
  }

  /** Its key is its name, unless given or too long. */
  addTable({ fields, ...definition }: TableDefinition): void {
    const customerKey =
      definition.customerKey ?? (definition.name.length <= 36 ? definition.name : undefined);
    this.#unit.tables.add({ ...definition, customerKey, fields: fields.map(withKeyDefaults) });
  }

  tables(): TableDefinition[] {
    return [...this.#unit.tables.all].map(({ name, customerKey, columns, sendable, categoryId }) => {
      return { name, customerKey, fields: columns, sendable, categoryId };
    });
  }

  /** Adds a column, or changes the one of that name. Stored values stay as they are. */
  setField(tableName: string, field: ColumnDefinition): void {
    const table = this.#table(tableName);
    const old = table.column(field.name);
    table.setColumns(old ? table.columns.with(old.ordinal, { ...old, ...field }) : [...table.columns, field]);
  }

  deleteTable(name: string): void {
    this.#unit.tables.delete(this.#table(name));
  }

  /** Upserts, or in a table with no primary key appends. Throws what the API would refuse. */
  putRows(tableName: string, rows: Iterable<RowValues>): void {
    const table = this.#table(tableName);
    const operation = table.keyColumns.length > 0 ? 'upsert' : 'create';
    for (const row of rows) saveRow(table, operation, asPairs(row), this.#unit.account.switches);
  }

  deleteRow(tableName: string, key: RowValues): void {
    saveRow(this.#table(tableName), 'delete', asPairs(key), this.#unit.account.switches);
  }

  /** Oldest first, as the API would spell them, but with null for null. */
  rows(tableName: string): Record<string, string | null>[] {
    const { columns, rows } = this.#table(tableName);
    const { switches } = this.#unit.account;
    return [...rows].map((row) =>
      Object.fromEntries(
        columns.map((column) => [column.name, cellText(column, cellOf(row, column), switches)]),
      ),
    );
  }

  /** Gives the id. */
  addList(definition: ListDefinition): number {
    return this.#unit.lists.add(definition).id;
  }

  lists(): Required<ListDefinition>[] {
    return [...this.#unit.lists.byId.values()].map(({ members: _, ...list }) => list);
  }

  listId(name: string): number {
    return this.#list(name).id;
  }

  deleteList(list: ListName): void {
    this.#unit.lists.delete(this.#list(list));
  }

  members(listName: ListName) {
    const list = this.#list(listName);
    const { subscribers } = this.#unit;
    return Array.from(subscribers.membersOf(list), (one) => {
      return {
        subscriberKey: one.key,
        emailAddress: one.address,
        status: subscribers.membership(one, list)?.status,
      };
    });
  }

  addSubscribers(seeds: Iterable<SubscriberSeed>): void {
    const { subscribers, account } = this.#unit;
    for (const { emailAddress, subscriberKey, status, attributes = {}, lists = [] } of seeds) {
      const key = (account.hasSubscriberKeys && subscriberKey) || emailAddress;
      if (subscribers.withKey(key))
        throw new Error(`The simulated account already has the subscriber ${key}.`);
      const merged = mergeAttributes(account, undefined, asPairs(attributes));
      const subscriber = subscribers.add(key, emailAddress, status, 'ordinary');
      subscriber.attributes = merged;
      for (const list of lists) subscribers.setStatus(subscriber, this.#list(list), 'Active', 'ordinary');
    }
  }

  subscriber(key: string) {
    const subscriber = this.#unit.subscribers.withKey(key);
    return subscriber && this.#view(subscriber);
  }

  /** Oldest first. */
  subscribers() {
    return Array.from(this.#unit.subscribers.byId.values(), (subscriber) => this.#view(subscriber));
  }

  deleteSubscriber(key: string): void {
    this.#unit.subscribers.delete(this.#subscriber(key));
  }

  /** A marketer sets a status, with no event: on a list, which the person joins if need be, or the master one. */
  setStatus(key: string, status: Status, list: ListName = this.#unit.lists.allSubscribers.id): void {
    this.#unit.subscribers.setStatus(this.#subscriber(key), this.#list(list), status, 'ordinary');
  }

  removeFromList(key: string, list: ListName): void {
    this.#unit.subscribers.removeFromList(this.#subscriber(key), this.#list(list));
  }

  /** The person follows an email's link and leaves one list, or all email. That makes an UnsubEvent. */
  unsubscribe(key: string, { list, sendId = 1 }: { list?: ListName; sendId?: number } = {}): void {
    const masterId = this.#unit.lists.allSubscribers.id;
    const { id } = this.#list(list ?? masterId);
    this.setStatus(key, 'Unsubscribed', id);
    const SubscriberKey = this.#subscriber(key).key;
    this.addEvents('UnsubEvent', [
      { SendID: sendId, SubscriberKey, 'List.ID': id, IsMasterUnsubscribed: id === masterId },
    ]);
  }

  /** Adds a send, or changes the one with that `ID`. Gives the id. */
  putSend(values: Values = {}): number {
    return this.#unit.tracking.saveSend(trackingReader('Send', SEND_PROPERTIES)(values));
  }

  /** `EventDate` is milliseconds or ISO text with a zone, and now unless given. No read finds them for `lateByMs`. */
  addEvents(type: EventType, events: Iterable<Values>, { lateByMs = 0 } = {}): void {
    const read = trackingReader(type, EVENT_PROPERTIES[type]);
    for (const values of events) this.#unit.tracking.addEvent(type, read(values), lateByMs);
  }

  /** Those that a read would find now, oldest first, with dates in milliseconds. */
  events(type: EventType): Values[] {
    return this.#unit.tracking.visibleEvents(type, -Infinity, Infinity).map(({ values }) => values);
  }

  #view(subscriber: Subscriber) {
    const { id, key, address, status, attributes } = subscriber;
    const lists: Record<string, Status> = {};
    for (const { name, members } of this.#unit.lists.byId.values()) {
      const membership = members.get(subscriber);
      if (membership) lists[name] = membership.status;
    }
    return { id, subscriberKey: key, emailAddress: address, status, attributes: { ...attributes }, lists };
  }

  #table(name: string): Table {
    return this.#unit.tables.withNameOrKey(name) ?? missing('data extension', name);
  }

  #list(name: ListName): List {
    return this.#unit.lists.find((list) => list.id === name || list.name === name) ?? missing('list', name);
  }

  #subscriber(key: string): Subscriber {
    return this.#unit.subscribers.withKey(key) ?? missing('subscriber', key);
  }
}

export function missing(kind: string, name: string | number): never {
  throw new Error(`The simulated account has no ${kind} ${name}.`);
}
