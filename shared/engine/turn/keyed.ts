import pLimit from 'p-limit';
import { allFinished } from '../calls/batches.ts';
import type { Dependence, Entry, Keyed } from '../ledger/ledger.ts';
import type { Write } from '../target.ts';
import { isLeaving } from './goal.ts';
import { addIds, dropIds, orNothing, setIds } from './identity.ts';
import { type Job, recheckLater } from './job.ts';
import type { Mapped, Passage } from './passage.ts';

// A keyed target addresses a record by some of its values. So a key's record moves when those change, and
// two keys can come to one record: two people with one email address. It stays until both have left.

const limit = pLimit(16);

function canonical({ destination }: Passage, id: string): string {
  return destination.canonical?.(id) ?? id;
}

/** An id that is made from the source key alone belongs to no other key. */
export function mayBeShared(passage: Passage, key: string, id: string): boolean {
  return !passage.sync.keyField && canonical(passage, id) !== key;
}

/** Hashed, since an id can be an email address. */
function sharersKey(passage: Passage, id: string): Keyed {
  return { sync: passage.sync.name, key: `=${passage.hash(canonical(passage, id))}` };
}

/** A late request can bring back a record that has been removed since, or remove one that another key has. */
function recallStrays(entry: Entry): string[] {
  const { strays = [], ids = [], former = [], redo = [] } = entry;
  entry.strays = entry.recheck?.target ? orNothing([...strays, ...ids, ...former]) : undefined;
  return entry.strays ? [] : strays.filter((id) => !redo.includes(id));
}

/** The deletes to send again, once no write that could overtake them is still on its way. */
export function dueAgain({ redo = [], recheck }: Entry): string[] {
  return recheck ? [] : redo;
}

/** Gives each job the id that its values make, and stores a new one before anything is written under it. */
export async function placeRecords(passage: Passage, all: readonly Mapped[]): Promise<void> {
  const { sync, destination, books } = passage;
  const placed: [Job, Entry][] = [];
  const listed: Dependence[] = [];
  for (const { job, goal } of all) {
    const { entry } = job;
    const id = goal.is === 'present' ? destination.identify?.(goal.fields) : undefined;
    const former = [...recallStrays(entry), ...(entry.former ?? []), ...(id ? (entry.ids ?? []) : [])].filter(
      (one) => !id || canonical(passage, one) !== canonical(passage, id),
    );
    entry.former = entry.rejected === 'delete' ? undefined : orNothing(former);
    entry.redo &&= orNothing(entry.redo.filter((one) => one !== id));
    if (isLeaving(goal)) {
      addIds(entry, entry.former ?? []);
      entry.former = undefined;
    } else if (id && sync.mode === 'live') {
      const end = mayBeShared(passage, job.key, id) ? sharersKey(passage, id) : undefined;
      const isNew = entry.ids?.join() !== id || entry.sharing !== end?.key;
      setIds(entry, [id]);
      entry.sharing = end?.key;
      if (isNew) placed.push([job, entry]);
      if (end && (isNew || entry.doubt)) listed.push({ end, dependent: job });
    }
  }
  // First, since a key whose id is stored is not placed again.
  await books.ledger.addDependents(listed);
  await allFinished([books.store(placed), ...all.flatMap((mapped) => leaveSharedRecords(passage, mapped))]);
}

function othersAt(passage: Passage, job: Job, id: string): Promise<Holder[]> {
  return mayBeShared(passage, job.key, id) ? holdersOf(passage, id, job.key) : Promise.resolve([]);
}

/** A key that has a record now, with its own spelling of the id. */
interface Holder {
  readonly key: string;
  readonly id: string;
  readonly entry: Entry;
}

export async function holdersOf(passage: Passage, id: string, except?: string): Promise<Holder[]> {
  const { ledger } = passage.books;
  const sharers = await limit(() => ledger.dependentsOf(sharersKey(passage, id)));
  // A key whose id is the key itself, such as a merge's loser, is not listed among the sharers.
  const keys = [...new Set([id, ...sharers.map(({ key }) => key)])].filter((key) => key !== except);
  return [...(await ledger.read(passage.sync.name, keys))].flatMap(([key, entry]) => {
    const own = entry.ids?.find((one) => canonical(passage, one) === canonical(passage, id));
    return own === undefined ? [] : [{ key, id: own, entry }];
  });
}

