import { allFinished, paired } from '../calls/batches.ts';
import { NO_LINK } from '../connector.ts';
import type { Books } from '../flow/books.ts';
import { type Callback, NEW_RECORD } from '../source.ts';
import type { Decided } from './decide.ts';
import { fail, type Job, recheckLater } from './job.ts';
import type { Mapped, Passage } from './passage.ts';
import type { Plan } from './plan.ts';

/**
 * The callback that is owed if the plan goes through. It is drafted before the write, so that the source
 * record, which is many times its size, need not stay in memory while calls fill up.
 */
export function draftCallback(
  { job, links, goal, passage }: Mapped,
  { write, prepares }: Plan,
): Callback | undefined {
  if (!links || prepares || passage.sync.link === NO_LINK) return undefined;
  const { entry, stored } = job;
  const isPresent = goal.is === 'present';
  const deleted = write?.operation === 'delete' ? write.ids : [];
  // A record that is not being sent gains no link, and the links that it has only lose their stale copies.
  const ids = (entry.ids ?? []).filter(
    (id) => !deleted.includes(id) && (isPresent || links.ids.includes(id)),
  );
  return links.callback({
    ids: write?.ids.length === 0 ? [NEW_RECORD] : ids,
    retired: [...(entry.dead ?? []), ...deleted],
    sent: isPresent && Boolean(write ?? entry.sent ?? stored.recheck),
  });
}

/** A new record's link may inherit a mark, which is drafted before its id is known. */
function memoAfter(
  { memo }: Callback,
  { sync, reader }: Passage,
  id: string | undefined,
): string | undefined {
  if (!id || !reader.markOf || sync.pulls.length === 0) return memo;
  return memo?.replace(reader.markOf(NEW_RECORD), reader.markOf(id));
}

/** The ledger comes first, so that it knows of every id and copy that a callback puts in the source. */
export async function closeAndCallBack(books: Books, all: readonly Decided[]): Promise<void> {
  const owed: { job: Job; passage: Passage; callback: Callback }[] = [];
  for (const { job, callback, linkedIds, passage } of all) {
    const { entry } = job;
    if (!callback || job.verdict?.outcome === 'failed') continue;
    if (passage.sync.kind !== 'child') entry.memo = memoAfter(callback, passage, entry.ids?.[0]);
    if (!entry.recheck && !entry.sent && !linkedIds.some((id) => entry.dead?.includes(id)))
      entry.dead = undefined;
    if (callback.items.length === 0) continue;
    owed.push({ job, passage, callback: { ...callback, newId: entry.ids?.[0] } });
  }
  await books.close(all.map(({ job }) => job));

  const unanswered: Job[] = [];
  const calls = [...Map.groupBy(owed, ({ passage }) => passage.sync.family).values()].map(async (own) => {
    const results = await own[0]?.passage.reader.callBack(own.map(({ callback }) => callback));
    for (const [{ job }, result] of paired(own, results ?? [])) {
      if (!result) continue;
      fail(job, result.failure);
      if (result.failure.uncertain) recheckLater(job.entry, books.recheckAt, false);
      unanswered.push(job);
    }
  });
  await allFinished(calls);
  await books.close(unanswered);
}
