import { findEqual, type Golden, type GoldenValue } from './golden.ts';
import type { Attribute } from './schema.ts';

/** A value that came, went, was replaced by its source, or stayed with another `ov` or other sources. */
export interface Difference {
  readonly attribute: Attribute;
  readonly before: GoldenValue | undefined;
  readonly after: GoldenValue | undefined;
}

export function differencesBetween(earlier: Golden, later: Golden): Difference[] {
  const differences: Difference[] = [];
  const gone = new Map<Attribute, GoldenValue[]>();
  for (const [attribute, values] of earlier.attributes) {
    for (const before of values) {
      if (!findEqual(later, before.value)) gone.set(attribute, [...(gone.get(attribute) ?? []), before]);
    }
  }
  for (const [attribute, values] of later.attributes) {
    for (const after of values) {
      const kept = findEqual(earlier, after.value);
      if (kept && isUntouched(kept, after)) continue;
      differences.push({ attribute, before: kept ?? takeReplaced(gone.get(attribute), after), after });
    }
  }
  for (const [attribute, values] of gone) {
    for (const before of values) differences.push({ attribute, before, after: undefined });
  }
  return differences;
}

export function isKept({ before, after }: Difference): boolean {
  return before?.value.key === after?.value.key;
}

export function touchesOv({ before, after }: Difference): boolean {
  return Boolean(before?.ov || after?.ov);
}

export function changesOv(difference: Difference): boolean {
  return isKept(difference) ? difference.before?.ov !== difference.after?.ov : touchesOv(difference);
}

function isUntouched(before: GoldenValue, after: GoldenValue): boolean {
  return (
    before.ov === after.ov &&
    before.ignored === after.ignored &&
    before.crosswalks.length === after.crosswalks.length &&
    before.crosswalks.every((crosswalk, index) => crosswalk.id === after.crosswalks[index]?.id)
  );
}

function takeReplaced(gone: GoldenValue[] = [], after: GoldenValue): GoldenValue | undefined {
  const index = gone.findIndex((before) =>
    before.crosswalks.some((one) => after.crosswalks.some((other) => one.id === other.id)),
  );
  return index < 0 ? undefined : gone.splice(index, 1)[0];
}
