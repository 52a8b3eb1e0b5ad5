import { InputError } from './input-error.ts';

const MIB = 2 ** 20;
/** Of one line, or of one object over several lines. A file or a list of many has no limit. */
const MOST_CHARACTERS = 128 * MIB;
/** A file that has shown no JSON by then is of another kind. */
const MOST_STRAY_LINES = 20;

/** A JSON value or a line of gzip in base64, with the line on which it starts. */
export type Document = { readonly line: number } & ({ readonly value: unknown } | { readonly fault: string });

function parse(text: string, line: number): Document {
  try {
    return { line, value: JSON.parse(text) };
  } catch (error) {
    // The parser counts lines from the start of the value, not of the file.
    const [, cause, inner = 1] =
      /^(.*?)(?: in JSON at .*line (\d+).*| is not valid JSON)?$/s.exec((error as SyntaxError).message) ?? [];
    return {
      line: line + Number(inner) - 1,
      fault: `This is not valid JSON: ${cause?.replace(/\s+/g, ' ')}`,
    };
  }
}

function tooLarge(name: string): Error {
  const remedy = "Save the records as JSON Lines, which has no limit: jq -c '.[]'";
  return new InputError(
    `${name}: One line or JSON value is larger than ${MOST_CHARACTERS / MIB} MiB. ${remedy}`,
  );
}

function cutShort(line: number): Document {
  return { line, fault: 'The JSON that starts here is cut short, or lacks a bracket.' };
}

/**
 * Finds where each JSON value ends, whether it has a line to itself, shares one, or takes many.
 * A list that takes many lines comes item by item, so that it is never held whole.
 */
class Splitter {
  /** The lines of the value that is still open. */
  #open: string[] = [];
  #firstLine = 0;
  #depth = 0;
  /** Where the list starts whose items are coming. */
  #listLine: number | undefined;
  openCharacters = 0;

  *take(text: string, line: number): Generator<Document> {
    // An unindented brace that cannot continue the open value shows that it was cut short.
    if (text.startsWith('{') && !/[[,:]/.test(this.#open.at(-1)?.trimEnd().at(-1) ?? ''))
      yield* this.#abandon();
    if (this.#open.length > 0 || this.#listLine !== undefined) return yield* this.#scan(text, line);
    const start = text.trim();
    if (start === '') return;
    const whole = start.startsWith('H4sI') ? { line, value: start } : parse(start, line);
    if ('value' in whole || !/^[[{]/.test(start)) return yield whole;
    const isList = /^\[\s*(\{|$)/.test(start);
    if (isList) this.#listLine = line;
    yield* this.#scan(isList ? start.slice(1) : start, line);
  }

  *end(): Generator<Document> {
    if (this.#open.length > 0) yield* this.#abandon();
    else if (this.#listLine !== undefined) yield cutShort(this.#listLine);
  }

  /** Fails the open value. Each record that it took for its continuation is read alone. */
  *#abandon(): Generator<Document> {
    if (this.#open.length === 0) return;
    const lines = this.#close();
    yield cutShort(this.#firstLine);
    for (const [at, text] of lines.entries()) {
      if (at > 0 && text.startsWith('{')) yield parse(text.replace(/,\s*$/, ''), this.#firstLine + at);
    }
  }

  *#scan(text: string, line: number): Generator<Document> {
    let start = 0;
    let isInString = false;
    for (let at = 0; at < text.length; at += 1) {
      const sign = text[at];
      if (sign === '"') isInString = !isInString;
      else if (isInString) at += sign === '\\' ? 1 : 0;
      else if ((sign === '{' || sign === '[') && this.#depth++ === 0) {
        yield* this.#between(text.slice(start, at), line);
        start = at;
        this.#firstLine = line;
      } else if ((sign === '}' || sign === ']') && this.#depth > 0 && --this.#depth === 0) {
        yield parse([...this.#close(), text.slice(start, at + 1)].join('\n'), this.#firstLine);
        start = at + 1;
      }
    }
    const rest = text.slice(start);
    if (this.#depth === 0) return yield* this.#between(rest, line);
    this.#open.push(rest);
    this.openCharacters += rest.length + 1;
  }

  /** What stands outside any object: commas, a list's plain items, and its end. */
  *#between(text: string, line: number): Generator<Document> {
    const rest = text.replace(/^[\s,]+/, '').trimEnd();
    if (rest === '') return;
    if (this.#listLine === undefined) return yield { line, fault: 'Text follows the JSON on this line.' };
    if (/\],?$/.test(rest)) this.#listLine = undefined;
    const items = rest.replace(/\]?,?$/, '');
    if (items !== '') yield parse(`[${items}]`, line);
  }

  #close(): string[] {
    this.#depth = 0;
    this.openCharacters = 0;
    return this.#open.splice(0);
  }
}

/** Streams the documents of a text that ends in a line break. A broken one costs no other, unless it leaves an indented list unbalanced. */
export async function* splitDocuments(
  chunks: AsyncIterable<string> | Iterable<string>,
  name: string,
): AsyncGenerator<Document[]> {
  const splitter = new Splitter();
  /** The lines before the first JSON. Undefined once that has come. */
  let strays: string[] | undefined = [];
  let documents: Document[] = [];
  let partial = '';
  let line = 0;
  for await (const chunk of chunks) {
    const [first, ...others] = chunk.split('\n');
    const lines = [partial + first, ...others];
    partial = lines.pop() ?? '';
    if (partial.length + splitter.openCharacters > MOST_CHARACTERS) throw tooLarge(name);
    for (const text of lines) {
      line += 1;
      if (strays && /^\s*([[{]|"?H4sI)/.test(text)) strays = undefined;
      if (strays && text.trim() && strays.push(text) > MOST_STRAY_LINES) throw notJson(name, strays);
      for (const document of splitter.take(text, line)) documents.push(document);
    }
    if (strays) continue;
    yield documents;
    documents = [];
  }
  if (strays) throw notJson(name, strays);
  yield [...splitter.end()];
}

function notJson(name: string, lines: readonly string[]): Error {
  if (lines.length === 0) return new InputError(`${name}: The file is empty.`);
  const kind = lines.some((text) => /[,;\t]/.test(text)) ? 'looks like CSV' : 'is not JSON';
  return new InputError(`${name}: The file ${kind}. Give entities or events as JSON or JSON Lines.`);
}
