import type { CompiledSync } from '../../engine/connector.ts';
import { compileMapping } from '../../mapping/mapping.ts';
import type { Reads } from '../../mapping/shape.ts';
import { fold } from './columns.ts';
import { isAddress } from './values.ts';

/**
 * Marketing Cloud takes `aB1` and `Ab1` for one key, and Reltio for two people. So a key with capitals gets a
 * suffix that says where they are: `aB1~2` and `Ab1~1`. An address means the same in any case, and gets none.
 */
export function spellSafely(key: string): string {
  if ((fold(key) === key && !key.includes('~')) || isAddress(key)) return key;
  const capitals = [...key].reduceRight((bits, sign) => bits * 2n + (fold(sign) === sign ? 0n : 1n), 0n);
  return `${key}~${capitals.toString(36)}`;
}

/** Undefined for a key that was given no suffix. */
export function withoutSuffix(spelt: string): string | undefined {
  const key = spelt.slice(0, spelt.lastIndexOf('~'));
  return spellSafely(key) === spelt && key !== spelt && key !== '' ? key : undefined;
}

function readsId({ members }: Reads): boolean {
  const meta = members.get('meta')?.members;
  return Boolean(meta?.has('id') || meta?.has('uri')) || [...members.values()].some(readsId);
}

/** Whether a rule gives the source's own id, in a source whose ids can differ by case alone. */
export function givesCasedKey(
  { hasCasedKeys, lookups = {} }: CompiledSync,
  rule: CompiledSync['fields'][string],
): boolean {
  // What a lookup finds is not the id, even if it is found by the id.
  const blind = Object.fromEntries(Object.keys(lookups).map((name) => [name, { key: "''" }]));
  return hasCasedKeys && readsId(compileMapping({ fields: { rule }, lookups: blind }).reads);
}

/** Whether a field is filled with such an id, or mapped from it. */
export function holdsCasedKey(sync: CompiledSync, name: string): boolean {
  const { keyField = '', fields, hasCasedKeys } = sync;
  const [, rule] = Object.entries(fields).find(([field]) => fold(field) === fold(name)) ?? [];
  return rule === undefined ? hasCasedKeys && fold(keyField) === fold(name) : givesCasedKey(sync, rule);
}
