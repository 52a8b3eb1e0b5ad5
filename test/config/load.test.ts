import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { loadConfig, parseConfig } from '../../shared/config/load.ts';
import { temporaryFolder } from './files.ts';
import { problemsOf } from './problems.ts';

const VALID = `name: acme
connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/T1/
    secret: goldline/reltio
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: goldline/crm }
syncs:
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: crm, object: Contact, externalId: Key__c }
    mode: live
    fields:
      LastName: LastName
      Title: Title
`;

const withTitle = (value) => VALID.replace('Title: Title', () => `Title: ${value}`);
const only = (text) => [expect.stringContaining(text)];

function withSecondSync(to, connection = '') {
  const sync = `  more: { from: { entityType: Contact, connection: mdm }, to: ${to}, fields: { A: A } }\n`;
  return VALID.replace('syncs:', `${connection}syncs:`) + sync;
}

describe('a valid config', () => {
  it('gains names and defaults, and is plain JSON', () => {
    const config = parseConfig(VALID);
    expect(config).toMatchObject({
      name: 'acme',
      schemas: 'schemas',
      connections: {
        mdm: { name: 'mdm', tenantUrl: 'https://tenant.example.com/reltio/api/T1', maxRetries: 4 },
      },
      syncs: {
        contacts: { name: 'contacts', onDelete: 'delete', to: { connection: 'crm', object: 'Contact' } },
      },
    });
    expect(JSON.parse(JSON.stringify(config))).toStrictEqual(config);
  });

  it('reads the same with a byte order mark, CRLF and a document marker', () => {
    expect(parseConfig(`\uFEFF---\n${VALID}`.replaceAll('\n', '\r\n'))).toEqual(parseConfig(VALID));
  });

  it('shares fields through an anchor and a merge', () => {
    const text = withSecondSync('{ connection: crm, object: Lead }').replace(
      'fields:\n',
      'fields: &person\n',
    );
    const { syncs } = parseConfig(text.replace('{ A: A }', '{ <<: *person, Title: Role }'));
    expect(syncs.more.fields).toEqual({ LastName: 'LastName', Title: 'Role' });
  });

  it.each([
    ["{ value: '00123' }", { value: '00123' }],
    ['{ value: NO }', { value: 'NO' }],
    ['{ value: 2024-12-31 }', { value: '2024-12-31' }],
    ['{ value: -1.5 }', { value: -1.5 }],
    ["Title + 's' # the job's name", "Title + 's'"],
    ['"!Active"', '!Active'],
    [">-\n        A ? 'x' : 'y'", "A ? 'x' : 'y'"],
  ])('reads the field %s', (written, rule) => {
    expect(parseConfig(withTitle(written)).syncs.contacts.fields.Title).toEqual(rule);
  });
});

