import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { connectors } from '../../shared/connectors/registry.ts';
import { Catalog } from '../../shared/engine/catalog.ts';
import { parseFilter, parseValue } from '../../shared/import/syntax.ts';
import { imported, item, mapped, withUris } from './files.ts';

const values = (...all) => all.map((value) => ({ value, ov: true }));
const coded = (value, lookupCode) => [{ value, lookupCode, ov: true }];
const phone = (type, code, ...numbers) => ({
  Type: coded(type, code),
  Number: values(...numbers),
  Rank: values(numbers.length),
});

const ENTITY = {
  uri: 'entities/1aB2cD3',
  type: 'configuration/entityTypes/Contact',
  attributes: {
    FirstName: values('Ada'),
    LastName: [{ value: 'Old', ov: false }, ...values("O'Neil")],
    Alias: values('a.b', 'c.d'),
    Gender: coded('Female', 'F'),
    Language: [...coded('German', 'de'), ...values('Frisian'), ...coded('English', 'en')],
    Age: values('41'),
    Active: values('true'),
    Born: values('1985-03-09'),
    'Tax-Id': values('T1'),
    meta: values('own'),
    Phone: values(phone('Home', 'H', '100', '101'), phone('Office', 'O', '200'), phone('Office', 'O', '300')),
    Address: values({ City: values('Leeds'), Zip: values({ Zip5: values('01234') }) }),
  },
};

const typed = (types) =>
  Object.entries(types).map(([name, type]) =>
    typeof type === 'string' ? { name, type } : { name, type: 'Nested', attributes: typed(type) },
  );
const texts = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'String']));

function tenant(number, boolean, date) {
  const attributes = typed({
    ...texts('FirstName MiddleName LastName Alias Gender Language Tax-Id meta'),
    Age: number,
    Active: boolean,
    Born: date,
    Phone: { ...texts('Type Number Extension'), Rank: number },
    Address: { City: 'String', Zip: texts('Zip5') },
  });
  return { entityTypes: [{ uri: ENTITY.type, attributes }] };
}
const TYPED = tenant('Int', 'Boolean', 'Date');
const ALL_TEXT = tenant('String', 'String', 'String');

function apply({ config }, configuration) {
  const catalog = new Catalog(config, connectors);
  const sync = catalog.syncs.get('contact');
  const source = catalog.sourceConnector('mdm');
  expect(source.schema(sync, { configuration }).problems).toEqual([]);
  const [{ scope }] = source.samples(catalog.connection('mdm'), sync, { configuration }).read(ENTITY);
  return sync.mapping.apply(scope);
}

/** Imported with no model and run on either, and imported with the model that it runs on. */
function inEveryTenant(toSalesforce) {
  const blind = imported([item(toSalesforce)]);
  expect(blind.said).not.toContain('left-out');
  const informed = imported([item(toSalesforce)], { configuration: TYPED });
  return [apply(blind, TYPED), apply(blind, ALL_TEXT), apply(informed, TYPED)];
}

const withValue = (value) => ({ attributeMapping: mapped({ LastName: '@LastName', X: value }) });
const thrice = (value) => [value, value, value];

