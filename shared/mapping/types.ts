import type { Literal } from './expression.ts';
import type { Reads, ScalarKind, Shape } from './shape.ts';

export interface ReadsInProgress extends Reads {
  readonly members: Map<string, ReadsInProgress>;
  usedAs?: ScalarKind;
}

/** A place in the source record. Its kind is `unknown` when no shape is at hand. */
export class SourceType {
  readonly kind: Shape['kind'] | 'unknown';
  readonly path: string;
  readonly shape: Shape | undefined;
  readonly reads: ReadsInProgress;
  // One object a place lets unions drop repeats, which would otherwise double with each cel.bind.
  readonly #members = new Map<string, SourceType>();
  #element: SourceType | undefined;

  constructor(shape: Shape | undefined, path = '', reads: ReadsInProgress = { members: new Map() }) {
    this.kind = shape?.kind ?? 'unknown';
    this.shape = shape;
    this.path = path;
    this.reads = reads;
  }

  /** A group whose names are known, though the shape of a member may not be. */
  static group(path: string, members: ReadonlyMap<string, Shape | undefined>): SourceType {
    const group = new SourceType(
      { kind: 'group', names: [...members.keys()], member: () => undefined },
      path,
    );
    for (const [name, shape] of members) group.#members.set(name, new SourceType(shape, group.pathTo(name)));
    return group;
  }

  /** Notes the read. Undefined when the shape lacks the name. */
  member(name: string): SourceType | undefined {
    const known = this.#members.get(name);
    if (known) {
      this.reads.members.set(name, known.reads);
      return known;
    }
    const shape = this.shape?.kind === 'group' ? this.shape.member(name) : undefined;
    if (this.shape && !shape) return undefined;
    const reads = this.reads.members.get(name) ?? { members: new Map() };
    const member = new SourceType(shape, this.pathTo(name), reads);
    this.reads.members.set(name, reads);
    this.#members.set(name, member);
    return member;
  }

  element(): SourceType {
    if (this.shape?.kind !== 'list') return this;
    this.#element ??= new SourceType(this.shape.of, `${this.path}[]`, this.reads);
    return this.#element;
  }

  pathTo(name: string): string {
    if (!/^\w+$/.test(name)) return `${this.path}[${JSON.stringify(name)}]`;
    return this.path === '' ? name : `${this.path}.${name}`;
  }
}

export type Type =
  | SourceType
  | { readonly kind: ScalarKind; readonly literal?: Literal }
  | { readonly kind: 'list'; readonly of: Types }
  | { readonly kind: 'map'; readonly keys: Types; readonly values: ReadonlyMap<Literal, Types> };

/** Everything that an expression may give besides null. Empty after a problem, so that one slip is told once. */
export type Types = readonly Type[];

export const SCALARS: Readonly<Record<ScalarKind, Types>> = {
  text: [{ kind: 'text' }],
  number: [{ kind: 'number' }],
  boolean: [{ kind: 'boolean' }],
  date: [{ kind: 'date' }],
  datetime: [{ kind: 'datetime' }],
};

export const TEXT_KINDS: readonly Type['kind'][] = ['text', 'date', 'datetime'];
export const SCALAR_KINDS: readonly Type['kind'][] = [...TEXT_KINDS, 'number', 'boolean'];

export function union(alternatives: readonly Types[]): Types {
  return [...new Set(alternatives.flat())];
}

export function literalTypes(literal: Literal): Types {
  if (literal === null) return [];
  if (typeof literal === 'string') return [{ kind: 'text', literal }];
  return [{ kind: typeof literal === 'number' ? 'number' : 'boolean', literal }];
}

/** The one kind that they all have. A list counts as text, which is how a column holds it. */
export function soleKind(types: Types): ScalarKind | undefined {
  const [kind, ...others] = new Set(types.map(({ kind }) => (kind === 'list' ? 'text' : kind)));
  return others.length > 0 || kind === 'unknown' || kind === 'group' || kind === 'map' ? undefined : kind;
}

/** What a macro or `in` sees: the items of a list, or the keys of a map. */
export function elementsOf(types: Types): Types {
  return union(
    types.map((type) => {
      if (type instanceof SourceType) return type.kind === 'list' || !type.shape ? [type.element()] : [];
      if (type.kind === 'list') return type.of;
      return type.kind === 'map' ? type.keys : [];
    }),
  );
}

export function noteUse(types: Types, kind: Type['kind'] | undefined): void {
  if (kind !== 'number' && kind !== 'boolean' && kind !== 'date' && kind !== 'datetime') return;
  for (const type of types) {
    if (type instanceof SourceType) type.reads.usedAs ??= kind;
  }
}

export function describeType(type: Type): string {
  const kind = type.kind === 'text' ? 'text' : `a ${type.kind}`;
  if (type instanceof SourceType) return `${type.path} (${kind})`;
  return 'literal' in type ? `${JSON.stringify(type.literal)} (${kind})` : kind;
}

const MOST_NAMES_LISTED = 12;

/** How to get a single value out of a list or a group, as a sentence to append. */
export function adviceOn(type: Type): string {
  if (!(type instanceof SourceType)) return '';
  if (type.shape?.kind === 'list') return ` Pick one item, as in ${type.path}[0].`;
  if (type.shape?.kind !== 'group') return '';
  const { names } = type.shape;
  const listed = names.slice(0, MOST_NAMES_LISTED).map((name) => type.pathTo(name));
  return ` Name one of its members: ${listed.join(', ')}${names.length > listed.length ? ', ...' : '.'}`;
}
