import { describe, expect, it } from 'vitest';
import { isNamed, timeOf } from '../../shared/files/names.ts';

const UPLOADED = '2026-06-01T12:00:00.000Z';

describe("a file's name", () => {
  it.each([
    ['list--2026-03-14_09-30-05.csv', '2026-03-14T09:30:05.000Z'],
    ['2026-03-14_09.csv.gz', '2026-03-14T09:00:00.000Z'],
    ['2026-03-14_37.csv', '2026-03-14T00:00:00.000Z'],
    ['2025-01-01/guests 2026-03-14T09:30Z.csv', '2026-03-14T09:30:00.000Z'],
    ['2026-03-14/part-1.csv', '2026-03-14T00:00:00.000Z'],
    ['guests_20260314093005.csv', '2026-03-14T09:30:05.000Z'],
    ['order-20260099.csv', UPLOADED],
    ['guests.csv', UPLOADED],
  ])('%s gives the time %s', (path, time) => {
    expect(timeOf(path, UPLOADED)).toBe(time);
  });

  it.each([
    ['2026-02-30.csv', 'is no time'],
    ['2026-03-14_25-00-00.csv', 'is no time'],
    ['2062-03-14.csv', 'is in the future'],
  ])('%s is refused', (path, cause) => {
    expect(() => timeOf(path, UPLOADED)).toThrow(cause);
  });

  it('fits with or without the endings of its wrappers', () => {
    const names = ['a.csv', 'a.csv.gz.pgp', 'a.zip', 'a.csv.ZIP', 'a', 'a.txt.gz', 'a.csv.tmp'];
    expect(names.filter((name) => isNamed(name, /^a\.csv$/))).toEqual(names.slice(0, 4));
  });
});
