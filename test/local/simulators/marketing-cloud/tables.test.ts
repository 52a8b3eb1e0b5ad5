import { expect, test } from 'vitest';
import { codesOf, openAccount, pairs, row, where } from './account.ts';

const key = (Name) => ({ Name, MaxLength: 9, IsRequired: true, IsPrimaryKey: true });
const table = (Name, ...Field) => ({ $: 'DataExtension', Name, Fields: { Field } });

test('values are stored by type, an omitted one stays, and only NullAPIProperty clears', async () => {
  const { cloud, upsert, retrieve } = await openAccount();
  const Note = ' <![CDATA[x]]>\r😀';
  await upsert(
    row({ Id: '00123', Note, Born: '2025-03-04T00:15:02', Spend: '12.5', Visits: '07', Vip: '1' }),
  );
  await upsert(row({ id: '00123', Visits: null, Unknown: 'dropped' }));
  const stored = {
    Id: '00123',
    Note,
    Born: '3/4/2025 12:15:02 AM',
    Spend: '12.50',
    Visits: null,
    Vip: 'True',
  };
  expect(cloud.rows('Guests')).toEqual([stored]);
  const { Results } = await retrieve('DataExtensionObject[guests-key]', Object.keys(stored));
  expect(Results[0].Properties.Property).toEqual(pairs({ ...stored, Visits: '' }));
});

test('a bad value fails its row by column, and an empty date is 1/1/1900 only by switch', async () => {
  const { cloud, upsert } = await openAccount();
  const bad = [
    { Note: 'x'.repeat(21) },
    { Born: '2025-02-30' },
    { Born: '' },
    { Spend: '999.995' },
    { Visits: 2 ** 31 },
    { Id: '' },
  ];
  const { Results } = await upsert(...bad.map((values) => row({ Id: 'a', ...values })));
  const errors = Results.map(
    ({ KeyErrors, ValueErrors }) => (KeyErrors?.KeyError ?? ValueErrors.ValueError)[0],
  );
  expect(errors.map(({ Name, ErrorCode }) => `${Name} ${ErrorCode}`).join()).toBe(
    'Note 70002,Born 70000,Born 70000,Spend 70000,Visits 70000,Id 70004',
  );
  cloud.switches.emptyValueIsZero = true;
  await upsert(row({ Id: 'a', Born: '' }));
  expect(cloud.rows('Guests')).toMatchObject([{ Born: '1/1/1900 12:00:00 AM' }]);
});

test('a table with no key only grows, and one with a composite key tells rows by all of it', async () => {
  const { cloud, write, upsert } = await openAccount();
  const line = row({ Line: 'x' }, 'Log');
  expect(codesOf(await write('Create', line, line, row({}, 'Nowhere')))).toEqual([0, 0, 70003]);
  expect(codesOf(await upsert(line))).toEqual([2]);
  expect(cloud.rows('Log')).toHaveLength(2);

  const stay = (A, B) => row({ A, B }, 'Stays');
  const created = await write(
    'Create',
    table('Stays', key('A'), key('B')),
    stay('a', '1'),
    stay('a', '2'),
    stay('A', '1'),
  );
  expect(codesOf(created)).toEqual([0, 0, 0, 2]);
  expect(codesOf(await write('Update', stay('b', '1')))).toEqual([2]);
  const removal = (keys) => ({ $: 'DataExtensionObject', Name: 'Stays', Keys: { Key: pairs(keys) } });
  expect(codesOf(await write('Delete', removal({ A: 'a' }), removal({ A: 'a', B: '1' })))).toEqual([2, 0]);
  expect(cloud.rows('Stays')).toEqual([{ A: 'a', B: '2' }]);
});

test('of two creations of one name the second fails, and a column cannot shrink', async () => {
  const { cloud, write } = await openAccount();
  const race = await Promise.all(['New', 'NEW'].map((name) => write('Create', table(name, key('Id')))));
  expect(race.flatMap(codesOf).sort()).toEqual([0, 310007]);
  expect(codesOf(await write('Create', table('Loose', { Name: 'Id', IsPrimaryKey: true })))).toEqual([
    310007,
  ]);
  const resized = (MaxLength) => table('New', { Name: 'Id', MaxLength }, { Name: 'More' });
  expect(codesOf(await write('Update', resized(8), resized(10)))).toEqual([310007, 0]);
  expect(cloud.tables()[2].fields).toMatchObject([{ maxLength: 10 }, { name: 'More' }]);
});

test('columns come out of order, and the subscriber field under another name', async () => {
  const { retrieve, column } = await openAccount();
  const ordinals = await column(
    'DataExtensionField',
    'Ordinal',
    where('DataExtension.CustomerKey', 'equals', 'guests-key'),
  );
  expect(ordinals.join('')).toBe('543210');
  const { Results } = await retrieve('DataExtension', ['SendableSubscriberField.Name', 'Name']);
  expect(Results).toEqual([
    { Name: 'Guests', SendableSubscriberField: { Name: '_SubscriberKey' } },
    { Name: 'Log' },
  ]);
});

test('a filter on any column follows later changes', async () => {
  const { cloud, column } = await openAccount();
  const ids = (...filter) => column('DataExtensionObject[Guests]', 'Id', where(...filter));
  cloud.putRows('Guests', [
    { Id: 'a', Note: 'x', Visits: 9 },
    { Id: 'b', Note: 'X', Visits: 10 },
    { Id: 'c' },
  ]);
  expect(await ids('Note', 'equals', 'x')).toEqual(['a', 'b']);
  expect(await ids('Visits', 'greaterThan', '9')).toEqual(['b']);
  expect(await ids('Visits', 'isNull')).toEqual(['c']);
  cloud.putRows('Guests', [
    { Id: 'a', Note: 'y' },
    { Id: 'c', Note: 'x' },
  ]);
  cloud.deleteRow('Guests', { Id: 'b' });
  expect(await ids('Note', 'IN', 'x', 'z')).toEqual(['c']);
});
