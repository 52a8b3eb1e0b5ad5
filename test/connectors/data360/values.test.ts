import { describe, expect, it } from 'vitest';
import { toCell } from '../../../shared/connectors/data360/values.ts';

describe('a value for Data 360', () => {
  it.each([
    ['text', 7, '7'],
    ['text', '', null],
    ['text', ['a,b', 'c'], '["a,b","c"]'],
    ['number', ' 007.50 ', 7.5],
    ['number', '100', 100],
    ['number', '-0.0', 0],
    ['number', 1e-7, '0.0000001'],
    ['number', '0.1234567890123456785', '0.123456789012345679'],
    ['number', '-99999999999999999999.5', '-99999999999999999999.5'],
    ['boolean', 'TRUE', true],
    ['boolean', 0, false],
    ['date', '2027-01-15T23:30:00-08:00', '2027-01-15'],
    ['date', ' ', null],
    ['datetime', '2027-01-15T10:00:00.000+0100', '2027-01-15T09:00:00.000Z'],
    ['datetime', '2027-01-15', '2027-01-15T00:00:00.000Z'],
  ])('in a %s column, %j is %j', (kind, value, cell) => {
    expect(toCell(kind, value)).toBe(cell);
  });

  it.each([
    ['number', '1,5'],
    ['number', '.'],
    ['number', 1e20],
    ['number', [1]],
    ['boolean', 'yes'],
    ['date', '2027-02-30'],
    ['datetime', '15/01/2027'],
  ])('in a %s column, %j is refused', (kind, value) => {
    expect(toCell(kind, value)).toBeUndefined();
  });
});
