import { Clock } from '../../clock.ts';
import { Lists } from './lists.ts';
import { type AttributeDefinition, Subscribers } from './subscribers.ts';
import { Switches } from './switches.ts';
import { Tables } from './tables.ts';
import { Tracking } from './tracking.ts';

const PARENT_MID = 7_000_001;

export type User = 'service' | 'ordinary';

export interface AccountOptions {
  readonly clock?: Clock;
  /** With `email-address`, the account lacks the Subscriber Key feature. */
  readonly subscriberPrimaryKey?: 'subscriber-key' | 'email-address';
  /** The profile attributes of subscribers. */
  readonly attributes?: readonly AttributeDefinition[];
  /** The MID of the parent unit, which made the integration. */
  readonly accountId?: number;
  readonly childAccountIds?: readonly number[];
}

/** One object that the API saved. */
export interface Write {
  readonly operation: 'create' | 'update' | 'delete' | 'unsubscribe';
  /** `Subscriber`, `List`, `DataExtension`, or for a row `DataExtensionObject[name]`. */
  readonly object: string;
  /** A subscriber's key, a list's or table's name, or a row's key values joined by `|`. */
  readonly key: string;
  /** The columns, or the properties and attributes, that were sent. */
  readonly fields: readonly string[];
  readonly accountId: number;
  readonly user: User;
}

export class Account {
  readonly clock: Clock;
  readonly switches = new Switches();
  readonly hasSubscriberKeys: boolean;
  readonly attributes: AttributeDefinition[];
  readonly parent: BusinessUnit;
  readonly units: readonly BusinessUnit[];
  readonly log: Write[] = [];
  /** Each opt-out that the service user undid, also by deleting its record and adding the person again. */
  readonly resubscribed: { subscriberKey: string; listId: number }[] = [];
  /** Lower-case addresses that cannot be added: 12002 for a spam trap, 12003 for Salesforce's own list. */
  readonly barredAddresses = new Map<string, 12002 | 12003>();
  #lastId = 50_000_000;

  constructor(options: AccountOptions) {
    this.clock = options.clock ?? new Clock();
    this.hasSubscriberKeys = options.subscriberPrimaryKey !== 'email-address';
    this.attributes = [...(options.attributes ?? [])];
    this.parent = new BusinessUnit(this, options.accountId ?? PARENT_MID);
    this.units = [this.parent, ...(options.childAccountIds ?? []).map((id) => new BusinessUnit(this, id))];
  }

  nextId(): number {
    return ++this.#lastId;
  }

  unit(id: number | undefined): BusinessUnit | undefined {
    return this.units.find((unit) => unit.id === id);
  }
}

export class BusinessUnit {
  readonly account: Account;
  readonly id: number;
  readonly subscribers: Subscribers;
  readonly lists: Lists;
  readonly tables: Tables;
  readonly tracking: Tracking;

  constructor(account: Account, id: number) {
    this.account = account;
    this.id = id;
    this.lists = new Lists(account);
    this.subscribers = new Subscribers(account, this.lists);
    this.tables = new Tables(account);
    this.tracking = new Tracking(account);
  }
}
