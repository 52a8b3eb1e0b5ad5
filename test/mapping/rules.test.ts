import { expect, it } from 'vitest';
import { compileMapping, findSyntaxProblems } from '../../shared/mapping/mapping.ts';

const lookups = {
  unused: { key: 'Fax' },
  guest: { key: 'Email.Email' },
  seat: { key: 'lookup.guest.Id', tableName: 'Show' },
};
const mapping = compileMapping({ filter: 'Active', fields: { Row: 'lookup.seat.Row' }, lookups });

it('counts what the keys of its lookups read as read from the source', () => {
  expect([...mapping.reads.members.keys()]).toEqual(['Active', 'Email', 'Show']);
  expect([...mapping.lookups].map(([name, { members }]) => [name, ...members.keys()])).toEqual([
    ['guest', 'Id'],
    ['seat', 'Row'],
  ]);
});

it('asks for rows in turn, and for none when the filter turns the record away', () => {
  const record = { Active: true, Email: { Email: 'a@example.com' }, Show: 'May' };
  expect(mapping.apply({ ...record, Active: false })).toEqual({ outcome: 'filtered' });
  expect(mapping.apply(record)).toEqual({ outcome: 'wants', lookup: 'guest', key: 'a@example.com' });
  expect(mapping.apply(record, { guest: { Id: 7 } })).toEqual({
    outcome: 'wants',
    lookup: 'seat',
    key: '7',
    tableName: 'May',
  });
  expect(mapping.apply({ Active: true }, { guest: { Id: 7 } })).toMatchObject({
    outcome: 'failed',
    field: 'lookups.seat.tableName',
  });
  expect(mapping.apply(record, { guest: null, seat: null })).toEqual({
    outcome: 'mapped',
    record: { Row: null },
  });
});

it('refuses a lookup that is not declared, or not above the key that reads it', () => {
  const rules = { fields: { A: 'lookup.gest.Id' }, lookups: { guest: { key: 'lookup.guest.Id' } } };
  expect(findSyntaxProblems(rules)).toEqual([
    { field: 'lookups.guest.key', message: 'There is no lookup.guest.' },
    { field: 'A', message: 'There is no lookup.gest. Did you mean guest?' },
  ]);
});
