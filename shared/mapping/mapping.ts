import type { Fields, Reads, Scope, Shape, Value } from './shape.ts';

/** A CEL expression, or a constant. */
export type FieldRule = string | { readonly value: Value };

export interface MappingRules {
  readonly filter?: string | undefined;
  readonly fields: Readonly<Record<string, FieldRule>>;
}

/** `field` is the target field whose expression is at fault; it is absent for the filter. */
export interface MappingProblem {
  readonly field?: string;
  readonly message: string;
}

export type Mapped =
  | { readonly outcome: 'mapped'; readonly record: Fields }
  | { readonly outcome: 'filtered' }
  | ({ readonly outcome: 'failed' } & MappingProblem);

export interface Mapping {
  readonly reads: Reads;
  /** Names that the source does not have, and uses that its types rule out. */
  check(shape: Shape): MappingProblem[];
  /** Never throws, and no message holds a value of the record. */
  apply(scope: Scope): Mapped;
}

/** Every expression that does not parse, or calls a function that does not exist. */
export declare function findSyntaxProblems(rules: MappingRules): MappingProblem[];

/** Throws on rules for which `findSyntaxProblems` finds anything. */
export declare function compileMapping(rules: MappingRules): Mapping;
