import { attempt, type Failure, goRound, isFailed } from '../failure.ts';
import type { Change, Entry } from '../ledger/ledger.ts';
import { mayAdopt, otherOwnerOf, ownedByAnother, yieldRecord } from '../relatives/ownership.ts';
import type { LostRecord, WriteResult } from '../target.ts';
import { guardLost } from '../two-way/guard.ts';
import { noteSending } from '../two-way/twin-writes.ts';
import type { Decided } from './decide.ts';
import { EMPTY } from './diff.ts';
import { addIds, buryIds, dropIds, orNothing, setIds } from './identity.ts';
import { fail, recheckLater } from './job.ts';
import { warnSharers, warnSyncs } from './keyed.ts';

const MOVED = goRound('MOVED', 'Its key has changed. The former record leaves next.');

const MOST_CHANGES = 100;

type Written = Extract<WriteResult, { ids: unknown }>;

/** Gives the entry to store ahead of the write, if the next worker must know of it should this one die. */
export function noteAhead(decided: Decided, callName = ''): Entry | undefined {
  const { job, plan, passage } = decided;
  const { entry } = job;
  noteSending(decided);
  const isCreate = plan.write?.operation === 'create';
  const isNew = plan.write?.ids.length === 0;
  // A new record has no mirror yet, and what it was given must not come back as an edit.
  const isUnmirrored = passage.sync.pulls.length > 0 && isNew;
  if (isCreate) [entry.creating, entry.admitted] = [true, undefined];
  if (isUnmirrored || passage.destination.appends) entry.call = { name: callName, hashes: plan.hashes };
  const isNoted = isCreate || isUnmirrored;
  // A root forgets a child whose entry shows no record, perhaps before the dead worker's message comes again.
  const isForgettable =
    passage.sync.kind === 'child' && !passage.sync.isPull && isNew && (isNoted || job.stored.part);
  if (!isForgettable) return isNoted ? entry : undefined;
  const ifUnanswered = { ...entry };
  recheckLater(ifUnanswered, passage.books.recheckAt, true);
  return ifUnanswered;
}

/** Brings a job's entry up to date with its write's result, which is undefined if it needed no write. */
export async function recordResult(decided: Decided, result: WriteResult | undefined): Promise<void> {
  const { job, plan, passage } = decided;
  const { entry } = job;
  if (plan.write?.operation === 'create' && !(isFailed(result) && result.failure.uncertain))
    entry.creating = entry.call = undefined;
  if (isFailed(result)) {
    if (result.failure.uncertain) recheckLater(entry, passage.books.recheckAt, true);
    const failure = doubtReferent(decided, result.failure);
    if (failure.kind === 'transient') entry.doubt = true;
    return fail(job, failure);
  }

  if (result) entry.call = undefined;
  if (plan.write) await warnSyncs(passage, job, plan.write);
  if (result?.status === 'filtered' && result.kept) {
    const failure = recordKept(decided, result.kept);
    job.verdict = failure ? { outcome: 'failed', failure } : { outcome: 'filtered', why: result.why };
    return;
  }
  if (result?.status === 'filtered' || result?.status === 'elsewhere') {
    if (passage.destination.identify && !entry.hashes && !entry.doubt) setIds(entry, []);
    if (plan.prepares === 'move') entry.former = undefined;
    job.verdict = { outcome: 'filtered', why: 'why' in result ? result.why : 'elsewhere' };
    return;
  }
  if (passage.destination.identify && plan.write && plan.write.operation !== 'upsert')
    await warnSharers(passage, job, plan.write.ids);
  if (result?.status === 'accepted' && result.mayBeOvertaken && plan.prepares !== 'repeat') {
    entry.recheck = { at: passage.books.recheckAt, target: true };
    if (plan.write?.operation === 'delete') entry.redo = orNothing([...(entry.redo ?? []), ...result.ids]);
  }

  const next = await attempt(async () => {
    if (result?.status === 'lost') return followLost(decided, result.records);
    if (result?.status === 'duplicate') return adoptDuplicate(decided, result.id, result.failure);
    return plan.prepares && result ? recordPreparation(decided, result) : recordValues(decided, result);
  });
  const failure = isFailed(next) ? next.failure : next;
  if (failure) fail(job, failure);
  else job.verdict = decided.verdict ?? { outcome: 'unchanged' };
}

/** A reference that is refused may be to a record that was deleted in the target. Its own worker can tell. */
function doubtReferent({ job, references }: Decided, failure: Failure): Failure {
  const reference = references?.find(({ field }) => field === failure.field);
  if (!reference || failure.kind !== 'permanent') return failure;
  const { sync, key, id } = reference;
  if (job.stored.parked?.reason.field !== failure.field)
    job.outbox.hints.push({ sync, key, inputs: 0, stir: true, touched: [id] });
  return { ...failure, kind: 'transient' };
}

