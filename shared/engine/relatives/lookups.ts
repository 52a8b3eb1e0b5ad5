import type { Entry } from '../ledger/ledger.ts';
import { lookupRoles } from '../settings.ts';
import type { Lookup } from '../stack/hint.ts';
import { hashFields } from '../turn/diff.ts';
import { orNothing } from '../turn/identity.ts';
import type { Mapped } from '../turn/passage.ts';

// A lookup's relation has no record of its own, and only the holder's worker may write the field.
// So the relation's job tells the holder what it knows, and the holder keeps that in its entry.

/** Enough for a late hint not to bring a withdrawn one back, or for an older one to take over. */
const MOST_PER_FIELD = 20;

/** Whether the relation gives the field nothing any more. An end date ends it whatever the policy. */
function isOver({ goal }: Mapped): boolean {
  return goal.is === 'left-alone' ? goal.why === 'ended' : goal.is !== 'present';
}

/** A relation from before Goldline may have filled the field, although the ledger has no word of it. */
export function isUnknownAndOver(mapped: Mapped): boolean {
  const { holder, standing } = mapped.job.entry;
  return isOver(mapped) && holder === undefined && standing !== 'out';
}

/** `ids` are those of the end that the field refers to. */
export function tellHolder(mapped: Mapped, ids: readonly string[]): void {
  const { job, passage, relation, goal } = mapped;
  const { sync, destination } = passage;
  const { entry, outbox } = job;
  const [role, holderRole] = lookupRoles(sync);
  const id = goal.is === 'present' ? ids[0] : undefined;
  const why = 'why' in goal ? goal.why : 'no-end';
  if (sync.mode === 'shadow' || (goal.is !== 'present' && !isOver(mapped))) {
    job.verdict = { outcome: 'filtered', why: id ? 'shadow-update' : why };
    return;
  }

  const tell = (key: string, news: Pick<Lookup, 'id' | 'onlyIf' | 'was'>) => {
    const lookup: Lookup = {
      ...news,
      field: destination.referenceFields[role] ?? '',
      relation: job.key,
      referent: { sync: sync[role]?.sync ?? '', key: entry.ends?.[role] ?? '' },
      createdAt: relation?.createdAt ?? 0,
      at: Date.now(),
    };
    outbox.hints.push({ sync: sync[holderRole]?.sync ?? '', key, inputs: 0, stir: true, lookups: [lookup] });
    entry.sent = 'accepted';
  };
  const holder = entry.ends?.[holderRole];
  if (holder && ids.length > 0 && isUnknownAndOver(mapped)) tell(holder, { id: null, onlyIf: [...ids] });
  if (entry.holder && (entry.holder !== holder || !id))
    tell(entry.holder, { id: null, was: entry.hashes?.id });
  if (holder && id && (entry.holder !== holder || entry.hashes?.id !== id)) tell(holder, { id });

  entry.holder = id && holder;
  entry.hashes = id ? { id } : undefined;
  // A relation that was gone at the first look names its ends only in its removal event, which may come later.
  if (holder) entry.standing = isOver(mapped) ? 'out' : 'in';
  entry.doubt = entry.recheck = undefined;
  job.verdict = id || entry.sent ? { outcome: 'unchanged' } : { outcome: 'filtered', why };
}

/**
 * For a key that takes over this one's record, which may still hold what this one's relations gave it.
 * Any word from a relation outranks these.
 */
export function lookupsLeftIn(key: string, { lookups = [] }: Entry): Lookup[] | undefined {
  const left = [...Map.groupBy(lookups, ({ field }) => field).values()].flatMap((alike) => {
    const onlyIf = [...new Set(alike.flatMap(({ id, was, onlyIf }) => id ?? was ?? onlyIf ?? []))];
    return alike.slice(0, 1).map((one) => ({ ...one, relation: key, id: null, onlyIf, at: 0 }));
  });
  return orNothing(left);
}

/** The one that stands comes last: the newest relation that gives an id, or else the latest withdrawal. */
function byRank(a: Lookup, b: Lookup): number {
  if (!a.id || !b.id) return Number(a.id !== null) - Number(b.id !== null) || a.at - b.at;
  return a.createdAt - b.createdAt || (a.relation < b.relation ? -1 : 1);
}

/** Keeps each relation's latest word. */
export function latestLookups(all: readonly Lookup[]): Lookup[] {
  const inOrder = all.toSorted((a, b) => a.at - b.at);
  const latest = new Map(inOrder.map((lookup) => [`${lookup.field}#${lookup.relation}`, lookup]));
  const alike = Map.groupBy(latest.values(), ({ field, id }) => `${field}#${id === null}`);
  return [...alike.values()].flatMap((lookups) => lookups.sort(byRank).slice(-MOST_PER_FIELD));
}

function standingLookups({ job, passage }: Mapped): Lookup[] {
  const wanted = passage.sync.dependents.flatMap(({ start, end }) => [start?.field, end?.field]);
  const isWanted = ({ field }: Lookup) => wanted.some((name) => name?.toLowerCase() === field.toLowerCase());
  const ranked = (job.entry.lookups ?? []).filter(isWanted).sort(byRank);
  return [...new Map(ranked.map((lookup) => [lookup.field, lookup])).values()];
}

/** A field that no relation has spoken of is left alone. */
export function addLookups(mapped: Mapped): void {
  if (!mapped.job.entry.lookups || mapped.goal.is !== 'present') return;
  const fields = { ...mapped.goal.fields };
  for (const { field, id, referent } of standingLookups(mapped)) {
    fields[field] = id;
    if (id) mapped.references = [...(mapped.references ?? []), { field, id, ...referent }];
  }
  mapped.goal = { is: 'present', fields };
}

/** For when the hashes are known: a field that holds another id was filled by a relation that may still stand. */
export function spareForeignLookups(mapped: Mapped, formerly?: (field: string) => string[]): void {
  const { job, passage, goal } = mapped;
  const { entry } = job;
  if (!entry.lookups || goal.is !== 'present') return;
  const isForeign = ({ field, onlyIf, referent }: Lookup) => {
    const ids = onlyIf?.flatMap(passage.destination.spellings);
    const isHeld = (id: string) =>
      hashFields({ [field]: id }, job.key, passage.hash)[field] === entry.hashes?.[field];
    return (
      ids && !ids.some(isHeld) && !formerly?.(field).some((one) => one === referent.key || ids.includes(one))
    );
  };
  const foreign = standingLookups(mapped).filter(isForeign);
  if (foreign.length === 0) return;
  const isSpared = (field: string) => foreign.some((lookup) => lookup.field === field);
  entry.lookups = entry.lookups.filter(({ field }) => !isSpared(field));
  const fields = Object.entries(goal.fields).filter(([field]) => !isSpared(field));
  mapped.goal = { is: 'present', fields: Object.fromEntries(fields) };
}