describe('a value, whatever types the tenant has', () => {
  it.each([
    ['@LastName', "O'Neil"],
    ['@MiddleName', null],
    ['@Phone.Number', '100'],
    ['configuration/entityTypes/Contact/attributes/Phone/Number', '100'],
    ['@Address.Zip.Zip5', '01234'],
    ['configuration/entityTypes/Organization/attributes/Phone/attributes/Number', '100'],
    ['@Tax-Id', 'T1'],
    ['@meta', 'own'],
    ["='00123'", '00123'],
    ["='a: #b'", 'a: #b'],
    ['=uri()', 'entities/1aB2cD3'],
    ["=uri().split('/').get(2)", '1aB2cD3'],
    ['=source(@Alias)', 'a.b'],
    ['=source(@MiddleName, @FirstName)', 'Ada'],
    ['=source(@Alias).get(2)', 'c.d'],
    ['=source(@Phone.Number).get(3)', '200'],
    ['=source(@Alias).getExt(2)', 'c.d'],
    ['=source(@Alias).getExt(3)', null],
    ["=source(@Alias).split('.').getExt(2)", 'c.d'],
    ['=source(@Alias).getExt(3).defaultTo(No Name: n/a)', 'No Name: n/a'],
    ['=source(@FirstName).defaultTo(x)', 'Ada'],
    ["=source(@MiddleName).defaultTo(x).join(',')", 'x'],
    ["=source(@Alias).defaultTo(x).join(',')", 'a.b,c.d'],
    ["=source(@LastName).compare(O'Neil, yes, no)", 'yes'],
    ['=source(@Age).compare(41, yes, no)', 'yes'],
    ['=source(@Active).compare(false, yes, no)', 'no'],
    ['=source(@MiddleName).compare(x, yes, no)', 'no'],
    ['=source(@Age).compare(41, A).compare(42, B).compare(41, C).defaultTo(D)', 'A'],
    ['=source(@Gender).compare(Male, 1).compare(Other, 2).defaultTo(3)', '3'],
    ['=source(@Gender).compare(Male, 1).compare(Other, 2, 9)', '9'],
    ['=source(@Phone.Number).equals(@Phone.Type, Office)', '200'],
    ['=source(@Phone.Number).equals(@Phone.Type, Fax)', null],
    ["=source(@Phone.Number).equals(@Phone.Type, 'Office').get(2)", '300'],
    ['=source(@Phone.Number).notEquals(@Phone.Type, Home)', '200'],
    ['=source(@Phone.Number).equals(@Phone.Rank, 1).notEquals(@Phone.Number, 200)', '300'],
    ['=source(@Phone.Number).equalsLookup(@Phone.Type, O)', '200'],
    ["=source(@Phone.Number).notEqualsLookup(@Phone.Type, O).join('+')", '100+101'],
    ["=source(@Phone.Number).split('0').equals(@Phone.Type, Office)", '2'],
    ['=source(@Address.Zip.Zip5).equals(@Address.City, Leeds)', '01234'],
    ['=source(@FirstName).equals(@Active, false)', null],
    ["=source(@Alias).equals(@Age, 41).join('')", 'a.bc.d'],
    ['=source(@Alias).notEquals(@Alias, a.b)', 'c.d'],
    ['=source(@Gender).equalsLookup(@Gender, F)', 'Female'],
    ['=source(@Gender).lookupCode()', 'F'],
    ["=source(@Language).lookupCode().join(';')", 'en;de'],
    ['=source(@Language).lookupCode().get(2)', 'de'],
    ["=source(@Phone.Type).lookupCode().join(';')", 'H;O;O'],
    ['=source(@Phone.Type).get(2).lookupCode()', 'O'],
    ["=source(@FirstName, @MiddleName, @Age).join(', ')", 'Ada, 41'],
    ["=source(@MiddleName).join(',')", null],
    ["=source(@Alias).split('.').join(' ')", 'a b c d'],
    ["=source(@Born).split('-').get(2)", '03'],
    ["=source(@Age).concat('(', ')')", '(41)'],
    ["=source(@MiddleName).concat('Dr ', '')", null],
    ["=source(@Alias).concat(<, >).join('')", '<a.b><c.d>'],
    ["=source(@Phone.Number).equals(@Phone.Type, Office).concat('+', '')", '+200'],
    [" = source( @MiddleName ) .defaultTo('it's \\ \n ') ", "it's \\ \n "],
  ])('%s gives %j', (value, result) => {
    expect(inEveryTenant(withValue(value)).map(({ record }) => record.X)).toEqual(thrice(result));
  });

  it.each([
    ['@LastName', 'LastName', 'LastName'],
    [
      '=source(@Phone.Number).equals(@Phone.Type, Office)',
      "all.Phone.filter(p, p.Type == 'Office')[0].Number",
      "all.Phone.filter(p, p.Type == 'Office')[0].Number",
    ],
    ['=source(@Age).compare(41, a, b)', "string(Age) == '41' ? 'a' : 'b'", "Age == 41 ? 'a' : 'b'"],
  ])('%s is written plainly, and more so with a saved model', (value, ...rules) => {
    const written = [undefined, TYPED].map((configuration) =>
      imported([item(withValue(value))], { configuration }),
    );
    expect(written.map(({ config }) => config.syncs.contact.fields.X)).toEqual(rules);
  });

  it.each([
    ['Web', 'Web is not the URI of an attribute'],
    ["concat(source('A'), ' ', source('B'))", 'is not the URI of an attribute'],
    ["=concat(source('A'), 'x')", 'cannot be an argument'],
    ["='a' + 'b'", 'cannot be joined'],
    ['=source(@Alias).upper()', 'no function upper()'],
    ['=source(@Alias).get(0)', 'a position from 1'],
    ['=source(@Alias).join(,)', 'must be in quotes'],
    ['=source(@Alias).join(‘,’)', 'a straight quote'],
    ['=source(@Alias', 'a closing )'],
    ["=source(@Alias).join('').equals(@Age, 1)", 'equals() comes after'],
    ['@LastNmae', 'Did you mean LastName?'],
    ['@Phone', 'Name one of its members'],
    [`=source(@Alias)${'.get(1)'.repeat(5000)}`, 'longer than'],
  ])('that cannot be carried over costs its field alone: case %#', (value, reason) => {
    const { config, said, text } = imported([item(withValue(value))], { configuration: TYPED });
    expect(config.syncs.contact.fields).toEqual({ LastName: 'LastName' });
    expect(said.split('\n')[0]).toContain('left-out $[0].to_salesforce.attributeMapping[1].value');
    expect(said).toContain(reason);
    expect(text).toContain('left out: X');
  });
});

