import { ExpressionError } from './values.ts';

export const DAY_MS = 86_400_000;
const DATE_LENGTH = 'YYYY-MM-DD'.length;
const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/;

export function hasTime(text: string): boolean {
  return text.length > DATE_LENGTH;
}

/** Milliseconds since 1970, or NaN. A time without an offset is UTC, never the machine's zone. */
export function readIso(text: string): number {
  const [, date, time = '00:00', offset = 'Z'] = ISO.exec(text) ?? [];
  if (date === undefined) return Number.NaN;
  // Date.parse rolls 30 February over into March.
  const dayExists = new Date(date).getUTCDate() === Number(date.slice(-2));
  return dayExists ? Date.parse(`${date}T${time}${offset}`) : Number.NaN;
}

export function instantOf(text: string): number {
  const instant = readIso(text);
  if (Number.isNaN(instant)) {
    throw new ExpressionError('A value is not a real date in ISO 8601 form. parseDate() reads other forms.');
  }
  return instant;
}

export function writeIso(instant: number, withTime: boolean): string {
  const date = new Date(instant);
  const year = date.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) throw new ExpressionError('A date falls outside the years 0 to 9999.');
  return withTime ? date.toISOString() : date.toISOString().slice(0, DATE_LENGTH);
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

export function zoneFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    const format =
      zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
    zoneFormats.set(timeZone, format);
    return format;
  } catch (cause) {
    throw new ExpressionError(`${timeZone} is not a time zone, such as Europe/Paris.`, { cause });
  }
}

/** A Date whose UTC fields show the clock in `zone`. A date without a time has no zone to leave. */
export function wallClock(text: string, zone?: string): Date {
  const instant = instantOf(text);
  if (zone === undefined || !hasTime(text)) return new Date(instant);
  const offset = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(zoneFormat(zone).format(instant));
  const [, sign = '+', hours = 0, minutes = 0, seconds = 0] = offset ?? [];
  const shift = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return new Date(sign === '+' ? instant + shift : instant - shift);
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** Seconds in a CEL duration such as `1h30m`. */
export function durationSeconds(text: string): number {
  if (!/^-?(\d+(\.\d+)?(h|ms|m|s))+$/.test(text)) {
    throw new ExpressionError(`${text} is not a duration, such as 1h30m.`);
  }
  const parts = [...text.matchAll(/([\d.]+)([a-z]+)/g)];
  const seconds = parts.reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
  return text.startsWith('-') ? -seconds : seconds;
}
