import type { Fields } from '../../mapping/shape.ts';
import type { CompiledSync } from '../connector.ts';
import { EMPTY } from '../diff.ts';
import { type Failed, failed, isFailed } from '../failure.ts';
import { chooseGoal, type Goal, leavingGoal } from '../goal.ts';
import { orNothing } from '../identity.ts';
import type { Job } from '../job.ts';
import type { Entry } from '../ledger.ts';
import type { Passage } from '../passage.ts';
import type { Plan } from '../plan.ts';
import type { Edit, Found, ReadResult } from '../source.ts';
import type { Pull, Write } from '../target.ts';
import { fieldsMadeFrom } from './dependencies.ts';
import { agreeing, type Comparison, compare, hashValues, type Mirror, takeIn, without } from './mirror.ts';

export interface Pulled {
  readonly job: Job;
  readonly id: string;
  readonly owner: string | undefined;
  readonly reading: Extract<ReadResult, { status: 'found' | 'gone' | 'merged' }>;
  readonly twin: CompiledSync | undefined;
  readonly twinEntry: Entry | undefined;
  readonly memo: string;
}

interface Planned {
  readonly goal: Goal;
  readonly plan: Plan;
}

const UNLINKED_SO_FAR = failed({
  kind: 'transient',
  code: 'NOT_LINKED',
  message:
    'The user that Goldline logs in as made this record, and nothing links it. Link it by a crosswalk, or delete it.',
});

function passOver(why: string, mirror?: Mirror): Planned {
  return { goal: { is: 'left-alone', why }, plan: { mirror } };
}

/** Says what the target is to be told of a record, and what its mirror is afterwards. */
export function planPull(passage: Passage, pulled: Pulled): Planned | Failed {
  const { reading, id, owner } = pulled;
  const mirror = { ...passage.books.mirrors.get(passage.sync.name, id), owner };
  if (reading.status !== 'found') return planGone(passage, pulled, mirror);
  if (!reading.edit) throw new Error(`The source of ${passage.sync.name} gave a record with no edit.`);
  return planFound(passage, pulled, mirror, reading, reading.edit);
}

function writeOf(
  { sync }: Passage,
  { id, owner, memo, job }: Pulled,
  mirror: Mirror,
  write: Partial<Write>,
  facts?: Partial<Pull>,
): Write {
  const pull: Pull = {
    owner,
    // A callback that landed late may have put copies back under a link that was rid of them.
    memo: job.entry.doubt && mirror.memo ? memo.replaceAll(mirror.memo, '') : memo,
    editedAt: Date.now(),
    references: {},
    isBlind: false,
    revives: false,
    ...facts,
  };
  return { sync, key: id, operation: 'upsert', ids: [id], fields: {}, record: write.fields, ...write, pull };
}

function planGone(passage: Passage, pulled: Pulled, mirror: Mirror): Planned | Failed {
  const { sync, destination } = passage;
  const { reading, id, owner, job } = pulled;
  if (owner === undefined) return passOver('unlinked');
  if (mirror.isLeaving || mirror.gone === 'by-twin')
    return passOver('echo', { v: 1, owner, seen: {}, gone: 'by-twin' });
  const deleted: Mirror = { ...mirror, gone: 'deleted' };
  const isBareLookup =
    sync.kind === 'lookup' && Object.values(mirror.seen).join() === EMPTY && mirror.own === undefined;
  if (mirror.gone || isBareLookup)
    return { goal: { is: 'absent', why: 'deleted' }, plan: { mirror: mirror.gone ? mirror : deleted } };

  const otherwise = { mirror: job.entry.rejected ? deleted : mirror };
  if (reading.status === 'merged' && sync.kind === 'record' && sync.processMerge) {
    const write = writeOf(passage, pulled, mirror, { operation: 'merge', ids: [reading.into, id] });
    return {
      goal: { is: 'absent', why: 'merged' },
      plan: { write, needs: 'merge', otherwise, mirror: { ...mirror, gone: 'merged' } },
    };
  }
  const goal = leavingGoal(sync.onDelete, 'deleted', destination.convert);
  return isFailed(goal) ? goal : planLeaving(passage, pulled, goal, deleted, otherwise);
}

function planLeaving(
  passage: Passage,
  pulled: Pulled,
  goal: Goal,
  mirror: Mirror,
  otherwise: Plan,
  edit?: Edit,
): Planned {
  if (goal.is === 'left-alone') return { goal, plan: { mirror } };
  const change = 'fields' in goal ? { fields: goal.fields } : { operation: 'delete' as const };
  const write = writeOf(passage, pulled, mirror, change, { references: edit?.references ?? {} });
  return { goal, plan: { write, mirror, needs: 'delete', otherwise } };
}

