import type { BinaryOperator } from '@marcbachmann/cel-js';
import {
  describeOperand,
  ExpressionError,
  finite,
  isGroup,
  isHugeInteger,
  isList,
  isMap,
  type Operand,
  wrongOperand,
} from './values.ts';

type Operator = (left: Operand, right: Operand) => Operand;

function mismatch(verb: string, left: Operand, right: Operand): ExpressionError {
  return new ExpressionError(`Cannot ${verb} ${describeOperand(left)} and ${describeOperand(right)}.`);
}

function areEqual(left: Operand, right: Operand): boolean {
  if (typeof left !== 'object' || typeof right !== 'object' || !left || !right) return left === right;
  // A group holds only the members that are read, so its equality would mean nothing.
  if (isGroup(left) || isGroup(right)) throw mismatch('compare', left, right);
  if (isList(left) && isList(right)) {
    return left.length === right.length && left.every((item, at) => areEqual(item, right[at] ?? null));
  }
  if (!isMap(left) || !isMap(right) || left.size !== right.size) return false;
  return left.entries().every(([key, item]) => right.has(key) && areEqual(item, right.get(key) ?? null));
}

function add(left: Operand, right: Operand): Operand {
  if (typeof left === 'string' && typeof right === 'string') {
    if (isHugeInteger(left) && isHugeInteger(right)) {
      throw new ExpressionError('Two integers are too large to add. To put them side by side, use join().');
    }
    return left + right;
  }
  if (typeof left === 'number' && typeof right === 'number') return finite(left + right);
  if (isList(left) && isList(right)) return [...left, ...right];
  if (left !== null && right !== null) throw mismatch('add', left, right);
  const other = left ?? right;
  return typeof other === 'string' || isList(other) ? other : null;
}

function arithmetic(compute: (left: number, right: number) => number): Operator {
  return (left, right) => {
    if (left === null || right === null) return null;
    if (typeof left !== 'number') throw wrongOperand('Arithmetic', 'numbers', left);
    if (typeof right !== 'number') throw wrongOperand('Arithmetic', 'numbers', right);
    return finite(compute(left, right));
  };
}

function ordering(holds: <T extends string | number | boolean>(left: T, right: T) => boolean): Operator {
  const isNumeric = (operand: Operand) => typeof operand === 'number' || isHugeInteger(operand);
  return (left, right) => {
    if (left === null || right === null) return false;
    if (isNumeric(left) && isNumeric(right)) {
      const bothHuge = typeof left === 'string' && typeof right === 'string';
      return bothHuge ? holds(Number(BigInt(left) - BigInt(right)), 0) : holds(+left, +right);
    }
    if (typeof left === 'string' && typeof right === 'string') return holds(left, right);
    if (typeof left === 'boolean' && typeof right === 'boolean') return holds(left, right);
    throw mismatch('compare', left, right);
  };
}

function isIn(item: Operand, collection: Operand): boolean {
  if (collection === null) return false;
  if (isList(collection)) return collection.some((candidate) => areEqual(item, candidate));
  if (isMap(collection)) return collection.has(item);
  throw wrongOperand('`in`', 'a list or a map', collection);
}

export const OPERATORS: Readonly<Record<BinaryOperator, Operator>> = {
  '==': areEqual,
  '!=': (left, right) => !areEqual(left, right),
  '<': ordering((left, right) => left < right),
  '<=': ordering((left, right) => left <= right),
  '>': ordering((left, right) => left > right),
  '>=': ordering((left, right) => left >= right),
  in: isIn,
  '+': add,
  '-': arithmetic((left, right) => left - right),
  '*': arithmetic((left, right) => left * right),
  '/': arithmetic((left, right) => left / right),
  '%': arithmetic((left, right) => left % right),
};

export function memberOf(owner: Operand, name: string): Operand {
  if (owner === null) return null;
  if (isGroup(owner)) return Object.hasOwn(owner, name) ? (owner[name] ?? null) : null;
  if (isMap(owner)) return owner.get(name) ?? null;
  throw wrongOperand(`.${name}`, 'a group of attributes', owner);
}

export function itemOf(collection: Operand, index: Operand): Operand {
  if (collection === null || index === null) return null;
  if (isMap(collection)) return collection.get(index) ?? null;
  if (!isList(collection)) throw wrongOperand('An index', 'a list or a map', collection);
  if (typeof index === 'number' && Number.isInteger(index)) return collection[index] ?? null;
  throw new ExpressionError('The index of a list must be a whole number.');
}
