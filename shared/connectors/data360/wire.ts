import type { Fields, Value } from '../../mapping/shape.ts';
import type { Layout } from './layout.ts';

/** How a column that is not text says that it has no value. */
export type Blank = 'null' | 'empty' | 'omitted';

/** A data stream that takes rows. */
export interface Stream extends Layout {
  readonly blank: Blank;
}

const ENVELOPE = '{"data":[]}';

/** The limit is 200 KB, which may mean 200,000 bytes. Each row is weighed with a comma. */
export const MOST_ROW_BYTES = 200_000 - ENVELOPE.length;

export function weightOf(json: string): number {
  return Buffer.byteLength(json) + 1;
}

export function bodyOfRows(jsons: readonly string[]): Buffer {
  return Buffer.from(`{"data":[${jsons.join(',')}]}`);
}

/** A full replace has every column. A partial update has only those with a value. */
export function toJson({ columns, isPartial, blank }: Stream, row: Fields): string {
  const members: string[] = [];
  for (const { name, kind, isInSchema } of columns) {
    const value = valueIn(row, name) ?? null;
    const isText = kind === 'text';
    if (!isInSchema || (value === null && (isPartial || (blank === 'omitted' && !isText)))) continue;
    // A long number is held as text, and goes out with every digit.
    const json = kind === 'number' ? String(value) : JSON.stringify(value);
    members.push(`"${name}":${value === null && !isText && blank === 'empty' ? '""' : json}`);
  }
  return `{${members.join(',')}}`;
}

/** A column may be named `constructor`. */
export function valueIn(row: Fields, name: string): Value | undefined {
  return Object.hasOwn(row, name) ? row[name] : undefined;
}
