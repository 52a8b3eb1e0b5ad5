import type { MappingProblem } from '../mapping/mapping.ts';
import type { Fields } from '../mapping/shape.ts';
import type { CompiledSync, Schemas } from './connector.ts';
import type { Failed, Failure } from './failure.ts';
import type { Role } from './settings.ts';

export interface TargetSchema {
  /** Mapped fields that the target lacks or cannot take. */
  readonly problems: readonly MappingProblem[];
  /** Checks values, and spells them and their fields' names as the target does. */
  convert(fields: Fields): { readonly status: 'converted'; readonly fields: Fields } | Failed;
}

/** One sync's view of a target, for one turn. */
export interface Destination {
  /** Names where the records live. Ids and hashes from another place mean nothing here. */
  readonly place: string;
  readonly convert: TargetSchema['convert'];
  readonly canMerge: boolean;
  /** The field that holds the id of the sync's `parent`, `start` or `end`, spelt as the target does. */
  readonly referenceFields: Readonly<Partial<Record<Role, string>>>;
  /** Those of them that only a new record takes. */
  readonly fixedFields: readonly string[];
  /** The ways in which a source may have written an id, that one among them. */
  spellings(id: string): string[];
  /** Looks at the schema again, and says whether `convert` judged by an old one. */
  isOutdated(): Promise<boolean>;
  /** The ids of the records whose key field holds each key. */
  find(keys: readonly string[]): Promise<Map<string, string[]>>;
  /**
   * For each record, the ids of those that equal it in the sync's `matchOn` fields, none of which is null.
   * Records whose key field is filled, or that Goldline has only just created, belong to another key.
   */
  match(records: readonly Fields[]): Promise<string[][]>;
  /** What the records hold now, spelt as `convert` would. A missing record has no entry. */
  read(ids: readonly string[], fields: readonly string[]): Promise<Map<string, Fields>>;
}

export interface Write {
  readonly sync: CompiledSync;
  /** `upsert` goes by the sync's key field, the others by `ids`. A merge's first id is to survive. */
  readonly operation: 'create' | 'upsert' | 'update' | 'delete' | 'merge';
  readonly ids: readonly string[];
  readonly fields: Fields;
}

export interface LostRecord {
  readonly id: string;
  readonly mergedInto?: string;
}

export type WriteResult =
  | {
      readonly status: 'delivered' | 'accepted';
      /** After a merge, the one that survived. */
      readonly ids: readonly string[];
      readonly created: boolean;
    }
  /** A duplicate rule refused a new record for one that exists, which the sync is set to link. */
  | { readonly status: 'duplicate'; readonly id: string; readonly failure: Failure }
  /** An update or a merge found that these records no longer exist. */
  | { readonly status: 'lost'; readonly records: readonly LostRecord[] }
  | Failed;

export interface Target {
  /** Throws a `blocked` failure when the sync does not fit the target's schema. */
  open(sync: CompiledSync, deadline: number): Promise<Destination>;
  /** Splits writes into full calls, and then what is left over, which waits to be topped up. */
  pack<Item extends Write>(writes: readonly Item[]): Item[][];
  /** Sends one batch that `pack` gave. Results match the writes by position. */
  write(writes: readonly Write[], deadline: number): Promise<WriteResult[]>;
  fetchSchemas(syncs: readonly CompiledSync[], deadline: number): Promise<Schemas>;
  /** How long after it was sent a request can still take effect. */
  readonly longestRequestMs: number;
}
