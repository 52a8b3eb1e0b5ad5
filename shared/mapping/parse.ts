import { type ASTNode, Environment, ParseError } from '@marcbachmann/cel-js';
import { durationSeconds } from './dates.ts';
import { type Expression, type Literal, MACROS, type Macro } from './expression.ts';
import { FUNCTIONS, PARAMETERS } from './functions.ts';
import { didYouMean } from './suggest.ts';
import { ExpressionError } from './values.ts';

const MAX_LENGTH = 20_000;
const MAX_DEPTH = 200;
const TOO_DEEP = `The expression nests more than ${MAX_DEPTH} levels deep.`;

// Only the library's parser is used: its evaluator has two number types, and throws on null.
const cel = new Environment({ enableOptionalTypes: true, limits: { maxDepth: MAX_DEPTH } });

const NO_CLOCK = 'A mapping cannot read the clock: the same record must always give the same result.';
const ADVICE = new Map([
  ['now', NO_CLOCK],
  ['today', NO_CLOCK],
  ['duration', "A duration can only be added to or taken from a datetime: Seen + duration('1h')."],
  ['type', 'The types of attributes come from the source, so there is no type().'],
  ['bytes', 'A mapping has no bytes. Use text.'],
  ['coalesce', 'There is no function coalesce(). Did you mean default?'],
  ['length', 'There is no function length(). Did you mean size?'],
  ['toUpperCase', 'There is no function toUpperCase(). Did you mean upper?'],
  ['toLowerCase', 'There is no function toLowerCase(). Did you mean lower?'],
]);

/** By the parser's names for its tokens. */
const EXPECTED = new Map([
  ['RPAREN', 'a closing ).'],
  ['RBRACKET', 'a closing ].'],
  ['RBRACE', 'a closing }.'],
  ['COLON', 'a colon.'],
  ['IDENTIFIER', 'a name.'],
]);

interface Place {
  readonly variables: readonly string[];
  readonly depth: number;
}

/** `variables` are given from outside, in the first slots. */
export function parseExpression(source: string, variables: readonly string[] = []): Expression {
  if (source.trim() === '')
    throw new ExpressionError("The expression is empty. For empty text, write { value: '' }.");
  if (source.length > MAX_LENGTH) {
    throw new ExpressionError(`The expression is longer than ${MAX_LENGTH} characters.`);
  }
  try {
    return convert(cel.parse(source).ast, { variables, depth: 0 });
  } catch (cause) {
    if (cause instanceof ParseError) throw new ExpressionError(explain(cause, source), { cause });
    // The parser does not count a run of ! or - towards its own limit.
    if (cause instanceof RangeError) throw new ExpressionError(TOO_DEEP, { cause });
    throw cause;
  }
}

function explain(error: ParseError, source: string): string {
  if (error.summary.includes('maxDepth')) return TOO_DEEP;
  const start = error.range?.start ?? 0;
  const rest = source.slice(start);
  const expected = EXPECTED.get(/^Expected (\w+)/.exec(error.summary)?.[1] ?? '');
  const expectation = expected ? ` Expected ${expected}` : '';
  if (rest.trim() === '') return `The expression ends too early.${expectation}`;
  const where = `at character ${start + 1} of the expression`;
  if (rest.startsWith('=')) return `Unexpected = ${where}. Compare with ==.`;
  if (/^(and\b|or\b|[&|](?![&|]))/i.test(rest)) return `Join conditions with && or || ${where}.`;
  if (/^[‘’“”]/.test(rest)) return `A curly quote stands ${where}. Use a straight one.`;
  if (error.code === 'invalid_escape_sequence')
    return `${error.summary} ${where}. Write a pattern as r'...'.`;
  const word = /^\w+/.exec(rest)?.[0];
  if (word && error.code === 'unexpected_character') {
    return `Unexpected ${word} ${where}. For constant text, write { value: TEXT }.`;
  }
  if (!error.code.endsWith('expected_token')) return `${error.summary} ${where}.`;
  return `Unexpected ${word ?? rest[0]} ${where}.${expectation}`;
}

function literal(value: Literal): Expression {
  return { op: 'literal', value };
}

function toLiteral({ args: value, input, start }: Extract<ASTNode, { op: 'value' }>): Literal {
  // Left alone, 2024-12-31 would be 1981, and 00123 would be 123.
  const unquoted = typeof value === 'bigint' && /^(\d+([-/])\d+\2\d+|0\d+)/.exec(input.slice(start));
  if (unquoted) {
    throw new ExpressionError(
      `${unquoted[0]} would be read as a number. Put a date, or digits with a leading zero, in quotes. ` +
        `For a constant field, write { value: '${unquoted[0]}' }.`,
    );
  }
  if (value instanceof Uint8Array) throw new ExpressionError(ADVICE.get('bytes'));
  if (value === null || (typeof value !== 'object' && typeof value !== 'bigint')) return value;
  const number = Number(value.valueOf());
  if (Number.isSafeInteger(number)) return number;
  throw new ExpressionError(`${value} is too large to be exact as a number. Put it in quotes.`);
}

