import { type Failure, failed } from '../../engine/failure.ts';
import type { Write, WriteResult } from '../../engine/target.ts';
import { checkedWithinMs } from './checker.ts';
import type { Data360Client } from './client.ts';
import {
  complete,
  type Draft,
  draftsOf,
  mayBeOvertaken,
  mustWait,
  needsStoredRow,
  type Outgoing,
  type Timing,
} from './draft.ts';
import { LakeRows } from './rows.ts';
import type { Shelf } from './shelf.ts';
import { findBehindBulk, slipOf, stage } from './staging.ts';
import { deleteRows, postRows } from './streaming.ts';
import { writeTicket } from './ticket.ts';
import type { Stream } from './wire.ts';

export interface Writing {
  readonly client: Data360Client;
  readonly stream: Stream;
  readonly shelf: Shelf;
  /** A large load is under way, so rows that can wait for a bulk job do. */
  readonly isLoading: boolean;
  readonly deadline: number;
}

const LOOK_AGAIN_MS = 4 * 60_000;
/** After a bulk job, the micro-batch of what it held back has run by then. */
const RESUMED_MS = 5 * 60_000;

function waiting(code: string, ahead: string): Failure {
  const message = `It waits for ${ahead} to land in Data 360, so that the two take effect in order.`;
  return { kind: 'awaiting', code, message, until: Date.now() + LOOK_AGAIN_MS };
}

async function timingOf({ client, shelf }: Writing, writes: readonly Write[]): Promise<Timing> {
  const hasEarlier = writes.some(({ earlier }) => earlier?.ticket || earlier?.isUnsure);
  const { job, jobStartedAt = 0, jobEndedAt = 0 } = hasEarlier ? await shelf.readTending() : {};
  const now = Date.now();
  return {
    now,
    job: { from: jobStartedAt, until: job ? now : jobEndedAt },
    checkedWithinMs: checkedWithinMs(client.settings),
  };
}

/** Sends one sync's writes. Results match them by position. */
export async function writeRows(writing: Writing, writes: readonly Write[]): Promise<WriteResult[]> {
  const { client, stream, shelf, deadline } = writing;
  const failures = new Map<Write, Failure>();
  const timing = await timingOf(writing, writes);
  const drafts = writes.flatMap((write) => draftsOf(stream, write, timing));
  // A write that is sent again must not share a micro-batch with the one that it is to follow.
  const isSuspended = timing.now < timing.job.until + RESUMED_MS;
  const repeated = drafts.filter(({ write }) => isSuspended && write.earlier?.isUnsure);
  for (const { write } of [...repeated, ...(await findBehindBulk(shelf, drafts))])
    failures.set(write, waiting('BEHIND_BULK', 'a bulk load'));

  const unread = new Set(drafts.filter((one) => !failures.has(one.write) && needsStoredRow(stream, one)));
  const lake = new LakeRows(
    client,
    stream,
    stream.columns.map(({ name }) => name),
  );
  const rows = await lake.withIds(
    [...unread].map(({ id }) => id),
    deadline,
  );
  const storedFor = (draft: Draft) => (unread.has(draft) ? rows.get(draft.id) : undefined);
  for (const draft of unread)
    if (mustWait(stream, draft, storedFor(draft)))
      failures.set(draft.write, waiting('IN_FLIGHT', 'its last change'));

  const now = Date.now();
  // A `set` policy has nothing to mark where there is no row.
  const isVoid = (draft: Draft) =>
    draft.write.operation === 'update' && unread.has(draft) && !storedFor(draft);
  const outgoing = drafts
    .filter((draft) => !failures.has(draft.write) && !isVoid(draft))
    .map((draft) => routed(writing, complete(stream, draft, storedFor(draft), now)));
  for (const [{ draft }, failure] of await send(writing, outgoing)) failures.set(draft.write, failure);

  const byWrite = Map.groupBy(outgoing, ({ draft }) => draft.write);
  return writes.map((write) => {
    const failure = failures.get(write);
    return failure ? failed(failure) : accepted(stream, write, byWrite.get(write) ?? []);
  });
}

/** A streamed write that is still on its way could land after the job, so its successor is streamed too. */
function routed({ isLoading }: Writing, one: Outgoing): Outgoing {
  const isForBulk = isLoading && one.isWhole && !one.draft.isFollowing;
  return isForBulk ? { ...one, ticket: { ...one.ticket, way: 'bulk' } } : one;
}

/** Staged rows are checked after their job. With no stamp, a row that another key has made again looks undeleted. */
function isCheckable({ stamp }: Stream, { ticket: { way }, draft: { id, write } }: Outgoing): boolean {
  return way === 'stream' || (way === 'delete' && (stamp !== undefined || id === write.key));
}

async function send(writing: Writing, outgoing: readonly Outgoing[]): Promise<Map<Outgoing, Failure>> {
  const { client, stream, shelf, deadline } = writing;
  const by = Object.groupBy(outgoing, ({ ticket }) => ticket.way);
  const rowsOf = (some: readonly Outgoing[] = []) => some.map(({ row }) => row);
  await stage(shelf, stream, by.bulk ?? []);
  const refusals = new Map([
    ...(await postRows(client, stream, rowsOf(by.stream), { deadline })),
    ...(await deleteRows(client, stream, rowsOf(by.delete), deadline)),
  ]);
  const failures = new Map<Outgoing, Failure>();
  const taken: Outgoing[] = [];
  for (const one of outgoing) {
    const refusal = refusals.get(one.row);
    if (refusal) failures.set(one, refusal);
    else if (isCheckable(stream, one)) taken.push(one);
  }
  if (client.settings.checksPerHour > 0) await shelf.noteSent(taken.map(slipOf));
  return failures;
}

function accepted(stream: Stream, { ids }: Write, sent: readonly Outgoing[]): WriteResult {
  const last = sent.at(-1);
  return {
    status: 'accepted',
    ids,
    created: !last?.metRow,
    ticket: last && writeTicket(last.ticket),
    mayBeOvertaken: sent.some(({ draft }) => mayBeOvertaken(stream, draft)),
  };
}