describe('one slip gives one problem, with its line, key and remedy', () => {
  it.each([
    ['tenantUrl', 'tenantURL', '5: connections.mdm.tenantURL: is not a known key. Did you mean tenantUrl?'],
    ['syncs:', 'sync:', '8: sync: is not a known key. Did you mean syncs?'],
    [
      'externalId',
      'externalID',
      '11: syncs.contacts.to.externalID: is not a known key. Did you mean externalId?',
    ],
    [
      'mode: live',
      'brake: { deletes: 1 }',
      '12: syncs.contacts.brake.deletes: is not a known key. Use one of: deletesPerHour',
    ],
    [
      'type: reltio',
      'type: relito',
      '4: connections.mdm.type: There is no type relito. Did you mean reltio?',
    ],
    ['type: reltio', 'typ: reltio', '4: connections.mdm.typ: is not a known key. Did you mean type?'],
    ['    type: reltio\n', '', '3: connections.mdm.type: is missing. Use one of: reltio, salesforce'],
    ['    secret: goldline/reltio\n', '', '3: connections.mdm.secret: is missing. Name of the secret'],
    [
      'connection: mdm',
      'connection: constructor',
      'There is no connection constructor. Use one of: mdm, crm.',
    ],
    [
      'connection: mdm',
      'connection: [mdm]',
      '10: syncs.contacts.from.connection: must be a name. Use one of: mdm, crm.',
    ],
    [
      'connection: mdm, entityType: Contact',
      'connection: crm',
      'from.object: is missing. The sObject to read.',
    ],
    [
      'mode: live',
      'mode: shadw',
      '12: syncs.contacts.mode: must be live, shadow, or paused. Did you mean shadow?',
    ],
    ['mode: live', 'mode:', 'mode: is empty. It must be live'],
    ['mode: live', 'onDelete: kep', 'must be keep, delete, or a section of keys. Did you mean keep?'],
    ['mode: live', 'onDelete: { sett: { A: 1 } }', 'onDelete.sett: is not a known key. Did you mean set?'],
    ['mode: live', 'filter: true', '12: syncs.contacts.filter: must be an expression'],
    ['mode: live', "filter: A = 'x'", '12: syncs.contacts.filter: Unexpected ='],
    ['mode: live', 'filter: !Active', '12: syncs.contacts.filter: YAML reads a leading ! as a tag'],
    ['mode: live', 'brake: { deletesPerHour: -1 }', 'must be at least 0.'],
    ['crm }', 'crm, shards: 65 }', '7: connections.crm.shards: must be at most 64.'],
    ['crm }', 'crm, assignmentRules: yes }', 'must be true or false.'],
    ['goldline/reltio', '12345', 'must be text. Put it in quotes.'],
    ['https://crm', 'http://crm', 'loginUrl: must be an https:// address'],
    ['name: acme', 'name: acme_prod', '1: name: must start with a letter'],
    ['contacts:', 'a|b:', '9: syncs.a|b: must start with a letter'],
    ['contacts:', 'constructor:', 'is a reserved word'],
    ['name: acme', 'name: acme\n__proto__: {}', '2: __proto__: cannot be used as a key.'],
    ['Title:', '__proto__:', 'cannot be used as a key.'],
    ['Title:', 'LastName:', '15: syncs.contacts.fields.LastName: appears twice; the first is on line 14.'],
    ['Title:', 'lastname:', '15: syncs.contacts.fields.lastname: is the same target field as LastName.'],
    ['Title:', 'KEY__c:', '15: syncs.contacts.fields.KEY__c: identifies the record'],
    [
      'mode: live',
      'onFilterExit: { set: { Key__c: null } }',
      'onFilterExit.set.Key__c: identifies the record',
    ],
    ['mode: live', 'onDelete: { set: { Zip: 01234 } }', 'YAML reads 01234 as the number 1234.'],
    ['    mode', '\tmode', 'YAML does not allow tabs'],
    ['      Title', '       Title', 'indentation'],
    ['    mode', '\u00a0\u00a0\u00a0\u00a0mode', 'non-breaking space'],
    ['Title: Title\n', 'Title: Title\n---\nname: b', 'second YAML document'],
  ])('%j as %j', (right, wrong, problem) => {
    expect(problemsOf(VALID.replace(right, wrong))).toEqual(only(problem));
  });

  it.each([
    ['5', 'write { value: 5 }'],
    ['false', 'write { value: false }'],
    ['00123', "{ value: '00123' }"],
    ['', 'write { value: null }'],
    ['{ value: 00123 }', 'put it in quotes'],
    ['{ value: +15550100 }', 'put it in quotes'],
    ['{ valeu: Web }', 'Did you mean value?'],
    ['{ value: [a] }', 'must be text, a number'],
    ['uper(Title)', 'Did you mean upper?'],
    ["A ? 'x' : 'y'", 'double quotes'],
    ["'Dr. ' + Title", 'double quotes'],
    ['"Dr. " + Title', 'double quotes'],
    ['!Active', 'double quotes'],
    ['! Active', 'double quotes'],
    ["!(A == 'x')", 'double quotes'],
    ["[A, B].join(' ')", 'double quotes'],
    ['[A, B]', 'double quotes'],
    ["{'M': 'Male'}[Gender]", 'double quotes'],
    ["{'M': 'Male'}", 'double quotes'],
    ["Title + ' #1'", 'start of a comment'],
    [String.raw`"Title.matches(r'\d')"`, 'backslash'],
    ['*Title', 'as an alias'],
  ])('the field %s', (written, advice) => {
    const problems = problemsOf(withTitle(written));
    expect(problems).toEqual(only(advice));
    expect(problems[0]).toMatch(/^15: syncs\.contacts\.fields\.Title/);
  });
});

describe('fields written inside { }', () => {
  it.each([
    ['{ A: A, B: all.B[0] }', 'fields.B: YAML cannot read this line'],
    ['{ A: default(X, Y) }', 'an expression with a comma needs quotes'],
  ])('get advice on quoting: %s', (fields, problem) => {
    expect(problemsOf(VALID.replace(/fields:.*/s, `fields: ${fields}`)).join()).toContain(problem);
  });
});

