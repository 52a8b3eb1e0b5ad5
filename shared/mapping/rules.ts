import type { Expression } from './expression.ts';
import { Inspection } from './inspect.ts';
import { parseExpression } from './parse.ts';
import type { Shape, Value } from './shape.ts';
import { SourceType, type Types } from './types.ts';
import { ExpressionError } from './values.ts';

/** A CEL expression, or a constant. */
export type FieldRule = string | { readonly value: Value };

export interface MappingRules {
  readonly filter?: string | undefined;
  readonly fields: Readonly<Record<string, FieldRule>>;
  readonly lookups?:
    | Readonly<Record<string, { readonly key: string; readonly tableName?: string | undefined }>>
    | undefined;
  readonly existingId?: string | undefined;
}

/**
 * `field` is the target field whose expression is at fault, or the setting, such as `lookups.tier.key`.
 * It is absent for the filter.
 */
export interface MappingProblem {
  readonly field?: string;
  readonly message: string;
}

/** The shape of each lookup's rows, where it is known. */
export type LookupShapes = Readonly<Record<string, Shape | undefined>>;

interface Written {
  readonly role: 'filter' | 'field' | 'existingId' | 'key' | 'tableName';
  readonly field?: string;
  /** The lookup whose key or table name it gives. */
  readonly lookup?: string;
  /** The lookups that it may read. */
  readonly visible: readonly string[];
}

export interface Rule extends Written {
  readonly expression: Expression;
  /** The lookups that it does read. */
  readonly needs: readonly string[];
}

export function problemAt(field: string | undefined, message: string): MappingProblem {
  return field === undefined ? { message } : { field, message };
}

/** Runs a rule on types. What it reads is noted in `record`, and in the `lookups` that it gives. */
export function inspectRule(rule: Omit<Rule, 'needs'>, record: SourceType, shapes: LookupShapes = {}) {
  const { role, field, expression, visible } = rule;
  const lookups = SourceType.group('lookup', new Map(visible.map((name) => [name, shapes[name]])));
  const inspection = new Inspection(record, lookups);
  let types: Types = [];
  if (role === 'filter') inspection.condition(expression);
  else types = role === 'field' ? inspection.field(expression) : inspection.key(expression);
  const problems = [...inspection.problems].map((message) => problemAt(field, message));
  return { types, problems, lookups: lookups.reads.members };
}

/** In the order of evaluation. A lookup's key may read the lookups above it. */
function* written({ filter, fields, existingId, lookups = {} }: MappingRules): Generator<[unknown, Written]> {
  const visible = Object.keys(lookups);
  for (const [index, [lookup, settings]] of Object.entries(lookups).entries()) {
    for (const role of ['key', 'tableName'] as const)
      yield [
        settings[role],
        { role, lookup, field: `lookups.${lookup}.${role}`, visible: visible.slice(0, index) },
      ];
  }
  yield [filter, { role: 'filter', visible }];
  yield [existingId, { role: 'existingId', field: 'existingId', visible }];
  for (const [field, rule] of Object.entries(fields)) yield [rule, { role: 'field', field, visible }];
}

export function parseRules(mappingRules: MappingRules): { rules: Rule[]; problems: MappingProblem[] } {
  const rules: Rule[] = [];
  const problems: MappingProblem[] = [];
  const variables = Object.keys(mappingRules.lookups ?? {}).length > 0 ? ['lookup'] : [];
  for (const [source, place] of written(mappingRules)) {
    if (typeof source !== 'string') continue;
    try {
      const rule = { ...place, expression: parseExpression(source, variables) };
      const inspected = inspectRule(rule, new SourceType(undefined));
      rules.push({ ...rule, needs: [...inspected.lookups.keys()] });
      problems.push(...inspected.problems);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      problems.push(problemAt(place.field, error.message));
    }
  }
  return { rules, problems };
}

/** The rules that matter, each after those of the lookups that it reads. So a filter spares the others' calls. */
export function inOrderOfNeed(rules: readonly Rule[]): Rule[] {
  const ordered = new Set<Rule>();
  function add(rule: Rule): void {
    const own = rules.filter(({ lookup }) => lookup !== undefined && rule.needs.includes(lookup));
    for (const earlier of own) if (!ordered.has(earlier)) add(earlier);
    ordered.add(rule);
  }
  for (const rule of rules) if (rule.lookup === undefined) add(rule);
  return [...ordered];
}
