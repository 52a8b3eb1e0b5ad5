import { type Cel, comparable, type Kind, loose, tight } from './cel.ts';
import type { Call } from './syntax.ts';

export interface Operand {
  readonly first: Cel;
  readonly kind: Kind;
}

/** The list that the connector carries from one function to the next. */
export interface Values extends Operand {
  /** Absent when there is at most one value. */
  readonly list?: () => Cel;
  /** For fields, each of which keeps its position when it is empty. */
  readonly positions?: readonly Operand[];
}

/** What the names in an expression stand for: attributes in one direction, and fields in the other. */
export interface Vocabulary {
  /** Tells of a guess at what the connector does. */
  doubt(message: string): void;
  operand(name: string): Operand;
  /** Whether any of its values passes `test`, or with no test, whether it has one. */
  any(name: string, test?: (value: Cel, kind: Kind) => Cel): Cel;
  /** What `source(...)` gives after its conditions and `lookupCode()`. */
  select(names: readonly string[], conditions: readonly Call[], asCode: boolean): Values;
  uri(): Cel;
}

export const CONDITIONS = ['equals', 'notequals', 'equalslookup', 'notequalslookup'];

export function equality(
  { first, kind }: Operand,
  isEqual: boolean,
  constant: string,
  doubt: Vocabulary['doubt'],
): Cel {
  const { operand, literals } = comparable(first, kind, [constant], doubt);
  return loose(`${operand} ${isEqual ? '==' : '!='} ${literals[0]}`);
}

/** The first of several sources that has a value. */
export function firstAmong(sources: readonly Operand[]): Operand {
  const kinds = new Set(sources.map(({ kind }) => kind));
  return {
    first: tight(`default(${sources.map(({ first }) => first.text).join(', ')})`),
    kind: kinds.size === 1 ? sources[0]?.kind : undefined,
  };
}
