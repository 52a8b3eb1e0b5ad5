import type { Columns, FileRow } from './columns.ts';
import { readCsv } from './csv.ts';
import { readJsonLines } from './json-lines.ts';
import { LIMITS, overLimit } from './limits.ts';
import { joined, peek } from './peek.ts';
import { FileRefusal } from './refusal.ts';
import { decode } from './text.ts';
import { type Bytes, type PgpSecret, unwrap } from './unwrap.ts';

/** A list, or an object whose first line holds nothing else. */
const WHOLE_JSON = /^\s*(\[\s*[{\]]|\{[ \t]*[\r\n])/;

function rowsOf(start: string, rest: AsyncIterable<string>, columns: Columns): AsyncIterable<FileRow[]> | [] {
  if (start.trim() === '' && start.length < LIMITS.rowBytes) return [];
  if (WHOLE_JSON.test(start)) {
    const remedy = "Write one object a line, as jq -c '.[]' does with a list.";
    throw new FileRefusal('JSON', `The file is JSON, but not JSON Lines. ${remedy}`);
  }
  return /^\s*\{/.test(start) ? readJsonLines(joined(start, rest), columns) : readCsv(start, rest, columns);
}

/**
 * Streams the rows of a CSV or JSON Lines file, in batches. A `FileRefusal` can come as late as the end,
 * so no row may take effect before then. The caller closes `file`. `onText` is shown all of its text, in pieces.
 */
export async function* readRows(
  file: Bytes,
  columns: Columns,
  secret: PgpSecret,
  onText?: (text: string) => void,
): AsyncGenerator<FileRow[]> {
  const bytes = unwrap(file, secret);
  async function* texts(): AsyncGenerator<string> {
    for await (const text of decode(bytes)) {
      onText?.(text);
      yield text;
    }
  }
  try {
    const { head, rest } = await peek(texts(), LIMITS.rowBytes);
    let count = 0;
    for await (const rows of rowsOf(head.join(''), rest, columns)) {
      count += rows.length;
      if (count > LIMITS.rows) throw overLimit(`The file has over ${LIMITS.rows.toLocaleString('en')} rows.`);
      yield rows;
    }
  } finally {
    await bytes.return(undefined);
  }
}
