import { badRequest, type RequestRefusal } from './errors.ts';

/** `text` is what stands between the quotes, its escapes unread: LIKE reads them differently. */
export interface Literal {
  readonly quoted: boolean;
  readonly text: string;
}

export interface Comparison {
  readonly kind: 'comparison';
  readonly path: string;
  readonly operator: string;
  readonly literals: readonly Literal[];
}

export type Condition =
  | Comparison
  | { readonly kind: 'NOT'; readonly operand: Condition }
  | { readonly kind: 'AND' | 'OR'; readonly operands: readonly Condition[] };

export interface Ordering {
  readonly path: string;
  readonly descending: boolean;
  readonly nullsLast: boolean;
}

export interface Query {
  /** Empty for COUNT(). */
  readonly paths: readonly string[];
  readonly object: string;
  readonly where: Condition | undefined;
  readonly orderBy: readonly Ordering[];
  readonly limit: number;
}

const TOKEN = /'(?:[^'\\\n\r]|\\.)*'|[\w.:+-]+|[<>!]=|<>|\S/g;
const NAME = /^(?!(?:SELECT|FROM|WHERE|AND|OR|NOT|IN|LIKE|NULL|LIMIT)$)[A-Z][\w.]*$/i;
const MOST_CHARACTERS = 100_000;
const MOST_NESTING = 200;

export function malformed(message: string): RequestRefusal {
  return badRequest('MALFORMED_QUERY', message);
}

class Parser {
  readonly #tokens: readonly string[];
  #position = 0;

  constructor(soql: string) {
    this.#tokens = soql.match(TOKEN) ?? [];
  }

  query(): Query {
    this.#expect('SELECT');
    const paths = this.#accept('COUNT', '(', ')') ? [] : this.#list(() => this.#take(NAME));
    this.#expect('FROM');
    const object = this.#take(NAME);
    const where = this.#accept('WHERE') ? this.#condition(0) : undefined;
    const orderBy = this.#accept('ORDER', 'BY') ? this.#list(() => this.#ordering()) : [];
    const limit = this.#accept('LIMIT') ? Number(this.#take(/^\d+$/)) : Infinity;
    if (this.#position < this.#tokens.length) throw this.#unexpected();
    return { paths, object, where, orderBy, limit };
  }

  /** SOQL has no precedence: AND and OR mix only through parentheses. */
  #condition(depth: number): Condition {
    const first = this.#operand(depth);
    const kind = (['AND', 'OR'] as const).find((word) => this.#accept(word));
    if (!kind) return first;
    return { kind, operands: [first, ...this.#list(() => this.#operand(depth), kind)] };
  }

  #operand(depth: number): Condition {
    if (depth > MOST_NESTING) throw badRequest('QUERY_TOO_COMPLICATED', 'The query is nested too deeply.');
    if (this.#accept('NOT')) return { kind: 'NOT', operand: this.#operand(depth + 1) };
    if (this.#accept('(')) return this.#closing(this.#condition(depth + 1));
    const path = this.#take(NAME);
    if (this.#accept('NOT', 'IN')) return { kind: 'NOT', operand: this.#membership(path) };
    if (this.#accept('IN')) return this.#membership(path);
    const operator = this.#take(/^(=|!=|<>|<=?|>=?|LIKE)$/i).toUpperCase();
    const literals = [this.#literal()];
    if (operator !== '!=' && operator !== '<>') return { kind: 'comparison', path, operator, literals };
    return { kind: 'NOT', operand: { kind: 'comparison', path, operator: '=', literals } };
  }

  #membership(path: string): Comparison {
    this.#expect('(');
    const literals = this.#closing(this.#list(() => this.#literal()));
    return { kind: 'comparison', path, operator: '=', literals };
  }

  #literal(): Literal {
    const token = this.#take(/^'.*'$|^(null|true|false|[+-]?\d.*)$/is);
    return token.startsWith("'")
      ? { quoted: true, text: token.slice(1, -1) }
      : { quoted: false, text: token };
  }

  #ordering(): Ordering {
    const path = this.#take(NAME);
    const descending = !this.#accept('ASC') && this.#accept('DESC');
    const nullsLast = !this.#accept('NULLS', 'FIRST') && this.#accept('NULLS', 'LAST');
    return { path, descending, nullsLast };
  }

  #list<Item>(item: () => Item, separator = ','): Item[] {
    const items = [item()];
    while (this.#accept(separator)) items.push(item());
    return items;
  }

  #closing<Inner>(inner: Inner): Inner {
    this.#expect(')');
    return inner;
  }

  #accept(...words: string[]): boolean {
    const matches = words.every(
      (word, offset) => this.#tokens[this.#position + offset]?.toUpperCase() === word,
    );
    if (matches) this.#position += words.length;
    return matches;
  }

  #expect(word: string): void {
    if (!this.#accept(word)) throw this.#unexpected();
  }

  #take(pattern: RegExp): string {
    const token = this.#tokens[this.#position];
    if (token === undefined || !pattern.test(token)) throw this.#unexpected();
    this.#position++;
    return token;
  }

  #unexpected(): RequestRefusal {
    return malformed(`unexpected token: '${this.#tokens[this.#position] ?? '<EOF>'}'`);
  }
}

export function parseSoql(soql: string): Query {
  if (soql.length > MOST_CHARACTERS)
    throw malformed(`SOQL statements cannot exceed ${MOST_CHARACTERS} characters.`);
  return new Parser(soql).query();
}
