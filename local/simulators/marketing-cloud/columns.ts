import type { FIELD_TYPES } from './message-schema.ts';
import type { Switches } from './switches.ts';
import { americanTime, hasOffset, parseAmericanTime, parseIsoTime } from './time.ts';

export interface ColumnDefinition {
  readonly name: string;
  /** Text, unless given. */
  readonly type?: (typeof FIELD_TYPES)[number];
  /** For a Decimal, the precision. */
  readonly maxLength?: number;
  readonly scale?: number;
  readonly primaryKey?: boolean;
  readonly required?: boolean;
  readonly defaultValue?: string;
}

/** A Date is kept as an instant, and a Decimal as text with all its decimals. */
export type Cell = string | number | boolean | null;

export const FIXED_LENGTHS: Readonly<Record<string, number>> = { EmailAddress: 254, Phone: 50, Locale: 5 };

export function isEmailAddress(text: string): boolean {
  return text.length <= 254 && /^[^\s@<>(),;:"]+@[^\s@<>(),;:".]+(\.[^\s@<>(),;:".]+)+$/.test(text);
}

function parseDecimal({ maxLength = 18, scale = 0 }: ColumnDefinition, text: string): string | undefined {
  const [, sign, whole = '', fraction = ''] = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?$/.exec(text) ?? [];
  if (sign === undefined) return undefined;
  const units = (BigInt(whole + fraction.padEnd(scale + 1, '0').slice(0, scale + 1)) + 5n) / 10n;
  if (String(units).length > maxLength) return undefined;
  const digits = String(units).padStart(scale + 1, '0');
  const unsigned = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return sign === '-' && units > 0n ? `-${unsigned}` : unsigned;
}

export function parseDate(text: string, { rowDateOffsetIs }: Switches): number | undefined {
  if (rowDateOffsetIs === 'refused' && hasOffset(text)) return undefined;
  return parseIsoTime(text, rowDateOffsetIs === 'converted') ?? parseAmericanTime(text);
}

/** Undefined when the text is not of the column's type. Length is not checked. */
export function parseCell(column: ColumnDefinition, text: string, switches: Switches): Cell | undefined {
  const isZero = text === '' && switches.emptyValueIsZero;
  switch (column.type) {
    case 'Number': {
      const value = isZero || /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
      const limit = 2 ** (switches.numberBits - 1);
      return value >= -limit && value < limit ? value : undefined;
    }
    case 'Decimal':
      return parseDecimal(column, isZero ? '0' : text);
    case 'Date':
      return parseDate(isZero ? '1900-01-01' : text, switches);
    case 'Boolean':
      if (switches.booleansTakeDigits && /^[01]$/.test(text)) return text === '1';
      return isZero || /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined;
    case 'EmailAddress':
      return isZero || isEmailAddress(text) ? text : undefined;
    default:
      return text;
  }
}

export function isTooLong({ type, maxLength }: ColumnDefinition, text: string, switches: Switches): boolean {
  if (type === 'Text') return text.length > (maxLength ?? switches.unboundedTextLength);
  return text.length > (FIXED_LENGTHS[type ?? ''] ?? Infinity);
}

export function cellText({ type }: ColumnDefinition, cell: Cell, switches: Switches): string | null {
  if (cell === null) return null;
  if (type === 'Date') return americanTime(Number(cell), switches.padsDates);
  if (type === 'Boolean' && switches.capitalizesBooleans) return cell ? 'True' : 'False';
  const text = String(cell);
  return type === 'Decimal' && !switches.padsDecimals && text.includes('.')
    ? text.replace(/\.?0*$/, '')
    : text;
}
