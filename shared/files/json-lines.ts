import { type Cell, type Columns, type FileRow, missingColumns, placesOf } from './columns.ts';
import { LINE_END } from './header.ts';
import { LIMITS, rowTooLong } from './limits.ts';
import { FileRefusal } from './refusal.ts';

const MOST_NAMES_KEPT = 1000;
const MOST_DEPTH = 32;

/** An integer that a double cannot hold stays as its digits. */
function keepDigits(_name: string, value: unknown, context?: { source?: string }): unknown {
  const isHuge = typeof value === 'number' && !Number.isSafeInteger(value);
  return isHuge && /^-?\d+$/.test(context?.source ?? '') ? context?.source : value;
}

function parseObject(text: string): Readonly<Record<string, Cell>> | undefined {
  try {
    const value = JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The parser's own words may quote a value. */
function whyNoObject(text: string): string {
  const fault = 'The line is not one whole JSON object.';
  const bare = text.replace(/"(?:[^"\\]|\\.)*"?/g, '""');
  if (/\b(NaN|Infinity)\b/.test(bare)) return `${fault} JSON has no NaN or Infinity: write null.`;
  return /,\s*[}\]]|},$/.test(bare) ? `${fault} Remove the comma that nothing follows.` : fault;
}

function isTooDeep(cell: Cell, depth = 0): boolean {
  if (typeof cell !== 'object' || cell === null) return false;
  return depth === MOST_DEPTH || Object.values(cell).some((member) => isTooDeep(member, depth + 1));
}

/** The objects that a path leads to, through any lists. */
function objectsAt(cell: Cell | undefined, path: readonly string[]): object[] {
  if (typeof cell !== 'object' || cell === null) return [];
  if (Array.isArray(cell)) return cell.flatMap((item) => objectsAt(item, path));
  const [name, ...rest] = path;
  return name === undefined ? [cell] : objectsAt(new Map(Object.entries(cell)).get(name), rest);
}

/** Finds nested members that no line has, though some line has the object that would hold them. */
class NestedMembers {
  readonly #required: readonly string[];
  readonly #unseen: Map<readonly string[], { isExpected: boolean }>;

  constructor({ required, nested = [] }: Columns) {
    this.#required = required;
    this.#unseen = new Map(nested.map((path) => [path, { isExpected: false }]));
  }

  see(cells: readonly Cell[]): void {
    for (const [path, state] of this.#unseen) {
      const holders = objectsAt(cells[this.#required.indexOf(path[0] ?? '')], path.slice(1, -1));
      state.isExpected ||= holders.length > 0;
      if (holders.some((holder) => Object.hasOwn(holder, path.at(-1) ?? ''))) this.#unseen.delete(path);
    }
  }

  get missing(): string[] {
    return [...this.#unseen].flatMap(([path, { isExpected }]) => (isExpected ? path.join('.') : []));
  }
}

async function* readLines(texts: AsyncIterable<string>): AsyncGenerator<string[]> {
  let open = '';
  for await (const text of texts) {
    // A carriage return at the end may be half of a line end.
    const end = text.endsWith('\r') ? '\r' : '';
    const lines = (open + text.slice(0, text.length - end.length)).split(LINE_END);
    open = lines.pop() + end;
    yield open.length > LIMITS.rowBytes ? [...lines, open] : lines;
  }
  yield [open];
}

/** A member that a line lacks is an empty cell. A required one that no line has stops the file, at its end. */
export async function* readJsonLines(
  texts: AsyncIterable<string>,
  columns: Columns,
): AsyncGenerator<FileRow[]> {
  const unseen = new Set(columns.required);
  const nested = new NestedMembers(columns);
  const seenNames = new Set<string>();
  let [names, places]: [string[], number[]] = [[], placesOf(columns, [])];

  function toRow(text: string, line: number): FileRow {
    const broken = (fault: string): FileRow => ({ line, cells: places.map(() => null), fault });
    const object = parseObject(text);
    if (!object) return broken(whyNoObject(text));
    const own = Object.keys(object);
    if (own.length !== names.length || own.some((name, at) => name !== names[at])) {
      try {
        [names, places] = [own, placesOf(columns, own)];
      } catch (error) {
        if (!(error instanceof FileRefusal)) throw error;
        return broken(error.message);
      }
      for (const [at, name] of columns.required.entries()) if (places[at] !== -1) unseen.delete(name);
      for (const name of seenNames.size < MOST_NAMES_KEPT ? own : []) seenNames.add(name);
    }
    const values = Object.values(object);
    const cells = places.map((place) => {
      const value = values[place] ?? null;
      return typeof value === 'string' ? value.trim() || null : value;
    });
    if (cells.some((cell) => isTooDeep(cell))) return broken(`The line is nested over ${MOST_DEPTH} deep.`);
    nested.see(cells);
    return { line, cells };
  }

  let line = 0;
  for await (const lines of readLines(texts)) {
    const rows: FileRow[] = [];
    for (const text of lines) {
      line += 1;
      if (text.length > LIMITS.rowBytes) throw rowTooLong(line);
      const trimmed = text.trim();
      if (trimmed !== '') rows.push(toRow(trimmed, line));
    }
    yield rows;
  }
  const missing = [...unseen, ...nested.missing];
  if (missing.length > 0) throw missingColumns('No line has the member', missing, [...seenNames]);
}
