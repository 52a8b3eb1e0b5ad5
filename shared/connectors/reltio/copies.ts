import { HASH_LENGTH, type Hash } from '../../engine/hash.ts';
import type { Callback, Found, ReadRequest } from '../../engine/source.ts';
import type { Attributes, AttributeValue, Crosswalk, Entity, Scalar } from './entity.ts';
import { Provenance } from './provenance.ts';
import { type Subscription, sourceUri } from './subscription.ts';

type Posted = Record<string, { value: Scalar | Posted }[]>;
type Keep = (item: AttributeValue, path: string, depth: number) => boolean;

function select(attributes: Attributes, keep: Keep, prefix = '', depth = 0): Attributes {
  const kept = new Map<string, AttributeValue[]>();
  for (const [name, items] of attributes) {
    const values: AttributeValue[] = [];
    for (const item of items) {
      if (!keep(item, prefix + name, depth)) continue;
      if (typeof item.value !== 'object') values.push(item);
      else values.push({ ...item, value: select(item.value, keep, `${prefix + name}.`, depth + 1) });
    }
    if (values.length > 0) kept.set(name, values);
  }
  return kept;
}

/** Every simple value, also within nested ones, with its path. */
function leavesOf(
  attributes: Attributes,
  prefix = '',
  leaves: [string, AttributeValue][] = [],
): typeof leaves {
  for (const [name, items] of attributes) {
    for (const item of items) {
      if (typeof item.value === 'object') leavesOf(item.value, `${prefix + name}.`, leaves);
      else leaves.push([prefix + name, item]);
    }
  }
  return leaves;
}

function urisHeldBy(crosswalks: readonly Crosswalk[]): Set<string> {
  return new Set(crosswalks.flatMap((crosswalk) => crosswalk.attributes ?? []));
}

function toPosted(attributes: Attributes): Posted {
  const posted: Posted = {};
  for (const [name, items] of attributes) {
    posted[name] = items.map(({ value }) => ({ value: typeof value === 'object' ? toPosted(value) : value }));
  }
  return posted;
}

/**
 * The copies that callbacks put under a sync's crosswalks on one entity.
 *
 * A copy must not outlive its origin. But a value that only our crosswalk holds may also be one that
 * truly came from the target, and that must stay. The memo, a list of hashes in the ledger, tells them
 * apart: an orphan is a value that we copied and that no real source contributes any more.
 */
export class Copies {
  /** The entity's attributes as they would be without orphans. */
  readonly attributes: Attributes;
  /** An orphan won survivorship, so what would win without it is not known. */
  readonly hidesRealValue: boolean;
  readonly provenance: Provenance;
  readonly #entity: Entity;
  readonly #subscription: Subscription;
  readonly #hash: Hash;
  readonly #remembered: ReadonlySet<string>;
  /** Hashes that the next memo must keep. */
  readonly #retained: Set<string>;
  readonly #orphans = new Set<string>();