function convert(node: ASTNode, outer: Place): Expression {
  if (outer.depth > MAX_DEPTH) throw new ExpressionError(TOO_DEEP);
  const place = { ...outer, depth: outer.depth + 1 };
  const child = (inner: ASTNode) => convert(inner, place);
  switch (node.op) {
    case 'value':
      return literal(toLiteral(node));
    case 'id': {
      const slot = place.variables.lastIndexOf(node.args);
      return slot < 0 ? { op: 'member', owner: { op: 'record' }, name: node.args } : { op: 'variable', slot };
    }
    case '.':
    case '.?':
      return { op: 'member', owner: child(node.args[0]), name: node.args[1] };
    case '[]':
    case '[?]': {
      const [collection, index] = [child(node.args[0]), child(node.args[1])];
      if (index.op !== 'literal' || typeof index.value !== 'string')
        return { op: 'index', collection, index };
      return { op: 'member', owner: collection, name: index.value };
    }
    case 'list':
      return { op: 'list', items: node.args.map(child) };
    case 'map':
      return mapLiteral(node.args.map(([key, value]) => [child(key), child(value)]));
    case '?:':
      return {
        op: 'choice',
        condition: child(node.args[0]),
        yes: child(node.args[1]),
        no: child(node.args[2]),
      };
    case '&&':
    case '||':
      return { op: node.op, left: child(node.args[0]), right: child(node.args[1]) };
    case '!_':
      return { op: 'not', operand: child(node.args) };
    case '-_': {
      const right = child(node.args);
      if (right.op === 'literal' && typeof right.value === 'number') return literal(0 - right.value);
      return { op: 'binary', operator: '-', left: literal(0), right };
    }
    case 'call':
      return convertCall(node.args[0], node.args[1], place);
    case 'rcall': {
      const [name, receiver, operands] = node.args;
      const isBind = name === 'bind' && receiver.op === 'id' && receiver.args === 'cel';
      return isBind ? convertBind(operands, place) : convertCall(name, [receiver, ...operands], place);
    }
    default: {
      const [left, right] = node.args;
      const seconds = node.op === '+' || node.op === '-' ? secondsOf(right) : undefined;
      if (seconds === undefined)
        return { op: 'binary', operator: node.op, left: child(left), right: child(right) };
      return functionCall('addSeconds', [child(left), literal(node.op === '+' ? seconds : -seconds)]);
    }
  }
}

function secondsOf(node: ASTNode): number | undefined {
  if (node.op !== 'call' || node.args[0] !== 'duration') return undefined;
  const [text] = node.args[1];
  return text?.op === 'value' ? durationSeconds(String(text.args)) : undefined;
}

function mapLiteral(pairs: [Expression, Expression][]): Expression {
  const entries = new Map<Literal, Expression>();
  for (const [key, value] of pairs) {
    if (key.op !== 'literal') {
      throw new ExpressionError("The keys of a map must be constants, with text in quotes: {'M': 'Male'}.");
    }
    if (entries.has(key.value)) throw new ExpressionError(`A map has the key ${key.value} twice.`);
    entries.set(key.value, value);
  }
  return { op: 'map', entries: [...entries] };
}

function withVariable(place: Place, name: string): Place {
  return { ...place, variables: [...place.variables, name] };
}

function convertBind([name, value, body, ...extra]: ASTNode[], place: Place): Expression {
  if (name?.op !== 'id' || !value || !body || extra.length > 0) {
    throw new ExpressionError('Write cel.bind(name, value, expression).');
  }
  const slot = place.variables.length;
  return {
    op: 'bind',
    slot,
    value: convert(value, place),
    body: convert(body, withVariable(place, name.args)),
  };
}

function convertLoop(macro: Macro, [list, name, ...bodies]: ASTNode[], place: Place): Expression {
  if (!list || name?.op !== 'id' || bodies.length < 1 || bodies.length > (macro === 'map' ? 2 : 1)) {
    throw new ExpressionError(`Write LIST.${macro}(name, expression).`);
  }
  // map(x, condition, result) is a filter and then a map.
  return bodies.reduce(
    (items: Expression, body, at) => ({
      op: 'loop',
      macro: at < bodies.length - 1 ? 'filter' : macro,
      list: items,
      slot: place.variables.length,
      body: convert(body, withVariable(place, name.args)),
    }),
    convert(list, place),
  );
}

function convertCall(name: string, nodes: ASTNode[], place: Place): Expression {
  const macro = MACROS.find((known) => known === name);
  if (macro) return convertLoop(macro, nodes, place);
  const operands = nodes.map((node) => convert(node, place));
  const [first] = operands;
  switch (name) {
    case 'default':
    case 'orValue':
      if (operands.length < 2) throw new ExpressionError(`${name}() takes 2 or more arguments.`);
      return operands.reduce((left, right) => ({ op: 'default', left, right }));
    case 'has':
    case 'hasValue':
    case 'dyn':
      if (!first || operands.length > 1) throw new ExpressionError(`${name}() takes 1 argument.`);
      return name === 'dyn' ? first : { op: 'binary', operator: '!=', left: first, right: literal(null) };
    default:
      return functionCall(name, operands);
  }
}

function functionCall(name: string, expressions: Expression[]): Expression {
  const callee = FUNCTIONS.get(name);
  if (!callee) {
    const suggestion = didYouMean(name, [...FUNCTIONS.keys(), ...MACROS, 'default', 'has']);
    throw new ExpressionError(ADVICE.get(name) ?? `There is no function ${name}().${suggestion}`);
  }
  const { takes, required } = callee;
  const operands = expressions.flatMap((expression, at) => {
    const parameter = takes[at];
    return parameter ? [{ parameter, expression }] : [];
  });
  if (expressions.length < required || expressions.length > takes.length) {
    const wanted = takes.map((kind, at) => `${at < required ? '' : 'optionally '}${PARAMETERS[kind].wanted}`);
    throw new ExpressionError(`${name}() takes ${wanted.join(', then ')}.`);
  }
  for (const { parameter, expression } of operands) {
    const { checkLiteral, wanted } = PARAMETERS[parameter];
    if (!checkLiteral) continue;
    if (expression.op !== 'literal' || typeof expression.value !== 'string') {
      throw new ExpressionError(`${name}() needs ${wanted} that is written out in quotes.`);
    }
    checkLiteral(expression.value);
  }
  return { op: 'call', name, callee, operands };
}