function recordValues(
  { job: { entry }, plan, goal, passage }: Decided,
  result: Written | undefined,
): Failure | undefined {
  const isFirst = !entry.ids || !entry.hashes;
  if (result?.change) addChange(entry, result.change);
  if (result && !result.isUnchanged) {
    entry.sent = result.status;
    // A keyed id is made of values, and no source links it, so nothing is kept of it.
    if (plan.write?.operation === 'delete')
      (passage.destination.identify ? dropIds : buryIds)(entry, result.ids);
    else setIds(entry, result.ids);
    entry.ticket = result.ticket;
    entry.primary &&= { id: entry.primary.id };
  }
  entry.hashes = plan.hashes;
  if (entry.rejected === 'clear') entry.rejected = undefined;
  // Marking a record sends only the marks, so it settles no doubt about the other fields.
  const isSettled =
    goal.is === 'present' ? result : goal.is === 'handed-over' || (goal.is === 'absent' && !entry.ids);
  if (isSettled) entry.doubt = undefined;
  if (result && goal.is === 'present' && !entry.recheck) entry.regrouped = undefined;

  const hashes = Object.entries(plan.hashes ?? {});
  const isFirstUpsert = plan.write?.operation === 'upsert' && isFirst;
  if (!isFirstUpsert || result?.created || !hashes.some(([, hash]) => hash === EMPTY))
    return result && entry.former && MOVED;
  // The upsert left its empty fields out, and met a record that may have values in them.
  entry.hashes = Object.fromEntries(hashes.filter(([, hash]) => hash !== EMPTY));
  return goRound('ADOPTED', 'The record existed already. Its empty fields are compared next.');
}

/** An order that was sent again, in case its first request landed late, has made one change. */
function addChange(entry: Entry, change: Omit<Change, 'at'>): void {
  const { changes = [] } = entry;
  const last = changes.at(-1);
  if (entry.doubt && last?.file === change.file) return;
  entry.changes = [...changes.slice(1 - MOST_CHANGES), { at: Date.now(), ...change }];
}

function recordKept({ job: { entry }, plan }: Decided, kept: readonly string[]): Failure | undefined {
  if (plan.prepares === 'move') {
    entry.former = undefined;
    return goRound('MOVED', 'Its former record stays in the target.');
  }
  setIds(entry, kept);
  entry.hashes = plan.hashes;
  if (plan.write?.operation !== 'update') entry.doubt = undefined;
  return entry.former && MOVED;
}

function recordPreparation({ job, plan, releases = [] }: Decided, result: Written): Failure {
  const { entry } = job;
  for (const { id, owner } of releases) yieldRecord(job, id, owner);
  if (plan.prepares === 'release')
    return goRound('RELEASED', 'Its record went to another key. It gets its own next.');

  if (plan.prepares === 'repeat') {
    [entry.redo, entry.sent] = [undefined, result.status];
    if (!entry.ids) entry.ticket = result.ticket;
    return goRound('REPEATED', 'Its delete was sent again.');
  }
  if (plan.prepares === 'move') {
    [entry.former, entry.sent] = [undefined, result.status];
    return goRound('MOVED', 'Its former record has left.');
  }
  const { ids = [], operation } = plan.write ?? {};
  buryIds(entry, operation === 'merge' ? ids.filter((id) => !result.ids.includes(id)) : ids);
  if (operation === 'merge') addIds(entry, result.ids);
  entry.sent = result.status;
  return goRound('MERGED', 'Its records were merged. The survivor gets its values next.');
}

async function adoptDuplicate({ job, passage }: Decided, id: string, failure: Failure): Promise<Failure> {
  if (!(await mayAdopt(passage, job, id))) return failure;
  addIds(job.entry, [id]);
  job.entry.sent = 'delivered';
  return goRound('ADOPTED', 'A duplicate rule found its record, which is updated next.');
}

/** A record that was deleted in the target is made again. One that was merged away there is followed. */
async function followLost(decided: Decided, records: readonly LostRecord[]): Promise<Failure> {
  const { job, passage, linkedIds } = decided;
  const { entry } = job;
  // The key's other records may have been written.
  entry.doubt = true;
  const lost = records.map(({ id }) => id);
  const wait = guardLost(decided, lost);
  if (wait) return wait;
  const winners: string[] = [];
  for (const { id, mergedInto } of records) {
    if (mergedInto === undefined || entry.ids?.flatMap(passage.destination.spellings).includes(mergedInto))
      continue;
    const owner = await otherOwnerOf(passage, job, mergedInto);
    // After an unmerge, the survivor of our own merge is the other key's, and this one needs a new record.
    if (!owner) winners.push(mergedInto);
    else if (linkedIds.includes(id) && !entry.regrouped) return ownedByAnother(mergedInto, owner);
  }
  buryIds(entry, lost);
  addIds(entry, winners);
  return goRound('RELINKED', 'Its record was deleted or merged in the target.');
}
