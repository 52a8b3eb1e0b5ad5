import { kindOf, ROLES, type Role, type Sync } from '../engine/settings.ts';
import { choices } from './issues.ts';
import type { Finding, Path } from './problems.ts';

type Syncs = Readonly<Record<string, Sync>>;
type Fault = readonly [place: Path, message: string];

const isSame = (one: unknown, other: unknown) => String(one).toLowerCase() === String(other).toLowerCase();

/** The end at which types and attributes are named, and the end that has objects and lookup fields. */
function sidesOf({ to }: Sync): readonly ['from', 'to'] | readonly ['to', 'from'] {
  return (to.entityType ?? to.relationType) === undefined ? ['from', 'to'] : ['to', 'from'];
}

/** For a lookup sync: the end that names the field, and the sync of the other end, whose record holds it. */
function holderOf(sync: Sync): { role: Role; sync: string; field: string } | undefined {
  const role = sync.start?.field ? 'start' : 'end';
  const field = sync[role]?.field;
  const holder = sync[role === 'start' ? 'end' : 'start']?.sync;
  return kindOf(sync) === 'lookup' && field && holder ? { role, sync: holder, field } : undefined;
}

/** Keys that make no kind of sync together. */
function* formFaults(sync: Sync): Generator<Fault> {
  const { parent, start, end } = sync;
  const [typed] = sidesOf(sync);
  if (sync[typed].relationType === undefined) {
    const role = start ? 'start' : 'end';
    if (sync[role]) yield [[role], `is for a sync of relations, which has ${typed}.relationType.`];
    else if (sync[typed].each !== undefined && !parent)
      yield [[typed, 'each'], 'makes children, so the sync needs parent: { sync: NAME }.'];
  } else if (parent) {
    yield [['parent'], 'is not for a sync of relations. Use start and end.'];
  } else if (!start || !end) {
    for (const role of ['start', 'end'] as const) {
      if (!sync[role]) yield [[role], `is missing. A sync of relations needs ${role}: { sync: NAME }.`];
    }
  } else if (!start.field && !end.field) {
    yield [['start'], 'or end needs a field: one of them for a lookup, both for a junction object.'];
  }
}

/** A pull's crosswalks are those of its source's connection. Any other sync to Reltio has to name its own. */
function* crosswalkFaults(sync: Sync): Generator<Fault> {
  const { from, to, parent } = sync;
  if (sidesOf(sync)[0] !== 'to') return;
  if (sync.matchOn.length > 0) yield [['matchOn'], 'is not for a sync to Reltio, whose match rules do that.'];
  if (sync.runsOn !== to.connection) {
    for (const key of ['source', 'sourceTable'].filter((name) => to[name] !== undefined))
      yield [
        ['to', key],
        `is not for a sync from ${from.connection}, whose crosswalkSource applies. Remove it.`,
      ];
  } else if (from.connection === to.connection) {
    yield [['to', 'connection'], 'is the source too, so each write would cause another.'];
  } else if (to.source === undefined) {
    yield [['to', 'source'], 'is missing. Name the source in the tenant that these records come from.'];
  } else if (parent || [from, to].some(({ relationType }) => relationType !== undefined)) {
    yield [['to'], `takes only whole entities from ${from.connection}, not children or relations.`];
  }
}

function* referenceFaults(sync: Sync, syncs: Syncs, declared: readonly string[]): Generator<Fault> {
  const records = Object.values(syncs).filter((other) => kindOf(other) === 'record' && other !== sync);
  const names = records.map(({ name }) => name);
  const [typed] = sidesOf(sync);
  for (const role of ROLES) {
    const name = sync[role]?.sync;
    if (name === undefined) continue;
    const place = [role, 'sync'];
    if (!declared.includes(name)) yield [place, `There is no sync ${name}.${choices(name, names)}`];
    // A sync that could not be read has problems of its own.
    const other = Object.hasOwn(syncs, name) ? syncs[name] : undefined;
    if (!other) continue;
    const side = (['from', 'to'] as const).find((end) => other[end].connection !== sync[end].connection);
    if (kindOf(other) !== 'record') {
      const advice = choices(undefined, names);
      yield [place, `${name} is a ${kindOf(other)} sync. Name one that delivers whole entities.${advice}`];
    } else if (side) {
      const { connection } = other[side];
      yield [place, `${name} goes ${side} ${connection}. This sync must go ${side} ${connection} too.`];
    } else if (role === 'parent' && other[typed].entityType !== sync[typed].entityType) {
      yield [[typed, 'entityType'], `must be ${other[typed].entityType}, as in the parent sync ${name}.`];
    }
  }
}

