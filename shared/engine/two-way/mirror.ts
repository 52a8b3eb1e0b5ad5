import * as z from 'zod';
import type { Fields } from '../../mapping/shape.ts';
import type { Hash } from '../ledger/hash.ts';
import type { Edit } from '../source.ts';
import { EMPTY, type Hashes, hashFields } from '../turn/diff.ts';
import { orNothing } from '../turn/identity.ts';

const hashes = z.record(z.string(), z.string());
const names = z.array(z.string());

/**
 * What one pull knows of one of its source's records. It tells a person's edit from the echo of a write
 * by the pull's twin. Both keep it up, so only the holder of its owner's group writes it.
 */
export const mirrorSchema = z.object({
  v: z.literal(1),
  owner: z.string().optional(),
  /** Their memos know of copies under the link, and may not have reached the owner yet. */
  formerOwners: names.optional(),
  /** Field to the hash of the last value that has been dealt with. A field that is absent is unknown. */
  seen: hashes,
  /**
   * What each reference has last named since a person set it. Among the ids is the one behind its hash in
   * `seen`. A merge's loser is there by its key too, since an unmerge gives that another record.
   */
  referents: z.record(z.string(), names).optional(),
  /** References that are empty, although the target is to keep what they referred to. */
  spared: names.optional(),
  /** Set until the first comparison: whether the twin made the record, so that what it did not send is empty. */
  isNew: z.boolean().optional(),
  /** The pull made its owner, so all that the record held then was entered in the source. */
  isOrigin: z.boolean().optional(),
  /** The fields whose values were entered in the source, and when the last of them was. */
  own: names.optional(),
  editedAt: z.number().optional(),
  /** They have not all reached the target, although they count as seen. */
  isOwed: z.boolean().optional(),
  /** The target's fields in which hooks have had a hand. */
  shaped: names.optional(),
  /** It has left the filter, and the target has been told. */
  isOut: z.boolean().optional(),
  /** The pull's key that is held or has failed, and a digest of the record as it was read then. */
  parked: z.object({ key: z.string(), digest: z.string() }).optional(),
  /** What the target said that the twin must remember. */
  memo: z.string().optional(),

  /** Values that the twin has sent with no answer so far, and until when they can land. */
  sending: z.object({ values: z.record(z.string(), names), until: z.number() }).optional(),
  /** The fields of a first upsert that got no answer, and so had no mirror to be noted in, and until when it can land. */
  late: z.object({ fields: names, until: z.number() }).optional(),
  /** The fields of its last write and when that was answered, until the record is next read. */
  written: names.optional(),
  writtenAt: z.number().optional(),
  /** Values that it sent, and that the source stored in another form. */
  reshaped: hashes.optional(),
  /** How often in a row it has undone the same edit. */
  undone: z.object({ edit: z.string(), times: z.int() }).optional(),

  /** The twin has asked for the record to be deleted or merged away. */
  isLeaving: z.boolean().optional(),
  gone: z.enum(['deleted', 'merged', 'by-twin']).optional(),
});
export type Mirror = z.output<typeof mirrorSchema>;

export const NO_MIRROR: Mirror = { v: 1, seen: {} };

/** An edit may be dated by the second. */
export const EDIT_PRECISION_MS = 1000;
const MOST_FORMER_OWNERS = 10;
const MOST_REFERENTS = 6;

export function withOwner(mirror: Mirror, owner: string | undefined): Mirror {
  if (mirror.owner === undefined || mirror.owner === owner) return { ...mirror, owner };
  const formerOwners = orNothing([...(mirror.formerOwners ?? []), mirror.owner].slice(-MOST_FORMER_OWNERS));
  return { ...mirror, owner, formerOwners };
}

export function withReferents(
  mirror: Mirror,
  references: Edit['references'] | readonly { readonly field: string; readonly id: string }[] = [],
): Mirror {
  let { referents } = mirror;
  for (const { field, id } of Object.values(references)) {
    if (!id) continue;
    const earlier = without(referents?.[field], [id]) ?? [];
    referents = { ...referents, [field]: [...earlier, id].slice(-MOST_REFERENTS) };
  }
  return { ...mirror, referents };
}

/** An unticked checkbox is read as no value, and written as false. */
export function hashValues(values: Fields, id: string, hash: Hash): Hashes {
  const hashed = hashFields(values, id, hash);
  for (const name in values) if (values[name] === false) hashed[name] = EMPTY;
  return hashed;
}

/** Stands for all of a record's values, or for its lack of them. */
export function digestOf(values: Fields | undefined, id: string, hash: Hash): string {
  return hash(
    Object.entries(hashValues(values ?? {}, id, hash))
      .sort()
      .join(),
  );
}

export function omit<Value>(
  record: Readonly<Record<string, Value>> | undefined,
  unwanted: readonly string[],
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record ?? {}).filter(([name]) => !unwanted.includes(name)));
}

