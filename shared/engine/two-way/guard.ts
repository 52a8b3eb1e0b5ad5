import { allFinished, paired } from '../batches.ts';
import { EMPTY, type Hashes, hashFields, KEPT, MIXED } from '../diff.ts';
import { attempt, type Failure, isFailed } from '../failure.ts';
import { isLeaving } from '../goal.ts';
import { rootOf } from '../hint.ts';
import { buryIds, dropIds } from '../identity.ts';
import { fail, type Job } from '../job.ts';
import { otherOwnerOf, yieldRecord } from '../ownership.ts';
import { isGoing, type Mapped, type Passage } from '../passage.ts';
import { choosePlan } from '../plan.ts';
import { plainRequest } from '../read.ts';
import type { ReadResult } from '../source.ts';
import { agreeing, compare, hashValues, type Mirror, omit, takeIn, withOwner, without } from './mirror.ts';
import { pullKey } from './routing.ts';
import { mirrorIdOf, undoing } from './twin-writes.ts';

const MOST_UNDONE = 3;
/** An edit may be dated by the second. */
const EDIT_PRECISION_MS = 1000;

const EDITED: Failure = {
  kind: 'awaiting',
  code: 'EDITED',
  message: 'Its record has an edit that has to reach the source first.',
};

const CONTESTED: Failure = {
  kind: 'permanent',
  code: 'CONTESTED',
  message:
    `The same edit has come back ${MOST_UNDONE} times after it lost survivorship. ` +
    'Stop the automation that makes it, or let it win.',
};

/**
 * For a sync whose records are pulled from too. Before it writes a record it reads it, and an edit that is
 * found goes to the source first, where survivorship decides. `pulls` are open.
 */
export async function guardEdits(
  passage: Passage,
  pulls: readonly Passage[],
  all: readonly Mapped[],
): Promise<Mapped[]> {
  const { mirrors } = passage.books;
  const ids = all.flatMap(({ job }) => [...(job.entry.ids ?? []), ...(job.stored.ids ?? [])]);
  await allFinished(
    pulls.map(({ sync }) =>
      mirrors.load(
        sync.name,
        ids.map((id) => mirrorIdOf(passage, id)),
      ),
    ),
  );
  const live = pulls.filter(({ sync }) => sync.mode !== 'shadow');
  await allFinished(all.map((mapped) => followMirrors(mapped, live)));

  for (const pull of pulls) {
    const writing = all
      .filter(isGoing)
      .flatMap((mapped) => recordsToRead(mapped, pull).map((id) => ({ mapped, id })));
    const requests = writing.map(({ id }) => plainRequest(mirrorIdOf(passage, id)));
    const readings = writing.length > 0 ? await attempt(() => pull.reader.read(requests)) : [];
    for (const [{ mapped, id }, reading] of paired(
      writing,
      isFailed(readings) ? writing.map(() => readings) : readings,
    ))
      checkRecord(mapped, pull, id, reading);
  }
  // The pull would take what was just seen in a record for what had been sent to it.
  for (const { job } of all.filter((mapped) => !isGoing(mapped))) job.entry.hashes &&= earlierHashes(job);
  const going = all.filter(isGoing);
  for (const mapped of going) for (const pull of live) believe(mapped, pull);
  return going;
}

/** Without those from a look in this turn, which may have seen an edit. */
function earlierHashes({ entry, stored }: Job): Hashes {
  const looked = Object.keys(entry.hashes ?? {}).filter((name) => stored.hashes?.[name] === undefined);
  return omit(entry.hashes, looked);
}

function mirrorsOf(
  { job, passage }: Mapped,
  { sync }: Passage,
  ids = job.entry.ids ?? [],
): [string, Mirror][] {
  return ids.map((id) => [id, passage.books.mirrors.get(sync.name, mirrorIdOf(passage, id))]);
}

function setMirror({ passage }: Mapped, { sync }: Passage, id: string, mirror: Mirror): void {
  passage.books.mirrors.set(sync.name, mirrorIdOf(passage, id), mirror);
}

