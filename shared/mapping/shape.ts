/** What a mapping gives for one field. Dates are ISO 8601 text. */
export type Value = string | number | boolean | null | readonly Value[];

/** Target field to value. An absent field is left alone; null clears it. */
export type Fields = Readonly<Record<string, Value>>;

/** What an expression can reach. A name that is missing reads as null. */
export interface Scope {
  readonly [name: string]: ScopeValue | undefined;
}
export type ScopeValue = string | number | boolean | null | Scope | readonly ScopeValue[];

/** `date` is `YYYY-MM-DD` text and `datetime` is ISO 8601 text in UTC, so that both sort as text. */
export type ScalarKind = 'text' | 'number' | 'boolean' | 'date' | 'datetime';

/** Target field to the kind of its values. Undefined when nothing shows it, or they can be of several. */
export type FieldKinds = Readonly<Record<string, ScalarKind | undefined>>;

/** The names and types that a source has. Members are made on demand: a model can be cyclic. */
export type Shape =
  | { readonly kind: ScalarKind }
  | { readonly kind: 'list'; readonly of: Shape }
  | { readonly kind: 'group'; readonly names: readonly string[]; member(name: string): Shape | undefined };

/**
 * The names that expressions read, as a tree. A list shares its node with its elements:
 * `all.Phone.filter(p, p.Type == 'Work')[0].Number` gives all > Phone > {Type, Number}.
 */
export interface Reads {
  readonly members: ReadonlyMap<string, Reads>;
  /** The type that its use implies (`Age > 18`), for when no schema is at hand. */
  readonly usedAs?: ScalarKind;
}
