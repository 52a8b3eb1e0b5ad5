import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { labelOf, nameColumns, plainName } from '../../../shared/connectors/data360/names.ts';

const columnsOf = (names) => [...names].map(([field, name]) => ({ name, label: labelOf(field) }));

describe("a Data 360 column's name", () => {
  it.each([
    ['First Name', /^First_Name$/],
    [' e-mail (work)! ', /^e_mail_work$/],
    ['a__b', /^a_b$/],
    ['1st Address', /^Field_1st_Address$/],
    ['住所', /^Field_\d{11}$/],
    ['version', /^version1$/],
    ['Version', /^Version1$/],
    ['row count', /^row_count1$/],
    ['x'.repeat(39), /^x{39}$/],
    ['x'.repeat(40), /^x{27}_\d{11}$/],
    [`${'x'.repeat(26)} ${'y'.repeat(20)}`, /^x{26}_\d{11}$/],
  ])('for %j is %s', (field, name) => {
    expect(plainName(field)).toMatch(name);
  });

  it('never changes its hash, since the column cannot be renamed', () => {
    const long = 'Preferred Contact Channel For Marketing Messages';
    expect(['住所', long].map(plainName)).toEqual([
      'Field_53719278468',
      'Preferred_Contact_Channel_F_22067838446',
    ]);
  });

  it('gains a number in a collision, where the field that needs no change keeps its own', () => {
    const names = nameColumns(['First Name', 'first-name', 'First_Name', 'First_Name1'], []);
    expect(Object.fromEntries(names)).toEqual({
      First_Name: 'First_Name',
      First_Name1: 'First_Name1',
      'First Name': 'First_Name2',
      'first-name': 'first_name3',
    });
  });

  it("is an existing column's, as that is spelt, but never one that only shares its label", () => {
    const existing = [
      { name: 'e-mail', label: 'Phone' },
      { name: 'first_name', label: 'Given name' },
    ];
    const names = nameColumns(['e-mail', 'First Name', 'Phone'], existing);
    expect(Object.fromEntries(names)).toEqual({
      'e-mail': 'e-mail',
      'First Name': 'first_name',
      Phone: 'Phone',
    });
  });

  it('is valid and unique, and stays put when fields are added or reordered', () => {
    const part = fc.constantFrom('a', 'A', ' ', '_', '1', 'é', 'version', 'x'.repeat(37));
    const fields = fc.uniqueArray(fc.string({ unit: part, maxLength: 4 }), { minLength: 2, maxLength: 14 });
    const property = fc.property(fields, (all) => {
      const before = nameColumns(all.slice(0, all.length / 2), []);
      const after = nameColumns(all.toReversed(), columnsOf(before));
      expect(new Map([...after, ...before])).toEqual(after);
      expect(nameColumns(all, columnsOf(after))).toEqual(after);
      expect(new Set([...after.values()].map((name) => name.toLowerCase())).size).toBe(all.length);
      for (const name of after.values()) expect(name).toMatch(/^(?=.{1,39}$)[A-Za-z](_?[A-Za-z\d])*$/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
