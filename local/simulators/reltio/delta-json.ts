import { type Difference, isKept } from './differences.ts';
import { isSameValue, type Value } from './entity.ts';
import { crosswalkNameJson, scalarOf } from './entity-json.ts';
import type { GoldenValue } from './golden.ts';
import { linkedCrosswalks } from './references.ts';
import type { Switches } from './settings.ts';

/** The `delta` list of a change event. */
export function deltaJson(differences: readonly Difference[], switches: Switches): object[] | undefined {
  const listed = differences.filter((difference) => switches.deltasListKeptValues || !isKept(difference));
  const computed = listed.filter(
    ({ before, after }) => switches.referenceDeltas === 'listed' || !(after ?? before)?.value.links,
  );
  if (switches.referenceDeltas === 'missing' && computed.length === 0 && listed.length > 0) return undefined;
  return computed.flatMap((difference) => entries(difference, switches));
}

function entries(difference: Difference, switches: Switches): object[] {
  const { attribute, before, after } = difference;
  if (before && after && !isKept(difference)) {
    if (switches.nestedDeltas === 'sub-attributes' && after.value.members && !after.value.links)
      return memberDifferences(before, after).flatMap((member) => entries(member, switches));
    if (switches.replacementDelta === 'removed-and-added')
      return [
        ...entries({ attribute, before, after: undefined }, switches),
        ...entries({ attribute, before: undefined, after }, switches),
      ];
  }
  const oneSided = after ? 'ATTRIBUTE_ADDED' : 'ATTRIBUTE_REMOVED';
  return [
    {
      type: before && after ? 'ATTRIBUTE_CHANGED' : oneSided,
      attributeType: attribute.uri,
      newValue: after && valueJson(after, switches),
      oldValue: before && valueJson(before, switches),
    },
  ];
}

function memberDifferences(before: GoldenValue, after: GoldenValue): Difference[] {
  const onlyIn = (one: GoldenValue, other: GoldenValue): GoldenValue[] =>
    (one.value.members ?? [])
      .filter((member) => !other.value.members?.some((rival) => isSameValue(member, rival)))
      .map((value) => ({ ...one, value }));
  return [
    ...onlyIn(before, after).map((gone) => ({
      attribute: gone.value.attribute,
      before: gone,
      after: undefined,
    })),
    ...onlyIn(after, before).map((come) => ({
      attribute: come.value.attribute,
      before: undefined,
      after: come,
    })),
  ];
}

function valueJson(golden: GoldenValue, switches: Switches): object {
  const { value, ov } = golden;
  const named = value.links ? linkedCrosswalks(golden, 'refRelation') : golden.crosswalks;
  const crosswalks = switches.oldDeltas ? undefined : named.map(crosswalkNameJson);
  if (value.links) return { ov, id: `${value.id}`, crosswalks };
  const sources = [...new Set(golden.crosswalks.map(({ source }) => source))];
  const content = value.members ? membersJson(golden, value.members, switches) : scalarOf(value, switches);
  return { value: content, ov, id: `${value.id}`, sources, crosswalks };
}

function membersJson(parent: GoldenValue, members: readonly Value[], switches: Switches): object {
  const byName = Map.groupBy(members, (member) => member.attribute.name);
  return Object.fromEntries(
    byName.entries().map(([name, values]) => {
      const list = values.map((value) => valueJson({ ...parent, value, ov: true }, switches));
      return [name, switches.nestedDeltas === 'single' && list.length === 1 ? list[0] : list];
    }),
  );
}
