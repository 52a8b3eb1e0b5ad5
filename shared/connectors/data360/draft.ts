import type { Write } from '../../engine/target.ts';
import type { Fields, Value } from '../../mapping/shape.ts';
import { OWN_STAMP } from './layout.ts';
import { hasLanded, IN_FLIGHT_MS, readTicket, stampOf, type Ticket } from './ticket.ts';
import { type Stream, valueIn } from './wire.ts';

/** One row of a write, before the stored row has been looked at. */
export interface Draft {
  readonly write: Write;
  readonly id: string;
  /** The columns that the write decides. The others must keep what they have. */
  readonly known: Fields;
  readonly previous: Ticket | undefined;
  /** The previous write may not have landed yet. */
  readonly isFollowing: boolean;
  /** If the previous write was lost, its check may still be to come. */
  readonly isUnchecked: boolean;
}

export interface Timing {
  readonly now: number;
  /** The last bulk job, during which the service holds back what is streamed. One that is running lasts until now. */
  readonly job: { readonly from: number; readonly until: number };
  readonly checkedWithinMs: number;
}

/** What is sent for a draft. */
export interface Outgoing {
  readonly draft: Draft;
  readonly row: Fields;
  readonly ticket: Ticket;
  /** It has every column, so a bulk job can take it. */
  readonly isWhole: boolean;
  /** The row may have values in the columns that a first write left out. */
  readonly metRow: boolean;
}

function withoutNulls(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}

/** In a stream that others have loaded, a first write's empty fields may have values that nobody has seen. */
function isBlind({ stamp }: Stream, { earlier, record }: Write): boolean {
  return stamp !== OWN_STAMP && record !== undefined && earlier?.isFirst === true;
}

/** How long the service has been free to apply a write. */
function ageOf(ticket: Ticket | undefined, { now, job }: Timing): number {
  if (!ticket) return Number.POSITIVE_INFINITY;
  const wasHeldBack = ticket.sentAt + IN_FLIGHT_MS > job.from;
  return now - Math.max(ticket.sentAt, wasHeldBack ? job.until : 0);
}

export function draftsOf(stream: Stream, write: Write, timing: Timing): Draft[] {
  const previous = readTicket(write.earlier?.ticket);
  const ageMs = ageOf(previous, timing);
  const isFollowing = previous?.way !== 'bulk' && ageMs < IN_FLIGHT_MS;
  const isUnchecked = stream.stamp !== undefined && ageMs < timing.checkedWithinMs;
  // Even a partial stream gets every known value: it drops a write whole when a later one lands first.
  const known = isBlind(stream, write) ? withoutNulls(write.record ?? {}) : (write.record ?? write.fields);
  return write.ids.map((id) => ({ write, id, known, previous, isFollowing, isUnchecked }));
}

function missingFrom({ columns, key, stamp }: Stream, known: Fields) {
  return columns.filter(
    ({ name, isInStream }) => isInStream && name !== key && name !== stamp && !Object.hasOwn(known, name),
  );
}

function mayClear({ isPartial }: Stream, { write }: Draft): boolean {
  return isPartial && Object.values(write.fields).includes(null);
}

/** The result depends on what the previous write leaves in the row. */
function buildsOnPrevious(stream: Stream, draft: Draft): boolean {
  return mayClear(stream, draft) || missingFrom(stream, draft.known).some(({ field }) => field !== undefined);
}

/** If it went ahead of a write that has not landed, it would lose that one's values and hide the loss. */
function dependsOnLanding(stream: Stream, draft: Draft): boolean {
  return (draft.isFollowing || draft.isUnchecked) && buildsOnPrevious(stream, draft);
}

export function needsStoredRow(stream: Stream, draft: Draft): boolean {
  if (draft.write.operation === 'delete') return false;
  if (!stream.isPartial) return missingFrom(stream, draft.known).length > 0;
  return mayClear(stream, draft) || dependsOnLanding(stream, draft);
}

/** Without a stamp column, only time tells that a change has landed. */
export function mustWait(stream: Stream, draft: Draft, stored: Fields | undefined): boolean {
  const { write, previous } = draft;
  if (!previous || write.operation === 'delete' || !dependsOnLanding(stream, draft)) return false;
  return (!stream.stamp && previous.way !== 'delete') || !hasLanded(previous, stored, stream.stamp);
}

/** A delete has no stamp, and neither has a row in some streams. The service applies those in any order. */
export function mayBeOvertaken({ isOrdered }: Stream, { write, previous, isFollowing }: Draft): boolean {
  if (write.operation === 'delete')
    return write.earlier?.isUnsure || (isFollowing && previous?.way !== 'delete');
  return isFollowing && (previous?.way === 'delete' || !isOrdered);
}

/** A mapped record-modified value is kept, as long as it is later than the last one sent. */
function nextStamp(
  stream: Stream,
  { write, known, previous }: Draft,
  stored: Fields | undefined,
  now: number,
) {
  const mapped = write.earlier?.isUnsure ? undefined : stampOf(known, stream.stamp);
  const last = Math.max(
    previous?.stamp ?? 0,
    mapped === undefined ? (stampOf(stored, stream.stamp) ?? 0) : 0,
  );
  return Math.max(mapped ?? now, last + 1);
}

/** `stored` is given for a draft that `needsStoredRow`, if there is one. */
export function complete(stream: Stream, draft: Draft, stored: Fields | undefined, now: number): Outgoing {
  const { write, id, known } = draft;
  const stamp = nextStamp(stream, draft, stored, now);
  const wasRead = needsStoredRow(stream, draft);
  // How a streamed update clears a field is not documented. A bulk job's empty cell is.
  const clears = (name: string) => valueIn(known, name) === null && stored?.[name] !== null;
  const needsBulk = stream.isPartial && stored !== undefined && Object.keys(known).some(clears);
  const row: Record<string, Value> = {
    ...((needsBulk || !stream.isPartial) && stored),
    ...known,
    [stream.key]: id,
  };
  if (stream.stamp) row[stream.stamp] = new Date(stamp).toISOString();
  const way = write.operation === 'delete' ? 'delete' : needsBulk ? 'bulk' : 'stream';
  return {
    draft,
    row,
    ticket: { way, sentAt: now, stamp },
    isWhole: way !== 'delete' && (!stream.isPartial || missingFrom(stream, row).length === 0),
    metRow: isBlind(stream, write) && (stored !== undefined || !wasRead),
  };
}
