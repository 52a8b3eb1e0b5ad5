import { toEvaluator } from './evaluate.ts';
import type { Expression } from './expression.ts';
import { Inspection } from './inspect.ts';
import { parseExpression } from './parse.ts';
import type { FieldKinds, Fields, Reads, Scope, Shape, Value } from './shape.ts';
import { SourceType, soleKind } from './types.ts';
import { ExpressionError, isTrue, type Operand, toValue } from './values.ts';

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
  /** What each expression gives. With no shape, only one such as `number(Age)` shows it. */
  kinds(shape?: Shape): FieldKinds;
  /** Never throws, and no message holds a value of the record. */
  apply(scope: Scope): Mapped;
}

/** The expression of a field or, without `field`, of the filter. */
interface Rule {
  readonly field: string | undefined;
  readonly expression: Expression;
}

function problemAt(field: string | undefined, message: string): MappingProblem {
  return field === undefined ? { message } : { field, message };
}

function inspect(rules: readonly Rule[], record: SourceType): MappingProblem[] {
  return rules.flatMap(({ field, expression }) => {
    const inspection = new Inspection(record);
    if (field === undefined) inspection.condition(expression);
    else inspection.field(expression);
    return [...inspection.problems].map((message) => problemAt(field, message));
  });
}

/** The filter comes first. */
function parseRules({ filter, fields }: MappingRules) {
  const rules: Rule[] = [];
  const problems: MappingProblem[] = [];
  const record = new SourceType(undefined);
  for (const [field, source] of [[undefined, filter] as const, ...Object.entries(fields)]) {
    if (typeof source !== 'string') continue;
    try {
      const rule = { field, expression: parseExpression(source) };
      rules.push(rule);
      problems.push(...inspect([rule], record));
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      problems.push(problemAt(field, error.message));
    }
  }
  return { rules, problems, reads: record.reads };
}

/** Every expression that does not parse, calls a function that does not exist, or is wrong for any source. */
export function findSyntaxProblems(rules: MappingRules): MappingProblem[] {
  return parseRules(rules).problems;
}

/** Throws on rules for which `findSyntaxProblems` finds anything. */
export function compileMapping(mappingRules: MappingRules): Mapping {
  const { rules, problems, reads } = parseRules(mappingRules);
  if (problems.length > 0) {
    throw new ExpressionError(
      problems.map(({ field, message }) => `${field ?? 'filter'}: ${message}`).join('\n'),
    );
  }
  const steps = rules.map(({ field, expression }) => ({ field, evaluate: toEvaluator(expression) }));
  // Copying this gives each record its constants, and its fields in the config's order.
  const blank: Fields = Object.fromEntries(
    Object.entries(mappingRules.fields).map(([field, rule]) => [
      field,
      typeof rule === 'string' ? null : rule.value,
    ]),
  );

  function apply(scope: Scope): Mapped {
    const record = { ...blank };
    const variables: Operand[] = [];
    for (const { field, evaluate } of steps) {
      try {
        const result = evaluate(scope, variables);
        if (field !== undefined) record[field] = toValue(result);
        else if (!isTrue(result)) return { outcome: 'filtered' };
      } catch (error) {
        // The runtime's own messages may quote a value.
        const message =
          error instanceof ExpressionError ? error.message : 'The expression could not be evaluated.';
        return { outcome: 'failed', ...problemAt(field, message) };
      }
    }
    return { outcome: 'mapped', record };
  }

  function kinds(shape?: Shape): FieldKinds {
    const record = new SourceType(shape);
    const found = rules.flatMap(({ field, expression }) =>
      field === undefined ? [] : [[field, soleKind(new Inspection(record).field(expression))] as const],
    );
    return Object.fromEntries(found);
  }

  return { reads, check: (shape) => inspect(rules, new SourceType(shape)), kinds, apply };
}