/** If the other key is leaving too, it is then the one to remove the record. */
function leaveSharedRecords(passage: Passage, { job, goal }: Mapped): Promise<void>[] {
  const { entry, outbox, sync } = job;
  // A former record is let go only after a write has taken over its opt-outs.
  const hasMoved = goal.is === 'present' && entry.hashes && !entry.doubt;
  const leaving = (isLeaving(goal) ? entry.ids : hasMoved && entry.former) || [];
  return [...leaving, ...dueAgain(entry)].map(async (id) => {
    const heir = (await othersAt(passage, job, id)).find((other) => other.entry.standing !== 'out');
    if (heir === undefined) return;
    dropIds(entry, [id]);
    entry.former = orNothing((entry.former ?? []).filter((one) => one !== id));
    entry.redo &&= orNothing(entry.redo.filter((one) => one !== id));
    outbox.hints.push({ sync, key: heir.key, inputs: 0, stir: true, former: [id] });
  });
}

/** Another key may have come to a record while this one was removing it. */
export async function warnSharers(passage: Passage, job: Job, ids: readonly string[]): Promise<void> {
  for (const id of ids) {
    for (const other of await othersAt(passage, job, id))
      job.outbox.hints.push({ sync: job.sync, key: other.key, inputs: 0, stir: true, touched: [other.id] });
  }
}

/**
 * A subscriber who is deleted, for one, takes along the list memberships that other syncs wrote. And one of
 * their requests that lands late brings the subscriber back, so the delete is made again once none can.
 */
export async function warnSyncs(
  { target, books }: Passage,
  { key, entry, outbox }: Job,
  write: Write,
): Promise<void> {
  for (const sync of target.disturbedBy?.(write) ?? []) {
    outbox.hints.push({ sync, key, inputs: 0, stir: true, touched: [...write.ids] });
    if (write.operation !== 'delete') continue;
    const { recheck } = (await limit(() => books.ledger.read(sync, [key]))).get(key) ?? {};
    if (!recheck?.target || recheck.at <= Date.now()) continue;
    entry.recheck = { at: Math.max(recheck.at, entry.recheck?.at ?? 0), target: true };
    entry.strays = orNothing([...(entry.strays ?? []), ...write.ids]);
  }
}

/** The winner removes a loser's records once its own is in place, unless they are its own by then. */
export function leaveToWinner({ sync, entry, outbox }: Job, winner: string): void {
  const former = orNothing([...(entry.ids ?? []), ...(entry.former ?? [])]);
  if (former) outbox.hints.push({ sync, key: winner, inputs: 0, stir: true, former });
  setIds(entry, []);
  entry.former = undefined;
}

/**
 * An id may be an address. Once an erased record has been seen to, the ledger keeps none, whatever stays in the
 * target. Nor does a merge's loser, whom the winner's erasure would not reach.
 */
export function forgetIds({ passage, job, goal }: Pick<Mapped, 'passage' | 'job' | 'goal'>): void {
  const { entry, outbox, verdict } = job;
  const isOpen = verdict?.outcome === 'failed' || verdict?.outcome === 'held' || entry.recheck || entry.redo;
  if (!passage.destination.identify || isOpen || !(entry.erased || goal.is === 'handed-over')) return;
  // A mark that was only accepted may have to be sent again.
  if (goal.is !== 'marked' || !entry.ticket) setIds(entry, []);
  entry.former = entry.strays = undefined;
  // Hints stay in the entry until its next turn.
  const sent = outbox.hints.flatMap(({ former = [], touched = [] }) => [...former, ...touched]);
  if (sent.some((id) => mayBeShared(passage, job.key, id)))
    recheckLater(entry, passage.books.recheckAt, false);
}
