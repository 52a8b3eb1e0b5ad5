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

/** Whether a field is filled with the source key, or mapped from the source's own id. */
export function holdsSourceKey({ keyField = '', fields }: CompiledSync, name: string): boolean {
  const [, rule] = Object.entries(fields).find(([field]) => fold(field) === fold(name)) ?? [];
  return rule === undefined
    ? fold(keyField) === fold(name)
    : readsId(compileMapping({ fields: { rule } }).reads);
}
