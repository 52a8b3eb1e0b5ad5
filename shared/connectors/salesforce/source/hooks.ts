import type { SyncHooks } from '../../../engine/hooks.ts';
import { hookedScope, parseFields, parseVerdict, runHook } from '../../../engine/hooks.ts';
import type { Fields, Scope } from '../../../mapping/shape.ts';

/** What a record's expressions see, once the sync's `accept` and `beforeMapping` have had their say. */
export function scopeOf(id: string, record: Fields, hooks: SyncHooks | undefined): Scope {
  const meta = { id };
  if (!hooks) return { ...record, meta };
  const copy = (fields: Fields) => ({ ...structuredClone(fields), Id: id });
  return hookedScope(() => {
    if (hooks.accept && !runHook('accept', () => hooks.accept?.(copy(record)), parseVerdict))
      return undefined;
    const changed = hooks.beforeMapping
      ? runHook('beforeMapping', () => hooks.beforeMapping?.(copy(record)), parseFields)
      : record;
    return { scope: { ...changed, Id: id, meta }, entity: copy(changed) };
  });
}
