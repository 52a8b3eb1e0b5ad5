import { hasTime, readIso } from '../../mapping/dates.ts';
import type { ScalarKind, Value } from '../../mapping/shape.ts';
import type { Cell } from './query.ts';

/** The service's numbers are decimals of 38 digits, 18 of them after the point. */
const SCALE = 18;
const WHOLE_DIGITS = 20;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;

export const EXPECTED: Readonly<Record<ScalarKind, string>> = {
  text: 'text',
  number: `a number with at most ${WHOLE_DIGITS} digits before the point`,
  boolean: 'true or false',
  date: 'a real date, written YYYY-MM-DD',
  datetime: 'a real date and time in ISO 8601',
};

/** Plain decimal text, where a double would lose a digit or be written with an exponent. */
function toNumber(text: string): Cell | undefined {
  const [, sign, whole, fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = BigInt(whole + fraction);
  const shift = SCALE + Number(exponent) - fraction.length;
  const unit = 10n ** BigInt(Math.abs(shift));
  const scaled = String(shift >= 0 ? digits * unit : (digits + unit / 2n) / unit).padStart(SCALE + 1, '0');
  if (scaled.length > WHOLE_DIGITS + SCALE) return undefined;
  const size = `${scaled.slice(0, -SCALE)}.${scaled.slice(-SCALE)}`.replace(/\.?0*$/, '');
  const decimal = sign === '-' && size !== '0' ? `-${size}` : size;
  return String(Number(decimal)) === decimal ? Number(decimal) : decimal;
}

function toDateTime(text: string): string | undefined {
  const time = new Date(readIso(text)).toJSON();
  return /^\d{4}-/.test(time ?? '') ? time : undefined;
}

/** The day as written: it never passes through a time zone. */
function toDate(text: string): string | undefined {
  if (Number.isNaN(readIso(text))) return undefined;
  return hasTime(text) ? text.slice(0, 'YYYY-MM-DD'.length) : text;
}

const TRUTHS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

const CONVERTERS = {
  number: toNumber,
  boolean: (text: string) => TRUTHS.get(text.toLowerCase()),
  date: toDate,
  datetime: toDateTime,
};

/** The value as Data 360 would store it, so that equal values hash alike. Undefined if it would be dropped. */
export function toCell(kind: ScalarKind, value: Value): Cell | undefined {
  if (value === null || value === '') return null;
  if (typeof value === 'object') {
    if (value.length === 0) return null;
    return kind === 'text' ? JSON.stringify(value) : undefined;
  }
  if (kind === 'text') return String(value).toWellFormed();
  if (kind === 'number' && Number.isSafeInteger(value)) return value;
  const text = String(value).trim();
  return text === '' ? null : CONVERTERS[kind](text);
}
