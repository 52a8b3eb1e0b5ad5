import type { Hash } from '../ledger/hash.ts';
import type { Entry } from '../ledger/ledger.ts';
import type { Part } from '../source.ts';
import type { Heirloom } from '../stack/hint.ts';

export interface Known {
  readonly key: string;
  readonly entry: Entry;
}

export interface Child {
  readonly key: string;
  /** Undefined when its value is gone. */
  readonly part: Part | undefined;
  readonly content: string | undefined;
  /** The records that are its own, by their links or by the ledger. */
  readonly ids: readonly string[];
  /** Records that the ledger has for it, but that now stand for another value. */
  readonly taken: readonly string[];
  readonly heirlooms: readonly Heirloom[];
}

export interface Family {
  readonly parts: readonly Part[];
  /** Every child that the source links, and those of them whose value exists but is not operational. */
  readonly linked: readonly string[];
  readonly idle: readonly string[];
  /** Those whose link has ended. */
  readonly retired: readonly string[];
  readonly heirlooms: readonly Heirloom[];
  isWanted(part: Part): boolean;
  readonly hash: Hash;
  readonly keepsAll: boolean;
}

interface Value {
  readonly part: Part;
  readonly content: string;
}

type Marks<Item> = (item: Item) => readonly (string | undefined)[];

/** A value has no id that lasts, so it is recognized by the first of these marks that a child shares with it. */
const LIKENESSES: readonly (readonly [Marks<Value>, Marks<Known>])[] = [
  [({ part }) => part.ids, ({ entry }) => entry.ids ?? []],
  [({ part }) => [part.valueId], ({ entry }) => [entry.part?.valueId]],
  // A worker that died wrote no entry, but the key that it used says which value it had.
  [({ content }) => [content], ({ key, entry }) => [entry.part?.content ?? /:([^+]*)/.exec(key)?.[1]]],
];

function hasUnfinishedBusiness(
  { ids, dead, doubt, creating, recheck, parked }: Entry,
  linked: ReadonlySet<string>,
): boolean {
  return Boolean(ids ?? doubt ?? creating ?? recheck ?? parked ?? dead?.find((id) => linked.has(id)));
}

/** Says which child record stands for which of a source record's values. */
export function pairChildren(root: string, known: readonly Known[], family: Family): Child[] {
  const values = family.parts.map((part) => ({ part, content: family.hash(part.content) }));
  const keys = recognize(values, known, family);
  const used = new Set(known.map(({ key }) => key));
  const newKey = (name: string) => {
    let key = `${root}:${name}`;
    while (used.has(key)) key += '+';
    used.add(key);
    return key;
  };

  const held = new Set(family.parts.flatMap((part) => part.ids));
  const idsOf = new Map(known.map(({ key, entry }) => [key, entry.ids ?? []]));
  const unplaced = new Set(family.heirlooms);
  const byContent = Map.groupBy(unplaced, ({ content }) => content);
  const byId = Map.groupBy(unplaced, ({ id }) => id);
  const child = (key: string, value: Value | undefined, more: readonly string[] = []): Child => {
    const own = [...(value?.part.ids ?? []), ...more];
    const { kept = [], taken = [] } = Object.groupBy(idsOf.get(key) ?? [], (id) =>
      held.has(id) && !own.includes(id) ? 'taken' : 'kept',
    );
    const offered = value ? byContent.get(value.content) : byId.get(key.slice(root.length + 1));
    const heirlooms = (offered ?? []).filter((heirloom) => unplaced.delete(heirloom));
    return {
      key,
      part: value?.part,
      content: value?.content,
      ids: [...new Set([...own, ...kept])],
      taken,
      heirlooms,
    };
  };

  const wanted = values.filter(
    (value) => keys.has(value) || value.part.ids.length > 0 || family.isWanted(value.part),
  );
  const paired = new Set(keys.values());
  const linked = new Set(family.linked);
  const vacant = known.filter(
    ({ key, entry }) => !paired.has(key) && (family.keepsAll || hasUnfinishedBusiness(entry, linked)),
  );
  const children = [
    ...wanted.map((value) => child(keys.get(value) ?? newKey(value.content), value)),
    ...vacant.map(({ key }) => child(key, undefined)),
  ];

  // Children that the ledger never knew, and that have no value: from another connector, or from a merge.
  const placed = new Set([
    ...children.flatMap(({ ids }) => ids),
    ...known.flatMap(({ entry }) => entry.dead ?? []),
  ]);
  const strays = family.linked
    .filter((id) => !placed.has(id))
    .map((id) => child(newKey(id), undefined, [id]));
  const leftOver = [...unplaced].filter(({ id }) => !used.has(`${root}:${id}`));
  return [...children, ...strays, ...leftOver.map(({ id }) => child(newKey(id), undefined))];
}

function recognize(values: readonly Value[], known: readonly Known[], family: Family): Map<Value, string> {
  const keys = new Map<Value, string>();
  const free = new Set(known);
  const pair = (value: Value, match: Known | undefined) => {
    if (match && free.delete(match)) keys.set(value, match.key);
  };
  const unpaired = () => values.filter((value) => !keys.has(value));
  for (const [ofValue, ofChild] of LIKENESSES) {
    const marked = [...free].flatMap((child) => ofChild(child).map((mark) => ({ mark, child })));
    const byMark = Map.groupBy(marked, ({ mark }) => mark);
    for (const value of unpaired()) {
      const alike = ofValue(value).flatMap((mark) => (mark && byMark.get(mark)) || []);
      pair(value, alike.find(({ child }) => free.has(child))?.child);
    }
  }

  // One value has gone and one has come: that is an edit, and the child keeps its record and its history.
  const claimed = new Set([...family.idle, ...family.retired, ...values.flatMap(({ part }) => part.ids)]);
  const isClaimed = (id: string) => claimed.has(id);
  const gone = [...free].filter(
    ({ entry }) => entry.standing === 'in' && entry.ids?.some(isClaimed) === false,
  );
  const inherited = new Set(family.heirlooms.map(({ content }) => content));
  const come = unpaired().filter(
    (value) => value.part.ids.length === 0 && !inherited.has(value.content) && family.isWanted(value.part),
  );
  if (gone.length === 1 && come.length === 1 && come[0]) pair(come[0], gone[0]);
  return keys;
}