function planFound(
  passage: Passage,
  pulled: Pulled,
  before: Mirror,
  found: Found,
  edit: Edit,
): Planned | Failed {
  const { sync, destination, hash } = passage;
  const { job, id, owner, twin } = pulled;
  const goal = chooseGoal(sync, id, found, destination.convert);
  if (isFailed(goal)) return goal;
  const now = hashValues(edit.values, id, hash);
  const references = Object.values(edit.references);
  const facts = { editedAt: edit.editedAt, references: edit.references };

  if (owner === undefined) {
    if (goal.is !== 'present') return passOver('filter');
    if (twin && !twin.keyField && edit.isCreatedByUs) return UNLINKED_SO_FAR;
    const own = Object.keys(now).filter((name) => now[name] !== EMPTY);
    const mirror: Mirror = { v: 1, seen: now, own, editedAt: edit.editedAt };
    const write = writeOf(
      passage,
      pulled,
      mirror,
      { ids: [], fields: fieldsMadeFrom(sync, goal.fields, own), record: goal.fields },
      facts,
    );
    const isEmptyLookup = sync.kind === 'lookup' && references.some((reference) => reference.id === null);
    // With a twin, the record belongs to another group as soon as it has an owner. So its mirror comes first.
    if (!isEmptyLookup && twin && sync.mode === 'live') passage.books.mirrors.set(sync.name, id, mirror);
    return { goal, plan: { write: isEmptyLookup ? undefined : write, mirror: twin ? undefined : mirror } };
  }

  const {
    mirror: compared,
    edited,
    unknown,
  } = withBaseline(passage, pulled, compare(before, now, edit.isEditedByUs), edit);
  const revives = before.gone !== undefined;
  const isBlind = unknown.length > 0;
  const live: Mirror = { ...takeIn(compared, now, unknown), gone: undefined, isLeaving: undefined };
  const after = (entered: readonly string[], passed: readonly string[] = []): Mirror => ({
    ...takeIn(live, now, [...entered, ...passed]),
    own: orNothing([...(live.own ?? []), ...entered]),
    editedAt: entered.length > 0 ? edit.editedAt : live.editedAt,
  });
  const isNews = edited.length > 0 || isBlind || revives || job.entry.doubt || live.isOwed;
  if (!isNews)
    return before.written || !isSameSeen(before, live)
      ? passOver('echo', live)
      : { goal, plan: { mirror: live } };
  if (goal.is !== 'present')
    return planLeaving(
      passage,
      pulled,
      goal,
      after(edited),
      { mirror: job.entry.rejected ? after(edited) : before },
      edit,
    );

  const planFor = (mirror: Mirror): Plan => {
    const own = [...(mirror.own ?? []), ...unknown];
    const fields: Fields = fieldsMadeFrom(sync, goal.fields, own);
    const isWorthSending =
      revives || Object.keys(fields).length > 0 || references.some(({ field }) => own.includes(field));
    const write = writeOf(
      passage,
      pulled,
      mirror,
      { fields, record: goal.fields },
      { ...facts, isBlind, revives },
    );
    return { write: isWorthSending ? write : undefined, mirror: { ...mirror, isOwed: undefined } };
  };
  const cleared = edited.filter((name) => now[name] === EMPTY);
  if (cleared.length === 0) return { goal, plan: planFor(after(edited)) };
  const sparing = after(without(edited, cleared) ?? [], job.entry.rejected === 'clear' ? cleared : []);
  const otherwise = planFor({ ...sparing, own: without(sparing.own, cleared) });
  return { goal, plan: { ...planFor(after(edited)), needs: 'clear', otherwise } };
}

function isSameSeen(a: Mirror, b: Mirror): boolean {
  return Object.entries(b.seen).every(([name, value]) => a.seen[name] === value);
}

/**
 * Settles what it can of the fields that have no earlier value in the mirror. Any that are left make the pull
 * blind, which is the state of a record that another connector kept in step until now.
 */
function withBaseline(
  { hash }: Passage,
  { id, owner = '', twin, twinEntry }: Pulled,
  comparison: Comparison,
  edit: Edit,
): Comparison {
  const { mirror, edited, unknown } = comparison;
  if (unknown.length === 0) return comparison;
  const now = hashValues(edit.values, id, hash);
  const sent = twinEntry?.ids?.join() === id && !twinEntry.doubt ? (twinEntry.hashes ?? {}) : {};
  const isWritten = (name: string) =>
    Object.keys(twin?.fields ?? {}).some((field) => field.toLowerCase() === name.toLowerCase());
  const same = [
    ...agreeing(edit.values, unknown, sent, owner, hash),
    ...unknown.filter((name) => edit.isEditedByUs && isWritten(name) && sent[name] === undefined),
  ];
  const { changed = [], open = [] } = Object.groupBy(without(unknown, same) ?? [], (name) =>
    sent[name] === undefined ? 'open' : 'changed',
  );
  if (edited.length + changed.length === 0)
    return { mirror: takeIn(mirror, now, same), edited, unknown: open };
  // The link's date cannot speak for some fields only.
  const entered = open.filter((name) => !isWritten(name) && now[name] !== EMPTY);
  return {
    mirror: takeIn(mirror, now, [...same, ...open]),
    edited: [...edited, ...changed, ...entered],
    unknown: [],
  };
}
