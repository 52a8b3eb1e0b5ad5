import { readIso, wallClock, writeIso } from './dates.ts';
import { ExpressionError } from './values.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);

/** A token stands for the characters `from` to `to` of an ISO 8601 datetime. */
interface Token {
  readonly from: number;
  readonly to: number;
  readonly unpadded?: true;
  readonly names?: readonly string[];
}

const BLANK = '0000-01-01T00:00:00.000Z';
const [YEAR, MONTH, DAY, HOUR] = [0, 5, 8, 11];

const TOKENS = new Map<string, Token>([
  ['yyyy', { from: YEAR, to: 4 }],
  ['MMMM', { from: MONTH, to: 7, names: MONTHS }],
  ['MMM', { from: MONTH, to: 7, names: MONTHS.map((month) => month.slice(0, 3)) }],
  ['MM', { from: MONTH, to: 7 }],
  ['M', { from: MONTH, to: 7, unpadded: true }],
  ['dd', { from: DAY, to: 10 }],
  ['d', { from: DAY, to: 10, unpadded: true }],
  ['HH', { from: HOUR, to: 13 }],
  ['H', { from: HOUR, to: 13, unpadded: true }],
  ['mm', { from: 14, to: 16 }],
  ['ss', { from: 17, to: 19 }],
  ['SSS', { from: 20, to: 23 }],
]);

/** Tokens, and the text between them. */
export function splitPattern(pattern: string): (Token | string)[] {
  return [...pattern.matchAll(/'([^']*)'|([A-Za-z])\2*|./gs)].map(([piece, quoted, letter]) => {
    if (letter === undefined || piece === 'T' || piece === 'Z') return quoted ?? piece;
    const token = TOKENS.get(piece);
    if (token) return token;
    throw new ExpressionError(`A date pattern has no ${piece}. It has ${[...TOKENS.keys()].join(', ')}.`);
  });
}

export function formatDate(text: string, pattern: string, zone?: string): string {
  const iso = writeIso(wallClock(text, zone).getTime(), true);
  const write = (token: Token): string => {
    const digits = iso.slice(token.from, token.to);
    return token.names?.[Number(digits) - 1] ?? (token.unpadded ? String(Number(digits)) : digits);
  };
  return splitPattern(pattern)
    .map((piece) => (typeof piece === 'string' ? piece : write(piece)))
    .join('');
}

function toRegex(piece: Token | string): string {
  if (typeof piece === 'string') return piece.replace(/[^\w\s]/g, '\\$&');
  if (piece.names) return `(${piece.names.join('|')})`;
  return piece.unpadded ? '(\\d{1,2})' : `(\\d{${piece.to - piece.from}})`;
}

interface DateReader {
  readonly regex: RegExp;
  readonly tokens: readonly Token[];
  readonly withTime: boolean;
}

const readers = new Map<string, DateReader>();

export function dateReader(pattern: string): DateReader {
  const known = readers.get(pattern);
  if (known) return known;
  const pieces = splitPattern(pattern);
  const tokens = pieces.filter((piece) => typeof piece !== 'string');
  if (![YEAR, MONTH, DAY].every((from) => tokens.some((token) => token.from === from))) {
    throw new ExpressionError('The pattern of parseDate() needs a year (yyyy), a month (MM) and a day (dd).');
  }
  const regex = new RegExp(`^${pieces.map(toRegex).join('')}$`, 'i');
  const reader = { regex, tokens, withTime: tokens.some((token) => token.from >= HOUR) };
  readers.set(pattern, reader);
  return reader;
}

export function parseDate(text: string, pattern: string): string | null {
  if (text.trim() === '') return null;
  const { regex, tokens, withTime } = dateReader(pattern);
  const found = regex.exec(text.trim());
  let iso = BLANK;
  for (const [at, { from, to, names }] of tokens.entries()) {
    const written = found?.[at + 1]?.toLowerCase() ?? '';
    const digits = names ? String(names.findIndex((name) => name.toLowerCase() === written) + 1) : written;
    iso = iso.slice(0, from) + digits.padStart(to - from, '0') + iso.slice(to);
  }
  const instant = found ? readIso(iso) : Number.NaN;
  if (Number.isNaN(instant)) throw new ExpressionError(`A value is not a real date of the form ${pattern}.`);
  return writeIso(instant, withTime);
}
