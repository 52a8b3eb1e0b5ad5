import type { Fields, Scope } from '../mapping/shape.ts';
import { hookedScope, parseFields, parseVerdict, runHook, type SyncHooks } from './hooks.ts';

/** The scope of a record of plain fields, once the sync's `accept` and `beforeMapping` have had their say. */
export function flatScope(
  record: Fields,
  hooks: SyncHooks | undefined,
  toScope: (fields: Fields) => Scope,
): Scope {
  if (!hooks) return toScope(record);
  return hookedScope(() => {
    if (hooks.accept && !runHook('accept', () => hooks.accept?.(structuredClone(record)), parseVerdict))
      return undefined;
    const changed = hooks.beforeMapping
      ? runHook('beforeMapping', () => hooks.beforeMapping?.(structuredClone(record)), parseFields)
      : record;
    return { scope: toScope(changed), entity: structuredClone(changed) };
  });
}
