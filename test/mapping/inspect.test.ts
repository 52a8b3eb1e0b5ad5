import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compileMapping } from '../../shared/mapping/mapping.ts';
import { mappingOf, prune, record, shape, shapeMessages, syntaxMessages } from './sample.ts';

function leaves({ members, usedAs }, path = []) {
  if (members.size === 0) return [path.join('.') + (usedAs ? `:${usedAs}` : '')];
  return [...members].flatMap(([name, inner]) => leaves(inner, [...path, name])).sort();
}

describe('reads', () => {
  it.each([
    ["all.Phone.filter(p, p.codes.Type == 'W')[0].Number", 'all.Phone.Number all.Phone.codes.Type'],
    ['all.Phone.map(p, p.all.Tag)', 'all.Phone.all.Tag'],
    ['all.A.map(a, a.B).map(b, b.C)', 'all.A.B.C'],
    ['cel.bind(x, A, x.B + x.C)', 'A.B A.C'],
    ['all.A.map(A, A.B) + [A.C]', 'A.C all.A.B'],
    ['(C ? A : B).X', 'A.X B.X C:boolean'],
    ['[A, B][0].X', 'A.X B.X'],
    ['(all.A + all.B + [C])[0].X', 'C.X all.A.X all.B.X'],
    ['default(A, B).X', 'A.X B.X'],
    ["{'a': A, 'b': B}[K].X", 'A.X B.X K'],
    ['row["Full Name"]', 'row.Full Name'],
    ['has(A.B)', 'A.B'],
    ['all.A[int(N)].X', 'N all.A.X'],
    ['A > 18 && B == true && !C && D in [1, 2]', 'A:number B:boolean C:boolean D:number'],
    ['[A + 1, B * C, default(D, 0) > 1, E + F]', 'A:number B:number C:number D:number E F'],
    ['[addDays(A, N), date(B)]', 'A:date B:datetime N:number'],
    ['all.A.exists(a, a > 1)', 'all.A:number'],
    ['default(A, 0) + B', 'A:number B:number'],
  ])('of %s are %s', (expression, paths) => {
    expect(leaves(mappingOf(expression).reads).join(' ')).toBe(paths);
  });

  it('cover the filter', () => {
    expect(leaves(compileMapping({ filter: 'A', fields: { X: 'B' } }).reads)).toEqual(['A:boolean', 'B']);
  });

  it.each([
    'row[A]',
    "row['a' + B]",
    "['a'].map(k, row[k])",
    "cel.bind(r, row, r[C ? 'a' : 0])",
    'default(A, B)[C]',
  ])('cannot be listed for %s, so it is refused', (expression) => {
    expect(syntaxMessages(expression)[0]).toContain('cannot be listed');
  });

  it('are found for 60 bindings that each use the last one twice', () => {
    const expression = `cel.bind(x, A, ${'cel.bind(x, default(x.B, x.B), '.repeat(60)}x${')'.repeat(61)}`;
    expect(leaves(mappingOf(expression).reads)).toEqual([`A${'.B'.repeat(60)}`]);
  });

  it('are enough: a record cut down to them maps as the whole one does', () => {
    const forms = {
      group: [
        'Phone',
        'Email',
        'v',
        '%groups[1]',
        'default(%group, %group)',
        '(%test ? %group : %group)',
        "{'vip': %group}[%text]",
      ],
      groups: [
        'all.Phone',
        'all.Email',
        '[%group, %group]',
        '(%groups + %groups)',
        '%groups.filter(v, %test)',
        '%groups.map(v, %group)',
      ],
      text: [
        'Tag',
        'v.Number',
        '%group.Type',
        '%group["Email"]',
        '%group.codes.Type',
        '%groups.map(v, %text).join()',
        'cel.bind(v, %group, %text)',
      ],
      test: [
        'Active',
        'has(v.Type)',
        "%text > 'G'",
        'has(%group)',
        '%groups.exists(v, %test)',
        'size(%groups) > 1',
      ],
    };
    const mapped = [];
    const property = fc.property(fc.array(fc.nat(), { minLength: 80, maxLength: 80 }), (picks) => {
      const grow = (kind, depth) => {
        const options = depth > 4 ? forms[kind].filter((form) => !form.includes('%')) : forms[kind];
        return options[(picks.pop() ?? 0) % options.length].replace(/%(\w+)/g, (_, inner) =>
          grow(inner, depth + 1),
        );
      };
      const mapping = mappingOf(grow('text', 0));
      const whole = mapping.apply(record);
      expect(mapping.apply(prune(record, mapping.reads))).toEqual(whole);
      mapped.push(whole.record.Out);
    });
    fc.assert(property, { seed: 5, numRuns: 1000 });
    expect(mapped.filter((value) => value !== null).length).toBeGreaterThan(300);
  });
});

describe('check', () => {
  it.each([
    ['Email.Emial', 'no Email.Emial. Did you mean Email?'],
    ["all.Phone.filter(p, p.Typ == 'W')[0].Number", 'no all.Phone[].Typ. Did you mean Type?'],
    ['lastname.upper().trim()', 'Did you mean LastName?'],
    ['has(Nickname)', 'no Nickname.'],
    ['constructor', 'no constructor.'],
    ['default(Phone, Email).Number', 'no Email.Number.'],
    ['all.Phone', 'all.Phone[].Type, all.Phone[].Number'],
    ["Email + '!'", 'Email.Email'],
    ["all.Phone.join(',')", 'list of single values'],
    ['LastName.First', 'no member First in LastName (text)'],
    ['Phone[0].Number', 'An index needs a list or a map, not Phone (a group)'],
    ["Phone.exists(p, p.Type == 'W')", 'exists() needs a list'],
    ['Status == true', 'Status (text) cannot be compared with true'],
    ['Status > 18', 'Status (text) cannot be compared with 18'],
    ["Active != 'true'", 'Leave out the quotes'],
    ["Age in ['18']", 'cannot be compared'],
    ["{'1': 'a'}[Age]", 'cannot be compared'],
    ["all.Tag == 'vip'", 'all.Tag[0]'],
    ["DoB < '01/02/2000'", 'YYYY-MM-DD'],
    ["LastSeen == '2024-06-30'", 'date()'],
    ["LastSeen >= '2024-06-30T23:30:00Z'", 'timestamp()'],
    ['DoB + 1', 'addDays()'],
    ['Age.upper()', 'upper() needs text, not Age (a number)'],
  ])('tells once what is wrong with %s', (expression, message) => {
    expect(shapeMessages(expression)).toEqual([expect.stringContaining(message)]);
  });

  it.each(['Email == null', 'all.Phone == []', "LastSeen > '2024-01-01'", "default(Age, 'unknown')"])(
    'accepts %s',
    (expression) => {
      expect(shapeMessages(expression)).toEqual([]);
    },
  );

  it('names every faulty field, and a filter that is no condition', () => {
    const mapping = compileMapping({ filter: 'Status', fields: { A: 'Nope', B: 'LastName', C: 'Nope' } });
    expect(mapping.check(shape)).toEqual([
      { message: 'A condition needs true or false, not Status (text).' },
      { field: 'A', message: 'The source has no Nope.' },
      { field: 'C', message: 'The source has no Nope.' },
    ]);
  });

  it('follows a cyclic model only as far as the expression goes', () => {
    const node = {
      kind: 'group',
      names: ['Parent', 'Name'],
      member: (name) => (name === 'Parent' ? node : { kind: 'text' }),
    };
    expect(mappingOf('Parent.Parent.Parent.Name').check(node)).toEqual([]);
  });
});
