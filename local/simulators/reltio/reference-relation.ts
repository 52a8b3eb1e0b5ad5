import {
  type Crosswalk,
  crosswalkKey,
  type Entity,
  isSameValue,
  type LinkedCrosswalk,
  type Value,
} from './entity.ts';
import { findEqual, type GoldenValue } from './golden.ts';
import { isOfRelation, linkedCrosswalkId, linkedCrosswalks } from './references.ts';
import type { Schema } from './schema.ts';
import type { Tenant } from './tenant.ts';

/** The relation behind a reference value. It is stored in the entity that has the value. */
export interface ReferenceRelation {
  readonly relation: Entity;
  readonly holder: Entity;
  readonly golden: GoldenValue;
}

export function findReference(tenant: Tenant, schema: Schema, id: string): ReferenceRelation | undefined {
  const isBehind = (value: Value): boolean => value.links !== undefined && `${value.id}` === id;
  const holder = tenant.lastHolderOfReference(id);
  const provider = holder?.crosswalks.find(({ values }) => values.some(isBehind));
  const value = provider?.values.find(isBehind);
  const golden = holder && value && findEqual(tenant.golden(holder), value);
  if (!holder || !provider || !value || !golden) return undefined;

  const { relationshipTypeURI = '', referencedEntityTypeURI = '' } = value.attribute.definition;
  const crosswalks = linkedCrosswalks(golden, 'refRelation').map((linked): Crosswalk => {
    const { source, sourceTable, deleteDate } = linked;
    const isProvider = golden.crosswalks.some((one) => one.source === source);
    const values = isProvider ? (value.members?.filter(isOfRelation) ?? []) : [];
    const name = { source, sourceTable, value: linked.value };
    return { ...provider, ...name, id: linkedCrosswalkId(linked), deleteDate, values };
  });
  const ends = {
    start: { id: provider.contributor.entityId, typeUri: holder.type.uri, crosswalks: [provider] },
    end: {
      id: `L${id}`,
      typeUri: referencedEntityTypeURI,
      crosswalks: linkedCrosswalks(golden, 'refEntity'),
    },
  };
  const type = schema.relationType(relationshipTypeURI);
  const dates = { startDate: undefined, endDate: undefined };
  const relation = { ...holder, ...dates, id, type, crosswalks, ends, ignored: [], relationEdits: undefined };
  return { relation, holder, golden };
}

/** The holder's edit that adds these crosswalks to the relation, or replaces those of the same name. */
export function withRelationCrosswalks(
  { relation, holder, golden }: ReferenceRelation,
  crosswalks: readonly LinkedCrosswalk[],
): Partial<Entity> {
  const edits = new Set(holder.relationEdits);
  for (const { source, sourceTable, value, deleteDate } of crosswalks) {
    const name = { source, sourceTable, value };
    const old = golden.relationEdits?.find((edit) => crosswalkKey(edit) === crosswalkKey(name));
    if (old) edits.delete(old);
    edits.add({ ...name, deleteDate, relationId: old?.relationId ?? Number(relation.id) });
  }
  return { relationEdits: [...edits] };
}

/** The holder's edit that deletes the relation. */
export function withoutRelation({ relation, holder }: ReferenceRelation): Partial<Entity> {
  const stays = ({ id }: Value): boolean => `${id}` !== relation.id;
  return { crosswalks: holder.crosswalks.map((one) => ({ ...one, values: one.values.filter(stays) })) };
}

/** The holder's edit that takes a crosswalk off the relation, with the value that was sent under it. */
export function withoutRelationCrosswalk(
  { holder, golden }: ReferenceRelation,
  crosswalk: LinkedCrosswalk,
): Partial<Entity> {
  const isNamed = (one: LinkedCrosswalk): boolean => crosswalkKey(one) === crosswalkKey(crosswalk);
  const stays = (value: Value): boolean =>
    !(isSameValue(value, golden.value) && value.links?.refRelation?.every(isNamed));
  return {
    crosswalks: holder.crosswalks.map((one) => ({ ...one, values: one.values.filter(stays) })),
    relationEdits: holder.relationEdits?.filter(
      (edit) => !(isNamed(edit) && golden.relationEdits?.includes(edit)),
    ),
  };
}
