import { failed } from '../../../engine/failure.ts';
import { NO_LINKS } from '../../../engine/rows/row-reader.ts';
import type { ReadRequest, ReadResult } from '../../../engine/source.ts';
import { type Lookups, lastMaster, type Row } from '../lookups.ts';
import type { Selection } from './selection.ts';

const UNDELETED = failed({
  kind: 'transient',
  code: 'UNDELETED',
  message: 'The record came back from the recycle bin while it was being read.',
});

/** One call for the live records. Any others are then sought in the recycle bin. */
export async function readRecords(
  selection: Selection,
  lookups: Lookups,
  userId: string,
  requests: readonly ReadRequest[],
): Promise<ReadResult[]> {
  const keys = requests.map(({ key }) => key);
  const live = await lookups.liveRows(keys, selection.all);
  const missing = keys.filter((key) => !live.has(selection.recordId(key)));
  const binned = await lookups.rowsWithMasters(missing, selection.standing);

  function fromBin(row: Row): ReadResult {
    if (!row.IsDeleted) return UNDELETED;
    const into = lastMaster(row, binned);
    if (into === row.Id) return { status: 'gone' };
    return { status: binned.get(into)?.IsDeleted ? 'gone' : 'merged', into };
  }

  return requests.map(({ key, gone }): ReadResult => {
    const id = selection.recordId(key);
    if (!id) return { status: 'other-type' };
    const row = live.get(id) ?? binned.get(id);
    // Sharing hides a record just as a purge does, so only an event's word makes it deleted.
    if (!row) return { status: gone ? 'gone' : 'unknown' };
    if (selection.isOtherType(row)) return { status: 'other-type' };
    if (!live.has(id)) return fromBin(row);
    const edit = selection.editOf(row, userId);
    return { status: 'found', scope: selection.scopeOf(row), ended: false, edit, ...NO_LINKS };
  });
}
