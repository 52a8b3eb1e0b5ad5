import type { Attribute, Holder } from './schema.ts';

/** What identifies a crosswalk. `source` is the short name. */
export interface CrosswalkName {
  readonly source: string;
  readonly value: string;
  readonly sourceTable?: string | undefined;
}

/** A crosswalk of the relation behind a reference value, or of the entity that it refers to. */
export interface LinkedCrosswalk extends CrosswalkName {
  readonly deleteDate?: number | undefined;
}

/** A crosswalk that was added to, or end-dated on, the relation behind a reference value. */
export interface RelationEdit extends LinkedCrosswalk {
  readonly relationId: number;
}

export interface Value {
  readonly attribute: Attribute;
  readonly id: number;
  /** Equal values have equal keys. For a simple value that is no lookup, it is the text. */
  readonly key: string;
  readonly lookup?: { readonly raw: string; readonly label: string | undefined };
  readonly members?: readonly Value[];
  /** The crosswalks that a reference value was sent with. */
  readonly links?: Readonly<Record<'refEntity' | 'refRelation', readonly LinkedCrosswalk[] | undefined>>;
  /** Set while a reference value shares the id of an equal one that came before it. */
  readonly spareId?: number | undefined;
}

/** The unit of an unmerge. */
export interface Contributor {
  /** The entity that it was made with, or added to. */
  readonly entityId: string;
  /** It came after the entity was made, with no `contributorProvider`. */
  readonly isAdded: boolean;
}

export interface Crosswalk extends CrosswalkName {
  readonly id: number;
  readonly contributor: Contributor;
  readonly createDate: number;
  readonly updateDate: number;
  readonly loadDate: number;
  readonly deleteDate: number | undefined;
  readonly publishDate: number | undefined;
  readonly attributeDates: ReadonlyMap<Attribute, number> | undefined;
  /** What this crosswalk contributes. */
  readonly values: readonly Value[];
}

export type Collection = 'entities' | 'relations';

export interface End {
  /** The entity that the relation was made with, which may have lost a merge since. */
  readonly id: string;
  readonly typeUri: string;
  /** Those that it was named by. */
  readonly crosswalks: readonly (CrosswalkName & { readonly id?: number })[];
}

export type Ends = Readonly<Record<'start' | 'end', End>>;

/** One state of an entity or, with `ends`, of a relation. A change makes a new one to compare it with. */
export interface Entity {
  readonly id: string;
  readonly type: Holder;
  readonly version: number;
  readonly createdBy: string;
  readonly createdTime: number;
  readonly updatedBy: string;
  readonly updatedTime: number;
  /** Rises with every write, so that two writes in one millisecond keep their order. */
  readonly writtenAt: number;
  readonly crosswalks: readonly Crosswalk[];
  readonly ignored: readonly Value[];
  readonly startDate?: number | undefined;
  readonly endDate?: number | undefined;
  readonly relationEdits?: readonly RelationEdit[] | undefined;
  readonly ends?: Ends | undefined;
}

export function objectUri({ id, ends }: Entity): string {
  return `${ends ? 'relations' : 'entities'}/${id}`;
}

export function crosswalkKey({ source, sourceTable = '', value }: CrosswalkName): string {
  return `${source}\n${sourceTable}\n${value}`;
}

export function isSameValue(one: Value, other: Value): boolean {
  return one.attribute === other.attribute && one.key === other.key;
}

export function textOf(value: Value): string {
  return value.members?.map(textOf).join(' ') ?? value.lookup?.label ?? value.key;
}
