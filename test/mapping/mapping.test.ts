import { describe, expect, it, vi } from 'vitest';
import { FUNCTIONS } from '../../shared/mapping/functions.ts';
import { compileMapping, findSyntaxProblems } from '../../shared/mapping/mapping.ts';
import { mappingOf, record, resultOf, syntaxMessages } from './sample.ts';

describe('a mapping', () => {
  it('gives every field in the order of the config, constants and nulls included', () => {
    const fields = { B: 'LastName', A: { value: 'Web' }, C: 'Missing', D: { value: null } };
    const mapped = compileMapping({ fields }).apply(record);
    expect(JSON.stringify(mapped.record)).toBe('{"B":"Okafor","A":"Web","C":null,"D":null}');
  });

  it('keeps nothing from one record to the next', () => {
    const mapping = mappingOf('all.Tag.map(t, t + Name)');
    const first = mapping.apply({ all: { Tag: ['a'] }, Name: '1' });
    expect(mapping.apply({}).record).toEqual({ Out: null });
    expect(first.record).toEqual({ Out: ['a1'] });
  });

  it.each([
    [true, 'failed'],
    [false, 'filtered'],
    [null, 'filtered'],
  ])('runs the fields only behind a true filter: %s', (Active, outcome) => {
    expect(compileMapping({ filter: 'Active', fields: { A: '1 / 0' } }).apply({ Active }).outcome).toBe(
      outcome,
    );
  });

  it.each(['Age > 18', 'Age'])('fails, and does not filter out, a record that %s cannot judge', (filter) => {
    const mapped = compileMapping({ filter, fields: {} }).apply({ Age: 'unknown' });
    expect(mapped).toEqual({ outcome: 'failed', message: expect.stringContaining('text') });
  });

  it('reports each faulty expression by its field, and refuses to compile', () => {
    const rules = { filter: 'A ==', fields: { Good: 'A', Bad: 'nope(A)' } };
    expect(findSyntaxProblems(rules).map(({ field }) => field)).toEqual([undefined, 'Bad']);
    expect(() => compileMapping(rules)).toThrow(/filter: .*\nBad: /);
  });
});

