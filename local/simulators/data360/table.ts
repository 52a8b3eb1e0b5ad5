import { type Cell, cellOf, type Plain, type QueryType, queryTypeOf } from './values.ts';

export interface FieldSpec {
  readonly name: string;
  /** A metadata type such as STRING, DECIMAL or DATE_TIME. */
  readonly type: string;
  readonly label?: string;
}

export interface Relation {
  readonly field: string;
  readonly to: string;
  readonly toField: string;
  readonly cardinality?: 'NTOONE' | 'ONETOONE';
}

/** A DLO, DMO or calculated insight, as its name ends in `__dll`, `__dlm` or `__cio`. */
export interface ObjectSpec {
  readonly name: string;
  readonly label?: string;
  readonly category?: string;
  readonly dataSpaces?: readonly string[];
  readonly fields: readonly FieldSpec[];
  readonly primaryKeys: readonly string[];
  readonly relations?: readonly Relation[];
}

export interface Column extends FieldSpec {
  readonly queryType: QueryType;
}

export type PlainRow = Readonly<Record<string, Plain>>;

export class Table {
  readonly spec: ObjectSpec;
  readonly columns: Column[] = [];
  /** A row is shorter than `columns` if it is older than the last of them. */
  readonly rows = new Map<string, readonly Cell[]>();
  /** Keys written since the SQL engine copied the table, with their old rows. Undefined with no copy. */
  changedKeys: Map<string, readonly Cell[] | undefined> | undefined;

  constructor(spec: ObjectSpec) {
    this.spec = spec;
    for (const field of spec.fields) this.addColumn(field);
  }

  isIn(dataSpace: string): boolean {
    return (this.spec.dataSpaces ?? ['default']).includes(dataSpace);
  }

  addColumn(field: FieldSpec): void {
    this.columns.push({ ...field, queryType: queryTypeOf(field.type) });
    this.changedKeys = undefined;
  }

  write(key: string, row: readonly Cell[] | undefined): void {
    if (this.changedKeys?.has(key) === false) this.changedKeys.set(key, this.rows.get(key));
    if (row) this.rows.set(key, row);
    else this.rows.delete(key);
  }

  keyOf(cells: readonly Cell[]): string {
    const { primaryKeys } = this.spec;
    return cells.filter((_, at) => primaryKeys.includes(this.columns[at]?.name ?? '')).join('\0');
  }

  cellsOf(row: PlainRow): Cell[] {
    const unknown = Object.keys(row).find((name) => !this.columns.some((column) => column.name === name));
    if (unknown) throw new Error(`The simulated ${this.spec.name} has no field ${unknown}.`);
    return this.columns.map(({ name, type, queryType }) => {
      const value = row[name] ?? null;
      const cell = value === null ? null : cellOf(queryType, String(value));
      if (cell === undefined) throw new Error(`${this.spec.name}.${name} is a ${type}, and ${value} is not.`);
      return cell;
    });
  }
}
