import { stringify } from 'csv-stringify/sync';
import type { RejectedRow } from './stage.ts';

/** A spreadsheet that splits at semicolons or tabs would start a cell inside our quotes. */
const FORMULA_START = /(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])/g;

function asText(cell: string): string {
  return cell.replace(FORMULA_START, "'");
}

/** No cell of it can be taken for a formula. The byte-order mark makes Excel read it as UTF-8. */
export async function* rejectedCsv(batches: AsyncIterable<RejectedRow[]>): AsyncGenerator<Buffer> {
  yield Buffer.from('\ufeffline,key,reason\r\n');
  for await (const rows of batches) {
    const records = rows.map(([line, key, reason]) => [line, asText(key), asText(reason)]);
    yield Buffer.from(stringify(records, { record_delimiter: 'windows', quoted_string: true }));
  }
}
