import type { Fields } from '../../mapping/shape.ts';
import { type Failed, failed, isFailed } from '../failure.ts';
import type { Edit, Found } from '../source.ts';
import { EMPTY, type Hashes } from '../turn/diff.ts';
import { chooseGoal, type Goal } from '../turn/goal.ts';
import { orNothing } from '../turn/identity.ts';
import type { Plan } from '../turn/plan.ts';
import { withBaseline } from './baseline.ts';
import { fieldsMadeFrom, shapedByHooks } from './dependencies.ts';
import { compare, hashValues, type Mirror, omit, sparing, takeIn, without, withReferents } from './mirror.ts';
import { planGone, planLeaving, unmarking } from './pull-leaving.ts';
import { type Planned, type Pulled, passOver, writeOf } from './pulled.ts';

type Present = Extract<Goal, { is: 'present' }>;

/** How a record that has an owner differs from its mirror. */
interface News {
  readonly edit: Edit;
  readonly now: Hashes;
  readonly edited: readonly string[];
  /** The fields with no earlier value to go by. */
  readonly unknown: readonly string[];
  /** With all but the edited fields taken in. */
  readonly mirror: Mirror;
}

const UNLINKED_SO_FAR = failed({
  kind: 'transient',
  code: 'NOT_LINKED',
  message:
    'The user that Goldline logs in as made this record, and nothing links it. Link it by a crosswalk, or delete it.',
});

/** Says what the target is to be told of a record, and what its mirror is afterwards. */
export function planPull(pulled: Pulled): Planned | Failed {
  const { reading, id, owner, passage } = pulled;
  const { sync, destination } = passage;
  if (reading.status !== 'found') return planGone(pulled);
  const { edit } = reading;
  if (!edit) throw new Error(`The source of ${sync.name} gave a record with no edit.`);
  const goal = chooseGoal(sync, id, reading, destination.convert);
  if (isFailed(goal)) return goal;
  if (owner !== undefined) return planOwned(pulled, reading, goal, newsOf(pulled, edit));
  return goal.is === 'present' ? planNew(pulled, reading, goal, edit) : passOver('filter');
}

function planNew(pulled: Pulled, found: Found, goal: Present, edit: Edit): Planned | Failed {
  const { id, twin, passage } = pulled;
  const { sync, books, hash } = passage;
  const { editedAt, references } = edit;
  if (twin && !twin.keyField && edit.isCreatedByUs) return UNLINKED_SO_FAR;
  const seen = hashValues(edit.values, id, hash);
  const own = Object.keys(seen).filter((name) => seen[name] !== EMPTY);
  const shaped = orNothing(shapedByHooks(passage, found, goal.fields));
  const mirror = withReferents({ v: 1, seen, own, shaped, editedAt, isOrigin: true }, references);
  const kept = twin ? undefined : mirror;
  if (sync.kind === 'lookup' && Object.values(references).some((reference) => reference.id === null))
    return { goal, plan: { mirror: kept } };

  // With a twin, the record belongs to another group as soon as it has an owner. So its mirror comes first.
  // A lookup gets its owner from another pull's write, so its own may still be owed then.
  const isOwed = sync.kind === 'lookup' || undefined;
  if (twin && sync.mode === 'live') books.mirrors.set(sync.name, id, { ...mirror, isOwed });
  const fields = fieldsMadeFrom(sync, goal.fields, own, shaped);
  const write = writeOf(pulled, { ids: [], fields, record: goal.fields }, { editedAt, references });
  return { goal, plan: { write, mirror: kept } };
}

function newsOf(pulled: Pulled, edit: Edit): News {
  const now = hashValues(edit.values, pulled.id, pulled.passage.hash);
  const compared = compare(pulled.mirror, now, edit);
  const { mirror, edited, unknown } = withBaseline(pulled, compared, edit);
  const live = { ...takeIn(mirror, now, unknown), gone: undefined, isLeaving: undefined };
  return { edit, now, edited, unknown, mirror: live };
}

