import { allFinished, paired } from '../calls/batches.ts';
import { attempt, type Failure, isFailed } from '../failure.ts';
import { spareForeignLookups } from '../relatives/lookups.ts';
import type { Edit, ReadResult } from '../source.ts';
import { rootOf } from '../stack/hint.ts';
import type { Decided } from '../turn/decide.ts';
import { type Hashes, hashFields } from '../turn/diff.ts';
import type { Goal } from '../turn/goal.ts';
import { fail, type Job } from '../turn/job.ts';
import { isGoing, type Mapped, type Passage } from '../turn/passage.ts';
import { choosePlan } from '../turn/plan.ts';
import { plainRequest } from '../turn/read.ts';
import {
  agreeing,
  compare,
  hashValues,
  type Mirror,
  omit,
  takeIn,
  withOwner,
  without,
  withReferents,
} from './mirror.ts';
import { pullKey } from './routing.ts';
import { believe, followMirrors, formerLookups, mirrorsOf, setMirror } from './twin-mirrors.ts';
import { lateUpsert, mirrorIdOf, undoing } from './twin-writes.ts';

const MOST_UNDONE = 3;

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
  const ids = all
    .flatMap(({ job }) => [...(job.entry.ids ?? []), ...(job.stored.ids ?? [])])
    .map((id) => mirrorIdOf(passage, id));
  await allFinished(passage.sync.pulls.map((name) => passage.books.mirrors.load(name, ids)));
  const live = pulls.filter((pull) => !isShadow(pull));
  for (const mapped of all) spareForeignLookups(mapped, (field) => formerLookups(mapped, live, field));
  await allFinished(all.map((mapped) => followMirrors(mapped, live)));
  for (const pull of pulls) await checkRecords(passage, pull, all.filter(isGoing));

  // The pull would take what was just seen in a record for what had been sent to it.
  for (const { job } of all.filter((mapped) => !isGoing(mapped))) job.entry.hashes &&= earlierHashes(job);
  const going = all.filter(isGoing);
  for (const mapped of going) {
    mapped.guards = live;
    for (const pull of live) believe(mapped, pull);
  }
  return going;
}

/** A write has found these records deleted or merged away. If a person did that, the source must hear of it first. */
export function guardLost(decided: Decided, ids: readonly string[]): Failure | undefined {
  const { passage, goal, guards = [], linkedIds } = decided;
  const linked = ids.filter((id) => linkedIds.includes(id)).map((id) => mirrorIdOf(passage, id));
  const unheard = guards.flatMap((pull) =>
    linked.flatMap((id) =>
      isNewlyGone(goal, passage.books.mirrors.get(pull.sync.name, id)) ? { pull, id } : [],
    ),
  );
  for (const { pull, id } of unheard) stirPull(decided, pull, id);
  return unheard.length > 0 ? EDITED : undefined;
}

/** For a linked record that is no longer there. */
function isNewlyGone(goal: Goal, { gone, isLeaving }: Mirror): boolean {
  return goal.is === 'present' && !gone && !isLeaving;
}

/** It only keeps its mirrors up, and never stands in the twin's way. */
function isShadow({ sync }: Passage): boolean {
  return sync.mode === 'shadow';
}

/** Without those from a look in this turn, which may have seen an edit. */
function earlierHashes({ entry, stored }: Job): Hashes {
  const looked = Object.keys(entry.hashes ?? {}).filter((name) => stored.hashes?.[name] === undefined);
  return omit(entry.hashes, looked);
}

async function checkRecords(passage: Passage, pull: Passage, all: readonly Mapped[]): Promise<void> {
  const writing = all.flatMap((mapped) => recordsToRead(mapped, pull).map((id) => ({ mapped, id })));
  if (writing.length === 0) return;
  const requests = writing.map(({ id }) => plainRequest(mirrorIdOf(passage, id)));
  const answer = await attempt(() => pull.reader.read(requests));
  const readings = isFailed(answer) ? writing.map(() => answer) : answer;
  for (const [{ mapped, id }, reading] of paired(writing, readings)) {
    const failure = checkRecord(mapped, pull, id, reading);
    if (!failure || isShadow(pull)) continue;
    if (failure === EDITED) stirPull(mapped, pull, mirrorIdOf(passage, id));
    fail(mapped.job, failure);
  }
}

