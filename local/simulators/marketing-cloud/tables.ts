import type { Account } from './account.ts';
import { CaselessIndex } from './caseless-index.ts';
import { ObjectRefusal } from './refusals.ts';
import { invalidTable, Table, type TableDefinition } from './table.ts';

const SUBSCRIBER_FIELDS = ['Subscriber Key', 'Email Address'];

/** A business unit's data extensions. Names and keys are each unique, whatever their letter case. */
export class Tables {
  readonly all = new Set<Table>();
  readonly byName = new CaselessIndex<Table>();
  readonly byKey = new CaselessIndex<Table>();
  readonly #account: Account;

  constructor(account: Account) {
    this.#account = account;
  }

  withName(name: string): Table | undefined {
    return this.#find('byName', name);
  }

  withKey(key: string): Table | undefined {
    return this.#find('byKey', key);
  }

  withNameOrKey(text: string): Table | undefined {
    const [named, keyed] = [this.withName(text), this.withKey(text)];
    return this.#account.switches.tableKeyWinsOverName ? (keyed ?? named) : (named ?? keyed);
  }

  add(definition: TableDefinition): Table {
    const table = new Table(this.#account, definition);
    const { name, customerKey, sendable } = table;
    if (name.trim() === '' || name.length > 128)
      throw invalidTable('it needs a name of at most 128 characters');
    if (customerKey.length > 36) throw invalidTable('its CustomerKey is longer than 36 characters');
    if (sendable && !(table.column(sendable.field) && SUBSCRIBER_FIELDS.includes(sendable.subscriberField)))
      throw invalidTable('a sendable one relates one of its fields to Subscriber Key or Email Address');
    if (this.withName(name) || this.withKey(customerKey))
      throw new ObjectRefusal(this.#account.switches.duplicateTableCode, 'The name or key is already in use');
    this.all.add(table);
    this.byName.add(name, table);
    this.byKey.add(customerKey, table);
    return table;
  }

  delete(table: Table): void {
    this.all.delete(table);
    this.byName.delete(table.name, table);
    this.byKey.delete(table.customerKey, table);
  }

  #find(index: 'byName' | 'byKey', text: string): Table | undefined {
    const { switches, parent } = this.#account;
    const isShared = switches.sharedTablePrefixWorks && /^ENT\./i.test(text);
    return isShared ? parent.tables[index].get(text.slice(4))[0] : this[index].get(text)[0];
  }
}
