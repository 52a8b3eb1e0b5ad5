import { makeId } from './ids.ts';
import {
  comparable,
  type Describe,
  type Field,
  type FieldDraft,
  fieldSchema,
  type ProvidedObject,
  type Row,
  type Value,
  type Values,
} from './schema.ts';

/** `service` holds the client's credentials; `ordinary` is everybody else. */
export type User = 'service' | 'ordinary';

/** Most keys have one row, and a Set for each would cost more than the rows do. */
type Index = Map<Value, string | Set<string>>;

function addToIndex(index: Index, key: Value, id: string): void {
  const held = index.get(key);
  if (held instanceof Set) held.add(id);
  else if (key !== null) index.set(key, held === undefined ? id : new Set([held, id]));
}

function removeFromIndex(index: Index, key: Value, id: string): void {
  const held = index.get(key);
  if (held instanceof Set) held.delete(id);
  if (!(held instanceof Set) || held.size === 0) index.delete(key);
}

function defaultOf(field: Field): Value {
  if (field.type === 'boolean') return field.defaultValue ?? false;
  return field.defaultValue ?? field.picklistValues.find(({ defaultValue }) => defaultValue)?.value ?? null;
}

/** One object's schema and rows, those in the recycle bin included. A row is replaced, never changed. */
export class Table {
  readonly name: string;
  readonly rows = new Map<string, Row>();
  /** A new row before any value is written to it. */
  defaults: Readonly<Values> = {};
  requiredFields: readonly Field[] = [];
  uniqueFields: readonly Field[] = [];
  countryCodeFields: readonly Field[] = [];
  schemaModifiedAt = Date.UTC(2020, 0);

  readonly schema: Describe;
  readonly listsEveryRecordType: boolean;
  readonly #fields = new Map<string, Field>();
  readonly #relationships = new Map<string, Field>();
  readonly #hidden = new Set<string>();
  readonly #indexes = new Map<Field, Index>();
  #serial = 0;

  constructor({ describe, listsEveryRecordType }: ProvidedObject) {
    this.name = describe.name;
    this.schema = describe;
    this.listsEveryRecordType = listsEveryRecordType;
    this.#readSchema();
  }

  field(name: string, user: User = 'ordinary'): Field | undefined {
    return this.#ifVisible(this.#fields.get(name) ?? this.#fields.get(name.toLowerCase()), user);
  }

  /** The lookup field behind a name such as `Account` or `Thing__r`. */
  relationship(name: string, user: User): Field | undefined {
    return this.#ifVisible(this.#relationships.get(name.toLowerCase()), user);
  }

  visibleFields(user: User): Field[] {
    return this.schema.fields.filter((field) => this.#ifVisible(field, user));
  }

  hide(field: Field, hidden: boolean, now: number): void {
    if (hidden) this.#hidden.add(field.name);
    else this.#hidden.delete(field.name);
    this.#noteSchemaChange(now);
  }

  change(field: Field, patch: Partial<FieldDraft>, now: number): void {
    Object.assign(field, fieldSchema.parse({ ...field, ...patch, name: field.name }));
    this.#indexes.delete(field);
    this.#readSchema();
    this.#noteSchemaChange(now);
  }

  nextId(): string {
    return makeId(this.schema.keyPrefix ?? '', ++this.#serial);
  }

  /** Stores a row, or with none removes it for good. */
  put(id: string, row: Row | undefined): void {
    const old = this.rows.get(id);
    for (const [field, index] of this.#indexes) {
      if (old?.[field.name] === row?.[field.name]) continue;
      removeFromIndex(index, comparable(field, old?.[field.name]), id);
      addToIndex(index, comparable(field, row?.[field.name]), id);
    }
    if (row) this.rows.set(id, row);
    else this.rows.delete(id);
  }

  /** The rows that hold a value, in the bin or not. A field is indexed when it is first searched. */
  find(field: Field, value: Value | undefined): Row[] {
    const held = this.#idsHolding(field, value);
    const ids = typeof held === 'string' ? [held] : [...(held ?? [])];
    return ids.map((id) => this.rows.get(id)).filter((row) => row !== undefined);
  }

  findLive(field: Field, value: Value | undefined): Row[] {
    return this.find(field, value).filter((row) => !row.IsDeleted);
  }

  /** How many rows `find` would give at most, without reading them. */
  count(field: Field, value: Value): number {
    const held = this.#idsHolding(field, value);
    return typeof held === 'string' ? 1 : (held?.size ?? 0);
  }

  /** The different values that rows hold in a field, as they are compared. */
  distinct(field: Field): Value[] {
    return [...this.#index(field).keys()];
  }

  #idsHolding(field: Field, value: Value | undefined): string | Set<string> | undefined {
    return field.type === 'id' ? String(value) : this.#index(field).get(comparable(field, value));
  }

  #index(field: Field): Index {
    let index = this.#indexes.get(field);
    if (index) return index;
    index = new Map();
    for (const row of this.rows.values()) addToIndex(index, comparable(field, row[field.name]), row.Id);
    this.#indexes.set(field, index);
    return index;
  }

  #ifVisible(field: Field | undefined, user: User): Field | undefined {
    return field && user === 'service' && this.#hidden.has(field.name) ? undefined : field;
  }

  #readSchema(): void {
    const { fields } = this.schema;
    for (const field of fields) {
      this.#fields.set(field.name, field).set(field.name.toLowerCase(), field);
      if (field.relationshipName) this.#relationships.set(field.relationshipName.toLowerCase(), field);
    }
    this.defaults = Object.fromEntries(fields.map((field) => [field.name, defaultOf(field)]));
    this.requiredFields = fields.filter((field) => !field.nillable && (field.createable || field.updateable));
    this.uniqueFields = fields.filter((field) => field.unique);
    this.countryCodeFields = fields.filter(
      ({ name, type }) => type === 'picklist' && /CountryCode$/.test(name),
    );
  }

  /** HTTP dates have whole seconds, so a change is dated after any that a client could hold. */
  #noteSchemaChange(now: number): void {
    this.schemaModifiedAt = Math.max(now - (now % 1000), this.schemaModifiedAt) + 1000;
  }
}
