import { type Failed, failed } from '../../engine/failure.ts';
import type { Value } from '../../mapping/shape.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import type { Column } from './columns.ts';
import { isXmlText } from './soap.ts';
import { wallTime } from './time.ts';

export interface Field extends Column {
  readonly choices?: readonly string[];
  /** It cannot be cleared, so a null leaves it alone. */
  readonly keepsValue?: boolean;
}

const MEND = 'Correct it in the source, or convert it in the mapping.';
const FIXED_LENGTHS: Partial<Record<Column['type'], number>> = { EmailAddress: 254, Phone: 50, Locale: 5 };

// Looser than Marketing Cloud's own rule, which has the last word.
const EMAIL = /^[^\s@,;<>]+@[^\s@,;<>.]+(\.[^\s@,;<>.]+)+$/;
const DECIMAL = /^([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*))?$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;
const plainNumber = new Intl.NumberFormat('en', { useGrouping: false, maximumFractionDigits: 20 });

export function isAddress(text: string): boolean {
  return EMAIL.test(text);
}

/** The message follows the field's name, and never quotes the value. */
export function refuse(field: string, code: string, message: string): Failed {
  return failed({ kind: 'permanent', code, field, message: `${field} ${message}` });
}

function toInteger(text: string): string | undefined {
  const number = DECIMAL.test(text) ? Number(text) : Number.NaN;
  return (number | 0) === number ? String(number) : undefined;
}

function toDecimal(text: string, { maxLength = 38, scale = 0 }: Field): string | undefined {
  const [, sign, whole = '', fraction] = DECIMAL.exec(text) ?? [];
  if (sign === undefined || whole.length > maxLength - scale) return undefined;
  return `${sign === '-' ? sign : ''}${whole || 0}${fraction ? `.${fraction}` : ''}`;
}

/** A day stays that day. An instant becomes the server's wall time, which is what a marketer sees. */
function toDate(text: string): string | undefined {
  const [, day = '', time, zone = 'Z'] = DATE.exec(text) ?? [];
  if (day < '1753' || new Date(day).toJSON()?.slice(0, 10) !== day) return undefined;
  if (!time) return `${day}T00:00:00`;
  const instant = Date.parse(`${day}T${time}${zone}`);
  return Number.isNaN(instant) ? undefined : wallTime(instant).slice(0, 19);
}

function toBoolean(text: string): string | undefined {
  if (/^(true|1)$/i.test(text)) return 'true';
  return /^(false|0)$/i.test(text) ? 'false' : undefined;
}

type Reader = readonly [read: (text: string, field: Field) => string | undefined, expected: string];

const READERS: Partial<Record<Column['type'], Reader>> = {
  Number: [toInteger, 'a whole number that fits in 32 bits'],
  Decimal: [toDecimal, "a number within the field's precision"],
  Date: [toDate, 'a real date from 1753 on, in ISO 8601'],
  Boolean: [toBoolean, 'true or false'],
  EmailAddress: [(text) => (isAddress(text) ? text : undefined), 'a valid email address'],
};

/** The text to send, or null. Undefined means "leave it out". */
export function convertValue(field: Field, value: Value): string | null | undefined | Failed {
  const { name, type, choices } = field;
  if (typeof value === 'object' && value !== null)
    return refuse(name, 'INVALID_VALUE', 'must be one value, not a list: pick one with [0] or join them.');
  const written = typeof value === 'number' ? plainNumber.format(value) : String(value ?? '');
  const text = type === 'Text' && !choices ? written : written.trim();
  if (text === '') return emptyValue(field);
  if (!isXmlText(text)) return refuse(name, 'CONTROL_CHARACTER', `holds a control character. ${MEND}`);

  const most = FIXED_LENGTHS[type] ?? (type === 'Text' ? field.maxLength : undefined);
  if (most !== undefined && text.length > most) {
    const remedy = 'Shorten it in the source, or truncate it in the mapping.';
    return refuse(
      name,
      'TOO_LONG',
      `has ${text.length} characters, and Marketing Cloud takes ${most}. ${remedy}`,
    );
  }
  if (choices) {
    const choice = choices.find((one) => one.toLowerCase() === text.toLowerCase());
    const expected = `must be one of ${choices.join(', ')}.${didYouMean(text, choices)}`;
    return choice ?? refuse(name, 'INVALID_VALUE', expected);
  }
  const [read, expected] = READERS[type] ?? [];
  return read ? (read(text, field) ?? refuse(name, 'INVALID_VALUE', `must be ${expected}. ${MEND}`)) : text;
}

function emptyValue({
  name,
  required,
  primaryKey,
  defaultValue,
  keepsValue,
}: Field): null | undefined | Failed {
  if (!required && !primaryKey) return keepsValue ? undefined : null;
  if (defaultValue && !primaryKey) return undefined;
  const remedy = 'Fill it in the source, give it a default in the mapping, or filter such records out.';
  return refuse(name, 'REQUIRED', `is required, but has no value. ${remedy}`);
}
