import type { Books } from '../flow/books.ts';
import type { Entry } from '../ledger/ledger.ts';
import type { Task } from './job.ts';

/** Removing an entry with work left could lose an opt-out, or leave an input without its outcome. */
export function hasWorkLeft({ parked, recheck, bulk, outbox, redo, former }: Entry): boolean {
  return Boolean(parked ?? recheck ?? bulk ?? redo ?? former ?? outbox?.unsent);
}

function isOnlyToForget({ forget, inputs, stir, lost }: Task): boolean {
  return forget !== undefined && inputs === 0 && !stir && !lost;
}

/** Removes the entries that an operator wants forgotten, with no call to a vendor. Gives the other tasks. */
export async function removeForgotten(
  { ledger, receipts }: Books,
  sync: string,
  tasks: readonly Task[],
): Promise<readonly Task[]> {
  const asked = tasks.filter(isOnlyToForget);
  if (asked.length === 0) return tasks;
  const entries = await ledger.read(
    sync,
    asked.map(({ key }) => key),
  );
  const uncounted = await receipts?.uncountedAmong(entries.values());
  const done = asked.filter(({ key, forget }) => {
    const entry = entries.get(key);
    if (!entry) return true;
    return (entry.stamp ?? '') === forget && !hasWorkLeft(entry) && !uncounted?.has(entry);
  });
  await ledger.removeDependents(
    done.flatMap((dependent) => {
      const sharing = entries.get(dependent.key)?.sharing;
      return sharing ? { end: { sync, key: sharing }, dependent } : [];
    }),
  );
  await ledger.remove(done);
  const closed = new Set(done);
  return tasks.filter((task) => !closed.has(task));
}
