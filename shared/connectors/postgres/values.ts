import { hasTime, readIso } from '../../mapping/dates.ts';
import type { ScalarKind, Value } from '../../mapping/shape.ts';

/** `needs` ends the sentence "The column needs ...". */
export type Spelt = { readonly value: Value } | { readonly needs: string };
type Given = NonNullable<Value>;

export interface ColumnType {
  /** Undefined for a type that only the server can check. */
  readonly kind?: ScalarKind;
  spell(value: Given): Spelt;
}

export const NEW_COLUMN_TYPES: Readonly<Record<ScalarKind, string>> = {
  text: 'text',
  number: 'numeric',
  boolean: 'boolean',
  date: 'date',
  datetime: 'timestamp with time zone',
};

const INTEGER_BOUNDS: Readonly<Record<string, bigint>> = {
  smallint: 2n ** 15n,
  integer: 2n ** 31n,
  bigint: 2n ** 63n,
};

export function columnType(type: string): ColumnType {
  const name = type.replace(/\(.*\)/, '');
  const [size, scale] = type.match(/-?\d+/g)?.map(Number) ?? [];
  if (/^(text|citext|character|character varying)$/.test(name))
    return { kind: 'text', spell: (value) => spellText(value, size) };
  if (/^(numeric|smallint|integer|bigint|real|double precision)$/.test(name))
    return { kind: 'number', spell: (value) => spellNumber(value, name, size, scale) };
  if (/^timestamp with(out)? time zone$/.test(name))
    return { kind: 'datetime', spell: (value) => spellDatetime(value, size) };
  if (name === 'date') return { kind: 'date', spell: spellDate };
  if (name === 'boolean') return { kind: 'boolean', spell: spellBoolean };
  return { spell: (value) => (Array.isArray(value) ? { value } : spellText(value)) };
}

function spellText(given: Given, most = Number.POSITIVE_INFINITY): Spelt {
  const value = typeof given === 'object' ? JSON.stringify(given) : String(given);
  if (value.includes('\0') || !value.isWellFormed())
    return { needs: 'text with no NUL character and no half of a surrogate pair' };
  return value.length > most && [...value].length > most
    ? { needs: `at most ${most} characters` }
    : { value };
}

function spellBoolean(given: Given): Spelt {
  const text = String(given).toLowerCase();
  return text === 'true' || text === 'false' ? { value: text === 'true' } : { needs: 'true or false' };
}

/** PostgreSQL has no year 0. */
function instantOf(given: Given): number {
  return typeof given === 'string' && !given.startsWith('0000') ? readIso(given) : Number.NaN;
}

function spellDate(value: Given): Spelt {
  const isDate = !Number.isNaN(instantOf(value)) && !hasTime(String(value));
  return isDate ? { value } : { needs: 'a real date as YYYY-MM-DD, with no time' };
}

/** In UTC, which is then also what a column with no time zone holds. */
function spellDatetime(given: Given, places = 6): Spelt {
  const instant = instantOf(given);
  if (Number.isNaN(instant)) return { needs: 'a real date and time in ISO 8601 form' };
  const fraction = /\.(\d*[1-9])/.exec(String(given))?.[1] ?? '';
  if (fraction.length > places) return { needs: `a time with at most ${places} decimal places` };
  return { value: `${new Date(instant).toISOString().slice(0, -4)}${fraction.padEnd(3, '0')}Z` };
}

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

/** With no exponent, and no zeros at either end. */
function decimalOf(given: Given) {
  const match = typeof given === 'object' ? null : DECIMAL.exec(String(given).trim());
  if (!match) return undefined;
  const [, sign, before = '', after = '', exponent = '0'] = match;
  const point = before.length + Number(exponent);
  const digits = '0'.repeat(Math.max(0, -point)) + (before + after).padEnd(point, '0');
  const whole = digits.slice(0, Math.max(0, point)).replace(/^0+/, '');
  const fraction = /^\d*[1-9]/.exec(digits.slice(Math.max(0, point)))?.[0] ?? '';
  const minus = sign === '-' && whole + fraction ? '-' : '';
  return { whole, fraction, text: `${minus}${whole || '0'}${fraction && `.${fraction}`}` };
}

/** The server would round what does not fit, and say nothing. A number that a double cannot hold stays text. */
function spellNumber(given: Given, type: string, precision: number | undefined, scale = 0): Spelt {
  const decimal = decimalOf(given);
  if (!decimal) return { needs: 'a number' };
  const { whole, fraction, text } = decimal;
  const bound = INTEGER_BOUNDS[type];
  if (bound && (fraction || BigInt(text) < -bound || BigInt(text) >= bound))
    return { needs: `a whole number from ${-bound} to ${bound - 1n}` };
  if (precision && (fraction.length > scale || whole.length > precision - scale))
    return { needs: `at most ${precision - scale} digits before the point and ${scale} after it` };
  const number = Number(text);
  const isDouble = decimalOf(number)?.text === text;
  const isSingle = isDouble && (Math.fround(number) === number || Number(number.toPrecision(6)) === number);
  if ((type === 'double precision' && !isDouble) || (type === 'real' && !isSingle))
    return { needs: 'a number with fewer digits' };
  return { value: isDouble ? number : text };
}
