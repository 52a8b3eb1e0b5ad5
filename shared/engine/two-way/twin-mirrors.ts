import type { Failure } from '../failure.ts';
import { otherOwnerOf, yieldRecord } from '../relatives/ownership.ts';
import { rootOf } from '../stack/hint.ts';
import { EMPTY, hashFields, KEPT, MIXED } from '../turn/diff.ts';
import { isLeaving } from '../turn/goal.ts';
import { buryIds, dropIds } from '../turn/identity.ts';
import { fail } from '../turn/job.ts';
import type { Mapped, Passage } from '../turn/passage.ts';
import { EDIT_PRECISION_MS, hashValues, type Mirror, omit, withOwner, without } from './mirror.ts';
import { pullKey } from './routing.ts';
import { mirrorIdOf } from './twin-writes.ts';

// What a twin learns from its pulls' mirrors, with no call to the target.

const MARK_OWED: Failure = {
  kind: 'awaiting',
  code: 'AWAITING',
  message: 'Its record has only just been pulled, and the source has to be read again.',
};

export function mirrorsOf(
  { job, passage }: Mapped,
  { sync }: Passage,
  ids = job.entry.ids ?? [],
): [string, Mirror][] {
  return ids.map((id) => [id, passage.books.mirrors.get(sync.name, mirrorIdOf(passage, id))]);
}

export function setMirror({ passage }: Mapped, { sync }: Passage, id: string, mirror: Mirror): void {
  passage.books.mirrors.set(sync.name, mirrorIdOf(passage, id), mirror);
}

/** What a lookup has named, and no person has replaced. A merge may have, by its survivor. */
export function formerLookups(mapped: Mapped, pulls: readonly Passage[], field: string): string[] {
  return pulls
    .flatMap((pull) => (pull.sync.kind === 'lookup' ? mirrorsOf(mapped, pull) : []))
    .flatMap(([, { referents }]) => referents?.[field] ?? []);
}

/** Takes in what the pulls have learned since the key was last here. */
export async function followMirrors(mapped: Mapped, pulls: readonly Passage[]): Promise<void> {
  const { job, passage, goal, links } = mapped;
  const { entry, stored, outbox } = job;
  const root = rootOf(job.key);
  for (const pull of goal.is === 'handed-over' ? [] : pulls) {
    for (const [id, mirror] of mirrorsOf(mapped, pull)) {
      // An edit may have given the record to another relation, before this one was deleted.
      const isMoved = isLeaving(goal) && !links && (mirror.owner ?? root) !== root;
      const owner = isMoved ? await otherOwnerOf(passage, job, id) : undefined;
      const isNewOwner = links?.ids.includes(id) === true && mirror.owner !== root;
      if (owner) yieldRecord(job, id, owner);
      else if (entry.erased) setMirror(mapped, pull, id, { v: 1, owner: root, seen: {} });
      else if (isNewOwner) setMirror(mapped, pull, id, withOwner(mirror, root));

      if (mirror.isOrigin && pull.sync.kind !== 'lookup') catchUpWithMark(mapped, id);

      const key = mirror.parked?.key ?? pullKey(root, mirrorIdOf(passage, id));
      const stir = { sync: pull.sync.name, key, inputs: 0, stir: true };
      // The reason for a failed edit may quote a value.
      if (entry.erased && mirror.parked) outbox.hints.push(stir);
      // A callback that got no answer may have landed on top of an edit.
      const isRechecked = stored.recheck && !entry.recheck;
      // A lookup that a person has set goes with its record, so its relation has to move.
      const isRehoused = isNewOwner && pull.sync.kind === 'lookup';
      if ((isRechecked || isRehoused) && mirror.own) outbox.hints.push({ ...stir, touched: [id] });
    }
    believe(mapped, pull);
  }
  const ofRecords = pulls.filter(({ sync }) => sync.kind !== 'lookup');
  for (const pull of ofRecords) spareUnpulled(mapped, pull);
  respectDeletes(mapped, ofRecords);
}

/**
 * The pull's word that a link holds only entered values comes from another group, and may be late.
 * Read without it, the link would be filled with copies, which would then pass for entered values.
 */
function catchUpWithMark({ job, passage, links }: Mapped, id: string): void {
  const isFirstSight = links?.ids.includes(id) && !job.stored.ids?.includes(id);
  const memo = isFirstSight ? passage.reader.markOf?.(id) : undefined;
  if (!memo || (job.entry.memo ?? job.rootMemo)?.includes(memo)) return;
  job.outbox.hints.push({ sync: job.sync, key: rootOf(job.key), inputs: 0, stir: true, memo });
  fail(job, MARK_OWED);
}

