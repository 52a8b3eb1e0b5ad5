import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../../shared/config/load.ts';
import { files } from '../../../shared/connectors/files/connector.ts';
import { columnsOf, scopeBuilder } from '../../../shared/connectors/files/row.ts';
import { connectors } from '../../../shared/connectors/registry.ts';
import { Catalog } from '../../../shared/engine/catalog.ts';
import { readRows } from '../../../shared/files/read.ts';
import { goldline, jsonLines } from '../../cli/run.ts';
import { PGP_SECRET } from '../../files/fixtures.ts';

function configOf(value, { from = {}, connections = {} } = {}) {
  const crm = { type: 'salesforce', loginUrl: 'https://crm.example.com', secret: 'crm' };
  const guests = {
    from: { file: '*.csv', key: 'Id', ...from },
    to: { connection: 'crm', object: 'Contact' },
    fields: { Value: value },
  };
  return parseConfig(stringify({ name: 'test', connections: { crm, ...connections }, syncs: { guests } }));
}

const syncOf = (value, hooks = {}) =>
  new Catalog(configOf(value), connectors, { guests: hooks }).syncs.get('guests');

/** The mapped value of the file's one row, or why there is none. */
async function mapped(expression, text, hooks = {}) {
  const sync = syncOf(expression, hooks);
  const [row] = (
    await Array.fromAsync(readRows(ReadableStream.from([Buffer.from(text)]), columnsOf(sync)))
  ).flat();
  const [sample] = files.source.samples({}, sync).read(row);
  const result = sample.reason ?? sync.mapping.apply(sample.scope);
  return result.record ? result.record.Value : (result.outcome ?? result);
}

describe('a row', () => {
  it.each([
    ['Zip', 'Id,Zip\n1,00123', '00123'],
    ['row["Full Name"]', 'id,full name\n1,Ada King', 'Ada King'],
    ['Age > 18', 'Id,Age\n1,9', false],
    ['Age * 2', 'Id,Age\n1,1.5E+01', 30],
    ['Vip == true', 'Id,Vip\n1,Yes', true],
    ['home.phones[1].number', '{"Id":1,"home":{"phones":[{},{"number":"555"}]}}', '555'],
    ['Note', '{"Id":1,"Note":"\\u0000[1]"}', '\0[1]'],
    ['Name', 'Id,Name\nTotal,Total Energy', 'Total Energy'],
  ])('gives %s the value that the file means', async (expression, text, value) => {
    expect(await mapped(expression, text)).toBe(value);
  });

  it.each([
    ['Age > 18', 'Id;Age\n1;1,5', 'Age must be a number'],
    ["Born < date('2000-01-01')", 'Id,Born\n1,01/02/2024', 'Born must be a date'],
    ['Name', 'Id,Name\n1.23457E+11,Ada', 'was rounded by a spreadsheet'],
    ['Name', 'Id,Name\n1,#N/A', 'spreadsheet error #N/A'],
    ['Name + Sum', 'Id,Name,Sum\nTotal,,16', 'looks like a total'],
    ['Name', '{"Id":"a\\ud800","Name":"Ada"}', 'control character'],
    ['Name', `Id,Name\n1,${'é'.repeat(60_000)}`, 'over 100 kB'],
  ])('fails by its cause, for %s (%#)', async (expression, text, cause) => {
    expect(await mapped(expression, text)).toContain(cause);
  });

  it('that waited while the mapping gained a column clears nothing', () => {
    expect(scopeBuilder(syncOf('Added'))({ Id: '1' }).failure.message).toContain(
      'before the mapping used Added',
    );
  });

  it('goes through hooks, with the columns that they read', async () => {
    const hooks = {
      reads: ['Kind'],
      accept: (row) => row.Kind === 'guest',
      beforeMapping: (row) => ({ ...row, Name: row.Name.toUpperCase() }),
    };
    expect(await mapped('Name', 'Id,Name,Kind\n1,Ada,guest', hooks)).toBe('ADA');
    expect(await mapped('Name', 'Id,Name,Kind\n1,Ada,staff', hooks)).toBe('filtered');
  });
});

describe("the bucket's connection", () => {
  it('is implied, or is the one that is declared', () => {
    expect(configOf('Name').connections.files).toMatchObject({ type: 'files' });
    const { syncs, connections } = configOf('Name', { connections: { drop: { type: 'files' } } });
    expect([syncs.guests.from.connection, Object.keys(connections)]).toEqual(['drop', ['crm', 'drop']]);
  });

  it.each([
    [{ connections: { a: { type: 'files' }, b: { type: 'files' } } }, 'is a second files connection'],
    [{ from: { file: 'inbound/*.csv' } }, 'without that folder'],
  ])('refuses %j', (parts, cause) => {
    expect(() => configOf('Name', parts)).toThrow(cause);
  });
});

it('previews an encrypted file with the key from the environment', async () => {
  const file = 'test/files/fixtures/guests.csv.gz.pgp';
  const args = ['preview', 'guests', file, '--json', '--config', 'examples/files/goldline.yaml'];
  const lines = jsonLines((await goldline(args, { env: { GOLDLINE_SECRET_FILES: PGP_SECRET } })).stdout);
  expect(lines.map(({ outcome }) => outcome)).toEqual(['mapped', 'mapped', 'mapped', 'filtered']);
  expect(lines[1].record).toMatchObject({ LastName: 'Ortiz, Jr.', Guest_Id__c: '00018' });
});
