import type { CompiledSync } from '../../engine/connector.ts';
import type { Claim, Queued, Release, Review, StagedFile } from '../../files/claim.ts';
import { diff, type Part } from '../../files/part.ts';
import { checkRow } from './check.ts';
import { columnsOf, valuesOf } from './row.ts';
import { filesFrom } from './settings.ts';

const MOST_REJECTED_SHARE = 0.1;
const WILDCARDS: Readonly<Record<string, string>> = {
  '**/': '(.*/)?',
  '**': '.*',
  '*': '[^/]*',
  '?': '[^/]',
};

/** Case does not count: Windows saves GUESTS.CSV as readily as guests.csv. */
function toRegExp(glob: string): RegExp {
  const source = glob.replace(/\*\*\/?|[*?.+^${}()|[\]]/g, (sign) => WILDCARDS[sign] ?? `\\${sign}`);
  return new RegExp(`^${source}$`, 'is');
}

/** Why a snapshot's lack of a key proves nothing. */
function doubtAbout({ rows, rejected, broken }: StagedFile): string | undefined {
  if (rows === 0) return 'it has no rows';
  if (rejected > rows * MOST_REJECTED_SHARE)
    return `over ${MOST_REJECTED_SHARE * 100}% of its rows are invalid`;
  return broken > 0 ? 'it has a broken line, so it may be cut off or hide a key' : undefined;
}

function reviewSnapshot(file: StagedFile): Review {
  if (file.stamp < (file.snapshotStamp ?? ''))
    return {
      action: 'skip',
      reason: { code: 'OLDER', message: 'A newer snapshot was read before this one.' },
    };
  const doubt = doubtAbout(file);
  if (!doubt) return { action: 'release', isComplete: true };
  const message = `The snapshot deletes nothing: ${doubt}. Send a whole one.`;
  return { action: 'release', isComplete: false, warning: { code: 'INCOMPLETE', message } };
}

export function claimOf(sync: CompiledSync): Claim {
  const {
    file: pattern,
    key: keyColumn,
    snapshot,
    emptyCells,
    expectEveryHours,
  } = filesFrom.parse(sync.from);
  const partial = emptyCells === 'keep' || undefined;

  /** A row that equals the last snapshot's is queued too: the mapping or the target may have changed. */
  function release(part: Part, { stamp, columns }: StagedFile, isComplete: boolean): Release {
    const { current, stale, absent } = diff(part, stamp);
    const gone = isComplete ? absent : [];
    const queue = (line: number | null, key: string, values: ReturnType<typeof valuesOf> | null): Queued => ({
      line,
      hint: { sync: sync.name, key, inputs: 1, row: { values, stamp, partial } },
    });
    const queued = [
      ...current.map(({ line, key, cells }) => queue(line, key, valuesOf(columns, cells))),
      ...gone.map((key) => queue(null, key, null)),
    ];
    if (!snapshot) return { queued };
    const next = new Map(part.snapshot);
    for (const key of gone) next.delete(key);
    for (const { key } of current) next.set(key, { stamp, state: '' });
    return { queued, counts: { stale: stale.length }, snapshot: next };
  }

  return {
    name: sync.name,
    names: toRegExp(pattern),
    pattern,
    expectEveryHours,
    runsOn: sync.runsOn,
    keepsSnapshot: snapshot,
    columns: columnsOf(sync),
    check: (row) => checkRow(keyColumn, row),
    fold: (earlier, later) => (partial ? later.map((cell, at) => cell ?? earlier[at] ?? null) : later),
    review: async (file) => (snapshot ? reviewSnapshot(file) : { action: 'release', isComplete: false }),
    release: async (part, file, isComplete) => release(part, file, isComplete),
  };
}
