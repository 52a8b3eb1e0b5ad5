import { DatabaseSync, type SQLOutputValue } from 'node:sqlite';
import { scaled, unscaled } from './decimal.ts';
import { badQuery, requireOneSelect, tablesNamed, typedValue, withCastsAsCalls, wordsOf } from './dialect.ts';
import { EngineNumbers } from './engine-numbers.ts';
import type { Table } from './table.ts';
import { type Cell, cellOf, isNumeric, type QueryType } from './values.ts';

export interface SqlParameter {
  readonly name: string;
  readonly type: string;
  readonly value: string | null;
}

export interface Result {
  readonly columns: readonly { name: string; type: QueryType; nullable: boolean }[];
  readonly rowCount: number;
  /** Rows as JSON text, since their numbers can be longer than JSON.stringify can write. */
  json(from: number, count: number): string[];
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

function affinityOf(type: QueryType): string {
  // REAL would round a long integer, and NUMERIC would turn a whole stand-in into one. BLOB converts nothing.
  if (type === 'Numeric') return 'BLOB';
  return isNumeric(type) || type === 'Bool' ? 'INTEGER' : 'TEXT';
}

/** An expression has no declared type in SQLite, so its values tell. */
function typeOfValues(rows: readonly SQLOutputValue[][], at: number): QueryType {
  const values = rows.map((row) => row[at]).filter((value) => value !== null);
  const allAre = (type: QueryType) => values.every((value) => cellOf(type, String(value)) === value);
  if (values.length === 0) return 'Varchar';
  if (values.every((value) => typeof value === 'bigint')) return 'BigInt';
  if (values.every((value) => typeof value !== 'string')) return 'Numeric';
  return (['TimestampTZ', 'Date'] as const).find(allAre) ?? 'Varchar';
}

/** Runs SQL on SQLite, over copies of the tables that are brought up to date when a query names them. */
export class SqlEngine {
  readonly #database = new DatabaseSync(':memory:');
  readonly #numbers = new EngineNumbers();

  constructor() {
    const database = this.#database;
    database.exec('PRAGMA case_sensitive_like = ON; PRAGMA temp_store = MEMORY');
    database.function('convert_to', { useBigIntArguments: true, deterministic: true }, (type, value) =>
      this.#typed(String(type), value === null ? null : this.#textOf(value)),
    );
    // The total travels as text, which is all that can carry 38 digits between the steps.
    const add = (sign: bigint) => (total: string | null, value: SQLOutputValue) =>
      value === null ? total : String(BigInt(total ?? 0) + sign * this.#scaled(value));
    database.aggregate<string | null>('sum', {
      useBigIntArguments: true,
      start: null,
      step: add(1n),
      inverse: add(-1n),
      result: (total) => (total === null ? null : this.#numbers.toEngine(unscaled(BigInt(total)))),
    });
  }

  run(sql: string, given: readonly SqlParameter[], visible: readonly Table[], exactCase: boolean): Result {
    const translated = withCastsAsCalls(sql);
    const words = wordsOf(translated);
    requireOneSelect(words);
    const tables = tablesNamed(words, visible, exactCase);
    const values = new Map(given.map(({ name, type, value }) => [`:${name}`, this.#typed(type, value)]));
    const unbound = words.find((word) => /^:\w/.test(word) && !values.has(word));
    if (unbound) throw badQuery(`No value was given for the parameter ${unbound}`);
    for (const table of tables) this.#copy(table);

    const { rows, origins } = this.#select(translated, Object.fromEntries(values));
    const columns = origins.map(({ name, table: tableName, column }, at) => {
      const table = tables.find(({ spec }) => spec.name === tableName);
      const type = table?.columns.find((one) => one.name === column)?.queryType ?? typeOfValues(rows, at);
      const isKey = table?.spec.primaryKeys.includes(column ?? '');
      return { name, type, nullable: !isKey || rows.some((row) => row[at] === null) };
    });
    const rowJson = (row: SQLOutputValue[]) =>
      columns.map(({ type }, at) => this.#json(type, row[at] ?? null));
    const json = (from: number, count: number) =>
      rows.slice(from, from + count).map((row) => `[${rowJson(row)}]`);
    return { columns, rowCount: rows.length, json };
  }

  #select(sql: string, values: Record<string, SQLOutputValue>) {
    this.#database.exec('PRAGMA query_only = ON');
    try {
      const statement = this.#database.prepare(sql);
      statement.setReadBigInts(true);
      statement.setReturnArrays(true);
      statement.setAllowUnknownNamedParameters(true);
      return { rows: statement.all(values) as unknown as SQLOutputValue[][], origins: statement.columns() };
    } catch (error) {
      throw badQuery(error instanceof Error ? error.message : String(error));
    } finally {
      this.#database.exec('PRAGMA query_only = OFF');
    }
  }

  #copy(table: Table): void {
    const database = this.#database;
    const { columns, rows, changedKeys, spec } = table;
    const name = quoted(spec.name);
    const keyAt = spec.primaryKeys.map((key) => columns.findIndex((column) => column.name === key));
    const keys = spec.primaryKeys.map(quoted);
    if (!changedKeys) {
      const declared = columns.map((column) => `${quoted(column.name)} ${affinityOf(column.queryType)}`);
      database.exec(`DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${declared}, UNIQUE (${keys}))`);
    }
    const insert = database.prepare(`INSERT INTO ${name} VALUES (${columns.map(() => '?')})`);
    const remove = database.prepare(`DELETE FROM ${name} WHERE (${keys}) IS (${keys.map(() => '?')})`);
    const engineRow = (row: readonly Cell[]) =>
      columns.map(({ queryType }, at) => this.#toEngine(queryType, row[at] ?? null));
    database.exec('BEGIN');
    for (const [key, before] of changedKeys ?? []) {
      const copied = before && engineRow(before);
      if (copied) remove.run(...keyAt.map((at) => copied[at] ?? null));
      const row = rows.get(key);
      if (row) insert.run(...engineRow(row));
    }
    if (!changedKeys) for (const row of rows.values()) insert.run(...engineRow(row));
    database.exec('COMMIT');
    table.changedKeys = new Map();
  }

  #typed(typeName: string, text: string | null): SQLOutputValue {
    if (text === null) return null;
    const { type, cell } = typedValue(typeName, text);
    return this.#toEngine(type, cell);
  }

  #toEngine(type: QueryType, cell: Cell): SQLOutputValue {
    if (cell === null) return null;
    if (type === 'Bool') return cell === 'true' ? 1n : 0n;
    return isNumeric(type) ? this.#numbers.toEngine(cell) : cell;
  }

  #textOf(value: SQLOutputValue): string {
    return typeof value === 'number' || typeof value === 'bigint'
      ? this.#numbers.fromEngine(value)
      : String(value);
  }

  #scaled(value: SQLOutputValue): bigint {
    const size = typeof value === 'string' ? undefined : scaled(this.#textOf(value));
    if (size === undefined) throw badQuery('sum takes only numbers');
    return size;
  }

  #json(type: QueryType, value: SQLOutputValue): string {
    if (value === null) return 'null';
    const text = this.#textOf(value);
    if (type === 'Bool') return String(text !== '0');
    if (type === 'TimestampTZ') return JSON.stringify(text.replace(/(?:\.000)?Z$/, '+00:00'));
    if (!isNumeric(type) || !Number.isFinite(Number(text))) return JSON.stringify(text);
    return type === 'Numeric' && !/[.e]/.test(text) ? `${text}.0` : text;
  }
}