describe('values', () => {
  it.each([
    ['constructor', null],
    ['Email.toString', null],
    ['Email["__proto__"]', null],
    ["{'a': 1}['constructor']", null],
    ["{'__proto__': 1}['__proto__']", 1],
    ['all.Tag[-1]', null],
    ['all.Tag[int(Rank)]', null],
    ['Missing + all.Tag', ['vip', 'donor']],
    ["'a' in Missing", false],
    ['-Rank', null],
    ['Age * 0 * -1', 0],
    ['size(all.Tag) == 2.0 && 1u == 1 && 0x10 == 16', true],
    ["all.Tag == ['vip', 'donor'] && {'a': [1]} == {'a': [1]}", true],
    ["{1: 'one', true: 'yes'}[Age - 40]", 'one'],
    ["{'a': 1, 'b': 2}.map(key, key)", ['a', 'b']],
    ['[1, 2].map(x, [10].map(x, x + 1)[0] + x)', [12, 13]],
    ['cel.bind(a, cel.bind(b, 1, b + 1), cel.bind(b, 5, a + b))', 7],
    ["Email.?Missing.orValue('none')", 'none'],
    ['default(Age, 1 / 0)', 41],
    ['default(false, true) || default(0, 1) == 1', false],
    ["'a😀b'.substring(1, 2) + string('😀b'.indexOf('b'))", '😀1'],
    ["'a.b'.replace('.', '$&')", 'a$&b'],
    [String.raw`'a-b'.matches(r'^a\-b$') && 'a-b'.matches(r'^[a\-c]+b$')`, true],
    ["title('élan ÉCOLE 3rd')", 'Élan École 3rd'],
    ['round(-2.5)', -3],
    ["addDays('2024-02-28', 1)", '2024-02-29'],
    ["parseDate('9 MARCH 1985', 'd MMMM yyyy')", '1985-03-09'],
    ["timestamp('2024-01-01 10:00:00+0530')", '2024-01-01T04:30:00.000Z'],
  ])('%s gives %j', (expression, value) => {
    expect(resultOf(expression)).toEqual(value);
  });

  const literals = { regex: "'a'", zone: "'UTC'", dateFormat: "'yyyy'", dateSyntax: "'yyyyMMdd'" };
  const callOf = (name) => `${name}(${FUNCTIONS.get(name).takes.map((kind) => literals[kind] ?? 'X')})`;

  it.each([...FUNCTIONS.keys()])('%s passes null through, and quotes no value when it fails', (name) => {
    expect(resultOf(callOf(name), { X: null })).toBeNull();
    for (const X of ['private', 77777.5, ['private', {}], { private: 1 }]) {
      expect(resultOf(callOf(name), { X })?.message ?? '').not.toMatch(
        /private|77777|could not be evaluated/,
      );
    }
  });

  it.each([
    ['Email', 'Name one of its members'],
    ['all.Tag.length', 'not a list'],
    ['Email == Phone', 'Cannot compare'],
    ["'Email' in Email", 'needs a list'],
    ['LastName + Age', 'Cannot add text and a number'],
    ['all.Tag[0.5]', 'whole number'],
    ["date('2023-02-29')", 'not a real date'],
    ["parseDate('31/04/2024', 'dd/MM/yyyy')", 'not a real date'],
    ['addDays(DoB, 9999999)', 'outside the years'],
    ["number('1,234')", 'not a number'],
    ["number('9007199254740993')", 'too large'],
  ])('%s fails the record', (expression, message) => {
    expect(resultOf(expression)).toEqual({
      outcome: 'failed',
      field: 'Out',
      message: expect.stringContaining(message),
    });
  });

  it('copies and orders an integer that is too large for a double, and never computes with it', () => {
    const scope = { Big: '9007199254740993', Bigger: '10000000000000001' };
    expect(resultOf('[Big, Big > 18, Big < Bigger]', scope)).toEqual(['9007199254740993', true, true]);
    for (const expression of ['Big + 1', 'Big + Bigger', 'Big * 2']) {
      expect(resultOf(expression, scope).message).toContain('too large');
    }
  });

  it.each(['Pacific/Kiritimati', 'America/Los_Angeles'])(
    'gives the same dates on a machine in %s',
    (zone) => {
      vi.stubEnv('TZ', zone);
      const dates = resultOf(
        "[addDays('2024-03-10', 1), formatDate(DoB, 'd'), timestamp('2024-03-10T02:30')]",
      );
      vi.unstubAllEnvs();
      expect(dates).toEqual(['2024-03-11', '9', '2024-03-10T02:30:00.000Z']);
    },
  );
});

describe('an expression that is wrong for any source', () => {
  it.each([
    ['', 'is empty'],
    ['FirstName +', 'ends too early'],
    ['A == 1 and B == 2', '&&'],
    ['upper(A', 'Expected a closing ).'],
    ['A[0)', 'Unexpected ) at character 4 of the expression. Expected a closing ].'],
    ['Trade Show', '{ value: TEXT }'],
    ['A == ‘x’', 'curly quote'],
    [String.raw`A.matches('\d')`, "r'...'"],
    ["A.matches('(')", 'not a valid regular expression'],
    ['A.matches(B)', 'written out in quotes'],
    ["formatDate(A, 'YYYY')", 'has no YYYY'],
    ["parseDate(A, 'MM/dd')", 'needs a year'],
    ["date(A, 'Mars/Olympus')", 'not a time zone'],
    ['truncate(A)', 'takes text, then a whole number'],
    ['now()', 'cannot read the clock'],
    ['constructor(A)', 'no function constructor'],
    ['A.filter(B > 1)', 'LIST.filter(name, expression)'],
    ["{M: 'Male'}[A]", 'must be constants'],
    ["{'M': 1, 'M': 2}[A]", 'twice'],
    ["{'M': 1}", 'A field needs a value'],
    ['A == 9007199254740993', 'too large'],
    ['00123', 'leading zero'],
    ['2024-12-31', '{ value:'],
    ['DoB > 2024-12-31', 'in quotes'],
    ["'x' + 1", 'Cannot add'],
  ])('%s is refused', (expression, message) => {
    expect(syntaxMessages(expression)).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    ['length', `'${'a'.repeat(20_000)}'`, 'longer than'],
    ['brackets', `${'('.repeat(5000)}A${')'.repeat(5000)}`, 'levels deep'],
    ['negations', `${'!'.repeat(19_000)}A`, 'levels deep'],
    ['terms', `${'A+'.repeat(9000)}A`, 'levels deep'],
  ])('is refused past the limit on %s', (_, expression, message) => {
    expect(syntaxMessages(expression)).toEqual([expect.stringContaining(message)]);
  });
});