/** What a person typed into a new record, in a field that no pull reads, stays until the source has a value. */
function spareUnpulled(mapped: Mapped, pull: Passage): void {
  const { job, goal } = mapped;
  const { entry, stored } = job;
  const [only, ...others] = mirrorsOf(mapped, pull).map(([, mirror]) => mirror);
  const isFirstLook = Object.keys(stored.hashes ?? {}).length === 0 && !stored.primary;
  if (goal.is !== 'present' || !only?.isOrigin || others.length > 0 || !isFirstLook) return;
  const isUnpulled = (name: string) =>
    !(name in only.seen) && !entry.lookups?.some(({ field }) => field === name);
  for (const [name, held] of Object.entries(entry.hashes ?? {})) {
    if (held !== EMPTY && goal.fields[name] === null && isUnpulled(name))
      entry.hashes = { ...entry.hashes, [name]: KEPT };
  }
}

/** A record that a person deleted is not made again until its mapped values change. */
function respectDeletes(mapped: Mapped, pulls: readonly Passage[]): void {
  const { job, goal, passage } = mapped;
  const { entry } = job;
  if (goal.is !== 'present') return;
  const ids = [...new Set([...(entry.ids ?? []), ...(job.stored.ids ?? [])])];
  const gone = pulls
    .flatMap((pull) => mirrorsOf(mapped, pull, ids))
    .filter(([, { gone }]) => gone === 'deleted');
  if (gone.length === 0 && !entry.dismissed) return;
  const goneIds = gone.map(([id]) => id);
  const values = passage.hash(JSON.stringify(hashFields(goal.fields, job.key, passage.hash)));
  dropIds(entry, goneIds);
  if (!entry.ids && (entry.dismissed ?? values) === values) {
    entry.dismissed = values;
    mapped.goal = { is: 'left-alone', why: 'deleted-in-target' };
  } else {
    entry.dismissed = undefined;
    buryIds(entry, goneIds);
  }
}

/** For the fields that a pull reads, its mirrors know better than the ledger what the records hold. */
export function believe(mapped: Mapped, pull: Passage): void {
  const { job, goal, passage } = mapped;
  const mirrors = mirrorsOf(mapped, pull);
  // Until it is first compared, a mirror only repeats the ledger, and has fields that its pull does not read.
  const isKnown = mirrors.length > 0 && mirrors.every(([, { isNew }]) => isNew === undefined);
  if (goal.is !== 'present' || !isKnown) return;
  const wanted = hashFields(goal.fields, job.key, passage.hash);
  const compared = mirrors.map(([id, mirror]) => ({
    id,
    mirror,
    values: hashValues(goal.fields, mirrorIdOf(passage, id), passage.hash),
  }));
  const hashes = { ...job.entry.hashes };
  for (const name in goal.fields) {
    if (compared.some(({ mirror }) => mirror.seen[name] === undefined)) continue;
    const isHeld = compared.every(({ mirror, values }) =>
      [mirror.seen[name], mirror.reshaped?.[name]].includes(values[name]),
    );
    if (isHeld) hashes[name] = wanted[name] ?? EMPTY;
    else if (compared.every(({ mirror }) => mirror.seen[name] === EMPTY)) hashes[name] = EMPTY;
    else if (hashes[name] !== KEPT) hashes[name] = MIXED;
    for (const { id, mirror } of pull.sync.kind === 'lookup' ? compared : []) {
      if (isHeld || !isWithdrawn(mapped, mirror, name)) awaitRelation(mapped, pull, id, mirror, name, isHeld);
    }
  }
  job.entry.hashes = hashes;
}

/** Whether the relation that a person set has ended since: perhaps before it was ever heard from. */
function isWithdrawn({ job }: Mapped, { referents, editedAt = 0 }: Mirror, name: string): boolean {
  return (job.entry.lookups ?? [])
    .filter((one) => one.field === name && one.id === null && one.at > editedAt + EDIT_PRECISION_MS)
    .some(
      ({ onlyIf, referent }) =>
        onlyIf && [...onlyIf, referent.key].some((one) => referents?.[name]?.includes(one)),
    );
}

/** A lookup that a person has set is left alone until its own relation, or a newer one, has been heard from. */
function awaitRelation(
  mapped: Mapped,
  pull: Passage,
  id: string,
  mirror: Mirror,
  name: string,
  isHeld: boolean,
): void {
  if (!mirror.own?.includes(name) || mirror.seen[name] === EMPTY || mapped.goal.is !== 'present') return;
  const isNewer = mapped.job.entry.lookups?.some(
    (one) => one.field === name && one.id && one.createdAt > (mirror.editedAt ?? 0) + EDIT_PRECISION_MS,
  );
  if (isHeld) setMirror(mapped, pull, id, { ...mirror, own: without(mirror.own, [name]) });
  else if (!isNewer) mapped.goal = { is: 'present', fields: omit(mapped.goal.fields, [name]) };
}