describe('a filter, whatever types the tenant has', () => {
  it.each([
    ['', true],
    ['equals(@Alias, a.b)', true],
    ['equals(@Alias, c.d)', false],
    ['notEquals(@Alias, c.d)', true],
    ['notEquals(@Age, 41)', false],
    ['notEquals(@MiddleName, x)', true],
    ['[equals(attributes.Active, True)]', true],
    ['equals(attributes.Address.Zip.Zip5, 01234)', true],
    ['equals(@Born, 1985-03-09)', true],
    ["in(@Alias, 'x', 'c.d')", true],
    ['In(@Age, 1, 2)', false],
    ['in(@Phone.Number, 101)', true],
    ['notIn(@Alias, a.b)', true],
    ['notin(@Alias, a.b, c.d)', false],
    ['notIn(@MiddleName, x)', false],
    ['isEmpty(@MiddleName)', true],
    ['isEmpty(@Phone)', false],
    ['isEmpty(@Phone.Extension)', true],
    ['isNotEmpty(@Address.Zip.Zip5)', true],
    ['isNotEmpty(@MiddleName)', false],
    ['equals(@Active, true) AND isEmpty(@Age)', false],
    ['equals(@Active, true) OR isEmpty(@Age) and isEmpty(@Alias)', true],
    ['(equals(@Active, true) OR isEmpty(@Age)) AND isEmpty(@Alias)', false],
    ['notEquals(@FirstName, Black AND White (UK))', true],
  ])('%s is %j', (filter, passes) => {
    const outcomes = inEveryTenant({ filter: withUris(filter) }).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(thrice(passes ? 'mapped' : 'filtered'));
  });

  it.each(['like(@Alias, a)', 'isEmpty(@Alias) XOR isEmpty(@Age)', 'equals(@Alias)', '('.repeat(50)])(
    'passes nothing when it cannot be carried over: %s',
    (filter) => {
      const result = imported([item({ filter: withUris(filter) })]);
      expect(apply(result, TYPED).outcome).toBe('filtered');
      expect(result.said).toContain('left-out $[0].to_salesforce.filter');
    },
  );
});

describe('a guess at what the connector does', () => {
  it.each([
    [withValue('=source(@Age).compare(1, a)'), 'read as a switch'],
    [withValue('=source(@Age).concat(a, b)'), 'a space beside'],
    [withValue('=source(@Age).compare(1.0, a, b)'), 'compared as text'],
    [withValue('configuration/entityTypes/HCP/attributes/Age'), 'names another type'],
    [{ filter: withUris('isEmpty(@A) OR isEmpty(@B) AND isEmpty(@C)') }, 'AND was taken first'],
  ])('is reported: case %#', (section, doubt) => {
    expect(imported([item(section)]).said).toMatch(new RegExp(`check \\$\\[0\\]\\.to_salesforce.*${doubt}`));
  });
});

describe('the syntax', () => {
  it('is also read with the fields of Salesforce as arguments', () => {
    expect(parseValue("=source(FirstName, 'LastName').join(' ')")).toMatchObject({
      start: { name: 'source', args: [{ text: 'FirstName' }, { text: 'LastName' }] },
      steps: [{ name: 'join', args: [{ text: ' ' }] }],
    });
    expect(parseFilter('equals(Street, Main Street)')).toMatchObject({
      call: { args: [{ text: 'Street' }, { text: 'Main Street' }] },
    });
  });

  it('carries any quoted text to the field unchanged', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a \'"\\#:{*&\n\t\u0000\u2028é😀') });
    const property = fc.property(text, (constant) => {
      const result = imported([item(withValue(`=source(@MiddleName).defaultTo('${constant}')`))]);
      expect(apply(result, TYPED).record.X).toBe(constant);
    });
    fc.assert(property, { seed: 3, numRuns: 40 });
  });
});
