import { type Attributes, type AttributeValue, keepValues, membersOf, type Scalar } from './attributes.ts';
import type { Crosswalk, CrosswalkName } from './entity.ts';
import { entityBehind, type Holder, relationBehind } from './links.ts';

// Attributes in the form that Reltio's API takes.

export type Posted = Record<string, PostedValue[]>;

export interface PostedValue {
  readonly value: Scalar | Posted;
  readonly refEntity?: { readonly crosswalks: readonly CrosswalkName[] };
  readonly refRelation?: { readonly crosswalks: readonly CrosswalkName[] };
}

/** Reference values need `owner`, the crosswalk that they are posted under. */
export function toPosted(attributes: Attributes, owner?: CrosswalkName): Posted {
  const posted: Posted = {};
  for (const [name, items] of attributes) posted[name] = items.map((item) => toPostedValue(item, owner));
  return posted;
}

/** A lookup goes by its code: a tenant need not resolve a label. */
export function toPostedValue(item: AttributeValue, owner?: CrosswalkName): PostedValue {
  const { value, lookupCode, reference, attribute } = item;
  if (typeof value !== 'object') return { value: lookupCode ?? value };
  if (!reference || !owner) return { value: toPosted(value) };
  const name = referenceName(owner, `${attribute}.${relationBehind(item)?.id}`);
  return asReference({ value: toPosted(membersGivenBy(owner, item)) }, owner, [name, name], item);
}

/** Names the relation behind one of a record's reference values, and the entity that it refers to. */
export function referenceName({ type, sourceTable, value }: CrosswalkName, label: string): CrosswalkName {
  return { type, sourceTable: sourceTable ? `${sourceTable}.${label}` : label, value };
}

/** Another connector may have named it in its own way, but after the record's id. */
function crosswalkOn(side: Holder | undefined, { type, value }: CrosswalkName): Crosswalk | undefined {
  return side?.crosswalks.find((one) => one.type === type && one.value.includes(value));
}

/** Others, such as a cleanser, may have added members to the entity that is referred to. */
export function membersGivenBy(owner: CrosswalkName, item: AttributeValue): Attributes {
  const lists = [relationBehind(item), entityBehind(item)].map(
    (side) => crosswalkOn(side, owner)?.attributeURIs,
  );
  const isGiven = ({ uri, ov }: AttributeValue) =>
    lists.some((list) => (list ? list.includes(uri) : ov && !lists.every(Boolean)));
  return item.reference ? keepValues(membersOf(item), isGiven) : membersOf(item);
}

/** It takes the crosswalks of the value that it replaces, so that both objects are updated in place. */
export function asReference(
  { value }: PostedValue,
  owner: CrosswalkName,
  [relationName, entityName]: readonly [CrosswalkName, CrosswalkName],
  replaced: AttributeValue | undefined,
): PostedValue {
  const named = (side: Holder | undefined, otherwise: CrosswalkName) => {
    const { type, sourceTable, value: id } = crosswalkOn(side, owner) ?? otherwise;
    return { crosswalks: [{ type, sourceTable: sourceTable ?? undefined, value: id }] };
  };
  return {
    value,
    refRelation: named(replaced && relationBehind(replaced), relationName),
    refEntity: named(replaced && entityBehind(replaced), entityName),
  };
}
