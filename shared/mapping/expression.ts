import type { BinaryOperator } from '@marcbachmann/cel-js';
import type { MappingFunction, Parameter } from './functions.ts';

export type Literal = string | number | boolean | null;

export const MACROS = ['filter', 'map', 'exists', 'exists_one', 'all'] as const;
export type Macro = (typeof MACROS)[number];

/** A parsed expression, with its functions and variables resolved. A variable lives in a numbered slot. */
export type Expression =
  | { readonly op: 'literal'; readonly value: Literal }
  | { readonly op: 'record' }
  | { readonly op: 'variable'; readonly slot: number }
  | { readonly op: 'member'; readonly owner: Expression; readonly name: string }
  | { readonly op: 'index'; readonly collection: Expression; readonly index: Expression }
  | { readonly op: 'list'; readonly items: readonly Expression[] }
  | { readonly op: 'map'; readonly entries: readonly (readonly [Literal, Expression])[] }
  | { readonly op: 'not'; readonly operand: Expression }
  | { readonly op: '&&' | '||' | 'default'; readonly left: Expression; readonly right: Expression }
  | {
      readonly op: 'choice';
      readonly condition: Expression;
      readonly yes: Expression;
      readonly no: Expression;
    }
  | { readonly op: 'bind'; readonly slot: number; readonly value: Expression; readonly body: Expression }
  | Binary
  | Call
  | Loop;

export interface Binary {
  readonly op: 'binary';
  readonly operator: BinaryOperator;
  readonly left: Expression;
  readonly right: Expression;
}

export interface Call {
  readonly op: 'call';
  readonly name: string;
  readonly callee: MappingFunction;
  readonly operands: readonly { readonly parameter: Parameter; readonly expression: Expression }[];
}

export interface Loop {
  readonly op: 'loop';
  readonly macro: Macro;
  readonly list: Expression;
  readonly slot: number;
  readonly body: Expression;
}
