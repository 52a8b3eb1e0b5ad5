import { type AttributeValue, keepValues, leavesOf } from './attributes.ts';
import type { Copies } from './copies.ts';
import type { Content } from './crosswalk-writes.ts';
import { type Crosswalk, isLive } from './entity.ts';
import { isHeldBy } from './links.ts';
import { datesOf } from './provenance.ts';
import type { Subscription } from './subscription.ts';

function heldByAny(crosswalks: readonly Crosswalk[], item: AttributeValue): boolean {
  return crosswalks.some((crosswalk) => isHeldBy(crosswalk, item));
}

/**
 * What a callback leaves under a marked crosswalk: no copies, since they would share the date of an edit.
 * A crosswalk that takes over from a marked one, as `ending` ones do after a merge, is marked in turn.
 * Undefined for any other.
 */
export function enteredContent(
  crosswalk: Crosswalk,
  ending: readonly Crosswalk[],
  sent: boolean,
  { sync, copied }: Subscription,
  copies: Copies,
): (Content & { readonly isChanged: boolean }) | undefined {
  const wasMarked = copies.marks.has(crosswalk);
  const hasMarkedPredecessor = sync.kind === 'record' && ending.some((one) => copies.marks.has(one));
  if (!wasMarked && !hasMarkedPredecessor) return undefined;

  const others = copies.provenance.sources.filter((one) => one !== crosswalk && !ending.includes(one));
  const isAtRisk = (item: AttributeValue) =>
    item.ov && heldByAny(ending, item) && !heldByAny([crosswalk, ...others], item);
  const inherits = [...copies.attributes.values()].flat().some(isAtRisk);
  if (!wasMarked && !inherits) return undefined;
  copies.markEntered(crosswalk);

  // The members of a reference value are under other objects' crosswalks.
  const references = new Set(
    [...copies.attributes.values()].flat().flatMap((item) => (item.reference ? item.uri : [])),
  );
  const holding = (keep: (item: AttributeValue) => boolean) =>
    keepValues(copies.attributes, (item) => isWithin(item, references) || keep(item));
  const stays = (item: AttributeValue) => {
    if (!isHeldBy(crosswalk, item)) return isAtRisk(item);
    // The date moves, which must not make a winner of a copy or of a value that has lost.
    if (inherits) return item.ov && !(isTopLevel(item) && heldByAny(others, item));
    return item.ov || !sent || !copied.has(item.attribute);
  };
  const attributes = holding(stays);
  const before = holding((item) => isHeldBy(crosswalk, item));
  const dates = [crosswalk, ...(inherits ? ending : [])].map((one) => datesOf(one).updated);
  return {
    attributes,
    updateDate: new Date(Math.max(...dates)).toISOString(),
    isChanged: inherits || !isLive(crosswalk) || leavesOf(attributes).length < leavesOf(before).length,
  };
}

function isTopLevel({ path, attribute }: AttributeValue): boolean {
  return path === attribute;
}

/** `uris` are those of top-level values, such as `entities/ID/attributes/Address/ID`. */
function isWithin(item: AttributeValue, uris: ReadonlySet<string>): boolean {
  return !isTopLevel(item) && uris.has(item.uri.split('/', 5).join('/'));
}
