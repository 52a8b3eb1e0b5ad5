import { toEvaluator } from './evaluate.ts';
import {
  inOrderOfNeed,
  inspectRule,
  type LookupShapes,
  type MappingProblem,
  type MappingRules,
  parseRules,
  problemAt,
  type Rule,
} from './rules.ts';
import type { FieldKinds, Fields, Reads, Scope, Shape } from './shape.ts';
import { SourceType, soleKind } from './types.ts';
import { ExpressionError, isTrue, type Operand, toKey, toValue } from './values.ts';

export type { FieldRule, MappingProblem, MappingRules } from './rules.ts';

/** The row that a record needs next. With a null key there is none to fetch. */
export interface Wanted {
  readonly outcome: 'wants';
  readonly lookup: string;
  readonly key: string | null;
  readonly tableName?: string | undefined;
}

export type Mapped =
  | { readonly outcome: 'mapped'; readonly record: Fields; readonly existingId?: string }
  | { readonly outcome: 'filtered' }
  | Wanted
  | ({ readonly outcome: 'failed' } & MappingProblem);

export interface Mapping {
  /** What it reads of the source, for the keys of its lookups too. */
  readonly reads: Reads;
  /** The lookups that it reads, in the order in which it wants them, with what it reads of each one's row. */
  readonly lookups: ReadonlyMap<string, Reads>;
  /** Names that the source or a lookup's table does not have, and uses that their types rule out. */
  check(shape: Shape | undefined, lookupShapes?: LookupShapes): MappingProblem[];
  /** What each expression gives. With no shape, only one such as `number(Age)` shows it. */
  kinds(shape?: Shape): FieldKinds;
  /** `lookedUp` has the rows fetched so far. Never throws, and no message holds a value of the record. */
  apply(scope: Scope, lookedUp?: Scope): Mapped;
}

/** Every expression that does not parse, calls a function that does not exist, or is wrong for any source. */
export function findSyntaxProblems(rules: MappingRules): MappingProblem[] {
  return parseRules(rules).problems;
}

function readsOf(rules: readonly Rule[]): Pick<Mapping, 'reads' | 'lookups'> {
  const record = new SourceType(undefined);
  const lookups = new Map<string, Reads>();
  for (const rule of rules) {
    if (rule.lookup !== undefined) lookups.set(rule.lookup, { members: new Map() });
    for (const [name, { members }] of inspectRule(rule, record).lookups)
      lookups.set(name, { members: new Map([...members, ...(lookups.get(name)?.members ?? [])]) });
  }
  return { reads: record.reads, lookups };
}

/** Throws on rules for which `findSyntaxProblems` finds anything. */
export function compileMapping(mappingRules: MappingRules): Mapping {
  const parsed = parseRules(mappingRules);
  if (parsed.problems.length > 0) {
    throw new ExpressionError(
      parsed.problems.map(({ field, message }) => `${field ?? 'filter'}: ${message}`).join('\n'),
    );
  }
  const rules = inOrderOfNeed(parsed.rules);
  const steps = rules.map((rule) => ({ ...rule, evaluate: toEvaluator(rule.expression) }));
  // Copying this gives each record its constants, and its fields in the config's order.
  const blank: Fields = Object.fromEntries(
    Object.entries(mappingRules.fields).map(([field, rule]) => [
      field,
      typeof rule === 'string' ? null : rule.value,
    ]),
  );

  function apply(scope: Scope, lookedUp: Scope = {}): Mapped {
    const record = { ...blank };
    const variables: Operand[] = [lookedUp];
    let existingId: string | null = null;
    let key: string | null = null;
    for (const { role, field, lookup, evaluate } of steps) {
      if (lookup !== undefined && Object.hasOwn(lookedUp, lookup)) continue;
      try {
        const result = evaluate(scope, variables);
        if (role === 'field') record[field ?? ''] = toValue(result);
        else if (role === 'filter' && !isTrue(result)) return { outcome: 'filtered' };
        else if (role === 'existingId') existingId = toKey(result);
        else if (role === 'key') key = toKey(result);
        if (lookup === undefined) continue;
        if (role === 'tableName') return wantedFrom(lookup, key, toKey(result));
        if (mappingRules.lookups?.[lookup]?.tableName === undefined) return { outcome: 'wants', lookup, key };
      } catch (error) {
        // The runtime's own messages may quote a value.
        const message =
          error instanceof ExpressionError ? error.message : 'The expression could not be evaluated.';
        return { outcome: 'failed', ...problemAt(field, message) };
      }
    }
    return existingId === null ? { outcome: 'mapped', record } : { outcome: 'mapped', record, existingId };
  }

  function check(shape: Shape | undefined, lookupShapes?: LookupShapes): MappingProblem[] {
    const record = new SourceType(shape);
    return rules.flatMap((rule) => inspectRule(rule, record, lookupShapes).problems);
  }

  function kinds(shape?: Shape): FieldKinds {
    const record = new SourceType(shape);
    const fields = rules.filter(({ role }) => role === 'field');
    return Object.fromEntries(fields.map((rule) => [rule.field, soleKind(inspectRule(rule, record).types)]));
  }

  return { ...readsOf(rules), check, kinds, apply };
}

function wantedFrom(lookup: string, key: string | null, tableName: string | null): Wanted {
  if (key !== null && tableName === null)
    throw new ExpressionError('It gave no name, and a template has no rows of its own.');
  return { outcome: 'wants', lookup, key, tableName: tableName ?? undefined };
}
