import type { Books } from '../flow/books.ts';
import { causeOf, type Entry } from '../ledger/ledger.ts';
import type { Task } from './job.ts';

/** Anything else that came for the key is a reason to try it again. */
function isDismissal({ dismiss, inputs, stir, lost }: Task): boolean {
  return dismiss !== undefined && inputs === 0 && !stir && !lost;
}

export function wasDismissed(entry: Entry | undefined): boolean {
  return entry?.history?.at(-1)?.[1] === 'filtered:dismissed';
}

/** Ends the failures that an operator has given up on, with no call to a vendor. Gives the other tasks. */
export async function closeDismissed(
  books: Books,
  sync: string,
  tasks: readonly Task[],
): Promise<readonly Task[]> {
  const asked = tasks.filter(isDismissal);
  if (asked.length === 0) return tasks;
  const entries = await books.ledger.read(
    sync,
    asked.map(({ key }) => key),
  );
  // A record that has failed for another cause since was not the operator's to judge.
  const standing = asked.filter(({ key, dismiss }) => {
    const parked = entries.get(key)?.parked;
    return parked?.state === 'failed' && causeOf(parked.reason) === dismiss;
  });
  const jobs = await books.open(
    sync,
    standing.map((task) => ({ ...task, stir: true, doubt: false })),
  );
  for (const job of jobs) {
    job.verdict = { outcome: 'filtered', why: 'dismissed' };
    job.entry.recheck = job.stored.recheck;
    // Otherwise those that refer to it would stir it, and so open the failure again.
    if (!job.entry.ids && books.isReferredTo(sync)) job.entry.standing = 'out';
  }
  await books.close(jobs);
  const closed = new Set(standing);
  return tasks.filter((task) => !closed.has(task));
}
