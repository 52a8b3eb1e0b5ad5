import type { XmlElement } from '../xml.ts';
import type { Account, BusinessUnit, User, Write } from './account.ts';
import { numberOf } from './elements.ts';
import { FAULTS } from './refusals.ts';

export type Operation = 'create' | 'update' | 'upsert' | 'delete';

export interface Session {
  readonly user: User;
  readonly home: BusinessUnit;
  /** A token reaches its own unit alone. A username reaches them all. */
  readonly reach: readonly BusinessUnit[];
  readonly scopes: readonly string[];
}

export interface Call extends Session {
  readonly account: Account;
  /** Announces a write to a table or a list, and throws if it is a deadlock's victim. */
  lock(resource: object): void;
}

/** What saving one object gives. */
export interface Saved extends Pick<Write, 'object' | 'key' | 'fields'> {
  readonly operation: Exclude<Operation, 'upsert'>;
  readonly id?: number;
  readonly objectId?: string;
}

/** The unit that a `Client` or `ClientIDs` element names, if the caller may act there. */
export function unitNamed(call: Call, client: XmlElement | undefined): BusinessUnit | undefined {
  const id = numberOf(client, 'ID') ?? numberOf(client, 'ClientID') ?? call.home.id;
  return call.reach.find((unit) => unit.id === id);
}

export function unitToActIn(call: Call, client: XmlElement | undefined, scope?: string): BusinessUnit {
  const unit = unitNamed(call, client);
  if (!unit || (scope && !call.scopes.includes(scope))) throw FAULTS['no-permission'];
  return unit;
}
