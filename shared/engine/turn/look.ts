import type { Value } from '../../mapping/shape.ts';
import { allFinished, paired } from '../calls/batches.ts';
import { attempt, isFailed } from '../failure.ts';
import {
  acceptHeirlooms,
  checkOwners,
  hasHeirlooms,
  hasUnvouchedIds,
  mayAdopt,
} from '../relatives/ownership.ts';
import { auditRecords, isAudited } from './audit.ts';
import { EMPTY, hasBlindNull, hashFields, MIXED } from './diff.ts';
import { isGuest, visitRecords } from './existing.ts';
import { isLeaving } from './goal.ts';
import { addIds } from './identity.ts';
import { fail } from './job.ts';
import { placeRecords } from './keyed.ts';
import { isGoing, type Mapped, type Passage } from './passage.ts';
import { isKeyField, isMerging } from './plan.ts';

type Look = (passage: Passage, unsure: readonly Mapped[]) => Promise<void>;

/**
 * Fills the gaps in the ledger that would make a write unsafe. A record that Goldline has written
 * before has none, and costs no call here.
 */
export async function lookWhereUnsure(passage: Passage, all: readonly Mapped[]): Promise<Mapped[]> {
  const { identify, appends } = passage.destination;
  for (const [isUnsure, look] of identify ? KEYED_LOOKS : appends ? APPENDING_LOOKS : LOOKS) {
    const unsure = all.filter((mapped) => isGoing(mapped) && !mapped.releases && isUnsure(mapped));
    const result = unsure.length > 0 ? await attempt(() => look(passage, unsure)) : undefined;
    if (isFailed(result)) for (const { job } of unsure) fail(job, result.failure);
  }
  return all.filter(isGoing);
}

/** A record with this key may exist although the ledger has no id for it: its write got no answer, say. */
function mayExistUnrecorded(mapped: Mapped): boolean {
  const { job, links, goal, passage } = mapped;
  const { ids, dead, doubt, hashes = {} } = job.entry;
  if (!passage.sync.keyField || goal.is === 'left-alone') return false;
  if (isLeaving(goal) && !links && !ids && !dead) return true;
  if (goal.is !== 'present') return doubt === true;
  // With no id, the upsert finds it by itself.
  const holdsItsKey = Object.keys(hashes).some((name) => isKeyField(passage.sync, name));
  // An upsert would write over an edit that was made since.
  return ids
    ? doubt === true && !holdsItsKey
    : needsMatch(mapped) || (doubt === true && passage.sync.pulls.length > 0);
}

const findRecords: Look = async ({ destination }, unsure) => {
  const ids = await destination.find(unsure.map(({ job }) => job.key));
  for (const { job } of unsure) {
    const known = (job.entry.ids ?? []).flatMap(destination.spellings);
    addIds(
      job.entry,
      (ids.get(job.key) ?? []).filter((id) => !known.includes(id)),
    );
  }
};

function needsMatch({ job: { entry }, goal, passage: { sync } }: Mapped): boolean {
  return sync.matchOn.length > 0 && goal.is === 'present' && !entry.ids && entry.admitted !== 'match';
}

const matchRecords: Look = async (passage, unsure) => {
  const matches = await passage.destination.match(
    unsure.map(({ goal }) => ('fields' in goal ? goal.fields : {})),
  );
  const adoptions = paired(unsure, matches).map(async ([mapped, [only, ...others]]) => {
    if (others.length > 0) mapped.isAmbiguous = true;
    // A shadow sync claims no record, so it must not remember one either.
    else if (only && passage.sync.mode === 'shadow')
      mapped.job.verdict = { outcome: 'filtered', why: 'shadow-adopt' };
    else if (only && (await mayAdopt(passage, mapped.job, only))) addIds(mapped.job.entry, [only]);
  });
  await allFinished(adoptions);
};

/** Only a look at the target tells a null that changes nothing from one that erases a value. */
function wouldClearBlindly(mapped: Mapped): boolean {
  const { job, goal } = mapped;
  const { ids, hashes = {} } = job.entry;
  return (
    goal.is === 'present' && ids !== undefined && !isMerging(mapped) && hasBlindNull(goal.fields, hashes)
  );
}

const readRecords: Look = async ({ destination, hash }, unsure) => {
  const names = [
    ...new Set(unsure.flatMap(({ goal }) => ('fields' in goal ? Object.keys(goal.fields) : []))),
  ];
  const records = await destination.read(
    unsure.flatMap(({ job }) => job.entry.ids ?? []),
    names,
  );
  for (const { job } of unsure) {
    const held = (job.entry.ids ?? []).map((id) => hashFields(records.get(id) ?? {}, job.key, hash));
    const seen = names.map((name) => {
      const [first = EMPTY, ...others] = held.map((hashes) => hashes[name] ?? EMPTY);
      return [name, others.every((other) => other === first) ? first : MIXED];
    });
    job.entry.hashes = { ...Object.fromEntries(seen), ...job.entry.hashes };
  }
};

function movedFields({ job: { key, entry }, goal, passage }: Mapped): [string, Value][] {
  if (goal.is !== 'present' || !entry.ids || passage.destination.fixedFields.length === 0) return [];
  const hashes = hashFields(goal.fields, key, passage.hash);
  return Object.entries(goal.fields).filter(
    ([name]) => passage.destination.fixedFields.includes(name) && hashes[name] !== entry.hashes?.[name],
  );
}

/** A merge in the target moves such a record by itself. Nothing else can, and a write would not say so. */
const checkFixedFields: Look = async ({ destination }, unsure) => {
  const records = await destination.read(
    unsure.flatMap(({ job }) => job.entry.ids ?? []),
    destination.fixedFields,
  );
  for (const mapped of unsure) {
    const record = records.get(mapped.job.entry.ids?.[0] ?? '');
    const isStuck = ([name, id]: [string, Value]) =>
      !destination.spellings(String(id)).includes(String(record?.[name]));
    const [field] = (record && movedFields(mapped).find(isStuck)) ?? [];
    if (field === undefined) continue;
    const message = `${field} is to refer to another record, but only a new record takes it. Allow reparenting, or delete the record to have it made again.`;
    fail(mapped.job, { kind: 'transient', code: 'CANNOT_MOVE', field, message });
  }
};

const LOOKS: readonly (readonly [(mapped: Mapped) => boolean, Look])[] = [
  [isGuest, visitRecords],
  [hasHeirlooms, acceptHeirlooms],
  [mayExistUnrecorded, findRecords],
  [hasUnvouchedIds, checkOwners],
  [needsMatch, matchRecords],
  [isAudited, auditRecords],
  [(mapped) => movedFields(mapped).length > 0, checkFixedFields],
  [wouldClearBlindly, readRecords],
];

/** A first write leaves its empty fields out, and says whether it met a record. */
const KEYED_LOOKS: typeof LOOKS = [
  [() => true, placeRecords],
  [isAudited, auditRecords],
  [(mapped) => mapped.job.entry.hashes !== undefined && wouldClearBlindly(mapped), readRecords],
];

const findCalls: Look = async ({ destination }, unsure) => {
  const landed = await destination.landed?.([
    ...new Set(unsure.flatMap(({ job }) => job.entry.call?.name || [])),
  ]);
  for (const { entry } of landed ? unsure.map(({ job }) => job) : []) {
    if (landed?.has(entry.call?.name ?? '')) [entry.hashes, entry.sent] = [entry.call?.hashes, 'delivered'];
    entry.creating = entry.call = undefined;
  }
};

const APPENDING_LOOKS: typeof LOOKS = [[({ job }) => Boolean(job.entry.call?.name), findCalls]];
