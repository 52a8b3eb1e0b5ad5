import type { MappingProblem } from '../mapping/mapping.ts';
import type { Fields, Scope, Shape } from '../mapping/shape.ts';
import type { JointRead } from './calls/read-once.ts';
import type { CompiledSync, Schemas } from './connector.ts';
import type { ExportRequest, RowPage } from './export.ts';
import type { Failed } from './failure.ts';
import type { Hash } from './ledger/hash.ts';
import type { SeenQuota } from './ledger/tally.ts';
import type { CarriedRow } from './rows/row.ts';
import type { Role } from './settings.ts';
import type { Ends, Hint } from './stack/hint.ts';

export interface EventMessage {
  readonly body: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
}

/** What an event means to one sync: a hint to pass on, or why it is provably harmless. */
export type Routed =
  | Pick<Hint, 'sync' | 'key' | 'version' | 'gone' | 'erased' | 'ids' | 'ends' | 'echo' | 'regrouped'>
  /** `polled`: something changed that the event does not name, so the sync is polled at once. */
  | { readonly sync: string; readonly dropped: 'echo' | 'unmapped' | 'polled' };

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
  /** As in `Reader`. */
  readonly shape?: Shape | undefined;
}

export type Sample =
  | ({ readonly key: string } & Pick<Found, 'scope' | 'ended' | 'partial'>)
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
  readonly row?: CarriedRow | undefined;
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

/** How a record stands that Goldline may have written itself. A source with `link` gives it. */
export interface Edit {
  /** Every field that the sync reads, its references too, named and spelt as the twin's `convert` would. */
  readonly values: Fields;
  /** The ids in the fields of the sync's `parent`, `start` and `end`. */
  readonly references: Readonly<
    Partial<Record<Role, { readonly field: string; readonly id: string | null }>>
  >;
  readonly editedAt: number;
  /** Whether the user that Goldline logs in as made the last change, and made the record. */
  readonly isEditedByUs: boolean;
  readonly isCreatedByUs: boolean;
  /** What the twin's key field holds, unless that may have been copied from another record. */
  readonly twinKey: string | null;
  /** With hooks that can change the mapped record: what expressions would see without them. */
  readonly unhooked?: Scope | undefined;
}

export interface Found extends Links {
  readonly status: 'found';
  readonly scope: Scope;
  /** The source keeps the record, but as one that is no longer in force. */
  readonly ended: boolean;
  /** A field that maps to null is left alone. */
  readonly partial?: boolean | undefined;
  /** The rows of the sync's lookups. The engine adds them. */
  readonly lookedUp?: Scope | undefined;
  readonly edit?: Edit;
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
  /** The vendor said that this record does not exist. With `into`, it was merged into one that has gone since. */
  | { readonly status: 'gone'; readonly into?: string }
  | { readonly status: 'merged'; readonly into: string }
  | { readonly status: 'other-type' }
  /** It cannot be read, and no row came with its hint. */
  | { readonly status: 'unknown' }
  | Failed;

/** One sync's view of a source, for one turn. Results match their inputs by position. */
export interface Reader {
  /** The names and types that the mapping reads, if the source has a schema. New columns get these types. */
  readonly shape?: Shape | undefined;
  /** How many keys fill a call, if that is more than a few hundred. */
  readonly keysPerRead?: number;
  /** How many records may be read at a time, going by the size of those that it has seen. */
  mostInMemory?(): number;
  /** With `joint`, it may use what it has fetched for another sync under the same one. */
  read(requests: readonly ReadRequest[], joint?: JointRead): Promise<ReadResult[]>;
  /** Those of the sync's siblings may be among them, so that calls leave full. */
  callBack(callbacks: readonly Callback[]): Promise<(Failed | undefined)[]>;
  /** For `plan`: how many calls `callBack` would make. */
  callsFor?(callbacks: readonly Callback[]): number;
  /** The key of the record that has a live link to a target id. For a child, its parent's key. */
  ownerOf(id: string): Promise<string | undefined>;
  /** The piece of a memo that says that the link to a target id holds only what was entered in that record. */
  markOf?(id: string): string;
  /** For `explain`: the keys of a few records that hold an email address. */
  findByEmail?(address: string): Promise<string[]>;
}

/** A record that a poll has come upon. With `values`, as in `Edit`, a pull drops what it has seen before. */
export interface Polled {
  readonly key: string;
  readonly row?: CarriedRow;
  readonly values?: Fields;
  /** For a pull: it was seen deleted, which a later read may no longer be able to tell. */
  readonly gone?: true;
}

export interface PollRequest {
  readonly sync: CompiledSync;
  /** The last that a page gave. Its form is the source's own, and carries a version. */
  readonly checkpoint: string | undefined;
}

export type PollPage = { readonly sync: string } & (
  | {
      readonly status: 'page';
      readonly records: readonly Polled[];
      /** Stored once the records are queued. A poll that starts from it must miss nothing. */
      readonly checkpoint: string;
      /** Nothing is left to read until the sync is next due. */
      readonly isLast: boolean;
      /** The checkpoint is stored before the next page is asked for. */
      readonly isStoredAtOnce?: boolean;
    }
  | Failed
);

export interface ListRequest {
  readonly sync: CompiledSync;
  /** Narrows the list, in the vendor's own filter language. The sync's `filter` is not applied here. */
  readonly where?: string | undefined;
  /** The last that a page gave. Its form is the source's own, and carries a version. */
  readonly cursor?: string | undefined;
  /** Pages after `cursor` may have been asked for, and lost in a crash or a failure. */
  readonly isInterrupted?: boolean | undefined;
}

export interface KeyPage {
  /** For a sync of children, their parents. A record that cannot be read by its key comes with its row. */
  readonly records: readonly Pick<Polled, 'key' | 'row'>[];
  /** Undefined on the last page. */
  readonly cursor: string | undefined;
  /** The source could not go on from the cursor, so the list starts over with this page. */
  readonly isRestart?: boolean;
}

export interface Source {
  /**
   * Every record that exists from the first page to the last, ended ones too. There is always a last page,
   * and the caller may stop before it. Throws a `FailureError`, a `permanent` one if `where` is at fault.
   */
  list?(request: ListRequest, deadline: number): AsyncIterable<KeyPage>;
  /** The engine may stop taking pages at any time. A thrown `FailureError` counts for each unfinished sync. */
  poll?(requests: readonly PollRequest[], deadline: number): AsyncIterable<PollPage>;
  /** Needs no sync and no stack. A name or value that does not fit the schema throws a `blocked` failure. */
  export?(request: ExportRequest, deadline: number): AsyncIterable<RowPage>;
  /** One whole record, in a form that the connector's `samples` reads. Undefined if there is none. */
  fetchSample?(sync: CompiledSync, key: string, deadline: number): Promise<unknown>;
  /**
   * Throws a `blocked` failure when the sync does not fit the source's schema. A worker that holds several
   * `groups` stands in for as many workers, and may make all their calls at once.
   */
  open(sync: CompiledSync, deadline: number, hash: Hash, groups?: number): Promise<Reader>;
  fetchSchemas(deadline: number): Promise<Schemas>;
  /** What the vendor's latest answer said of its allowance of calls. It makes no call. */
  quota?(): SeenQuota | undefined;
}