export function without(
  all: readonly string[] | undefined,
  unwanted: readonly string[],
): string[] | undefined {
  return orNothing((all ?? []).filter((name) => !unwanted.includes(name)));
}

export interface Comparison {
  /** With all that was the twin's doing taken in. */
  readonly mirror: Mirror;
  readonly edited: readonly string[];
  /** Fields with no earlier value to go by. */
  readonly unknown: readonly string[];
}

type LastChange = Pick<Edit, 'editedAt' | 'isEditedByUs'>;

/** What a field's value is, held against its mirror. `reshaped` has the hash of what the twin sent. */
type Finding =
  | { readonly is: 'same' | 'edited' | 'unknown'; readonly seen: string | undefined }
  | { readonly is: 'ours'; readonly seen: string; readonly reshaped?: string };

/**
 * Who changed the record last matters only for the fields that the twin has just sent: a trigger may have
 * reshaped them, and that must not go back and forth.
 */
function judgeField(mirror: Mirror, name: string, value: string, edit: LastChange | undefined): Finding {
  const last = mirror.seen[name] ?? (mirror.isNew ? EMPTY : undefined);
  if (value === last) return { is: 'same', seen: last };
  const sent = mirror.sending?.values[name] ?? [];
  if (sent.includes(value)) return { is: 'ours', seen: value };
  // A later change in our name, as when a delete empties a lookup, can hide a person's edit.
  const isThatWrite = (edit?.editedAt ?? 0) <= (mirror.writtenAt ?? 0) + EDIT_PRECISION_MS;
  const cause = isThatWrite && mirror.written?.includes(name) ? last : sent.at(-1);
  if (edit?.isEditedByUs && cause !== undefined) return { is: 'ours', seen: value, reshaped: cause };
  const isLate =
    edit?.isEditedByUs && mirror.late?.fields.includes(name) && edit.editedAt <= mirror.late.until;
  if (isLate) return { is: 'ours', seen: value };
  return { is: last === undefined ? 'unknown' : 'edited', seen: last };
}

/** Sorts the differences between a record and its mirror. */
export function compare(before: Mirror, now: Hashes, edit?: LastChange): Comparison {
  const sending = before.sending && before.sending.until > Date.now() ? before.sending : undefined;
  const current = { ...before, sending };
  const seen: Record<string, string> = {};
  const ours: Record<string, string> = {};
  const reshaped = { ...before.reshaped };
  const differing = { edited: [] as string[], unknown: [] as string[] };
  for (const [name, value] of Object.entries(now)) {
    const finding = judgeField(current, name, value, edit);
    if (finding.seen !== undefined) seen[name] = finding.seen;
    if (finding.is === 'edited' || finding.is === 'unknown') differing[finding.is].push(name);
    if (finding.is !== 'ours') continue;
    ours[name] = value;
    if (finding.reshaped === undefined) delete reshaped[name];
    else reshaped[name] = finding.reshaped;
  }
  const mirror: Mirror = {
    ...before,
    seen,
    own: without(before.own, Object.keys(ours)),
    sending: sending && stopSending(sending, ours),
    reshaped: Object.keys(reshaped).length > 0 ? reshaped : undefined,
    late: before.late && before.late.until > Date.now() ? before.late : undefined,
    isNew: undefined,
    written: undefined,
    writtenAt: undefined,
  };
  return { mirror, ...differing };
}

/** Counts these fields as dealt with, as they are now. */
export function takeIn(mirror: Mirror, now: Hashes, fields: readonly string[]): Mirror {
  const taken = Object.fromEntries(fields.map((name) => [name, now[name] ?? EMPTY]));
  return {
    ...mirror,
    seen: { ...mirror.seen, ...taken },
    reshaped: mirror.reshaped && omit(mirror.reshaped, fields),
    spared: without(mirror.spared, fields),
  };
}

/** The target is not to hear that these references are empty. */
export function sparing(mirror: Mirror, references: readonly string[]): Mirror {
  return { ...mirror, spared: orNothing([...(mirror.spared ?? []), ...references]) };
}

/** Forgets one request for each of these values. */
export function stopSending(
  { values, until }: NonNullable<Mirror['sending']>,
  over: Hashes,
): Mirror['sending'] {
  const left = Object.entries(values)
    .map(
      ([name, sent]) => [name, sent.filter((_, index) => index !== sent.indexOf(over[name] ?? ' '))] as const,
    )
    .filter(([, sent]) => sent.length > 0);
  return left.length > 0 ? { values: Object.fromEntries(left), until } : undefined;
}

/** With no mirror to go by, a field that holds what the twin gives it was not edited. */
export function agreeing(
  values: Fields,
  fields: readonly string[],
  twin: Hashes,
  twinKey: string,
  hash: Hash,
): string[] {
  const held = hashFields(values, twinKey, hash);
  const unticked = (name: string) => hashFields({ [name]: false }, twinKey, hash)[name];
  return fields.filter(
    (name) => held[name] === twin[name] || (held[name] === EMPTY && twin[name] === unticked(name)),
  );
}