  constructor(entity: Entity, subscription: Subscription, request: ReadRequest, hash: Hash) {
    this.#entity = entity;
    this.#subscription = subscription;
    this.#hash = hash;
    this.provenance = new Provenance(entity.crosswalks, subscription);
    this.#remembered = new Set(request.memo?.match(new RegExp(`.{${HASH_LENGTH}}`, 'g')));
    this.#retained = new Set(request.unsettled ? this.#remembered : []);

    const doubtful = new Set(this.#remembered.size > 0 ? this.provenance.attributesOnlyOurs() : []);
    const attributes = new Map(entity.attributes);
    this.hidesRealValue = false;
    for (const name of doubtful) {
      const before = new Map([[name, attributes.get(name) ?? []]]);
      const after = this.#withoutOrphans(before);
      attributes.set(name, after.get(name) ?? []);
      const leaves = leavesOf(before).map(([, item]) => item);
      const hasWinningOrphan = leaves.some((item) => item.ov && this.#orphans.has(item.uri));
      const hasLoser = [...(after.get(name) ?? []), ...leavesOf(after).map(([, item]) => item)].some(
        ({ ov }) => !ov,
      );
      this.hidesRealValue ||= hasWinningOrphan && hasLoser;
    }
    this.attributes = attributes;
  }

  /** Only copies keep the entity alive. */
  get isAllThatIsLeft(): boolean {
    return !this.provenance.hasOrigin && this.#orphans.size > 0 && leavesOf(this.attributes).length === 0;
  }

  /**
   * Each item overrides one crosswalk whole, the one documented way to take a value out of it. It names
   * the entity by URI and no other crosswalk, so it can neither recreate nor merge an entity.
   */
  callback({ ids, retired, sent }: Parameters<Found['callback']>[0]): Callback {
    const { own } = this.provenance;
    const ending = own.filter((crosswalk) => retired.includes(crosswalk.value));
    const items: object[] = [];
    const posted = new Set<string>();
    for (const id of ids) {
      const existing = own.find((crosswalk) => crosswalk.value === id);
      // A record that replaces another also takes over the values that came from that one.
      const held = urisHeldBy(existing ? [existing] : ending);
      const hasOrphan = !this.#orphans.isDisjointFrom(held);
      if (existing && !sent && !hasOrphan) continue;
      const attributes = sent || !existing ? this.#valuesSent(held) : this.#valuesHeld(held);
      const leaves = leavesOf(attributes);
      if (existing && !hasOrphan && this.#holdsExactly(held, leaves)) continue;
      for (const [, { uri }] of leaves) posted.add(uri);
      const updateDate = this.#dateFor(leaves, existing ?? ending[0]);
      items.push(this.#item(id, existing, { updateDate }, toPosted(attributes)));
    }
    for (const crosswalk of ending) {
      const end = { deleteDate: new Date().toISOString(), dataProvider: false };
      items.push(this.#item(crosswalk.value, crosswalk, end));
    }
    return { items, memo: this.#memoFor(posted.union(urisHeldBy(own))) };
  }

  /** It covers the crosswalks both before and after the callback, which may not land. */
  #memoFor(uris: ReadonlySet<string>): string | undefined {
    const memo = new Set(this.#retained);
    for (const [path, item] of leavesOf(this.attributes)) {
      const isCopy = uris.has(item.uri) && this.provenance.originDate(item.uri) !== undefined;
      if (isCopy) memo.add(this.#hashOf(path, item));
    }
    return [...memo].sort().join('') || undefined;
  }

  #withoutOrphans(attributes: Attributes): Attributes {
    const genuine = new Set<string>();
    return select(attributes, (item, path) => {
      if (genuine.has(item.uri) || !this.provenance.isOnlyOurs(item.uri)) return true;
      // A nested value is a copy whole or not at all: a real one may share its Type with a copy.
      const leaves = leavesOf(new Map([[path, [item]]]));
      const hashes = leaves.map(([leafPath, leaf]) => this.#hashOf(leafPath, leaf));
      const isOrphan = hashes.every((hash) => this.#remembered.has(hash));
      for (const [, leaf] of leaves) (isOrphan ? this.#orphans : genuine).add(leaf.uri);
      if (!isOrphan) return true;
      this.#orphans.add(item.uri);
      for (const hash of hashes) this.#retained.add(hash);
      return false;
    });
  }

  /** What the mapping read, and whatever the crosswalk holds in attributes that it does not read. */
  #valuesSent(held: ReadonlySet<string>): Attributes {
    const read = this.#subscription.attributes;
    return select(this.attributes, (item, path, depth) => {
      if (item.isReference) return false;
      return read.has(depth === 0 ? path : path.slice(0, path.indexOf('.'))) ? item.ov : held.has(item.uri);
    });
  }

  #valuesHeld(held: ReadonlySet<string>): Attributes {
    return select(this.attributes, (item) => !item.isReference && held.has(item.uri));
  }

  #holdsExactly(held: ReadonlySet<string>, leaves: readonly [string, AttributeValue][]): boolean {
    return (
      leaves.every(([, { uri }]) => held.has(uri)) &&
      leavesOf(this.#valuesHeld(held)).length === leaves.length
    );
  }

  /** Just before the oldest origin, so that a copy never wins by recency. Real values keep their date. */
  #dateFor(leaves: readonly [string, AttributeValue][], existing: Crosswalk | undefined): string | number {
    const hasRealValue = leaves.some(([, item]) => this.provenance.isOnlyOurs(item.uri));
    if (hasRealValue && existing?.updateDate) return existing.updateDate;
    const dates = leaves.map(([, item]) => this.provenance.originDate(item.uri) ?? 0);
    const oldest = dates.reduce((least, date) => Math.min(least, date), Date.now());
    return new Date(Math.max(0, oldest - 1000)).toISOString();
  }

  #item(id: string, existing: Crosswalk | undefined, dates: object, attributes?: Posted): object {
    const { link } = this.#subscription.sync;
    const crosswalk = {
      type: sourceUri(link),
      sourceTable: existing?.sourceTable ?? link.table,
      value: id,
      ...dates,
    };
    return {
      uri: `entities/${this.#entity.id}`,
      type: this.#entity.type,
      attributes,
      crosswalks: [crosswalk],
    };
  }

  #hashOf(path: string, item: AttributeValue): string {
    return this.#hash(`${this.#entity.id}\n${path}\n${item.value}`);
  }
}
