import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../shared/config/load.ts';
import { goldline, project, root } from '../cli/run.ts';
import { example, item, PROFILE } from './files.ts';

const run = (cwd, ...args) =>
  goldline(['import', 'reltio-connector', '--profile', 'p.json', '--mapping', 'm.json', ...args], { cwd });
const withMapping = (mapping, more = {}) =>
  project({ 'p.json': JSON.stringify(PROFILE), 'm.json': mapping, ...more });

describe('goldline import reltio-connector', () => {
  it('writes the config that the guide shows, and its report, into a folder', async () => {
    const cwd = project({ 'p.json': `\uFEFF${example('profile.json')}`, 'm.json': example('mapping.json') });
    const { code, stdout } = await run(cwd, '--out', 'new/stack', '--json');
    const { config, report, syncs, notes } = JSON.parse(stdout);
    expect([code, config]).toEqual([0, 'new/stack/goldline.yaml']);
    expect(Object.keys(loadConfig(join(cwd, config)).syncs)).toEqual(syncs);
    const guide = readFileSync(join(root, 'docs/migrating.md'), 'utf8');
    for (const shown of guide.match(/(?<=```yaml\n)[^`]+/g))
      expect(readFileSync(join(cwd, config), 'utf8')).toContain(shown);
    const text = readFileSync(join(cwd, report), 'utf8');
    expect(notes.length).toBeGreaterThan(0);
    for (const { file, line, path } of notes) expect(text).toContain(`${file}:${line}: ${path}`);
  });

  it('replaces a config only with --force, and names the saved schemas from it', async () => {
    const files = {
      'a/b.yaml': 'mine',
      'saved/mdm/configuration.json': '{"entityTypes": []}',
      'saved/crm/Contact.json': '{"name": "Contact", "fields": [{"name": "Title", "type": "string"}]}',
    };
    const to_reltio = { attributeMapping: [{ uri: 'attributes.Title', value: 'TITLE' }] };
    const cwd = withMapping(JSON.stringify(item({}, { to_reltio })), files);
    expect(await run(cwd, '--out', 'a/b.yaml')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--force'),
    });
    expect(readFileSync(join(cwd, 'a/b.yaml'), 'utf8')).toBe('mine');
    const { stdout } = await run(cwd, '--out', 'a/b.yaml', '--force', '--schemas', 'saved');
    expect(stdout).toContain('Wrote 2 syncs in shadow mode');
    expect(loadConfig(join(cwd, 'a/b.yaml'))).toMatchObject({
      schemas: join(cwd, 'saved'),
      syncs: { 'contact-edits': { fields: { Title: 'Title' } } },
    });
  });

  it.each([
    ['[\n{,]', 'm.json:2: This is not valid JSON'],
    [Buffer.from('\uFEFF[]', 'utf16le'), 'm.json: The file is not UTF-8'],
    [JSON.stringify(item({}, { isActive: false })), 'No sync could be carried over'],
  ])('writes nothing for a mapping that it cannot use: case %#', async (mapping, cause) => {
    const cwd = withMapping(mapping);
    expect(await run(cwd, '--out', 'new')).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
    expect(existsSync(join(cwd, 'new'))).toBe(false);
  });
});
