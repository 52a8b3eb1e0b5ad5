import { describe, expect, it } from 'vitest';
import { imported } from '../files.ts';
import { apply, edits, entries, entry, FIELDS, NAME, RECORD, saved, withEntries } from './edits.ts';

const withAndWithoutDescribe = (one) => [{}, saved()].map((options) => apply(imported([one], options)));

describe('a value from Salesforce, imported with or without its describe', () => {
  it.each([
    ['LastName', "O'Neil"],
    ['MiddleName', null],
    ['Id', RECORD.Id],
    ["='00123'", '00123'],
    ["=source('Age__c')", 41],
    ['=source(MiddleName, FirstName)', 'Ada'],
    ['=source(FirstName, MiddleName, LastName).get(3)', "O'Neil"],
    ['=source(MiddleName, FirstName).get(1)', null],
    ["=source(Email, LastName).split('@').getExt(2)", "O'Neil"],
    ['=source(FirstName).getExt(2).defaultTo(None)', 'None'],
    ['=source(MiddleName).defaultTo(n/a)', 'n/a'],
    ['=source(FirstName).defaultTo(n/a)', 'Ada'],
    ['=source(DoNotCall).compare(true, No, Yes)', 'No'],
    ['=source(Age__c).compare(40, A).compare(41, B).defaultTo(C)', 'B'],
    ['=source(FirstName).equals(Age__c, 41)', 'Ada'],
    ['=source(FirstName).equals(Age__c, 41).notEquals(DoNotCall, true)', null],
    ["=source(FirstName, LastName).notEquals(MiddleName, x).join('-')", "Ada-O'Neil"],
    ["=source(FirstName, MiddleName, Age__c).join(' ')", 'Ada 41'],
    ["=source(MiddleName, MiddleName).join(' ')", null],
    ["=source(Birthdate).split('-').get(2)", '03'],
    ["=source(Age__c).concat('(', ')')", '(41)'],
    ["=source(MiddleName).concat('Dr ', '')", null],
    ["=source(FirstName, MiddleName, Age__c).concat('<', '>').join('')", '<Ada><41>'],
  ])('%s gives %j', (value, result) => {
    const records = withAndWithoutDescribe(withEntries(entry('X', value))).map(({ record }) => record.X);
    expect(records).toEqual([result, result]);
  });

  it("takes from the describe a name's case, and that a multi-select picklist is one text", () => {
    const attributes = { A: 'firstname', B: 'Tags__c', C: "=source(Tags__c).split(';').get(2)" };
    const section = { attributeMapping: entries(attributes), filter: 'isNotEmpty(Tags__c)' };
    const { record } = apply(imported([edits(section)], saved()));
    expect(record).toMatchObject({ A: 'Ada', B: 'vip;donor', C: 'donor' });
  });

  it.each([
    [entry('X', '=uri()'), 'uri() works only from Reltio'],
    [entry('X', '=source(Email).lookupCode()'), 'lookupCode() works only'],
    [entry('X', '=source(Email).equalsLookup(Email, a)'), 'equalsLookup() works only'],
    [entry('X', 'Account.Name'), 'a field of another record'],
    [entry('X', 'First Name'), 'not the API name'],
    [entry('X', 'Emial'), 'Did you mean Email?'],
    [entry('X', 'Email', { filter: 'isEmpty(Email)' }), 'a filter and no sobject'],
    [entry('X', [{ Type: "='Work'", Number: '=uri()' }]), 'uri() works only'],
    [entry('X', Array(100).fill({ Number: 'Email' })), 'at most 99'],
    [entry('X.Y', [{ Z: 'Email' }], { compoundFieldName: 'A' }), 'A reference within'],
    [{ ...entry('X', []), value: [{ attributeMapping: [NAME] }] }, 'not a member of X'],
    [7, 'must be an object'],
  ])('that cannot be carried over costs its attribute alone: case %#', (faulty, reason) => {
    const { config, said, text } = imported([withEntries(faulty)], saved());
    expect(config.syncs['contact-edits'].fields).toEqual({ LastName: 'LastName' });
    expect(said.split('\n')[0]).toContain('left-out $[0].to_reltio.attributeMapping[1]');
    expect(said).toContain(reason);
    expect(text).toContain('TO DO: these fields were left out');
  });
});

describe('a filter on a Salesforce record', () => {
  it.each([
    ['', true],
    ["equals(FirstName, 'Ada')", true],
    ['equals(DoNotCall, false)', false],
    ['notEquals(Age__c, 41)', false],
    ['notEquals(MiddleName, Main Street)', true],
    ['in(Age__c, 40, 41)', true],
    ['In(MiddleName, a)', false],
    ['notIn(FirstName, Ada, Bo)', false],
    ['notin(MiddleName, a)', true],
    ['isEmpty(MiddleName)', true],
    ['isNotEmpty(MiddleName)', false],
    ['isEmpty(Email) OR equals(Birthdate, 1985-03-09) AND isNotEmpty(Email)', true],
    ['like(FirstName, Ada)', false],
  ])('%s is %j', (filter, passes) => {
    const outcomes = withAndWithoutDescribe(edits({ filter })).map(({ outcome }) => outcome === 'mapped');
    expect(outcomes).toEqual([passes, passes]);
  });

  it('holds back an inactive record where the describe has that field, and asks for the describe', () => {
    const fields = { ...FIELDS, IsInactive__c: ['boolean'] };
    const mapping = [edits({ filter: 'isNotEmpty(Email) OR isEmpty(Email)' })];
    const outcomeOf = (IsInactive__c) =>
      apply(imported(mapping, saved(fields)), fields, { ...RECORD, IsInactive__c }).outcome;
    expect([true, false].map(outcomeOf)).toEqual(['filtered', 'mapped']);
    expect(imported(mapping).said).toContain('whether the object has IsInactive__c');
  });
});
