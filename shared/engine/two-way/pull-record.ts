import { isDeepStrictEqual } from 'node:util';
import type { Catalog } from '../catalog.ts';
import type { CompiledSync } from '../connector.ts';
import { type Failure, goRound, isFailed } from '../failure.ts';
import type { Keyed } from '../ledger/ledger.ts';
import { lookupRoles, ROLES } from '../settings.ts';
import type { Write, WriteResult } from '../target.ts';
import type { Decided } from '../turn/decide.ts';
import { EMPTY } from '../turn/diff.ts';
import { fail, recheckLater } from '../turn/job.ts';
import { type Mirror, withOwner } from './mirror.ts';
import { passToOwner, splitPullKey } from './routing.ts';

const TRIES_FOR_A_LINK = 3;
const LINK_OWED = 'LINK_OWED';

/** Brings a pull's mirror up to date with its write's result, and tells the twin. */
export async function recordPull(
  catalog: Catalog,
  decided: Decided,
  result: WriteResult | undefined,
): Promise<void> {
  const { job, plan, passage } = decided;
  const { sync, books } = passage;
  const { id } = splitPullKey(job.key);
  const before = books.mirrors.get(sync.name, id);

  if (isFailed(result) && result.failure.kind === 'awaiting') {
    if (await awaitReferent(decided, result.failure)) return;
    job.verdict = { outcome: 'filtered', why: sync.kind === 'child' ? 'no-parent' : 'no-end' };
    const isOwned = plan.mirror?.owner !== undefined;
    if (plan.mirror && isOwned) keep(catalog, decided, { ...plan.mirror, isOwed: true });
    return;
  }
  if (isFailed(result)) {
    if (result.failure.uncertain) recheckLater(job.entry, books.recheckAt, true);
    return fail(job, result.failure);
  }
  if (result?.status === 'elsewhere' && result.owner !== undefined) {
    books.mirrors.set(
      sync.name,
      id,
      withOwner({ owner: splitPullKey(job.key).owner, ...before }, result.owner),
    );
    if (sync.twin) passToOwner(job, result.owner);
    else fail(job, goRound('RELINKED', 'Its link is on another entity now.'));
    return;
  }

  const written = result && 'ids' in result ? result : undefined;
  const owner = written?.ids[0] ?? plan.mirror?.owner;
  const memo = written?.memo ?? before.memo;
  if (written) job.entry.gaveUp = undefined;
  if (written && !written.isUnchanged) job.entry.sent = written.status;
  // A referrer may have asked just after the record went, so a stir is answered too.
  const hasGone = (plan.mirror ?? before).gone && (!before.gone || job.task.stir);
  if (hasGone || (written && plan.write?.ids.length === 0)) job.outbox.notify ||= sync.dependents.length > 0;
  if (job.entry.rejected === 'clear') job.entry.rejected = undefined;
  const why = result && !written ? ('why' in result ? result.why : 'orphaned') : undefined;
  job.verdict = why ? { outcome: 'filtered', why } : (decided.verdict ?? { outcome: 'unchanged' });
  keep(catalog, decided, withOwner({ ...(plan.mirror ?? before), memo }, owner));
  job.entry.doubt = undefined;
}

/** Stores the mirror, unless it is another group's by now, and stirs the syncs that go the other way. */
function keep(catalog: Catalog, { job, plan, passage: { sync, books } }: Decided, mirror: Mirror): void {
  const { id } = splitPullKey(job.key);
  const before = books.mirrors.get(sync.name, id);
  if (plan.mirror) books.mirrors.set(sync.name, id, mirror);
  const twin = catalog.syncs.get(sync.twin?.name ?? '');
  // An edit that changes nothing in the target, such as clearing what another source gives, is undone too.
  const isEdit = plan.write !== undefined && !isDeepStrictEqual(mirror.seen, before.seen);
  // A worker that died may have stored the mirror and told nobody.
  const isChanged =
    isEdit || job.entry.sent !== undefined || job.entry.doubt === true || before.gone !== mirror.gone;
  // The twin may be waiting for this job, whatever came of it. It must not hear of a hold, or it would ask again.
  const isAwaited =
    job.verdict?.outcome !== 'held' && (job.task.stir === true || job.stored.parked !== undefined);
  if (!twin || mirror.gone === 'by-twin' || !(isChanged || isAwaited)) return;

  // A lookup that was set comes back by its relation's own event.
  const isSetLookup = sync.kind === 'lookup' && Object.values(mirror.seen).every((value) => value !== EMPTY);
  const isLoud = isChanged && ((sync.syncBack && !isSetLookup) || before.gone !== mirror.gone);
  // The service user's events reach every other system's syncs, but these may have been misjudged before the memo.
  const isMemoNew = mirror.memo !== before.memo;
  const siblings = twin.siblings.filter(
    (name) => isChanged && (isMemoNew || catalog.syncs.get(name)?.link.system === twin.link.system),
  );
  const touched = mirror.gone === 'merged' && !before.gone && !plan.write ? [id] : undefined;
  for (const key of new Set([mirror.owner ?? [], before.owner ?? []].flat())) {
    const memo = key === mirror.owner ? mirror.memo : undefined;
    const quiet = !isLoud || undefined;
    job.outbox.hints.push({ sync: twin.name, key, inputs: 0, stir: true, quiet, memo, touched });
    for (const name of siblings) job.outbox.hints.push({ sync: name, key, inputs: 0, stir: true });
  }
}

/** With no field named, it is a lookup's holder or a merge's survivor. */
function referentOf(sync: CompiledSync, { key, ids, pull }: Write, { field }: Failure): Keyed {
  const role = ROLES.find((one) => field !== undefined && pull?.references[one]?.field === field);
  if (role) return { sync: sync[role]?.sync ?? '', key: pull?.references[role]?.id ?? '' };
  if (sync.kind === 'lookup') return { sync: sync[lookupRoles(sync)[1]]?.sync ?? '', key };
  return { sync: sync.name, key: ids[0] ?? '' };
}

/** Stirs the record that has no owner yet, which answers in turn. False once it has done so in vain. */
async function awaitReferent(
  { job, plan, passage: { sync, books } }: Decided,
  failure: Failure,
): Promise<boolean> {
  const end = plan.write && referentOf(sync, plan.write, failure);
  const { parked, gaveUp } = job.stored;
  // The answer goes to all who have ever asked. If they asked again, they would keep each other going.
  const hasGivenUp = job.task.inputs === 0 && !parked && gaveUp === end?.key;
  if (!end?.key || hasGivenUp) return false;
  job.entry.gaveUp = undefined;
  await books.ledger.addDependents([{ end, dependent: job }]);
  if (job.entry.awaits?.includes(end.key) || parked?.reason.code === LINK_OWED) {
    // The record may be one that the twin has just made, whose link is still on its way.
    if (job.triesBefore >= TRIES_FOR_A_LINK) {
      job.entry.gaveUp = end.key;
      return false;
    }
    fail(job, { ...failure, code: LINK_OWED, kind: 'transient' });
    return true;
  }
  job.entry.awaits = [...(job.entry.awaits ?? []), end.key];
  job.outbox.hints.push({ ...end, inputs: 0, stir: true });
  fail(job, failure);
  return true;
}
