import type * as z from 'zod';
import { didYouMean, nearestName } from '../mapping/suggest.ts';
import { type Finding, holdsExpression, type Path, QUOTING_ADVICE, valueAt } from './problems.ts';
import { alternativesOf, type JsonSchema, toJsonSchema } from './schema.ts';

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a section of keys',
  null: 'null',
};

function schemasAt(root: JsonSchema, path: Path): JsonSchema[] {
  return path.reduce<JsonSchema[]>(
    (schemas, key) =>
      schemas.flatMap((schema) =>
        alternativesOf(valueAt(schema.properties, [key]) ?? schema.items ?? schema.additionalProperties),
      ),
    [root],
  );
}

function describeWanted(schemas: JsonSchema[]): string {
  const names = schemas.flatMap(
    ({ enum: values, type }) => values?.map(String) ?? TYPE_NAMES[String(type)] ?? [],
  );
  return new Intl.ListFormat('en', { type: 'disjunction' }).format(new Set(names));
}

/** Ends a message about a name that is not among the `known` ones. */
export function choices(name: unknown, known: readonly string[]): string {
  const suggestion = typeof name === 'string' ? didYouMean(name, known) : '';
  return suggestion || (known.length > 0 ? ` Use one of: ${known.join(', ')}.` : '');
}

function notAnExpression(value: unknown, path: Path): string {
  if (typeof value === 'object' && value !== null)
    return `YAML does not read this as text. ${QUOTING_ADVICE}.`;
  if (path[2] === 'filter')
    return "must be an expression, such as Status == 'Active'. Leave it out to send every record.";
  if (value !== null) return `must be an expression. For a constant, write { value: ${value} }.`;
  return (
    'has no expression. To clear the field, write { value: null }. ' +
    'Inside { }, an expression with a comma needs quotes.'
  );
}

/** Of a union's branches, follows the one that has the value's type. */
function flatten(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const isOtherType = ({ code, path }: Issue) => path.length === 0 && /^invalid_(type|value)$/.test(code);
  const branch = issue.errors.find((issues) => !issues.some(isOtherType));
  return branch?.flatMap((inner) => flatten({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function describeIssue(issue: Issue, value: unknown, schemas: JsonSchema[]): string {
  switch (issue.code) {
    case 'invalid_type':
    case 'invalid_value':
    case 'invalid_union': {
      const values = schemas.flatMap((schema) => schema.enum?.map(String) ?? []);
      const suggestion = typeof value === 'string' ? didYouMean(value, values) : '';
      if (value === null) return `is empty. It must be ${describeWanted(schemas)}.`;
      const needsQuotes =
        typeof value !== 'object' && values.length === 0 && schemas.some(({ type }) => type === 'string');
      return `must be ${describeWanted(schemas)}.${needsQuotes ? ' Put it in quotes.' : suggestion}`;
    }
    case 'too_small':
      if (issue.origin !== 'number' && issue.minimum === 1) return 'cannot be empty.';
      return `must be at least ${issue.minimum}${issue.origin === 'string' ? ' characters long' : ''}.`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}.`;
    default:
      return `${issue.message}.`;
  }
}

/** Parses the section at `base`. Its issues go to `findings`, in words for the file's author. */
export function parseSection<S extends z.ZodType>(
  schema: S,
  section: unknown,
  base: Path,
  findings: Finding[],
): z.output<S> | undefined {
  const result = schema.safeParse(section);
  if (result.success) return result.data;
  const root = toJsonSchema(schema);
  const issues = result.error.issues.flatMap(flatten);

  // A misspelt key is one slip, so the key that it stands for is not reported as missing too.
  const explained = new Set<string>();
  for (const issue of issues) {
    if (issue.code !== 'unrecognized_keys') continue;
    const path = [...base, ...issue.path];
    const known = schemasAt(root, issue.path).flatMap(({ properties }) => Object.keys(properties ?? {}));
    if (holdsExpression(path) && !issue.keys.some((key) => nearestName(key, known))) {
      findings.push({ path, message: `must be an expression or { value: CONSTANT }. ${QUOTING_ADVICE}.` });
      explained.add([...path, 'value'].join('.'));
      continue;
    }
    for (const key of issue.keys) {
      findings.push({ path: [...path, key], message: `is not a known key.${choices(key, known)}` });
      explained.add([...path, nearestName(key, known)].join('.'));
    }
  }

  for (const issue of issues) {
    const path = [...base, ...issue.path];
    const value = valueAt(section, issue.path);
    if (issue.code === 'unrecognized_keys') continue;
    if (value !== undefined) {
      const schemas = schemasAt(root, issue.path);
      findings.push({
        path,
        message: holdsExpression(path) ? notAnExpression(value, path) : describeIssue(issue, value, schemas),
      });
    } else if (!explained.has(path.join('.'))) {
      const [parent] = schemasAt(root, issue.path.slice(0, -1));
      const description = valueAt(parent?.properties, [...issue.path.slice(-1), 'description']);
      findings.push({ path, message: `is missing.${description ? ` ${description}` : ''}` });
    }
  }
  return undefined;
}
