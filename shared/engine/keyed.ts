import pLimit from 'p-limit';
import { allFinished } from './batches.ts';
import { isLeaving } from './goal.ts';
import { addIds, dropIds, orNothing, setIds } from './identity.ts';
import type { Job } from './job.ts';
import type { Keyed } from './ledger.ts';
import type { Mapped, Passage } from './passage.ts';

// A keyed target addresses a record by some of its values. So a key's record moves when those change, and
// two keys can come to one record: two people with one email address. It stays until both have left.

const limit = pLimit(16);

/** An id that is made from the source key alone belongs to no other key. */
export function mayBeShared({ sync }: Passage, key: string, id: string): boolean {
  return !sync.keyField && id !== key;
}

function sharersKey({ sync }: Job, id: string): Keyed {
  return { sync, key: `=${id}` };
}

/** Gives each job the id that its values make, and stores a new one before anything is written under it. */
export async function placeRecords(passage: Passage, all: readonly Mapped[]): Promise<void> {
  const { sync, destination, books } = passage;
  const placed: { job: Job; id: string }[] = [];
  for (const { job, goal } of all) {
    const { entry } = job;
    const id = goal.is === 'present' ? destination.identify?.(goal.fields) : undefined;
    const former = [...(entry.former ?? []), ...(id ? (entry.ids ?? []) : [])].filter((one) => one !== id);
    entry.former = entry.rejected === 'delete' ? undefined : orNothing(former);
    entry.dead = undefined;
    if (isLeaving(goal)) {
      addIds(entry, entry.former ?? []);
      entry.former = undefined;
    } else if (id && entry.ids?.join() !== id && sync.mode === 'live') {
      setIds(entry, [id]);
      placed.push({ job, id });
    }
  }
  const sharing = placed.filter(({ job, id }) => mayBeShared(passage, job.key, id));
  await allFinished([
    books.note(placed.map(({ job }) => job)),
    books.ledger.addDependents(sharing.map(({ job, id }) => ({ end: sharersKey(job, id), dependent: job }))),
    ...all.flatMap((mapped) => leaveSharedRecords(passage, mapped)),
  ]);
}

async function othersAt(passage: Passage, job: Job, id: string): Promise<string[]> {
  if (!mayBeShared(passage, job.key, id)) return [];
  const sharers = await limit(() => passage.books.ledger.dependentsOf(sharersKey(job, id)));
  return sharers.map(({ key }) => key).filter((key) => key !== job.key);
}

/** If the other key is leaving too, it is then the one to remove the record. */
function leaveSharedRecords(passage: Passage, { job, goal }: Mapped): Promise<void>[] {
  const { entry, outbox, sync } = job;
  return ((isLeaving(goal) ? entry.ids : entry.former) ?? []).map(async (id) => {
    const others = await passage.books.ledger.read(sync, await othersAt(passage, job, id));
    const [heir] = [...others].find(([, { ids, standing }]) => ids?.includes(id) && standing !== 'out') ?? [];
    if (heir === undefined) return;
    dropIds(entry, [id]);
    entry.former = orNothing((entry.former ?? []).filter((one) => one !== id));
    outbox.hints.push({ sync, key: heir, inputs: 0, stir: true, former: [id] });
  });
}

/** Another key may have come to a record while this one was removing it. */
export async function warnSharers(passage: Passage, job: Job, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    for (const key of await othersAt(passage, job, id))
      job.outbox.hints.push({ sync: job.sync, key, inputs: 0, stir: true, touched: [id] });
  }
}

/** The winner removes a loser's records once its own is in place, unless they are its own by then. */
export function leaveToWinner({ sync, entry, outbox }: Job, winner: string): void {
  const former = orNothing([...(entry.ids ?? []), ...(entry.former ?? [])]);
  if (former) outbox.hints.push({ sync, key: winner, inputs: 0, stir: true, former });
  setIds(entry, []);
  entry.former = undefined;
}
