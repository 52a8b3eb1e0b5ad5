import { finished } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import { sum } from '../engine/sum.ts';
import type { Columns, FileRow } from './columns.ts';
import { DIALECT, findHeader, type Header, isBlank, LINE_END, linesIn } from './header.ts';
import { LIMITS, rowTooLong } from './limits.ts';
import { joined } from './peek.ts';
import { FileRefusal } from './refusal.ts';

const PIECE = 2 ** 14;

/** The rows that follow cannot be told apart, so this costs the file. */
function openQuote(line: number): FileRefusal {
  const fault = `A quote in the row at line ${line} is not closed, or the file is cut off.`;
  return new FileRefusal('QUOTE', `${fault} Write a quote inside a quoted cell as two.`);
}

/** The parser keeps the opening quote of a cell whose closing one it had to guess. */
function hasSwallowedRows(cell: string, input: readonly Buffer[]): boolean {
  if (!cell.startsWith('"') || !/[\r\n]/.test(cell)) return false;
  return !Buffer.concat(input).includes(`"${cell.replaceAll('"', '""')}"`);
}

function skipLines(text: string, count: number): string {
  const end =
    count > 0
      ? text
          .matchAll(LINE_END)
          .drop(count - 1)
          .next().value
      : undefined;
  return end ? text.slice(end.index + end[0].length) : text;
}

/** The parser leaves a cell its quotes if a space follows them. */
function textOf(cell = ''): string | null {
  const text = cell.trim();
  const keptQuotes = cell.endsWith(' ') && cell.startsWith('"') && text.endsWith('"');
  return (keptQuotes ? text.slice(1, -1).trim() : text) || null;
}

/** Undefined for a blank row, and for the header, which comes again where files were joined. */
function toRow(record: string[], line: number, { places, widths, names }: Header): FileRow | undefined {
  const cells = places.map((place) => textOf(record[place]));
  if (cells[0] === null && isBlank(record)) return undefined;
  if (places.every((place, at) => place < 0 || cells[at] === names[place]?.trim())) return undefined;
  if (widths.has(record.length)) return { line, cells };
  const count = `The row has ${record.length} ${record.length === 1 ? 'cell' : 'cells'}`;
  const remedy =
    record.length > names.length
      ? 'Put quotes around a value that holds the separator.'
      : 'Give it a cell for each column, empty or not.';
  return { line, cells, fault: `${count}, and the header has ${names.length}. ${remedy}` };
}

/** Undefined unless each of these lines is one whole record. */
function parseLines(lines: readonly string[], separator: string): string[][] | undefined {
  if (lines.length === 0) return [];
  const options = { ...DIALECT, delimiter: separator, skip_records_with_error: true };
  const records: string[][] = parseAtOnce(`${lines.join('\n')}\n`, options);
  return records.length === lines.length ? records : undefined;
}

/**
 * Gives the text's whole lines. Only those with a quote go to the parser, which takes half of the time.
 * Undefined if a quoted cell goes on past its line.
 */
function splitLines(text: string, separator: string): { records: string[][]; open: string } | undefined {
  // A carriage return at the end may be half of a line end.
  const end = text.endsWith('\r') ? '\r' : '';
  const lines = text.slice(0, text.length - end.length).split(text.includes('\r') ? LINE_END : '\n');
  const open = lines.pop() + end;
  const hasQuote = (line: string) => line.includes('"');
  const parsed = parseLines(lines.filter(hasQuote), separator)?.values();
  if (!parsed) return undefined;
  return {
    records: lines.map((line) => (hasQuote(line) && parsed.next().value) || line.split(separator)),
    open,
  };
}

function* piecesOf(text: string): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const isInPair = (text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff;
    const piece = text.slice(at, at + PIECE + Number(isInPair));
    at += piece.length;
    yield piece;
  }
}

export async function* readCsv(
  start: string,
  rest: AsyncIterable<string>,
  columns: Columns,
): AsyncGenerator<FileRow[]> {
  const header = findHeader(start, columns);
  const parser = parse({ ...DIALECT, delimiter: header.separator });
  const records: string[][] = [];
  parser.on('data', (record: string[]) => records.push(record));
  const ending = finished(parser);
  ending.catch(() => undefined);

  let line = header.linesAbove + 1;
  /** The input since the piece in which a record last ended. */
  let recent: Buffer[] = [];
  /** The line that has begun, until a cell of several lines hands it and all that follows to the parser. */
  let open: string | undefined = '';
  const takeRows = (): FileRow[] => {
    const rows: FileRow[] = [];
    for (const record of records.splice(0)) {
      const lines = linesIn(record);
      if (lines > 1 && record.some((cell) => hasSwallowedRows(cell, recent))) throw openQuote(line);
      const row = toRow(record, line, header);
      if (row) rows.push(row);
      line += lines;
    }
    return rows;
  };

  try {
    for await (const text of joined(skipLines(start, header.linesAbove), rest)) {
      for (const next of piecesOf(text)) {
        const plain: ReturnType<typeof splitLines> =
          open === undefined ? undefined : splitLines(open + next, header.separator);
        if (plain) {
          open = plain.open;
          if (open.length > LIMITS.rowBytes) throw rowTooLong(line);
          const first = line;
          line += plain.records.length;
          yield plain.records
            .map((record, at) => toRow(record, first + at, header))
            .filter((row) => row !== undefined);
          continue;
        }
        const piece = Buffer.from((open ?? '') + next);
        open = undefined;
        recent.push(piece);
        if (await new Promise((resolve) => parser.write(piece, resolve))) await ending;
        if (records.length === 0) {
          // The parser's own limit does not count separators, of which a row could have any number.
          const length = sum(recent.slice(1).map(({ length }) => length));
          if (length > LIMITS.rowBytes) throw rowTooLong(line);
          continue;
        }
        yield takeRows();
        recent = [piece];
      }
    }
    parser.end(open);
    await ending;
    yield takeRows();
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    takeRows();
    throw openQuote(line);
  }
}
