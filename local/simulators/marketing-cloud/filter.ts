import type { XmlElement } from '../xml.ts';
import { type Cell, parseDate } from './columns.ts';
import { childOf, childrenOf, textOf } from './elements.ts';
import { RetrieveRefusal } from './refusals.ts';
import type { Switches } from './switches.ts';
import { parseIsoTime } from './time.ts';

export type Kind = 'String' | 'Int32' | 'Double' | 'Boolean' | 'DateTime';

export interface Property<Item> {
  readonly name: string;
  readonly kind: Kind;
  readonly read: (item: Item) => Cell | undefined;
}

/** What a filter demands of every match, so that an index can find the candidates. */
export interface Narrowing {
  /** The property has one of these values. */
  valuesOf(name: string): string[] | undefined;
  /** The property lies between these, both included. */
  boundsOf(name: string): readonly [number, number];
}

export interface Filter<Item> extends Narrowing {
  matches(item: Item): boolean;
}

export interface FilterContext<Item> {
  readonly switches: Switches;
  /** Rows take dates as text too, and have no `like`. */
  readonly isForRows: boolean;
  /** Throws for a name that the type lacks. */
  property(name: string): Property<Item>;
}

type Comparable = string | number;

const UNBOUNDED = [-Infinity, Infinity] as const;

function comparable(kind: Kind, value: NonNullable<Cell>, { valuesIgnoreCase }: Switches): Comparable {
  if (kind !== 'String') return Number(value);
  return valuesIgnoreCase ? String(value).toLowerCase() : String(value);
}

function readValue(
  { name, text }: XmlElement,
  kind: Kind,
  switches: Switches,
  isForRows: boolean,
): Comparable {
  let value: Comparable | undefined;
  if (name === 'DateValue')
    value = kind === 'DateTime' ? parseIsoTime(text, switches.convertsOffsets) : undefined;
  else if (kind === 'DateTime') value = isForRows ? parseDate(text, switches) : undefined;
  else if (kind === 'Boolean')
    value = /^(true|false|1|0)$/i.test(text) ? Number(/^[t1]/i.test(text)) : undefined;
  else if (kind === 'String' || /^[+-]?\d+(\.\d+)?$/.test(text)) value = comparable(kind, text, switches);
  if (value === undefined) throw new RetrieveRefusal(`The filter's ${name} cannot be converted to ${kind}.`);
  return value;
}

function testFor(operator: string, values: readonly Comparable[], switches: Switches) {
  const [first = '', second = ''] = values;
  const set = new Set(values);
  const tests: Record<string, (value: Comparable) => boolean> = {
    equals: (value) => value === first,
    notEquals: (value) => value !== first,
    greaterThan: (value) => value > first,
    greaterThanOrEqual: (value) => value >= first,
    lessThan: (value) => value < first,
    lessThanOrEqual: (value) => value <= first,
    between: (value) =>
      switches.betweenIncludesEnds ? value >= first && value <= second : value > first && value < second,
    IN: (value) => set.has(value),
    like: (value) => String(value).includes(String(first)),
    isNull: () => false,
    isNotNull: () => true,
  };
  return tests[operator];
}

function checkCount(
  operator: string,
  count: number,
  { oneValueInFails, mostValuesInFilter }: Switches,
): void {
  if (operator === 'isNull' || operator === 'isNotNull') return;
  const invalid = `Invalid argument for the ${operator} operator.`;
  if (count === 0) throw new RetrieveRefusal(`${invalid} Filter array cannot be null.`);
  const fitsIn = count <= mostValuesInFilter && (count > 1 || !oneValueInFails);
  if (operator === 'IN' ? !fitsIn : count !== (operator === 'between' ? 2 : 1))
    throw new RetrieveRefusal(`${invalid} It cannot take ${count} values.`);
}

function simpleFilter<Item>(part: XmlElement, context: FilterContext<Item>): Filter<Item> {
  const { switches, isForRows } = context;
  const { name, kind, read } = context.property(textOf(part, 'Property') ?? '');
  const operator = textOf(part, 'SimpleOperator') ?? '';
  const elements = [...childrenOf(part, 'Value'), ...childrenOf(part, 'DateValue')];
  const values = elements.map((element) => readValue(element, kind, switches, isForRows));
  const test = testFor(operator, values, switches);
  if (!test || (isForRows && operator === 'like'))
    throw new RetrieveRefusal(`The ${operator} operator is not supported.`);
  checkCount(operator, values.length, switches);
  const low = /^(greater|between|equals)/.test(operator) ? Number(values[0]) : -Infinity;
  const high = /^(less|between|equals)/.test(operator) ? Number(values.at(-1)) : Infinity;
  return {
    matches(item) {
      const value = read(item) ?? null;
      return value === null ? operator === 'isNull' : test(comparable(kind, value, switches));
    },
    valuesOf: (wanted) =>
      wanted === name && (operator === 'equals' || operator === 'IN') ? values.map(String) : undefined,
    boundsOf: (wanted) => (wanted === name ? [low, high] : UNBOUNDED),
  };
}

function complexFilter<Item>(left: Filter<Item>, isAnd: boolean, right: Filter<Item>): Filter<Item> {
  return {
    matches: (item) =>
      isAnd ? left.matches(item) && right.matches(item) : left.matches(item) || right.matches(item),
    valuesOf(name) {
      const [one, other] = [left.valuesOf(name), right.valuesOf(name)];
      return isAnd ? (one ?? other) : one && other && [...one, ...other];
    },
    boundsOf(name) {
      const [one, other] = [left.boundsOf(name), right.boundsOf(name)];
      const [low, high] = isAnd ? [Math.max, Math.min] : [Math.min, Math.max];
      return [low(one[0], other[0]), high(one[1], other[1])];
    },
  };
}

export function readFilter<Item>(part: XmlElement | undefined, context: FilterContext<Item>): Filter<Item> {
  if (!part) return { matches: () => true, valuesOf: () => undefined, boundsOf: () => UNBOUNDED };
  if (part.type?.name === 'SimpleFilterPart') return simpleFilter(part, context);
  if (part.type?.name !== 'ComplexFilterPart')
    throw new RetrieveRefusal(`Unknown filter of type ${part.type?.name ?? 'FilterPart'} encountered`);
  const operand = (name: string) => readFilter(childOf(part, name), context);
  return complexFilter(
    operand('LeftOperand'),
    textOf(part, 'LogicalOperator') === 'AND',
    operand('RightOperand'),
  );
}
