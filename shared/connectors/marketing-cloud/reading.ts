import type { Fields, Value } from '../../mapping/shape.ts';
import { fold } from './columns.ts';
import type { Layout, Values } from './layout.ts';
import { parseServerTime, wallTime } from './time.ts';

/** A decimal is rounded to its scale: by half of the last digit, and a little for floating point. */
const ROUNDING = 0.51;

/** Stored values, spelt as they would have been sent. A date comes back in the server's own style. */
export function asSent({ subject }: Layout, names: readonly string[], values: Values): Fields {
  const spelt = names.map((name) => {
    const text = values[name] || null;
    const isDate = subject.fields.some((field) => field.name === name && field.type === 'Date');
    const instant = isDate && text ? parseServerTime(text) : undefined;
    return [name, instant === undefined ? text : wallTime(instant).slice(0, 19)];
  });
  return Object.fromEntries(spelt);
}

export function satisfies({ to, subject }: Layout, name: string, wanted: Value, held: Value): boolean {
  // An opt-out or a bounce is never undone.
  if (name === 'Status' && to.object !== undefined)
    return held !== null && held !== 'Active' && wanted === 'Active';
  if (wanted === null || held === null) return false;
  const { type, scale = 0, choices } = subject.fields.find((field) => field.name === name) ?? {};
  if (type === 'Decimal') return Math.abs(Number(wanted) - Number(held)) < 10 ** -scale * ROUNDING;
  const isCaseless = type === 'Boolean' || type === 'EmailAddress' || choices !== undefined;
  return isCaseless && fold(String(wanted)) === fold(String(held));
}

/** Only a write shows that an address is barred or has opted out, so the last one's word is taken. */
export function declines({ to }: Layout, exists: boolean, last: string | undefined): string | undefined {
  if (exists) return to.operation === 'create' ? 'exists' : undefined;
  if (to.operation === 'update') return 'missing';
  return last === 'barred' || last === 'opted-out' ? last : undefined;
}
