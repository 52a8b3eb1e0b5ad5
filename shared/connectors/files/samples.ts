import type { CompiledSync } from '../../engine/connector.ts';
import { isFailed } from '../../engine/failure.ts';
import type { Sample, SampleReader } from '../../engine/source.ts';
import { type FileRow, namesOf } from '../../files/columns.ts';
import { checkRow } from './check.ts';
import { columnsOf, scopeBuilder, valuesOf } from './row.ts';
import { filesFrom } from './settings.ts';

const MOST_KEYS_KEPT = 1_000_000;

/** Each document is a `FileRow`, read for the sync's columns. */
export function sampleReader(sync: CompiledSync): SampleReader {
  const { key: keyColumn, emptyCells } = filesFrom.parse(sync.from);
  const columns = namesOf(columnsOf(sync));
  const toScope = scopeBuilder(sync);
  const keys = new Set<string>();
  let firstRepeat: string | undefined;

  function read(row: FileRow): Sample {
    const checked = checkRow(keyColumn, row);
    if ('reason' in checked) {
      const { key = null, reason } = checked;
      return { key, outcome: 'failed', reason: key === null ? reason : `Line ${row.line}: ${reason}` };
    }
    const { key, cells } = checked;
    if (keys.has(key)) firstRepeat ??= `The key ${key} comes again at line ${row.line}.`;
    else if (keys.size < MOST_KEYS_KEPT) keys.add(key);
    const result = toScope(valuesOf(columns, cells));
    if (isFailed(result))
      return { key, outcome: 'failed', reason: `Line ${row.line}: ${result.failure.message}` };
    return { key, ...result, ended: false, partial: emptyCells === 'keep' };
  }

  return {
    read: (document) => [read(document as FileRow)],
    warnings: () => (firstRepeat ? [`${firstRepeat} A key's rows are sent as one, and the last wins.`] : []),
  };
}
