import { type Failed, isFailed } from '../../engine/failure.ts';
import type { Write, WriteResult } from '../../engine/target.ts';
import type { Layout } from './layout.ts';
import { refuse } from './values.ts';
import type { Change } from './writer.ts';

export function changesOf(layout: Layout, write: Write): Change[] | Failed {
  const { ids, fields, record = {}, former = [] } = write;
  // The row may have expired since it was last written, and an upsert of its changes alone would leave it half empty.
  const entries = [
    ...Object.entries(record).filter(([, value]) => value !== null),
    ...Object.entries(fields),
  ];
  const values = Object.fromEntries(
    entries.map(([name, value]) => [name, value === null ? null : String(value)]),
  );
  if (write.operation === 'create') return [{ id: '', operation: 'create', values, write, former }];

  const isUpsert = write.operation === 'upsert';
  const lacking = layout.keys.find((name) => isUpsert && !values[name]);
  if (lacking)
    return refuse(lacking, 'REQUIRED', 'is in the primary key, but has no value. Fill it in the source.');
  const leaving = write.operation === 'delete' ? 'delete' : 'update';
  const operation = isUpsert ? (layout.to.operation ?? 'upsert') : leaving;
  return ids.map((id) => ({ id, operation, values: { ...values, ...layout.keyOf(id) }, write, former }));
}

/** The result of a write, from those of its changes. */
export function joinResults(write: Write, results: readonly WriteResult[]): WriteResult {
  const failures = results.filter(isFailed);
  const failure = failures.find((one) => one.failure.uncertain) ?? failures[0];
  if (failure) return failure;
  const [first] = results;
  if (first && (write.operation === 'upsert' || write.operation === 'create')) return first;
  const filtered = results.filter((result) => result.status === 'filtered');
  const kept = filtered.flatMap((result) => result.kept ?? []);
  const why = filtered.find((result) => result.kept)?.why;
  // A record that is to leave and is missing already has nothing left to be done.
  return why ? { status: 'filtered', why, kept } : { status: 'delivered', ids: write.ids, created: false };
}
