import { expect, it } from 'vitest';
import { layoutOf } from '../../../shared/connectors/s3/layout.ts';
import { s3Connection } from '../../../shared/connectors/s3/settings.ts';

const layout = (to, fields = { at: 'At', note: 'Note' }) => layoutOf({ name: 'opens', to, fields });

it.each([
  { prefix: 'inbound' },
  { prefix: 'dead-letters/x' },
  { prefix: 'exports/../inbound' },
  { bucket: 'lake', prefix: 'inbound/x' },
  { bucket: 'lake', prefix: '*' },
])('refuses to write to %j', (settings) =>
  expect(s3Connection.safeParse({ type: 's3', ...settings }).error.issues[0].path).toEqual(['prefix']),
);

it('partitions by the date in UTC, and fails a record that has none', () => {
  const { partitionOf, convert } = layout({ partitionBy: 'at' });
  expect(partitionOf({ at: '2025-03-04T23:30:00-06:00' })).toBe('opens/dt=2025-03-05/');
  expect(partitionOf({ at: '2025-03-04' })).toBe('opens/dt=2025-03-04/');
  for (const at of [null, '../x', '2025-02-30'])
    expect(convert({ at }).failure).toMatchObject({ field: 'at' });
});

it('names what does not fit Athena', () => {
  const { problems } = layout({ partitionBy: 'tme' }, { DT: 'A', time: 'B' });
  expect(problems.map(({ field }) => field)).toEqual(['DT', 'partitionBy']);
  expect(layout({ format: 'csv' }).convert({ note: 'a\nb' }).failure.message).toContain(
    'note has a line break',
  );
  expect(layout({}).render([{ note: 'a\nb' }])).toBe('{"note":"a\\nb"}\n');
});

it('keeps text from becoming a formula in CSV, and leaves numbers and phone numbers as they are', () => {
  const notes = ['=1+1', ' @a', '-1+1', '+15550100', '-12.50', -3, ['a', 'b'], null];
  expect(
    layout({ format: 'csv' }, { note: 'Note' })
      .render(notes.map((note) => ({ note })))
      .split('\n'),
  ).toEqual(['note', "'=1+1", "' @a", "'-1+1", '+15550100', '-12.50', '-3', '"[""a"",""b""]"', '""', '']);
});