function* lookupFaults(sync: Sync, syncs: Syncs): Generator<Fault> {
  const held = holderOf(sync);
  if (!held) return;
  const reason = 'is not for a lookup, which has no record of its own.';
  if (Object.keys(sync.fields).length > 0)
    yield [['fields'], `${reason} For a junction object, give both start and end a field.`];
  if (sync.to.externalId !== undefined) yield [['to', 'externalId'], `${reason} Remove it.`];

  const all = Object.values(syncs);
  const holder = all.find(({ name }) => name === held.sync);
  if (!holder || kindOf(holder) !== 'record') return;
  const [, side] = sidesOf(sync);
  if (!isSame(holder[side].object, sync[side].object)) {
    const verb = side === 'to' ? 'set on' : 'read from';
    const message = `must be ${holder[side].object}, since ${held.field} is ${verb} the records of ${holder.name}.`;
    yield [[side, 'object'], message];
  }
  if (side === 'from') {
    const isAlike = (other: Sync) =>
      holderOf(other)?.sync === held.sync &&
      other.to.relationType === sync.to.relationType &&
      other[held.role]?.sync === sync[held.role]?.sync;
    const first = all.find(isAlike);
    if (first && first !== sync)
      yield [
        ['to', 'relationType'],
        `is that of the sync ${first.name}, and the two would share each crosswalk. Give each lookup a type of its own.`,
      ];
    return;
  }
  const fillsField = (other: Sync) =>
    holderOf(other)?.sync === held.sync && isSame(holderOf(other)?.field, held.field);
  const isMapped = [...Object.keys(holder.fields), holder.to.externalId].some((name) =>
    isSame(name, held.field),
  );
  const rival = isMapped ? holder : all.find(fillsField);
  if (rival && rival !== sync) {
    const message = `${held.field} is also written by the sync ${rival.name}. Each would undo the other: keep one.`;
    yield [[held.role, 'field'], message];
  }
}

function* fieldFaults(sync: Sync): Generator<Fault> {
  const kind = kindOf(sync);
  const mapped = Object.keys(sync.fields);
  if (mapped.length === 0 && (kind === 'record' || kind === 'child'))
    yield [['fields'], 'needs at least one field, such as LastName: LastName.'];
  for (const [index, name] of sync.matchOn.entries()) {
    if (!mapped.includes(name))
      yield [['matchOn', index], `${name} is not under fields.${choices(name, mapped)}`];
  }
  if (sync.deleteRelatedObjects && kind !== 'child')
    yield [['deleteRelatedObjects'], 'belongs on the sync of the children, which has parent.'];
  if (kind === 'lookup') return;

  for (const role of ROLES) {
    const field = sync[role]?.field;
    if (field === undefined) continue;
    for (const name of sidesOf(sync)[1] === 'to' ? mapped.filter((one) => isSame(one, field)) : [])
      yield [['fields', name], `is filled with the id of the ${role} record. Remove it here.`];
    if (isSame(field, sync.to.externalId)) yield [[role, 'field'], 'is the externalId. Name a lookup field.'];
    if (role === 'end' && isSame(field, sync.start?.field))
      yield [[role, 'field'], 'is the field of start too. Each end needs its own.'];
  }
}

/** `declared` names every sync in the file, and `syncs` holds those that could be read. */
export function findKindProblems(syncs: Syncs, declared: readonly string[]): Finding[] {
  return Object.values(syncs).flatMap((sync) => {
    const crosswalks = [...crosswalkFaults(sync)];
    const form = crosswalks.length > 0 ? crosswalks : [...formFaults(sync)];
    const faults =
      form.length > 0
        ? form
        : [...referenceFaults(sync, syncs, declared), ...lookupFaults(sync, syncs), ...fieldFaults(sync)];
    return faults.map(([place, message]) => ({ path: ['syncs', sync.name, ...place], message }));
  });
}
