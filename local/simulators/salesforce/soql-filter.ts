import type { Call } from './draft.ts';
import { badRequest } from './errors.ts';
import { longId } from './ids.ts';
import { fieldToRead } from './request.ts';
import { comparable, type Field, familyOf, type Row, type Value } from './schema.ts';
import { type Comparison, type Condition, type Literal, malformed } from './soql.ts';
import type { Table } from './table.ts';
import { readDate, readDatetime } from './values.ts';

interface Candidates {
  readonly count: number;
  readonly rows: () => Row[];
}

export interface Filter {
  readonly matches: (row: Row) => boolean;
  /** A superset of the matching rows, when an index can give one. */
  readonly candidates?: Candidates;
}

const MOST_LITERAL_CHARACTERS = 4000;
const ESCAPES = new Map(
  Object.entries({ n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', '"': '"', "'": "'", '\\': '\\' }),
);
const ORDER_TESTS: Readonly<Record<string, (order: number) => boolean>> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function compareValues(a: NonNullable<Value>, b: NonNullable<Value>): number {
  return Number(a > b) - Number(a < b);
}

export function parentOf({ org, user }: Call, table: Table, relationshipName: string) {
  const lookup = table.relationship(relationshipName, user);
  const parents = lookup?.referenceTo.map((name) => org.table(name)).find(Boolean);
  if (!lookup || !parents)
    throw badRequest('INVALID_FIELD', `Didn't understand relationship '${relationshipName}' in field path.`);
  const read = (row: Row) => parents.rows.get(String(row[lookup.name]));
  return { lookup, name: lookup.relationshipName ?? relationshipName, table: parents, read };
}

/** A field of the row or of an ancestor, read in the form in which it is compared. */
export function column(call: Call, table: Table, path: string): { field: Field; read: (row: Row) => Value } {
  const [name = '', ...rest] = path.split('.');
  if (rest.length === 0) {
    const field = fieldToRead(call, table, name);
    if (!field.filterable || familyOf(field) === 'compound')
      throw badRequest(
        'INVALID_FIELD',
        `field '${field.name}' can not be filtered or sorted in a query call`,
      );
    return { field, read: (row) => comparable(field, row[field.name]) };
  }
  const parent = parentOf(call, table, name);
  const { field, read } = column(call, parent.table, rest.join('.'));
  return {
    field,
    read: (row) => {
      const parentRow = parent.read(row);
      return parentRow ? read(parentRow) : null;
    },
  };
}

function readEscape(sequence: string): string {
  if (sequence.length === 6) return String.fromCharCode(Number.parseInt(sequence.slice(2), 16));
  const character = ESCAPES.get(sequence.slice(1).toLowerCase());
  if (character === undefined)
    throw malformed(`Invalid string literal: illegal character sequence '${sequence}'`);
  return character;
}

function unquotedValue(field: Field, text: string): Value | undefined {
  const family = familyOf(field);
  if (/^null$/i.test(text)) return family === 'boolean' ? false : null;
  if (family === 'boolean' && /^(true|false)$/i.test(text)) return /^true$/i.test(text);
  if (family === 'number' && /^[+-]?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (family === 'date') return readDate(text);
  return family === 'datetime' ? readDatetime(text) : undefined;
}

function quotedValue(field: Field, escaped: string): Value | undefined {
  const text = escaped.replace(/\\u[0-9a-f]{4}|\\./gi, readEscape);
  if (text.length > MOST_LITERAL_CHARACTERS) throw malformed('A string literal is too long.');
  if (familyOf(field) === 'text') return comparable(field, text);
  if (familyOf(field) !== 'id') return undefined;
  const id = text === '' ? null : longId(text);
  if (id === undefined) throw badRequest('INVALID_QUERY_FILTER_OPERATOR', `invalid ID field: ${text}`);
  return id;
}

function literalValue(field: Field, { quoted, text }: Literal): Value {
  const value = quoted ? quotedValue(field, text) : unquotedValue(field, text);
  if (value !== undefined) return value;
  throw badRequest(
    'INVALID_FIELD',
    `value of filter criterion for field '${field.name}' must be of type ${field.type}`,
  );
}

function likePattern(field: Field, literal: Literal | undefined): RegExp {
  if (familyOf(field) !== 'text' || !literal?.quoted)
    throw badRequest('INVALID_QUERY_FILTER_OPERATOR', `invalid operator on ${field.type} field`);
  const source = literal.text.replace(/\\u[0-9a-f]{4}|\\.|%+|./gis, (piece) => {
    if (piece.startsWith('%')) return '.*';
    if (piece === '_') return '.';
    const isEscape = piece.length > 1 && !/[%_]$/.test(piece);
    return (isEscape ? readEscape(piece) : piece.slice(-1)).replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
  });
  return new RegExp(`^${source}$`, field.caseSensitive ? 's' : 'is');
}

function indexedRows(call: Call, table: Table, path: string, values: readonly Value[]): Candidates {
  const [name = '', ...rest] = path.split('.');
  const parent = rest.length > 0 ? parentOf(call, table, name) : undefined;
  const field = parent?.lookup ?? fieldToRead(call, table, name);
  const parentRows = parent && indexedRows(call, parent.table, rest.join('.'), values).rows();
  const keys = parentRows?.map(({ Id }) => Id) ?? values;
  return {
    count: keys.reduce((sum: number, key) => sum + table.count(field, key), 0),
    rows: () => keys.flatMap((key) => table.find(field, key)),
  };
}

function comparisonFilter(call: Call, table: Table, { path, operator, literals }: Comparison): Filter {
  const { field, read } = column(call, table, path);
  const whenFilled = (test: (value: NonNullable<Value>) => boolean) => (row: Row) => {
    const value = read(row);
    return value !== null && test(value);
  };
  if (operator === 'LIKE') {
    const pattern = likePattern(field, literals[0]);
    return { matches: whenFilled((value) => pattern.test(String(value))) };
  }
  const values = new Set(literals.map((literal) => literalValue(field, literal)));
  const orderTest = ORDER_TESTS[operator];
  if (orderTest) {
    const [bound = null] = values;
    if (bound === null) throw badRequest('INVALID_QUERY_FILTER_OPERATOR', 'invalid operator on null');
    const isInRange = (value: Value) => value !== null && orderTest(compareValues(value, bound));
    const stamps = path === 'SystemModstamp' ? table.distinct(field).filter(isInRange) : undefined;
    return { matches: whenFilled(isInRange), candidates: stamps && indexedRows(call, table, path, stamps) };
  }
  const isIndexed = !values.has(null) && field.type !== 'boolean';
  return {
    matches: (row) => values.has(read(row)),
    candidates: isIndexed ? indexedRows(call, table, path, [...values]) : undefined,
  };
}

/** Null is a value like any other here, so `!=` and NOT IN match a row that has none. */
export function compileFilter(call: Call, table: Table, condition: Condition): Filter {
  if (condition.kind === 'comparison') return comparisonFilter(call, table, condition);
  if (condition.kind === 'NOT') {
    const { matches } = compileFilter(call, table, condition.operand);
    return { matches: (row) => !matches(row) };
  }
  const filters = condition.operands.map((operand) => compileFilter(call, table, operand));
  const lookups = filters.flatMap(({ candidates }) => candidates ?? []);
  if (condition.kind === 'AND') {
    const [narrowest] = lookups.toSorted((a, b) => a.count - b.count);
    return { matches: (row) => filters.every(({ matches }) => matches(row)), candidates: narrowest };
  }
  const union = {
    count: lookups.reduce((sum, { count }) => sum + count, 0),
    rows: () => [...new Set(lookups.flatMap(({ rows }) => rows()))],
  };
  return {
    matches: (row) => filters.some(({ matches }) => matches(row)),
    candidates: lookups.length === filters.length ? union : undefined,
  };
}
