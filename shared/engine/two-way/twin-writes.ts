import { isFailed } from '../failure.ts';
import type { Hash } from '../ledger/hash.ts';
import type { Entry } from '../ledger/ledger.ts';
import { rootOf } from '../stack/hint.ts';
import type { WriteResult } from '../target.ts';
import type { Decided } from '../turn/decide.ts';
import type { Hashes } from '../turn/diff.ts';
import type { Passage } from '../turn/passage.ts';
import { hashValues, type Mirror, NO_MIRROR, stopSending, takeIn, without, withReferents } from './mirror.ts';

// The twin notes each write in the mirrors before it is sent, so that its echo is never taken for an edit.

/** A link may spell an id in a shorter way than a poll does. */
export function mirrorIdOf({ destination }: Passage, id: string): string {
  return destination
    .spellings(id)
    .reduce((longest, one) => (one.length > longest.length ? one : longest), id);
}

/** Names the edits that these values would undo, if there are any. */
export function undoing({ own = [], seen }: Mirror, values: Hashes, hash: Hash): string | undefined {
  const undone = own.filter((name) => name in values && values[name] !== seen[name]).sort();
  return undone.length > 0 ? hash(undone.map((name) => `${seen[name]}>${values[name]}`).join()) : undefined;
}

function updateMirrors(
  { plan, passage, references }: Decided,
  ids: readonly string[],
  update: (mirror: Mirror, values: Hashes, id: string) => Mirror,
): void {
  const { sync, books, hash } = passage;
  for (const id of sync.pulls.length > 0 ? ids : []) {
    const mirrorId = mirrorIdOf(passage, id);
    const values = hashValues(plan.write?.fields ?? {}, mirrorId, hash);
    for (const pull of sync.pulls) {
      const updated = update(books.mirrors.get(pull, mirrorId), values, id);
      books.mirrors.set(pull, mirrorId, withReferents(updated, references));
    }
  }
}

function isRemoving({ plan }: Decided): boolean {
  return plan.write?.operation === 'delete' || plan.write?.operation === 'merge';
}

export function noteSending(decided: Decided): void {
  const until = decided.passage.books.recheckAt;
  updateMirrors(decided, decided.plan.write?.ids ?? [], (mirror, values) => {
    if (isRemoving(decided)) return { ...mirror, isLeaving: true };
    const all = { ...mirror.sending?.values };
    for (const [name, value] of Object.entries(values))
      if (name in mirror.seen) all[name] = [...(all[name] ?? []), value];
    return Object.keys(all).length > 0 ? { ...mirror, sending: { values: all, until } } : mirror;
  });
}

export function noteAnswer(decided: Decided, result: WriteResult): void {
  const { plan, job, passage } = decided;
  const { ids = [], operation } = plan.write ?? {};
  // Of several records, some may have been written although the whole failed.
  const written = 'ids' in result ? result : undefined;
  if ((isFailed(result) && result.failure.uncertain) || (!written && ids.length > 1)) return;
  const owner = rootOf(job.key);

  updateMirrors(decided, ids, (before, values, id) => {
    const mirror = {
      ...before,
      isLeaving: undefined,
      sending: before.sending && stopSending(before.sending, values),
    };
    if (!written) return mirror;
    const isGone = operation === 'delete' || (operation === 'merge' && !written.ids.includes(id));
    if (isGone) return { ...NO_MIRROR, owner, gone: 'by-twin' };
    const names = Object.keys(values).filter((name) => name in mirror.seen);
    const changed = names.filter(
      (name) => ![mirror.seen[name], mirror.reshaped?.[name]].includes(values[name]),
    );
    if (changed.length === 0) return mirror;
    const edit = undoing(mirror, values, passage.hash);
    const times = edit === mirror.undone?.edit ? (mirror.undone?.times ?? 0) + 1 : 1;
    const undone = edit === undefined ? undefined : { edit, times };
    return {
      ...takeIn(mirror, values, changed),
      own: without(mirror.own, changed),
      written: changed,
      writtenAt: Date.now(),
      undone,
    };
  });
  if (ids.length > 0 || !written) return;
  updateMirrors(decided, written.ids, (_, seen) => ({
    v: 1,
    owner,
    seen,
    written: Object.keys(seen),
    writtenAt: Date.now(),
    isNew: written.created,
    late: lateUpsert(job.entry),
  }));
}

/** For the mirror of a record that has only now been found, or been answered for. */
export function lateUpsert({ recheck, call }: Entry): Mirror['late'] {
  return recheck?.target && call ? { fields: Object.keys(call.hashes ?? {}), until: recheck.at } : undefined;
}
