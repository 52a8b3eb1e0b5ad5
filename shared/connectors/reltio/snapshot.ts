import { MalformedInput } from '../../engine/source.ts';
import {
  type Attributes,
  type AttributeValue,
  attributeOfUri,
  parseAttributes,
  someRivals,
  valuesAt,
} from './attributes.ts';
import type { Crosswalk } from './entity.ts';
import type { ReltioEvent } from './events.ts';
import { linksBehind } from './links.ts';
import { Provenance, urisHeldBy } from './provenance.ts';
import type { Subscription } from './subscription.ts';

/** What the entity in an event shows about one sync. Any of its fields may have been cut. */
export class Snapshot {
  readonly #subscription: Subscription;
  readonly #provenance: Provenance;
  /** Those that the sync reads. */
  readonly #attributes: Attributes | undefined;
  readonly #isDoubtful: boolean;

  constructor(json: ReltioEvent['snapshot'], crosswalks: readonly Crosswalk[], subscription: Subscription) {
    this.#subscription = subscription;
    this.#provenance = new Provenance(crosswalks, subscription);
    this.#isDoubtful = Boolean(json?.endDate);
    try {
      this.#attributes = json?.attributes
        ? parseAttributes(json.attributes, subscription.attributes)
        : undefined;
    } catch (error) {
      // The event still names its entity, and the worker reads that.
      if (!(error instanceof MalformedInput)) throw error;
      this.#isDoubtful = true;
    }
  }

  /** The crosswalks of the children that stand for reference values. */
  get referenceLinks(): Crosswalk[] {
    const values = valuesAt(this.#attributes ?? new Map(), this.#subscription.each);
    return values.flatMap((item) => linksBehind(item, this.#subscription)).map(({ crosswalk }) => crosswalk);
  }

  /** It shows signs of a change that no delta need list: an end, a withdrawal or a new winner. */
  get mayHideChange(): boolean {
    if (this.#isDoubtful || this.#provenance.hasOnlyOurs) return true;
    // Our copy keeps a withdrawn value in the entity.
    if (this.#provenance.attributesOnlyOurs().some((name) => this.#subscription.attributes.has(name)))
      return true;
    // A change to any attribute makes its source the most recent for all the others.
    return (
      this.#attributes !== undefined && someRivals(this.#attributes, (rivals) => this.#mayHaveFlipped(rivals))
    );
  }

  /** Each own crosswalk holds just the operational values, so the target was sent this very state. */
  get wasSent(): boolean {
    const { own } = this.#provenance;
    const attributes = this.#attributes;
    if (!attributes || own.length === 0 || this.mayHideChange) return false;
    const operational = operationalUris(attributes);
    return own.every((crosswalk) => {
      const held = urisHeldBy([crosswalk]);
      const others = [...held.difference(operational)];
      const holdsLoser = others.some((uri) => this.#subscription.attributes.has(attributeOfUri(uri)));
      return Array.isArray(crosswalk.attributes) && operational.isSubsetOf(held) && !holdsLoser;
    });
  }

  #mayHaveFlipped(rivals: readonly AttributeValue[]): boolean {
    const { own } = this.#provenance;
    if (!rivals.some(({ ov, uri }) => !ov && this.#provenance.isBacked(uri))) return false;
    const holdsWinners = ({ attributes }: Crosswalk) =>
      rivals.every(({ ov, uri }) => ov === attributes?.includes(uri));
    return own.length === 0 || !own.every(holdsWinners);
  }
}

function operationalUris(attributes: Attributes, uris = new Set<string>()): Set<string> {
  for (const items of attributes.values()) {
    for (const { ov, uri, value } of items) {
      if (ov) uris.add(uri);
      if (ov && typeof value === 'object') operationalUris(value, uris);
    }
  }
  return uris;
}
