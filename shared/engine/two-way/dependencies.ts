import { compileMapping } from '../../mapping/mapping.ts';
import type { Fields } from '../../mapping/shape.ts';
import type { CompiledSync } from '../connector.ts';

const readsBySync = new WeakMap<CompiledSync, Map<string, string[] | undefined>>();

/** For each mapped field, the source's fields that it reads. Undefined for a constant. */
function readsOf(sync: CompiledSync): Map<string, string[] | undefined> {
  const known = readsBySync.get(sync);
  if (known) return known;
  const reads = Object.entries(sync.fields).map(([name, rule]) => {
    const { members } = compileMapping({ fields: { [name]: rule }, lookups: sync.lookups }).reads;
    return [
      name,
      typeof rule === 'string' ? [...members.keys()].filter((one) => one !== 'meta') : undefined,
    ] as const;
  });
  readsBySync.set(sync, new Map(reads));
  return readsOf(sync);
}

/** Those of a mapped record's fields that are made from any of the source's fields in `names`. */
export function fieldsMadeFrom(sync: CompiledSync, record: Fields, names: readonly string[]): Fields {
  const reads = readsOf(sync);
  const isRead = (read: readonly string[] | undefined) => read?.some((name) => names.includes(name)) === true;
  const isMadeFromThem = ([name]: [string, unknown]) => {
    // No expression says what a field is made from that a hook added.
    if (!reads.has(name)) return sync.hooks?.reads ? isRead(sync.hooks.reads) : names.length > 0;
    return isRead(reads.get(name)) || (reads.get(name)?.length === 0 && names.length > 0);
  };
  return Object.fromEntries(Object.entries(record).filter(isMadeFromThem));
}
