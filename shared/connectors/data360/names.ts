import { hash } from 'node:crypto';
import type { SchemaField } from './description.ts';

/** The documentation says 80, but the service has been seen to refuse more than this. */
const MOST_LENGTH = 39;
const KEPT_LENGTH = 27;
const MOST_LABEL_LENGTH = 80;

const RESERVED =
  /^(date_id|location_id|dat_account_currency|dat_exchange_rate|pacing_period|pacing_end_date|row_count|version)$/i;
const SYSTEM = /^(DataSource|DataSourceObject|InternalOrganization|KQ_.*|cdp_sys_.*)$/i;

function digitsOf(field: string): string {
  return String(BigInt(`0x${hash('sha256', field)}`) % 10n ** 11n).padStart(11, '0');
}

function cut(name: string, length: number): string {
  return name.slice(0, length).replace(/_$/, '');
}

/** The column's name for a field of a sync, where no other field wants the same. */
export function plainName(field: string): string {
  const cleaned = field.replace(/[^A-Za-z0-9]+/g, '_').replace(/^_|_$/g, '');
  const name = /^[A-Za-z]/.test(cleaned) ? cleaned : `Field_${cleaned || digitsOf(field)}`;
  if (RESERVED.test(name)) return `${name}1`;
  return name.length > MOST_LENGTH ? `${cut(name, KEPT_LENGTH)}_${digitsOf(field)}` : name;
}

export function isSystemField(field: string): boolean {
  return SYSTEM.test(plainName(field.replace(/__c$/, '')));
}

function numbered(name: string, number: string): string {
  return name.slice(0, MOST_LENGTH - number.length) + number;
}

/** A column's label is its field's own name. That is how it is known again, whatever number it got. */
export function labelOf(field: string): string {
  const isKept = field.length <= MOST_LABEL_LENGTH && field.trim() === field && field !== '';
  return isKept ? field : `${plainName(field)} ${digitsOf(field)}`;
}

function wasMadeFor({ name, label }: SchemaField, field: string): boolean {
  if (label !== labelOf(field)) return false;
  const plain = plainName(field);
  return [0, 1, 2, 3].some((digits) => name === numbered(plain, digits ? name.slice(-digits) : ''));
}

/** Field to column. A field keeps the column that it has, and the order of the fields does not matter. */
export function nameColumns(
  fields: readonly string[],
  existing: readonly SchemaField[],
): Map<string, string> {
  const isPlain = (field: string) => Number(plainName(field) === field);
  const ordered = fields.toSorted().sort((a, b) => isPlain(b) - isPlain(a));
  const names = new Map<string, string>();
  const taken = new Set<string>();
  const spellings = new Map(existing.map(({ name }) => [name.toLowerCase(), name]));
  const byLabel = Map.groupBy(existing, ({ label }) => label);
  const isFree = (name: string) => !taken.has(name.toLowerCase());

  function nextNumbered(field: string): string {
    for (let number = 1; ; number++) {
      const name = numbered(plainName(field), String(number));
      if (isFree(name) && !spellings.has(name.toLowerCase())) return name;
    }
  }

  const choices = [
    (field: string) => byLabel.get(labelOf(field))?.find((column) => wasMadeFor(column, field))?.name,
    (field: string) => spellings.get(field.toLowerCase()),
    (field: string) => spellings.get(plainName(field).toLowerCase()) ?? plainName(field),
    nextNumbered,
  ];
  for (const choose of choices) {
    for (const field of ordered) {
      const name = names.has(field) ? undefined : choose(field);
      if (name === undefined || !isFree(name)) continue;
      names.set(field, name);
      taken.add(name.toLowerCase());
    }
  }
  return names;
}