/** The mirror once the fields in `entered` have been sent, and those in `passed` given up on. */
function mirrorAfter(
  { mirror, now, edit }: News,
  entered: readonly string[],
  passed: readonly string[] = [],
): Mirror {
  const referents = mirror.referents && omit(mirror.referents, entered);
  const rest = withReferents({ ...mirror, referents }, edit.references);
  return {
    ...takeIn(rest, now, [...entered, ...passed]),
    own: orNothing([...(mirror.own ?? []), ...entered]),
    editedAt: entered.length > 0 ? edit.editedAt : mirror.editedAt,
  };
}

function planOwned(pulled: Pulled, found: Found, goal: Goal, news: News): Planned {
  const { job, mirror: before } = pulled;
  const { edited, unknown, mirror } = news;
  const isBack = before.gone !== undefined || (before.isOut && goal.is === 'present');
  if (!(edited.length + unknown.length > 0 || isBack || job.entry.doubt || mirror.isOwed)) {
    const isEcho =
      before.written || Object.keys(mirror.seen).some((name) => before.seen[name] !== mirror.seen[name]);
    return isEcho ? passOver('echo', mirror) : { goal, plan: { mirror } };
  }
  if (goal.is === 'present') return { goal, plan: planEdit(pulled, found, goal.fields, news) };

  const after = mirrorAfter(news, edited);
  if (goal.is === 'left-alone' || (before.isOut && !job.entry.doubt))
    return { goal, plan: { mirror: after } };
  const spared = job.entry.rejected ? after : before;
  return planLeaving(pulled, goal, { ...after, isOut: true }, spared, { references: news.edit.references });
}

/** While the brake holds the fields that were cleared, the others go. */
function planEdit(pulled: Pulled, found: Found, mapped: Fields, news: News): Plan {
  const { job, passage, mirror: before } = pulled;
  const { edit, now, edited, unknown } = news;
  const { editedAt, references } = edit;
  const revives = before.gone !== undefined || before.isOut === true;
  const unmarked = revives ? unmarking(passage.sync, mapped) : {};
  const shaped = orNothing([...(before.shaped ?? []), ...shapedByHooks(passage, found, mapped)]);
  const madeFrom = (names: readonly string[]) => fieldsMadeFrom(passage.sync, mapped, names, shaped);
  const isReference = (name: string) => Object.values(references).some(({ field }) => field === name);

  function planFor(mirror: Mirror): Plan {
    const own = [...(mirror.own ?? []), ...unknown];
    const fields = { ...madeFrom(own), ...unmarked };
    // A write that names no references leaves a child with its parent, and a relation with its ends.
    const isSpared = Object.values(references).some(({ field, id }) => !id && mirror.spared?.includes(field));
    const hasContent = revives || before.isOwed || Object.keys(fields).length > 0;
    const isWorthSending = isSpared
      ? hasContent && passage.sync.kind !== 'lookup'
      : hasContent || own.some(isReference);
    const facts = { editedAt, references: isSpared ? {} : references, isBlind: unknown.length > 0, revives };
    const write = writeOf(pulled, { fields, record: { ...mapped, ...unmarked } }, facts);
    return {
      write: isWorthSending ? write : undefined,
      mirror: { ...mirror, shaped, isOwed: undefined, isOut: undefined },
    };
  }

  const whole = planFor(mirrorAfter(news, edited));
  // An unticked checkbox gives false, and a field that only the filter reads gives nothing.
  const cleared = edited.filter(
    (name) => now[name] === EMPTY && (isReference(name) || Object.values(madeFrom([name])).includes(null)),
  );
  if (cleared.length === 0) return whole;
  const rest = mirrorAfter(
    news,
    without(edited, cleared) ?? [],
    job.entry.rejected === 'clear' ? cleared : [],
  );
  const spared = sparing({ ...rest, own: without(rest.own, cleared) }, cleared.filter(isReference));
  return { ...whole, needs: 'clear', otherwise: planFor(spared) };
}
