import type { Claim, Release, Review, StagedFile } from '../files/claim.ts';
import type { Part, PartRow, Remembered } from '../files/part.ts';
import { Census, type Member } from './census.ts';
import { namesOfFeed } from './names.ts';
import { newRowStamp, orderQueuer } from './order.ts';
import { failedKeys, isRepeat, noteRelease } from './repeats.ts';
import { CENSUSES, isAbsent, type ListFeed, reviewReplace, SUPERSEDED } from './replace.ts';
import { consentTime, feedCells, rowsOfFeed } from './row.ts';

// The snapshot only says which file last named an address, and with which time. Whether someone is on the list
// is asked of the list, so a row that failed, was suppressed or was undone by hand is never taken for done.

/** A Merge of up to this many rows looks its addresses up. A larger one reads the whole list. */
const MOST_LOOKED_UP = 100_000;

async function review(list: ListFeed, file: StagedFile): Promise<Review> {
  const { stamp, snapshotStamp = '', workspace } = file;
  if (stamp < snapshotStamp) return SUPERSEDED;
  await list.roster.check(workspace.deadline);
  const repeats = await isRepeat(list.table, list.sync, file);
  if (list.feed.mode === 'replace' && !repeats) return reviewReplace(list, file);
  const needsCensus = !repeats && file.hasSnapshot && file.rows > MOST_LOOKED_UP;
  const runs = needsCensus ? await new Census(workspace, CENSUSES.first).take(list.roster) : [];
  return runs ? { action: 'release', isComplete: false, rowStamp: newRowStamp(), runs } : { action: 'wait' };
}

async function membersOf(
  { range }: Part,
  { workspace }: StagedFile,
): Promise<Map<string, Member> | undefined> {
  for (const name of [CENSUSES.approved, CENSUSES.first]) {
    const census = new Census(workspace, name);
    const runs = await census.runs();
    if (runs) return census.members(runs, range);
  }
  return undefined;
}

function spellingOf({ key, cells }: PartRow): string {
  return feedCells(cells)[0] ?? key;
}

/** Sorts out the rows that an earlier file has settled, and brings `next` up to date with all of them. */
function sift(
  { feed }: ListFeed,
  part: Part,
  stamp: string,
  repeats: boolean,
  next: Map<string, Remembered>,
) {
  const sifted = { current: [] as PartRow[], repeated: [] as PartRow[], stale: [] as PartRow[] };
  const [fileTime = ''] = stamp.split(' ');
  for (const row of part.rows.values()) {
    const before = part.snapshot.get(row.key);
    const state = String(feedCells(row.cells)[1] ?? '');
    if (before && before.stamp > stamp) {
      // A consent counts whichever file brings it, however late.
      const isConsent = !repeats && feed.resubscribe === 'newer-consent' && consentTime(row.cells) !== null;
      sifted[isConsent ? 'current' : 'stale'].push(row);
      continue;
    }
    // A file that was corrected is no repeat, but most of its rows are the same.
    const isSame = repeats || (before?.state === state && before.stamp.startsWith(fileTime));
    sifted[isSame ? 'repeated' : 'current'].push(row);
    next.set(row.key, { stamp, state });
  }
  return sifted;
}

async function release(list: ListFeed, part: Part, file: StagedFile, isComplete: boolean): Promise<Release> {
  const { sync, feed, table, roster } = list;
  const isGone = (key: string) => isComplete && isAbsent(part, key, file.stamp);
  const snapshot = new Map(part.snapshot.entries().filter(([key]) => !isGone(key)));
  await noteRelease(table, sync, file);
  const repeats = await isRepeat(table, sync, file);
  const { current, repeated, stale } = sift(list, part, file.stamp, repeats, snapshot);
  const failed = await failedKeys(table, sync, part.range);
  const members = await membersOf(part, file);
  // An address that no file has had is most likely new, and the worker looks it up in any case.
  const known = members ? [] : current.filter(({ key }) => part.snapshot.has(key));
  const mailed = await roster.mailedAmong(known.map(spellingOf), file.workspace.deadline);

  const isMailed = (key: string) => mailed.has(key) || members?.get(key)?.isMailed;
  const joining = [
    ...current.filter(({ key }) => failed.has(key) || !isMailed(key)),
    ...repeated.filter(({ key }) => failed.has(key)),
  ];
  // A join that failed must not be replayed once a Replace has left the address out.
  const leaving = new Set([...(members?.keys().filter(isGone) ?? []), ...failed.values().filter(isGone)]);
  const queue = orderQueuer(sync, feed, file);
  const queued = [
    ...joining.map((row) =>
      queue(row.line, row.key, {
        action: 'join',
        emailAddress: spellingOf(row),
        time: consentTime(row.cells),
      }),
    ),
    ...[...leaving].map((key) =>
      queue(null, key, { action: 'leave', emailAddress: members?.get(key)?.address ?? key }),
    ),
  ];
  return { queued, counts: { stale: stale.length }, snapshot };
}

export function listClaim(list: ListFeed): Claim {
  const { sync, feed } = list;
  return {
    name: sync,
    ...namesOfFeed(feed),
    ...rowsOfFeed(feed),
    expectEveryHours: feed.expectEveryHours,
    runsOn: feed.connection,
    keepsSnapshot: true,
    pace: 'one-by-one',
    review: (file) => review(list, file),
    release: (part, file, isComplete) => release(list, part, file, isComplete),
  };
}
