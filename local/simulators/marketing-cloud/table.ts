import { randomUUID } from 'node:crypto';
import type { Account } from './account.ts';
import { CaselessIndex, isSameText } from './caseless-index.ts';
import { type Cell, type ColumnDefinition, FIXED_LENGTHS } from './columns.ts';
import { ObjectRefusal } from './refusals.ts';

export interface TableDefinition {
  readonly name: string;
  readonly customerKey?: string;
  readonly fields: readonly ColumnDefinition[];
  readonly description?: string;
  readonly categoryId?: number;
  /** Which column stands for a subscriber, and whether it holds their `Subscriber Key` or `Email Address`. */
  readonly sendable?: { readonly field: string; readonly subscriberField: string };
}

export interface Column extends ColumnDefinition {
  readonly ordinal: number;
  readonly objectId: string;
}

/** Cells by ordinal. A column that is newer than the row has none. */
export type Row = Cell[];

export const cellOf = (row: Row, { ordinal }: Column): Cell => row[ordinal] ?? null;

export function invalidTable(reason: string): ObjectRefusal {
  return new ObjectRefusal(310007, `The data extension is not valid: ${reason}`);
}

function checkColumn({ name, type, maxLength, scale = 0, primaryKey, required }: ColumnDefinition): void {
  if (name.trim() === '' || name.length > 128)
    throw invalidTable('a field needs a name of at most 128 characters');
  if (primaryKey && !required) throw invalidTable(`the primary key ${name} must be required`);
  if (type === 'Text' && primaryKey && !maxLength)
    throw invalidTable(`the primary key ${name} needs a MaxLength`);
  if (type === 'Text' && maxLength !== undefined && (maxLength < 1 || maxLength > 4000))
    throw invalidTable(`the MaxLength of ${name} must be from 1 to 4000`);
  if (type === 'Decimal' && ((maxLength ?? 18) > 38 || scale > (maxLength ?? 18)))
    throw invalidTable(`the precision of ${name} must be from its Scale to 38`);
}

/** A data extension: its columns, its rows and their indexes. */
export class Table {
  readonly objectId = randomUUID();
  readonly name: string;
  readonly customerKey: string;
  readonly description: string;
  readonly categoryId: number;
  readonly sendable: TableDefinition['sendable'];
  readonly createdAt: number;
  modifiedAt: number;
  columns: readonly Column[] = [];
  readonly keyColumns: readonly Column[];
  readonly rows = new Set<Row>();

  readonly #account: Account;
  readonly #byKey = new CaselessIndex<Row>();
  /** By ordinal. Each is made when a filter first needs it. */
  readonly #indexes = new Map<number, CaselessIndex<Row>>();

  constructor(account: Account, definition: TableDefinition) {
    this.#account = account;
    this.name = definition.name;
    this.customerKey = definition.customerKey || this.objectId.toUpperCase();
    this.description = definition.description ?? '';
    this.categoryId = definition.categoryId ?? 2;
    this.sendable = definition.sendable;
    this.createdAt = account.clock.now();
    this.modifiedAt = this.createdAt;
    this.setColumns(definition.fields);
    this.keyColumns = this.columns.filter((column) => column.primaryKey);
  }

  column(name: string): Column | undefined {
    const { namesIgnoreCase } = this.#account.switches;
    return this.columns.find((column) => isSameText(column.name, name, namesIgnoreCase));
  }

  setColumns(definitions: readonly ColumnDefinition[]): void {
    const columns = definitions.map(({ type = 'Text', ...definition }, ordinal) => ({
      ...definition,
      type,
      maxLength: FIXED_LENGTHS[type] ?? definition.maxLength ?? (type === 'Decimal' ? 18 : undefined),
      ordinal,
      objectId: this.columns[ordinal]?.objectId ?? randomUUID(),
    }));
    columns.forEach(checkColumn);
    if (columns.length === 0) throw invalidTable('it has no fields');
    if (new Set(columns.map(({ name }) => name.toLowerCase())).size < columns.length)
      throw invalidTable('two fields have the same name');
    this.columns = columns;
    this.modifiedAt = this.#account.clock.now();
  }

  /** The stored row that has the same primary key. */
  match(row: Row): Row | undefined {
    const { valuesIgnoreCase } = this.#account.switches;
    const key = this.#keyOf(row);
    return this.#byKey.get(key).find((stored) => valuesIgnoreCase || this.#keyOf(stored) === key);
  }

  rowsWith({ ordinal }: Column, values: readonly string[]): Set<Row> {
    let index = this.#indexes.get(ordinal);
    if (!index) {
      index = new CaselessIndex();
      for (const row of this.rows) index.add(String(row[ordinal]), row);
      this.#indexes.set(ordinal, index);
    }
    return index.getAll(values);
  }

  add(row: Row): void {
    this.rows.add(row);
    this.#index('add', row);
  }

  /** `changes` has holes for the cells that stay. A key keeps the letter case that it was first given. */
  change(row: Row, changes: Row): void {
    this.#index('delete', row);
    for (const { ordinal, primaryKey } of this.columns) {
      const cell = changes[ordinal];
      if (cell !== undefined && !primaryKey) row[ordinal] = cell;
    }
    this.#index('add', row);
  }

  delete(row: Row): void {
    this.rows.delete(row);
    this.#index('delete', row);
  }

  #keyOf(row: Row): string {
    return this.keyColumns.map((column) => cellOf(row, column)).join('\0');
  }

  #index(change: 'add' | 'delete', row: Row): void {
    if (this.keyColumns.length > 0) this.#byKey[change](this.#keyOf(row), row);
    for (const [ordinal, index] of this.#indexes) index[change](String(row[ordinal]), row);
  }
}
