import { type Failed, failed } from '../../engine/failure.ts';
import type { TargetSchema } from '../../engine/target.ts';
import type { Value } from '../../mapping/shape.ts';
import type { Layout } from './layout.ts';
import { EXPECTED, toCell } from './values.ts';

function refuse(code: string, field: string, why: string): Failed {
  return failed({ kind: 'permanent', code, field, message: `${field} ${why}` });
}

/** The service answers 202 to a bad row and then drops it, so each is checked here. No message quotes a value. */
export function converterFor({ sync, to, columns, key, eventTime }: Layout): TargetSchema['convert'] {
  const byField = new Map(columns.map((column) => [column.field, column]));
  const required = columns.filter(({ name }) => name === key || name === eventTime);
  const marks = columns.filter(({ field }) => field !== undefined && !Object.hasOwn(sync.fields, field));
  const policies = new Set<unknown>(
    [sync.onDelete, sync.onFilterExit, sync.onEnd, sync.onErase].map(
      (one) => typeof one !== 'string' && one.set,
    ),
  );
  return (given) => {
    const fields: Record<string, Value> = {};
    for (const field in given) {
      const column = byField.get(field);
      if (!column)
        return refuse('UNKNOWN_FIELD', field, 'is not a field of the sync. Name it under to.types.');
      const value = given[field] ?? null;
      const cell = column.kind ? toCell(column.kind, value) : value;
      if (cell === undefined) {
        const remedy = 'Correct it in the source, or convert it in the mapping.';
        return refuse('INVALID_VALUE', field, `must be ${EXPECTED[column.kind ?? 'text']}. ${remedy}`);
      }
      fields[column.name] = cell;
    }
    if (policies.has(given)) return { status: 'converted', fields };
    const missing = required.find(({ name }) => (fields[name] ?? null) === null);
    if (missing) {
      const role = missing.name === key ? 'primary key' : 'event time';
      return refuse(
        'REQUIRED',
        missing.field ?? to.key,
        `is the ${role}, but has no value. Fill it in the source.`,
      );
    }
    // A record that comes back loses what a `set` policy gave it.
    for (const { name } of marks) fields[name] ??= null;
    return { status: 'converted', fields };
  };
}
