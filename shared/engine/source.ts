import type { MappingProblem } from '../mapping/mapping.ts';
import type { Scope } from '../mapping/shape.ts';
import type { CompiledSync, Schemas } from './connector.ts';
import type { Failed } from './failure.ts';
import type { Hash } from './hash.ts';
import type { Ends, Hint } from './hint.ts';

export interface EventMessage {
  readonly body: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
}

/** What an event means to one sync: a hint to pass on, or why it is provably harmless. */
export type Routed =
  | Pick<Hint, 'sync' | 'key' | 'version' | 'gone' | 'erased' | 'ids' | 'ends' | 'echo' | 'regrouped'>
  | { readonly sync: string; readonly dropped: 'echo' | 'unmapped' };

/**
 * Gives nothing for an event that no sync cares about. Throws `MalformedInput`.
 * `onErasure` is told the subject of an erasure, whether or not a sync reads it.
 */
export type EventReader = (message: EventMessage, onErasure?: (subject: string) => void) => Routed[];

/** Its message names the cause, and holds nothing from the input. */
export class MalformedInput extends Error {
  override readonly name = 'MalformedInput';
}

export interface SourceSchema {
  readonly problems: readonly MappingProblem[];
}

export type Sample =
  | ({ readonly key: string } & Pick<Found, 'scope' | 'ended'>)
  | { readonly key: string | null; readonly outcome: 'filtered' | 'failed'; readonly reason: string };

export interface SampleReader {
  /** One document of a file may hold many records. */
  read(document: unknown): Iterable<Sample>;
  /** What the records so far suggest is wrong with the mapping. */
  warnings(): string[];
}

export interface ReadRequest {
  readonly key: string;
  /** An event said that the record was deleted. */
  readonly gone: boolean;
  /** What the last callback asked the ledger to remember. Two memos, joined as text, are one. */
  readonly memo: string | undefined;
  /** The memos of the sync's siblings for the same key, joined. */
  readonly siblingMemo: string;
  /** An earlier callback may still land, so nothing in the memo may be forgotten yet. */
  readonly unsettled: boolean;
}

/** Stands in a callback for the id of a record that has yet to be created. */
export const NEW_RECORD = '';

/** Tells the source which target records stand for a record, and what they were sent. */
export interface Callback {
  /** Empty when the source already has all of it. They must not hold on to the record that was read. */
  readonly items: readonly unknown[];
  /** The id that `NEW_RECORD` turned out to have. */
  readonly newId?: string | undefined;
  /** To be stored before the callback is sent. */
  readonly memo: string | undefined;
}

/** What the source says of one record's links to the target. */
export interface Links {
  /** The target ids that it links to the record. */
  readonly ids: readonly string[];
  /** Those that it linked once, and has end-dated. */
  readonly retired: readonly string[];
  /** Links `ids`, and end-dates `retired`. `sent` says that the target was just given the record's values. */
  callback(links: { ids: readonly string[]; retired: readonly string[]; sent: boolean }): Callback;
}

export interface Found extends Links {
  readonly status: 'found';
  readonly scope: Scope;
  /** The source keeps the record, but as one that is no longer in force. */
  readonly ended: boolean;
  /** When it will end, which no event will announce. */
  readonly endsAt?: number | undefined;
  /** For a relation: the keys of its ends, after any merges, and when it was made. */
  readonly relation?: Ends & { readonly createdAt: number };
}

/** One value of the attribute that a sync of children reads. `ids` are those whose links hold the value. */
export interface Part extends Pick<Found, 'scope' | 'ids' | 'callback'> {
  /** The source's id for the value. A reload may change it. */
  readonly valueId: string;
  /** The same for values that are equal, and different otherwise. It is hashed before it is stored. */
  readonly content: string;
}

/**
 * A record as a sync of children sees it. `ids` and `retired` are those of all its children, and
 * `callback` is for a child that has no value any more. The memos of the callbacks are not used.
 */
export interface Parts extends Links {
  readonly status: 'parts';
  readonly parts: readonly Part[];
  /** Linked children whose value still exists, but is ignored or not operational. */
  readonly idle: readonly string[];
  /** Covers what any of the callbacks may copy. */
  readonly memo: string | undefined;
}

export type ReadResult =
  | Found
  | Parts
  /** The vendor said that this record does not exist. */
  | { readonly status: 'gone' }
  | { readonly status: 'merged'; readonly into: string }
  | { readonly status: 'other-type' }
  | Failed;

/** One sync's view of a source, for one turn. Results match their inputs by position. */
export interface Reader {
  read(requests: readonly ReadRequest[]): Promise<ReadResult[]>;
  callBack(callbacks: readonly Callback[]): Promise<(Failed | undefined)[]>;
  /** The key of the record that has a live link to a target id. For a child, its parent's key. */
  ownerOf(id: string): Promise<string | undefined>;
}

export interface Source {
  /** Throws a `blocked` failure when the sync does not fit the source's schema. */
  open(sync: CompiledSync, deadline: number, hash: Hash): Promise<Reader>;
  fetchSchemas(deadline: number): Promise<Schemas>;
}
