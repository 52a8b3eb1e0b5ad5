import type { ScalarKind, Value } from '../../../mapping/shape.ts';
import type { AttributeValue, Scalar } from '../attributes.ts';
import { CONVERTERS } from '../view.ts';

export const EXPECTED: Readonly<Record<ScalarKind, string>> = {
  text: 'text',
  number: 'a number',
  boolean: 'true or false',
  date: 'a date such as 2026-01-31',
  datetime: 'a time such as 2026-01-31T09:30:00Z',
};

function isDay(value: Scalar): boolean {
  return (
    /^\d{4}-\d\d-\d\d$/.test(String(value)) && new Date(String(value)).toJSON()?.startsWith(String(value))
  );
}

const FITS: Readonly<Record<ScalarKind, (value: Scalar) => boolean>> = {
  text: () => true,
  // A whole number that a double would round stays text.
  number: (value) => typeof value === 'number' || /^-?\d+$/.test(String(value)),
  boolean: (value) => typeof value === 'boolean',
  date: isDay,
  datetime: (value) => /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(String(value)),
};

/** Undefined for a value that does not fit. A list stands for several values, and empty text for none. */
export function convertValue(value: Value, kind: ScalarKind): Value | undefined {
  const converted = scalarsIn(value).map(CONVERTERS[kind]);
  if (!converted.every(FITS[kind])) return undefined;
  return converted.length > 1 ? converted : (converted[0] ?? null);
}

export function scalarsIn(value: Value | undefined): Scalar[] {
  if (value === undefined || value === null || value === '') return [];
  return typeof value === 'object' ? [...new Set(value.flatMap(scalarsIn))] : [value];
}

/** A lookup is served by its label, but may have been sent by its code or as the source spells it. */
export function isSameValue(held: AttributeValue, wanted: Scalar, kind: ScalarKind): boolean {
  const { value, lookupCode, lookupRawValue } = held;
  if (typeof value === 'object') return false;
  // Salesforce gives an email address back in lower case.
  if (String(wanted).includes('@') && String(value).toLowerCase() === wanted) return true;
  return CONVERTERS[kind](value) === wanted || [lookupCode, lookupRawValue].includes(String(wanted));
}
