import type { MappingProblem } from '../mapping/mapping.ts';
import type { Scope } from '../mapping/shape.ts';
import type { CompiledSync, Schemas } from './connector.ts';
import type { Failed } from './failure.ts';
import type { Hash } from './hash.ts';
import type { Hint } from './hint.ts';

export interface EventMessage {
  readonly body: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
}

/** What an event means to one sync: a hint to pass on, or why it is provably harmless. */
export type Routed =
  | Pick<Hint, 'sync' | 'key' | 'version' | 'gone' | 'ids' | 'echo'>
  | { readonly sync: string; readonly dropped: 'echo' | 'unmapped' };

/** Gives nothing for an event that no sync cares about. Throws `MalformedInput`. */
export type EventReader = (message: EventMessage) => Routed[];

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
  /** What the last callback asked the ledger to remember. */
  readonly memo: string | undefined;
  /** An earlier callback may still land, so nothing in the memo may be forgotten yet. */
  readonly unsettled: boolean;
}

/** Tells the source which target records stand for a record, and what they were sent. */
export interface Callback {
  /** Empty when the source already has all of it. */
  readonly items: readonly unknown[];
  /** To be stored before the callback is sent. */
  readonly memo: string | undefined;
}

export interface Found {
  readonly status: 'found';
  readonly scope: Scope;
  /** The source keeps the record, but as one that is no longer in force. */
  readonly ended: boolean;
  /** The target ids that the source links to this record. */
  readonly ids: readonly string[];
  /** `sent` says that the target was just given the record's values. */
  callback(links: { ids: readonly string[]; retired: readonly string[]; sent: boolean }): Callback;
}

export type ReadResult =
  | Found
  /** The vendor said that this record does not exist. */
  | { readonly status: 'gone' }
  | { readonly status: 'merged' }
  | { readonly status: 'other-type' }
  | Failed;

/** One sync's view of a source, for one turn. Results match their inputs by position. */
export interface Reader {
  read(requests: readonly ReadRequest[]): Promise<ReadResult[]>;
  callBack(callbacks: readonly Callback[]): Promise<(Failed | undefined)[]>;
  /** The key of the record that is linked to a target id. */
  ownerOf(id: string): Promise<string | undefined>;
}

export interface Source {
  /** Throws a `blocked` failure when the sync does not fit the source's schema. */
  open(sync: CompiledSync, deadline: number, hash: Hash): Promise<Reader>;
  fetchSchemas(deadline: number): Promise<Schemas>;
}