/** Takes in what the pulls have learned since the key was last here. */
async function followMirrors(mapped: Mapped, pulls: readonly Passage[]): Promise<void> {
  const { job, passage, goal, links } = mapped;
  const { entry, stored, outbox } = job;
  const root = rootOf(job.key);
  for (const pull of goal.is === 'handed-over' ? [] : pulls) {
    for (const [id, mirror] of mirrorsOf(mapped, pull)) {
      // An edit may have given the record to another relation, before this one was deleted.
      const isMoved = isLeaving(goal) && !links && (mirror.owner ?? root) !== root;
      const owner = isMoved ? await otherOwnerOf(passage, job, id) : undefined;
      if (owner) yieldRecord(job, id, owner);
      else if (entry.erased) setMirror(mapped, pull, id, { v: 1, owner: root, seen: {} });
      else if (links?.ids.includes(id) && mirror.owner !== root)
        setMirror(mapped, pull, id, withOwner(mirror, root));

      // A callback that got no answer may have landed on top of an edit.
      if (stored.recheck && !entry.recheck && mirror.own)
        outbox.hints.push({
          sync: pull.sync.name,
          key: pullKey(root, mirrorIdOf(passage, id)),
          inputs: 0,
          stir: true,
          touched: [id],
        });
    }
    believe(mapped, pull);
  }
  respectDeletes(
    mapped,
    pulls.filter(({ sync }) => sync.kind !== 'lookup'),
  );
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
function believe(mapped: Mapped, pull: Passage): void {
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
    if (pull.sync.kind === 'lookup')
      for (const { id, mirror } of compared) awaitRelation(mapped, pull, id, mirror, name, isHeld);
  }
  job.entry.hashes = hashes;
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

function recordsToRead(mapped: Mapped, pull: Passage): string[] {
  const { write } = choosePlan(mapped);
  const isAtStake = ([, { seen, written, sending, isNew }]: [string, Mirror]) =>
    write?.operation !== 'update' ||
    Boolean(written ?? sending ?? isNew) ||
    Object.keys(seen).length === 0 ||
    Object.keys(write.fields).some((name) => name in seen);
  return mirrorsOf(mapped, pull, [...(write?.ids ?? [])])
    .filter(isAtStake)
    .map(([id]) => id);
}

function checkRecord(mapped: Mapped, pull: Passage, id: string, reading: ReadResult): void {
  const { job, passage, goal, links } = mapped;
  const mirrorId = mirrorIdOf(passage, id);
  const before = passage.books.mirrors.get(pull.sync.name, mirrorId);
  const owner = rootOf(job.key);
  const pullFirst = () => {
    if (pull.sync.mode === 'shadow') return;
    job.outbox.hints.push({ sync: pull.sync.name, key: pullKey(owner, mirrorId), inputs: 1, stir: true });
    fail(job, EDITED);
  };
  if (isFailed(reading)) {
    fail(job, reading.failure);
  } else if (reading.status === 'gone' || reading.status === 'merged') {
    if (goal.is === 'present' && links?.ids.includes(id) && !before.gone && !before.isLeaving) pullFirst();
  } else if (reading.status === 'found' && reading.edit && !job.entry.erased) {
    const { edit } = reading;
    const now = hashValues(edit.values, mirrorId, passage.hash);
    const { mirror, edited, unknown } = compare(before, now, edit.isEditedByUs);
    const known = [
      earlierHashes(job),
      hashFields('fields' in goal ? goal.fields : {}, job.key, passage.hash),
    ];
    // What a record held before it was linked is no edit.
    const mayBeEdited =
      !edit.isEditedByUs && goal.is === 'present' && (edit.isCreatedByUs || links?.ids.includes(id));
    const same = mayBeEdited
      ? known.flatMap((hashes) => agreeing(edit.values, unknown, hashes, job.key, passage.hash))
      : unknown;
    setMirror(mapped, pull, id, withOwner(takeIn(mirror, now, same), owner));
    if (edited.length > 0 || without(unknown, same) || before.gone) pullFirst();
    else if (isContested(mapped, mirror, mirrorId)) fail(job, CONTESTED);
  }
}

function isContested({ goal, passage }: Mapped, mirror: Mirror, id: string): boolean {
  if (goal.is !== 'present' || (mirror.undone?.times ?? 0) < MOST_UNDONE) return false;
  return undoing(mirror, hashValues(goal.fields, id, passage.hash), passage.hash) === mirror.undone?.edit;
}
