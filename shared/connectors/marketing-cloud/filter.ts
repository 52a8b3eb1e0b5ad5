import { type Element, typed } from './soap.ts';
import { serverTime } from './time.ts';

export type Operator =
  | 'equals'
  | 'notEquals'
  | 'greaterThan'
  | 'greaterThanOrEqual'
  | 'lessThan'
  | 'lessThanOrEqual'
  | 'isNull'
  | 'isNotNull'
  | 'between'
  | 'IN'
  | 'like';

export function where(property: string, operator: Operator, ...values: readonly (string | Date)[]): Element {
  return typed('SimpleFilterPart', {
    Property: property,
    // An IN with one value is said to fail.
    SimpleOperator: operator === 'IN' && values.length === 1 ? 'equals' : operator,
    Value: values.filter((value) => typeof value === 'string'),
    DateValue: values.filter((value) => value instanceof Date).map((date) => serverTime(date.getTime())),
  });
}

/** ANDs the filters that are given. Undefined if none is. */
export function allOf(...filters: readonly (Element | undefined)[]): Element | undefined {
  return filters.reduce(
    (left, right) =>
      left && right
        ? typed('ComplexFilterPart', { LeftOperand: left, LogicalOperator: 'AND', RightOperand: right })
        : (left ?? right),
    undefined,
  );
}
