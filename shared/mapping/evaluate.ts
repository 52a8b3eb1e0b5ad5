import type { Call, Expression, Loop, Macro } from './expression.ts';
import { PARAMETERS } from './functions.ts';
import { itemOf, memberOf, OPERATORS } from './operators.ts';
import type { Scope } from './shape.ts';
import { isList, isMap, isTrue, type Operand, wrongOperand } from './values.ts';

export type Evaluator = (scope: Scope, variables: Operand[]) => Operand;

/** Builds closures once, so that no record pays for walking the tree. */
export function toEvaluator(expression: Expression): Evaluator {
  switch (expression.op) {
    case 'literal':
      return always(expression.value);
    case 'record':
      return (scope) => scope;
    case 'variable':
      return (_, variables) => variables[expression.slot] ?? null;
    case 'member': {
      const { name } = expression;
      if (expression.owner.op === 'record' && !(name in Object.prototype))
        return (scope) => scope[name] ?? null;
      const owner = toEvaluator(expression.owner);
      return (scope, variables) => memberOf(owner(scope, variables), name);
    }
    case 'index':
      return combine(itemOf, expression.collection, expression.index);
    case 'binary':
      return combine(OPERATORS[expression.operator], expression.left, expression.right);
    case 'list': {
      const items = expression.items.map(toEvaluator);
      return onceIfConstant(expression.items, (scope, variables) =>
        items.map((item) => item(scope, variables)),
      );
    }
    case 'map': {
      const entries = expression.entries.map(([key, value]) => [key, toEvaluator(value)] as const);
      return onceIfConstant(
        expression.entries.map(([, value]) => value),
        (scope, variables) => new Map(entries.map(([key, value]) => [key, value(scope, variables)])),
      );
    }
    case 'not': {
      const operand = toEvaluator(expression.operand);
      return (scope, variables) => !isTrue(operand(scope, variables));
    }
    case '&&':
    case '||': {
      const [left, right] = [toEvaluator(expression.left), toEvaluator(expression.right)];
      const decisive = expression.op === '||';
      return (scope, variables) =>
        isTrue(left(scope, variables)) === decisive ? decisive : isTrue(right(scope, variables));
    }
    case 'default': {
      const [value, fallback] = [toEvaluator(expression.left), toEvaluator(expression.right)];
      return (scope, variables) => value(scope, variables) ?? fallback(scope, variables);
    }
    case 'choice': {
      const condition = toEvaluator(expression.condition);
      const [yes, no] = [toEvaluator(expression.yes), toEvaluator(expression.no)];
      return (scope, variables) => (isTrue(condition(scope, variables)) ? yes : no)(scope, variables);
    }
    case 'bind': {
      const [value, body] = [toEvaluator(expression.value), toEvaluator(expression.body)];
      return (scope, variables) => {
        variables[expression.slot] = value(scope, variables);
        return body(scope, variables);
      };
    }
    case 'call':
      return callEvaluator(expression);
    case 'loop':
      return loopEvaluator(expression);
  }
}

function always(operand: Operand): Evaluator {
  return () => operand;
}

/** A value map of some hundred entries is built once, not once a record. */
function onceIfConstant(parts: readonly Expression[], evaluate: Evaluator): Evaluator {
  return parts.every((part) => part.op === 'literal') ? always(evaluate({}, [])) : evaluate;
}

function combine(
  operator: (left: Operand, right: Operand) => Operand,
  first: Expression,
  second: Expression,
): Evaluator {
  const [left, right] = [toEvaluator(first), toEvaluator(second)];
  return (scope, variables) => operator(left(scope, variables), right(scope, variables));
}

function callEvaluator({ name, callee, operands }: Call): Evaluator {
  const inputs = operands.map(({ parameter, expression }) => ({
    rule: PARAMETERS[parameter],
    evaluate: toEvaluator(expression),
  }));
  return (scope, variables) => {
    const values: Operand[] = [];
    for (const { rule, evaluate } of inputs) {
      const value = evaluate(scope, variables);
      if (value === null) return null;
      if (!rule.accepts(value)) throw wrongOperand(`${name}()`, rule.wanted, value);
      values.push(value);
    }
    return callee.run(...values);
  };
}

const LOOPS: Record<Macro, (items: readonly Operand[], body: (item: Operand) => Operand) => Operand> = {
  map: (items, body) => items.map(body),
  filter: (items, body) => items.filter((item) => isTrue(body(item))),
  exists: (items, body) => items.some((item) => isTrue(body(item))),
  exists_one: (items, body) => items.filter((item) => isTrue(body(item))).length === 1,
  all: (items, body) => items.every((item) => isTrue(body(item))),
};

function loopEvaluator(loop: Loop): Evaluator {
  const [list, body] = [toEvaluator(loop.list), toEvaluator(loop.body)];
  const run = LOOPS[loop.macro];
  return (scope, variables) => {
    const collection = list(scope, variables);
    if (collection === null) return null;
    const items = isMap(collection) ? [...collection.keys()] : collection;
    if (!isList(items)) throw wrongOperand(`${loop.macro}()`, 'a list', items);
    return run(items, (item) => {
      variables[loop.slot] = item;
      return body(scope, variables);
    });
  };
}
