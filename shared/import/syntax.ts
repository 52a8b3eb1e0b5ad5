import { ImportError } from './json-file.ts';

// The connector's expressions and filters. An argument is only text here, so this reads either direction.

const MAX_LENGTH = 10_000;
const MAX_DEPTH = 20;
const MAX_STEPS = 150;

export interface Argument {
  readonly text: string;
  readonly isQuoted: boolean;
}

export interface Call {
  readonly name: string;
  readonly args: readonly Argument[];
}

export type ValueSyntax =
  | { readonly is: 'name' | 'constant'; readonly text: string }
  | { readonly is: 'chain'; readonly start: Call; readonly steps: readonly Call[] };

export type FilterSyntax =
  | { readonly is: 'term'; readonly call: Call }
  | { readonly is: 'group'; readonly inner: FilterSyntax }
  | { readonly is: 'and' | 'or'; readonly terms: readonly FilterSyntax[] };

class Reader {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    if (text.length > MAX_LENGTH) throw new ImportError(`It is longer than ${MAX_LENGTH} characters.`);
    this.#text = text;
  }

  /** `pattern` starts with ^. Space before the match is skipped. */
  take(pattern: RegExp): RegExpExecArray | null {
    const rest = this.#text.slice(this.#at).trimStart();
    const match = pattern.exec(rest);
    this.#at = this.#text.length - rest.length + (match?.[0].length ?? 0);
    return match;
  }

  need(pattern: RegExp, wanted: string): RegExpExecArray {
    const match = this.take(pattern);
    if (!match) throw new ImportError(`Expected ${wanted} at character ${this.#at + 1}.`);
    return match;
  }

  call(): Call {
    const [, name = ''] = this.need(/^(\w+)\s*\(/, 'a function');
    const args: Argument[] = [];
    if (this.take(/^\)/)) return { name, args };
    do args.push(this.#argument());
    while (this.take(/^,/));
    this.need(/^\)/, 'a closing )');
    return { name, args };
  }

  #argument(): Argument {
    if (this.take(/^(?=[‘’“”])/)) this.need(/^'/, 'a straight quote');
    if (this.take(/^(?=['"])/)) {
      // There are no escapes, so a quote closes only where the argument can end.
      const [, , text = ''] = this.need(/^(['"])(.*?)\1(?=\s*[,)])/s, 'a closed quote, then , or )');
      return { text, isQuoted: true };
    }
    if (this.take(/^(?:source|uri)\s*\(/))
      throw new ImportError('A function cannot be an argument of another.');
    const [text = ''] = this.take(/^(?:[^,()]|\([^,()]*\))*/) ?? [];
    return { text: text.trim(), isQuoted: false };
  }
}

export function parseValue(text: string): ValueSyntax {
  if (!text.startsWith('=')) return { is: 'name', text };
  const reader = new Reader(text);
  reader.take(/^=/);
  const constant = reader.take(/^(['"])(.*)\1$/s)?.[2];
  if (constant !== undefined) {
    if (/'\s*\+|\+\s*'/.test(constant)) throw new ImportError('Constants cannot be joined with +.');
    return { is: 'constant', text: constant };
  }
  const start = reader.call();
  const steps: Call[] = [];
  while (reader.take(/^\./)) steps.push(reader.call());
  reader.need(/^$/, 'a dot or the end');
  if (steps.length > MAX_STEPS) throw new ImportError(`It has more than ${MAX_STEPS} functions.`);
  return { is: 'chain', start, steps };
}

/** AND binds more tightly than OR. Square brackets group as round ones do. */
export function parseFilter(text: string): FilterSyntax {
  const reader = new Reader(text);

  function series(is: 'and' | 'or', next: () => FilterSyntax): FilterSyntax {
    const first = next();
    const terms = [first];
    while (reader.take(is === 'and' ? /^and\b/i : /^or\b/i)) terms.push(next());
    return terms.length > 1 ? { is, terms } : first;
  }

  function term(depth: number): FilterSyntax {
    const bracket = reader.take(/^[([]/)?.[0];
    if (!bracket) return { is: 'term', call: reader.call() };
    if (depth >= MAX_DEPTH) throw new ImportError(`It nests more than ${MAX_DEPTH} levels deep.`);
    const inner = alternatives(depth + 1);
    reader.need(bracket === '(' ? /^\)/ : /^\]/, 'AND, OR or a closing bracket');
    return { is: 'group', inner };
  }

  function alternatives(depth: number): FilterSyntax {
    return series('or', () => series('and', () => term(depth)));
  }

  const filter = alternatives(0);
  reader.need(/^$/, 'AND, OR or the end');
  return filter;
}

/** The texts of a call's arguments, of which there must be `least` to `most`. */
export function argumentsOf({ name, args }: Call, least: number, most = least): string[] {
  if (args.length >= least && args.length <= most) return args.map(({ text }) => text);
  const range = most === least ? '' : most === Infinity ? ' or more' : ` or ${most}`;
  const noun = most === 1 ? 'argument' : 'arguments';
  throw new ImportError(`${name}() takes ${least}${range} ${noun}. A comma or a space must be in quotes.`);
}
