import type { Fields } from '../../mapping/shape.ts';
import type { CompiledSync } from '../connector.ts';
import { type Failed, isFailed } from '../failure.ts';
import type { Pull } from '../target.ts';
import { EMPTY } from '../turn/diff.ts';
import { type Goal, leavingGoal } from '../turn/goal.ts';
import type { Mirror } from './mirror.ts';
import { type Planned, type Pulled, passOver, writeOf } from './pulled.ts';

function isTwinsDoing({ isLeaving, gone }: Mirror): boolean {
  return isLeaving === true || gone === 'by-twin';
}

/** For a record that was deleted, or lost a merge. */
export function planGone(pulled: Pulled): Planned | Failed {
  const { passage, reading, id, owner, job, mirror } = pulled;
  const { sync, destination, books } = passage;
  if (owner === undefined) return passOver('unlinked');
  if (isTwinsDoing(mirror)) return passOver('echo', { v: 1, owner, seen: {}, gone: 'by-twin' });
  const deleted: Mirror = { ...mirror, gone: 'deleted', isOwed: undefined };
  const merged: Mirror = { ...deleted, gone: 'merged' };
  const isBareLookup =
    sync.kind === 'lookup' && Object.values(mirror.seen).join() === EMPTY && mirror.own === undefined;
  // A merge is owed while its survivor has no owner.
  const isMergeOwed = mirror.gone === 'merged' && mirror.isOwed;
  if ((mirror.gone && !isMergeOwed) || isBareLookup)
    return { goal: { is: 'absent', why: 'deleted' }, plan: { mirror: mirror.gone ? mirror : deleted } };

  // Nobody asked for a loser's values to go if it was the twin that deleted its survivor. It gets a new record.
  const survivor = reading.status === 'gone' && reading.into && books.mirrors.get(sync.name, reading.into);
  if (survivor && isTwinsDoing(survivor)) return passOver('echo', merged);

  const spared = job.entry.rejected ? deleted : mirror;
  if (reading.status === 'merged' && sync.kind === 'record' && sync.processMerge) {
    const write = writeOf(pulled, { operation: 'merge', ids: [reading.into, id] });
    return {
      goal: { is: 'absent', why: 'merged' },
      plan: { write, needs: 'merge', otherwise: { mirror: spared }, mirror: merged },
    };
  }
  const goal = leavingGoal(sync.onDelete, 'deleted', destination.convert);
  return isFailed(goal) ? goal : planLeaving(pulled, goal, deleted, spared);
}

/** Follows an exit policy. `spared` is the mirror if the brake does not allow that. */
export function planLeaving(
  pulled: Pulled,
  goal: Goal,
  mirror: Mirror,
  spared: Mirror,
  facts?: Partial<Pull>,
): Planned {
  if (goal.is === 'left-alone') return { goal, plan: { mirror } };
  const write = writeOf(pulled, 'fields' in goal ? { fields: goal.fields } : { operation: 'delete' }, facts);
  return { goal, plan: { write, mirror, needs: 'delete', otherwise: { mirror: spared } } };
}

/** For a record that is back: each field that an exit policy may have set gets its mapped value, or none. */
export function unmarking({ onDelete, onFilterExit }: CompiledSync, record: Fields): Fields {
  const marks = [onDelete, onFilterExit].flatMap((one) =>
    typeof one === 'string' ? [] : Object.keys(one.set),
  );
  return Object.fromEntries(marks.map((name) => [name, record[name] ?? null]));
}
