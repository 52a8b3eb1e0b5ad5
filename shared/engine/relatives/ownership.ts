import { allFinished, paired } from '../calls/batches.ts';
import { type Failure, FailureError, isFailed } from '../failure.ts';
import type { Entry } from '../ledger/ledger.ts';
import { NO_LINKS } from '../rows/row-reader.ts';
import { rootOf } from '../stack/hint.ts';
import { addIds, dropIds } from '../turn/identity.ts';
import { type Job, recheckLater } from '../turn/job.ts';
import type { Mapped, Passage } from '../turn/passage.ts';
import { plainRequest } from '../turn/read.ts';
import { lookupsLeftIn } from './lookups.ts';

// Linking a record that another key has would merge the two in the source. So every id that the source
// does not itself vouch for is checked before it is used.

/** The other key that the source links to a record, if there is one. */
export async function otherOwnerOf(
  { reader, destination }: Passage,
  job: Job,
  id: string,
): Promise<string | undefined> {
  const owners = await allFinished(destination.spellings(id).map((spelling) => reader.ownerOf(spelling)));
  return owners.find((owner) => owner !== undefined && owner !== rootOf(job.key));
}

/** For a record that a match or a duplicate rule has turned up. */
export async function mayAdopt(passage: Passage, job: Job, id: string): Promise<boolean> {
  if (await otherOwnerOf(passage, job, id)) return false;
  return passage.books.ledger.claim(passage.destination.place, id, job.key);
}

export function ownedByAnother(id: string, owner: string): Failure {
  const message =
    `Its record was merged into ${id}, which is linked to ${owner}. Merge the two in the source, ` +
    'or link this one to a record of its own.';
  return { kind: 'permanent', code: 'LINKED_ELSEWHERE', message };
}

export function hasHeirlooms({ job: { entry }, goal }: Mapped): boolean {
  return goal.is !== 'handed-over' && entry.heirlooms?.some(({ id }) => !entry.ids?.includes(id)) === true;
}

/** A loser's records are the winner's only while the two are still one, or were deleted as one. */
export async function acceptHeirlooms({ reader }: Passage, unsure: readonly Mapped[]): Promise<void> {
  const offers = unsure.flatMap(({ job, links }) =>
    (job.entry.heirlooms ?? []).map((heirloom) => ({ job, links, ...heirloom })),
  );
  const losers = [...new Set(offers.map(({ from }) => from))];
  const fates = new Map(paired(losers, await reader.read(losers.map(plainRequest))));
  for (const { job, links, id, from } of offers) {
    const fate = fates.get(from);
    if (isFailed(fate)) throw new FailureError(fate.failure);
    const isOne = links
      ? fate?.status === 'merged' && fate.into === rootOf(job.key)
      : fate?.status === 'gone';
    if (isOne) addIds(job.entry, [id]);
    else dropIds(job.entry, [id]);
  }
}

/**
 * A deleted record's last event vouches for its ids. If it names none, the ledger does, unless there was a merge.
 * Until that event has come, a merge's may be on its way too.
 */
export function isLedgerTrusted({ removed, regrouped }: Entry): boolean {
  return removed?.length === 0 && !regrouped;
}

function unvouched({ job: { entry, savedId }, links, goal }: Mapped): string[] {
  if (goal.is === 'handed-over') return [];
  // A source that keeps no links has no other owner to name.
  if (links && links.callback === NO_LINKS.callback) return [];
  const isTrusted = !links && isLedgerTrusted(entry) && entry.ids?.length === 1;
  const vouched = links?.ids ?? entry.removed ?? [];
  return isTrusted ? [] : (entry.ids ?? []).filter((id) => !vouched.includes(id) && id !== savedId);
}

export function hasUnvouchedIds(mapped: Mapped): boolean {
  return unvouched(mapped).length > 0;
}

/** An unmerge may have given a record to another key, an edit to a sibling, or a steward may have replaced its link. */
export async function checkOwners(passage: Passage, unsure: readonly Mapped[]): Promise<void> {
  const ownerOf = async (job: Job, id: string) =>
    job.taken?.includes(id) ? rootOf(job.key) : otherOwnerOf(passage, job, id);
  const checks = unsure.flatMap((mapped) =>
    unvouched(mapped).map(async (id) => ({ mapped, id, owner: await ownerOf(mapped.job, id) })),
  );
  const results = await allFinished(checks);
  const lostKeys = results.flatMap(({ mapped, owner }) => (owner ? [mapped.job.key] : []));
  const carriers = await passage.destination.find([...new Set(lostKeys)]);

  for (const { mapped, id, owner } of results) {
    const { job, links } = mapped;
    const { entry } = job;
    const spellings = passage.destination.spellings(id);
    if (owner && carriers.get(job.key)?.some((carrier) => spellings.includes(carrier))) {
      // An upsert would go to that record for as long as it carries this key.
      mapped.releases = [...(mapped.releases ?? []), { id, owner }];
    } else if (owner) {
      yieldRecord(job, id, owner);
    } else {
      const isOwed = entry.sent || entry.doubt || entry.heirlooms?.some((heirloom) => heirloom.id === id);
      if (!isOwed && links?.ids.some((linked) => entry.ids?.includes(linked))) dropIds(entry, [id]);
      // It may have gone to a key that has been deleted since, and whose worker is about to delete it.
      else if (links && entry.regrouped) recheckLater(entry, passage.books.recheckAt, true);
    }
  }
}

/** The record's new owner learns that its hashes are void, and which of the values under its link are copies. */
export function yieldRecord({ sync, key, entry, outbox, rootMemo }: Job, id: string, owner: string): void {
  dropIds(entry, [id]);
  // As an heirloom too, in case the owner is deleted before it has seen its own link.
  const heirlooms = [{ id, from: owner }];
  const [memo, lookups] = [entry.memo ?? rootMemo, lookupsLeftIn(key, entry)];
  outbox.hints.push({ sync, key: owner, inputs: 0, stir: true, touched: [id], heirlooms, memo, lookups });
}

/** A merge's loser forwards its records, since only the winner's worker may write them now. */
export function handOver({ sync, key, entry, outbox }: Job, winner: string): void {
  const { ids = [], heirlooms = [], part, memo } = entry;
  const all = [...ids.map((id) => ({ id, from: rootOf(key), content: part?.content })), ...heirlooms];
  // The winner may also inherit a link to a record that an earlier merge took away.
  if (all.length === 0 && !entry.dead) return;
  outbox.hints.push({
    sync,
    key: winner,
    inputs: 0,
    stir: true,
    regrouped: true,
    heirlooms: all,
    touched: ids,
    memo,
    lookups: lookupsLeftIn(key, entry),
  });
}
