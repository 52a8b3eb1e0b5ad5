import { decimal, fitsDouble, isLong } from './decimal.ts';

/** Each metadata type, with its type in a query's answer. */
const QUERY_TYPES = {
  STRING: 'Varchar',
  NUMBER: 'Numeric',
  DECIMAL: 'Numeric',
  INTEGER: 'Integer',
  LONG: 'BigInt',
  BOOLEAN: 'Bool',
  DATE: 'Date',
  DATE_TIME: 'TimestampTZ',
} as const;

export type QueryType = (typeof QUERY_TYPES)[keyof typeof QUERY_TYPES];

/** A stored value, in its one spelling: `7.5`, `true`, `2027-01-15`, `2027-01-15T10:00:00.000Z`. */
export type Cell = string | null;

/** A value as a test gives or gets it. A number too long for a double is text. */
export type Plain = string | number | bigint | boolean | null;

/** A metadata type that is not listed holds text. */
export function queryTypeOf(metadataType: string): QueryType {
  const types: Readonly<Record<string, QueryType>> = QUERY_TYPES;
  return types[metadataType] ?? 'Varchar';
}

export const isNumeric = (type: QueryType) => type === 'Numeric' || type === 'Integer' || type === 'BigInt';

function isRealDay(text: string): boolean {
  const day = text.slice(0, 10);
  // Date.parse rolls 30 February over into March.
  return new Date(day).getUTCDate() === Number(day.slice(8));
}

const DATE_TIME = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3})?Z$/;

/** Undefined if ingestion would not take the text as that type. */
export function cellOf(type: QueryType, text: string): string | undefined {
  switch (type) {
    case 'Varchar':
      return text;
    case 'Numeric':
      return decimal(text);
    case 'Integer':
    case 'BigInt':
      return isLong(text) ? decimal(text) : undefined;
    case 'Bool':
      return /^(?:true|false)$/i.test(text) ? text.toLowerCase() : undefined;
    case 'Date':
      return /^\d{4}-\d\d-\d\d$/.test(text) && isRealDay(text) ? text : undefined;
    case 'TimestampTZ':
      if (!DATE_TIME.test(text) || !isRealDay(text)) return undefined;
      return text.length === 20 ? `${text.slice(0, -1)}.000Z` : text;
  }
}

export function plainOf(type: QueryType, cell: Cell): Plain {
  if (cell === null) return null;
  if (type === 'Bool') return cell === 'true';
  return isNumeric(type) && fitsDouble(cell) ? Number(cell) : cell;
}
