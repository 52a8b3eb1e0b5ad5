import type { Fields } from '../../../mapping/shape.ts';
import { type AttributeValue, leavesOf, type Scalar } from '../attributes.ts';
import type { CrosswalkName } from '../entity.ts';
import { membersGivenBy, type Posted, type PostedValue } from '../posted.ts';
import { nameOfStep, type Place } from './layout.ts';
import { isSameValue, scalarsIn } from './values.ts';

/** One simple attribute or one nested value, with the fields that fill it. */
export interface Slot {
  /** Such as `Phone[1]`. */
  readonly name: string;
  readonly attribute: string;
  readonly places: readonly Place[];
  readonly isSimple: boolean;
  readonly isReference: boolean;
}

/** A value that a slot gives, and the simple values in it. */
export interface Filled {
  readonly posted: PostedValue;
  readonly leaves: readonly (readonly [Place, Scalar])[];
}

function byStep(places: readonly Place[], depth: number): Map<string, Place[]> {
  return Map.groupBy(places, ({ steps }) => steps[depth] ?? '');
}

export function slotsOf(places: readonly Place[]): Slot[] {
  return [...byStep(places, 0)].map(([name, own]) => ({
    name,
    attribute: nameOfStep(name),
    places: own,
    isSimple: own.some(({ steps }) => steps.length === 1),
    isReference: own.some(({ isInReference }) => isInReference),
  }));
}

/** The values of places that share their steps down to `depth`. Constants alone make no value of a record's blanks. */
export function fill(places: readonly Place[], record: Fields, depth = 0): Filled[] {
  const simple = places.find(({ steps }) => steps.length === depth + 1);
  if (simple)
    return scalarsIn(record[simple.field]).map((value) => ({ posted: { value }, leaves: [[simple, value]] }));
  const value: Posted = {};
  const leaves: Filled['leaves'][number][] = [];
  for (const [step, inner] of byStep(places, depth + 1)) {
    const name = nameOfStep(step);
    for (const member of fill(inner, record, depth + 1)) {
      value[name] = [...(value[name] ?? []), member.posted];
      leaves.push(...member.leaves);
    }
  }
  const isFixed = places.every(({ isConstant }) => isConstant);
  return leaves.some(([{ isConstant }]) => isFixed || !isConstant) ? [{ posted: { value }, leaves }] : [];
}

/** A value in Reltio, with the simple values in it that count for a crosswalk. */
export interface Held {
  readonly item: AttributeValue;
  readonly leaves: readonly AttributeValue[];
}

export function toHeld(item: AttributeValue, owner: CrosswalkName): Held {
  return { item, leaves: typeof item.value === 'object' ? leavesOf(membersGivenBy(owner, item)) : [item] };
}

function has({ leaves }: Held, { path, kind }: Place, value: Scalar): boolean {
  return leaves.some((leaf) => leaf.path === path && isSameValue(leaf, value, kind));
}

export function agreement(held: Held, filled: Filled | undefined): number {
  return filled?.leaves.filter(([place, value]) => has(held, place, value)).length ?? 0;
}

/** They are the same in each member that the slot fills. */
export function agreesFully(held: Held, { places }: Slot, filled: Filled | undefined): boolean {
  const mapped = held.leaves.filter((leaf) => places.some(({ path }) => path === leaf.path));
  return mapped.length === filled?.leaves.length && agreement(held, filled) === mapped.length;
}

/** A slot for work phones never stands for a mobile one. */
export function contradicts(held: Held, { places }: Slot, record: Fields): boolean {
  return places.some(
    (place) =>
      place.isConstant &&
      place.steps.length > 1 &&
      held.leaves.some(({ path }) => path === place.path) &&
      !scalarsIn(record[place.field]).every((value) => has(held, place, value)),
  );
}

/** What a held value has in each of a slot's fields. */
export function fieldsIn(held: Held | undefined, { places }: Slot): Fields {
  const fields = [...Map.groupBy(places, ({ path }) => path)].flatMap(([path, rivals]) => {
    const leaves = held?.leaves.filter((leaf) => leaf.path === path) ?? [];
    return rivals.map(({ field }, at) => {
      const { lookupCode, value = null } = leaves[at] ?? {};
      return [field, typeof value === 'object' ? null : (lookupCode ?? value)] as const;
    });
  });
  return Object.fromEntries(fields);
}
