import { isDeepStrictEqual } from 'node:util';
import {
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from 'jsonc-parser';
import { LineCounter } from 'yaml';

const MAX_DEPTH = 50;

export interface Place {
  readonly file: string;
  readonly line: number;
  /** Such as `$[0].to_salesforce.filter`. */
  readonly path: string;
}

/** Something that cannot be imported. Without a `place`, it is wherever the catcher was reading. */
export class ImportError extends Error {
  override readonly name = 'ImportError';
  readonly place: Place | undefined;

  constructor(message: string, place?: Place) {
    super(message);
    this.place = place;
  }
}

interface JsonFile {
  readonly name: string;
  lineAt(offset: number): number;
}

/** A value in a JSON file. It knows its place, and which of its keys have been asked for. */
export class Part {
  readonly place: Place;
  readonly asked = new Set<string>();
  readonly #file: JsonFile;
  readonly #node: Node;
  #entries: [string, Part][] | undefined;

  constructor(file: JsonFile, node: Node, path: string) {
    const start = node.parent?.type === 'property' ? node.parent : node;
    this.place = { file: file.name, line: file.lineAt(start.offset), path };
    this.#file = file;
    this.#node = node;
  }

  get type(): Node['type'] {
    return this.#node.type;
  }

  /** Whether it holds no text, number or `true`, at any depth. */
  get isBlank(): boolean {
    if (this.type === 'object') return this.entries().every(([, part]) => part.isBlank);
    return this.type === 'array' ? this.items().every((part) => part.isBlank) : !this.#node.value;
  }

  isSameAs(other: Part): boolean {
    return isDeepStrictEqual(getNodeValue(this.#node), getNodeValue(other.#node));
  }

  error(message: string): ImportError {
    return new ImportError(message, this.place);
  }

  entries(): [string, Part][] {
    if (this.type !== 'object') throw this.error('This must be an object, in { }.');
    this.#entries ??= (this.#node.children ?? []).flatMap(({ children: [key, value] = [] }) => {
      const name = String(key?.value);
      const step = /^\w+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
      return value ? [[name, new Part(this.#file, value, this.place.path + step)] as [string, Part]] : [];
    });
    return this.#entries;
  }

  /** A key that is null counts as absent. Of a repeated key the last holds, as in any JSON parser. */
  get(key: string): Part | undefined {
    this.asked.add(key);
    const part = this.entries().findLast(([name]) => name === key)?.[1];
    return part?.type === 'null' ? undefined : part;
  }

  need(key: string): Part {
    const part = this.get(key);
    if (!part) throw this.error(`The key ${key} is missing.`);
    return part;
  }

  /** A bare value is a list of one. */
  items(): Part[] {
    if (this.type !== 'array') return [this];
    return (this.#node.children ?? []).map(
      (node, at) => new Part(this.#file, node, `${this.place.path}[${at}]`),
    );
  }

  text(): string {
    if (this.type !== 'string') throw this.error('This must be text, in quotes.');
    return String(this.#node.value).trim();
  }

  flag(): boolean {
    const word = String(this.#node.value).trim().toLowerCase();
    if (word !== 'true' && word !== 'false') throw this.error('This must be true or false.');
    return word === 'true';
  }

  count(): number {
    const digits = String(this.#node.value).trim();
    if (!/^\d+$/.test(digits)) throw this.error('This must be a whole number.');
    return Number(digits);
  }
}

function describeFault({ error, offset }: ParseError, text: string): string {
  // The text at fault is not quoted, since it may be a password.
  if (/[‘’“”']/.test(text.charAt(offset))) return 'use straight double quotes';
  if (text.charAt(offset) === '\u00a0') return 'a non-breaking space stands here';
  if (text.startsWith('```', offset)) return 'remove the Markdown fence around it';
  const code = printParseErrorCode(error);
  if (code === 'InvalidSymbol') return 'a word stands here without double quotes';
  return code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
}

/** Takes comments and trailing commas. */
export function parseJsonFile(name: string, text: string): Part {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index, 0: ending } of text.matchAll(/\r\n?|\n/g)) lines.addNewLine(index + ending.length);
  const file: JsonFile = { name, lineAt: (offset) => lines.linePos(offset).line };
  const errorAt = (offset: number, message: string) =>
    new ImportError(message, { file: name, line: file.lineAt(offset), path: '$' });

  let depth = 0;
  const open = (offset: number) => {
    if (++depth > MAX_DEPTH) throw errorAt(offset, `The JSON nests more than ${MAX_DEPTH} levels deep.`);
  };
  const close = () => void depth--;
  visit(text, { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close });

  const faults: ParseError[] = [];
  const root = parseTree(text, faults, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = faults;
  if (fault) throw errorAt(fault.offset, `This is not valid JSON: ${describeFault(fault, text)}.`);
  if (!root) throw errorAt(0, 'The file is empty.');
  return new Part(file, root, '$');
}