function recordsToRead(mapped: Mapped, pull: Passage): string[] {
  if (mapped.hasDrifted) return mapped.job.entry.ids ?? [];
  const { write } = choosePlan(mapped);
  // A field that the pull has only just begun to read is in no mirror yet.
  const { members } = pull.sync.mapping.reads;
  const isAtStake = ([, { seen, written, sending, late, isNew }]: [string, Mirror]) =>
    write?.operation !== 'update' ||
    Boolean(written ?? sending ?? late ?? isNew) ||
    Object.keys(seen).length === 0 ||
    Object.keys(write.fields).some((name) => name in seen || members.has(name));
  return mirrorsOf(mapped, pull, [...(write?.ids ?? [])])
    .filter(isAtStake)
    .map(([id]) => id);
}

/** An edit that is held or has failed was counted when it was first found. */
function stirPull({ job, passage }: Pick<Mapped, 'job' | 'passage'>, { sync }: Passage, id: string): void {
  const { parked } = passage.books.mirrors.get(sync.name, id);
  const key = parked?.key ?? pullKey(rootOf(job.key), id);
  job.outbox.hints.push({ sync: sync.name, key, inputs: parked ? 0 : 1, stir: true });
}

/** Brings the record's mirror up to date, and gives any reason not to write it now. */
function checkRecord(mapped: Mapped, pull: Passage, id: string, reading: ReadResult): Failure | undefined {
  const { job, passage, goal, links } = mapped;
  const mirrorId = mirrorIdOf(passage, id);
  const before = passage.books.mirrors.get(pull.sync.name, mirrorId);
  if (isFailed(reading)) return reading.failure;
  if (reading.status === 'gone' || reading.status === 'merged')
    return links?.ids.includes(id) && isNewlyGone(goal, before) ? EDITED : undefined;
  if (reading.status !== 'found' || !reading.edit || job.entry.erased) return undefined;

  const { edit } = reading;
  const now = hashValues(edit.values, mirrorId, passage.hash);
  const { mirror, edited, unknown } = compare(
    { ...before, late: lateUpsert(job.entry) ?? before.late },
    now,
    edit,
  );
  const same = unedited(mapped, id, edit, unknown);
  setMirror(
    mapped,
    pull,
    id,
    withOwner(withReferents(takeIn(mirror, now, same), edit.references), rootOf(job.key)),
  );
  if (without([...edited, ...unknown], same) || before.gone) return EDITED;
  return isContested(mapped, mirror, mirrorId) ? CONTESTED : undefined;
}

/** Those of the fields with no earlier value in the mirror that hold no edit. */
function unedited(
  { job, passage, goal, links }: Mapped,
  id: string,
  edit: Edit,
  unknown: readonly string[],
): readonly string[] {
  // What a record held before it was linked is no edit.
  const wasLinked = edit.isCreatedByUs || links?.ids.includes(id);
  if (edit.isEditedByUs || goal.is !== 'present' || !wasLinked) return unknown;
  const known = [
    earlierHashes(job),
    job.entry.call?.hashes ?? {},
    hashFields(goal.fields, job.key, passage.hash),
  ];
  return known.flatMap((hashes) => agreeing(edit.values, unknown, hashes, job.key, passage.hash));
}

function isContested({ goal, passage }: Mapped, mirror: Mirror, id: string): boolean {
  if (goal.is !== 'present' || (mirror.undone?.times ?? 0) < MOST_UNDONE) return false;
  return undoing(mirror, hashValues(goal.fields, id, passage.hash), passage.hash) === mirror.undone?.edit;
}
