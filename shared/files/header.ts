import { parse } from 'csv-parse/sync';
import { sum } from '../engine/sum.ts';
import { type Columns, foldName, missingColumns, namesOf, placesOf } from './columns.ts';
import { LIMITS } from './limits.ts';
import { FileRefusal } from './refusal.ts';

const SEPARATORS = [',', ';', '\t', '|'];
const SAMPLE_ROWS = 50;

export const LINE_END = /\r\n|\n|\r/g;

/** A ragged row or a quote within a cell costs at most its row, so the parser lets both by. */
export const DIALECT = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
};

export interface Header {
  readonly separator: string;
  readonly linesAbove: number;
  /** Of each wanted column, or -1. */
  readonly places: readonly number[];
  /** How many cells a row may have. */
  readonly widths: ReadonlySet<number>;
  readonly names: readonly string[];
}

export function isBlank(record: readonly string[]): boolean {
  return record.every((cell) => cell.trim() === '');
}

export function linesIn(record: readonly string[]): number {
  let lines = 1;
  for (const cell of record) {
    if (cell.includes('\n') || cell.includes('\r')) lines += cell.match(LINE_END)?.length ?? 0;
  }
  return lines;
}

/** A separator at the end of the header alone, or of every row alone, adds no column. */
function widthsOf(names: readonly string[], below: readonly string[][]): Set<number> {
  const named = names.findLastIndex((name) => name.trim() !== '') + 1;
  const rows = below.filter((row) => !isBlank(row));
  const width = rows[0]?.length ?? 0;
  const isUsual = width >= named && rows.every((row) => row.length === width && isBlank(row.slice(named)));
  return new Set(isUsual ? [names.length, width] : [names.length]);
}

/** The header is the first row that has the required names, under whichever separator shows them. */
export function findHeader(start: string, columns: Columns): Header {
  const wanted = namesOf(columns).map(foldName);
  const candidates = SEPARATORS.flatMap((separator) => {
    const options = { ...DIALECT, delimiter: separator, skip_records_with_error: true };
    const records: string[][] = parse(start, { ...options, to: LIMITS.titleRows + SAMPLE_ROWS });
    return records.slice(0, LIMITS.titleRows + 1).map((names, at) => {
      const folded = new Set(names.map(foldName));
      const missing = columns.required.filter((name) => !folded.has(foldName(name)));
      const found = wanted.filter((name) => folded.has(name)).length;
      return { separator, records, names, at, missing, found };
    });
  });
  const [best] = candidates.sort(
    (a, b) =>
      a.missing.length - b.missing.length ||
      b.found - a.found ||
      a.at - b.at ||
      b.names.length - a.names.length,
  );
  if (!best || best.found === 0) {
    const fault = `None of the first ${LIMITS.titleRows + 1} rows is a header with ${columns.required.join(', ')}.`;
    const remedy = /^\{/m.test(start)
      ? 'For JSON Lines, remove the text above the first object.'
      : 'Name the columns, with commas, semicolons or tabs between.';
    throw new FileRefusal('HEADER', `${fault} ${remedy}`);
  }
  const { separator, records, names, at, missing } = best;
  if (missing.length > 0) throw missingColumns('The header has no column', missing, names);
  // The sample's last row may be cut short.
  const below = records.slice(at + 1, start.length < LIMITS.rowBytes ? undefined : -1);
  return {
    separator,
    names,
    linesAbove: sum(records.slice(0, at).map(linesIn)),
    places: placesOf(columns, names),
    widths: widthsOf(names, below),
  };
}
