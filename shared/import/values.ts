import type { FieldRule } from '../mapping/mapping.ts';
import { asText, type Cel, comparable, loose, quote, tight, using } from './cel.ts';
import { ImportError } from './json-file.ts';
import { argumentsOf, type Call, parseValue } from './syntax.ts';
import { CONDITIONS, equality, type Values, type Vocabulary } from './vocabulary.ts';

const MAX_LENGTH = 20_000;

const nameOf = (call: Call | undefined) => call?.name.toLowerCase() ?? '';

function itemAt(values: Values, call: Call): Values {
  const [position = ''] = argumentsOf(call, 1);
  if (!/^[1-9]\d{0,5}$/.test(position)) throw new ImportError(`${call.name}() takes a position from 1.`);
  const { first, list, kind, positions } = values;
  if (positions) return positions[Number(position) - 1] ?? { first: tight('null'), kind: undefined };
  if (position === '1') return { first, kind };
  if (!list) throw new ImportError(`${call.name}(${position}) follows a single value, so it is always null.`);
  return { first: tight(`${list()}[${Number(position) - 1}]`), kind };
}

function joined({ first, list, kind }: Values, separator: string): Cel {
  return list ? tight(`${list()}.join(${quote(separator)})`) : asText(first, kind);
}

function concat({ first, list, kind }: Values, call: Call, vocabulary: Vocabulary): Values {
  const [prefix = '', suffix = ''] = argumentsOf(call, 2);
  if (call.args.some(({ text, isQuoted }) => text && !isQuoted))
    vocabulary.doubt('The connector may put a space beside a bare argument of concat(). None was added.');
  const wrap = (value: Cel) =>
    [prefix && quote(prefix), asText(value, kind), suffix && quote(suffix)].filter(Boolean).join(' + ');
  return {
    first: using(first, (value) => loose(`has(${value}) ? ${wrap(value)} : null`)),
    list: list && (() => tight(`${list()}.map(v, ${wrap(tight('v'))})`)),
    kind: 'text',
  };
}

function defaultTo({ first, list, kind }: Values, fallback: string): Values {
  const orFallback = (items: Cel) => loose(`size(${items}) > 0 ? ${items} : [${fallback}]`);
  return {
    first: tight(`default(${first.text}, ${fallback})`),
    list: list && (() => using(list(), orFallback)),
    kind: kind === 'text' ? kind : undefined,
  };
}

/** Each call but the last has two arguments. */
function compare({ first, kind }: Values, calls: readonly Call[], vocabulary: Vocabulary): Values {
  const cases = calls.map((call) => argumentsOf(call, 2, 3));
  const [constant = '', result = '', otherwise] = cases.at(-1) ?? [];
  if (cases.length === 1 && otherwise !== undefined) {
    const test = equality({ first, kind }, true, constant, vocabulary.doubt);
    return { first: loose(`${test.text} ? ${quote(result)} : ${quote(otherwise)}`), kind: 'text' };
  }
  vocabulary.doubt(
    'compare() with two arguments is not documented. It was read as a switch: the first match wins.',
  );
  const constants = cases.map(([one = '']) => one);
  const { operand, literals } = comparable(first, kind, constants, vocabulary.doubt);
  const entries = literals.flatMap((literal, at) =>
    literals.indexOf(literal) === at ? [`${literal}: ${quote(cases[at]?.[1] ?? '')}`] : [],
  );
  const found: Values = { first: tight(`{${entries.join(', ')}}[${operand.text}]`), kind: 'text' };
  return otherwise === undefined ? found : defaultTo(found, quote(otherwise));
}

/** Conditions and `lookupCode()` need a value's origin, so they are applied first. That changes no result. */
function startOf(
  start: Call,
  steps: readonly Call[],
  vocabulary: Vocabulary,
): { values: Values; source: Values } {
  const isAfterOnly = (at: number, names: readonly string[]) =>
    steps.slice(0, at).every((earlier) => [...CONDITIONS, 'lookupcode', ...names].includes(nameOf(earlier)));
  for (const [at, step] of steps.entries()) {
    const isCode = nameOf(step) === 'lookupcode';
    if (!isCode && !CONDITIONS.includes(nameOf(step))) continue;
    if (isCode) argumentsOf(step, 0);
    if (nameOf(start) !== 'source' || !isAfterOnly(at, isCode ? ['get', 'getext'] : ['split', 'concat']))
      throw new ImportError(`${step.name}() comes after a function that loses the attribute's own values.`);
  }
  if (nameOf(start) === 'uri') {
    argumentsOf(start, 0);
    const values: Values = { first: vocabulary.uri(), kind: 'text' };
    return { values, source: values };
  }
  if (nameOf(start) !== 'source')
    throw new ImportError('An expression starts with source(), uri() or a quote.');
  const names = argumentsOf(start, 1, Infinity);
  const asCode = steps.some((step) => nameOf(step) === 'lookupcode');
  const conditions = steps.filter((step) => CONDITIONS.includes(nameOf(step)));
  return {
    values: vocabulary.select(names, conditions, asCode),
    source: vocabulary.select(names, [], asCode),
  };
}

function translateChain(start: Call, steps: readonly Call[], vocabulary: Vocabulary): Cel {
  let { values, source } = startOf(start, steps, vocabulary);
  let cases: Call[] = [];
  for (const [at, step] of steps.entries()) {
    if (step.args.some(({ text }) => text.includes('\\')))
      vocabulary.doubt('The connector documents no escapes, so a backslash was kept as a backslash.');
    const argument = () => argumentsOf(step, 1)[0] ?? '';
    switch (nameOf(step)) {
      case 'get':
        values = itemAt(values, step);
        break;
      case 'getext':
        if (at > 0 || start.args.length > 1)
          vocabulary.doubt(
            'getExt() was read as a position among all values of source(), whatever stands between.',
          );
        values = itemAt(source, step);
        break;
      case 'defaultto':
        values = defaultTo(values, quote(argument()));
        break;
      case 'join':
        values = { first: joined(values, argument()), kind: 'text' };
        break;
      case 'split': {
        // Joining on the separator first splits every value, into one list.
        const parts = tight(`${joined(values, argument())}.split(${quote(argument())})`);
        values = { first: tight(`${parts}[0]`), list: () => parts, kind: 'text' };
        break;
      }
      case 'concat':
        values = concat(values, step, vocabulary);
        break;
      case 'compare':
        cases.push(step);
        if (step.args.length === 2 && nameOf(steps[at + 1]) === 'compare') break;
        values = compare(values, cases, vocabulary);
        cases = [];
        break;
      default:
        if (![...CONDITIONS, 'lookupcode'].includes(nameOf(step)))
          throw new ImportError(`The connector has no function ${step.name}().`);
    }
    if (values.first.text.length > MAX_LENGTH) throw new ImportError('It is too long as CEL.');
  }
  return values.first;
}

/** A `value` of the mapping, as a rule for a field. */
export function translateValue(text: string, vocabulary: Vocabulary): FieldRule {
  const syntax = parseValue(text);
  if (syntax.is === 'chain') return translateChain(syntax.start, syntax.steps, vocabulary).text;
  if (syntax.is === 'constant') return { value: syntax.text };
  return vocabulary.operand(text).first.text;
}