describe('syncs and connections that collide', () => {
  const org = (name, more = '') =>
    `  ${name}: { type: salesforce, loginUrl: https://eu.example.com, secret: eu${more} }\n`;

  it.each([
    ['one object of one org', '{ connection: crm, object: contact }', '', 'as the sync contacts'],
    [
      'two orgs under one crosswalk source',
      '{ connection: eu, object: Contact }',
      org('eu'),
      'crosswalkSource',
    ],
    [
      'names that differ by case and -',
      '{ connection: crm, object: Lead }',
      org('C-RM'),
      'differs from crm only',
    ],
  ])('are refused: %s', (_, to, connection, problem) => {
    expect(problemsOf(withSecondSync(to, connection))).toEqual(only(problem));
  });

  it('are not two orgs with a crosswalk source each, or two entity types in one object', () => {
    expect(
      problemsOf(withSecondSync('{ connection: eu, object: Contact }', org('eu', ', crosswalkSource: EU'))),
    ).toEqual([]);
    expect(
      problemsOf(withSecondSync('{ connection: crm, object: Contact }').replace('Contact', 'HCP')),
    ).toEqual([]);
  });
});

describe('the error', () => {
  it('lists all problems in the order of the file', () => {
    const text = `${withTitle('A +').replace('live', 'on').replace('tenantUrl', 'url')}name: again\n`;
    expect(problemsOf(text).map((problem) => problem.split(':')[0])).toEqual(['3', '5', '12', '15', '16']);
  });

  it('names the file, and gives the column', () => {
    const problems = [{ line: 11, column: 28, key: 'syncs.contacts.to.objet', message: expect.any(String) }];
    const message = 'prod.yaml:11: syncs.contacts.to.objet: is not a known key. Did you mean object?';
    expect(() => parseConfig(VALID.replace('object', 'objet'), 'prod.yaml')).toThrow(
      expect.objectContaining({ problems, message }),
    );
  });

  it('repeats no password that was pasted in', () => {
    const text = VALID.replace('goldline/reltio', '{ clientSecret: hunter2 }').replace(
      '//crm',
      '//me:hunter2@crm',
    );
    expect(problemsOf(text)).toHaveLength(2);
    expect(problemsOf(text).join()).not.toContain('hunter2');
  });

  it('passes no control character to the terminal', () => {
    expect(() => parseConfig(`${VALID}"\\e[2J": 1`)).toThrow('\\u{1b}[2J: is not a known key');
  });

  const multiplying = Array.from(
    { length: 12 },
    (_, at) => `a${at + 1}: &a${at + 1} [${`*a${at},`.repeat(9)}]`,
  );

  it.each([
    ['nothing', '', 'is empty'],
    ['only comments', '# to do\n', 'is empty'],
    ['a list', '- a', 'is not a config'],
    ['too many bytes', '#'.repeat(1_100_000), 'larger than 1 MB'],
    ['deep nesting', '['.repeat(20_000), 'levels deep'],
    ['too many aliases', `a: &a 1\nb: [${'*a,'.repeat(201)}]`, 'more than 200 aliases'],
    ['aliases that multiply', ['a0: &a0 x', ...multiplying].join('\n'), 'cannot be expanded'],
    ['a merge of itself', 'a: &a { <<: *a }', 'cannot be expanded'],
  ])('explains a file of %s', (_, text, problem) => {
    expect(problemsOf(text)).toEqual(only(problem));
  });

  it('is a ConfigError that says something, however the file is mistyped', () => {
    const signs = fc.constantFrom(
      '',
      '\n',
      ' ',
      ': ',
      '- ',
      '? ',
      '&a ',
      '*a',
      '{',
      '}',
      '[',
      ']',
      '"',
      '!',
      '#',
      '~',
      ',',
    );
    const edits = fc.array(fc.tuple(fc.nat(VALID.length), fc.nat(12), signs), { minLength: 1, maxLength: 3 });
    const property = fc.property(edits, (changes) => {
      const text = changes.reduce(
        (old, [at, cut, sign]) => old.slice(0, at) + sign + old.slice(at + cut),
        VALID,
      );
      const problems = problemsOf(text);
      if (problems.length === 0) expect(Object.keys(parseConfig(text).syncs)).toHaveLength(1);
      for (const problem of problems)
        expect(problem).not.toMatch(/^0|undefined|must be \.|Invalid input|\[object/);
    });
    fc.assert(property, { seed: 2, numRuns: 200 });
  });
});

describe('loadConfig', () => {
  it('finds the saved schemas beside the file', () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'a.yaml'), `${VALID}schemas: vendor/saved`);
    expect(loadConfig(join(folder, 'a.yaml')).schemas).toBe(join(folder, 'vendor/saved'));
  });

  it('names a missing file, a folder, and a file in another encoding', () => {
    const folder = temporaryFolder();
    const file = join(folder, 'a.yaml');
    expect(() => loadConfig(file)).toThrow(`${file}:1: There is no such file.`);
    expect(() => loadConfig(folder)).toThrow('This is a folder');
    for (const encoding of ['utf16le', 'latin1']) {
      writeFileSync(file, `\uFEFF${withTitle('{ value: Café }')}`, encoding);
      expect(() => loadConfig(file)).toThrow('Save it as UTF-8');
    }
  });
});
