import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scaffoldFor } from '../../cli/scaffold.ts';
import { loadConfig } from '../../shared/config/load.ts';
import { goldline, project, root, sampleConfig } from './run.ts';

// packaging/check.ts runs the written project from the installed package.

describe('goldline init', () => {
  it('writes a project in shadow mode that depends on this Goldline, not on a name in the registry', async () => {
    const cwd = project();
    const { code, stdout } = await goldline(['init', 'new sync'], { cwd });
    expect([code, stdout]).toEqual([0, expect.stringContaining('npm install')]);
    const folder = join(cwd, 'new sync');
    expect(Object.values(loadConfig(join(folder, 'goldline.yaml')).syncs)).toMatchObject([
      { mode: 'shadow' },
    ]);
    const { dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    expect(resolve(folder, dependencies.goldline.replace(/^file:/, ''))).toBe(root);
  });

  it('writes nothing where there is a config', async () => {
    const cwd = project();
    expect(await goldline(['init'], { cwd })).toMatchObject({ code: 2 });
    expect(readFileSync(join(cwd, 'goldline.yaml'), 'utf8')).toBe(sampleConfig);
    expect(existsSync(join(cwd, 'cdk.json'))).toBe(false);
  });
});

describe('what a folder has already', () => {
  it('is kept: its package.json, its version of Goldline and its .gitignore', () => {
    const mine = { name: 'mine', dependencies: { zod: '4' } };
    const { files } = scaffoldFor(project({ 'package.json': `\uFEFF${JSON.stringify(mine)}` }));
    expect(JSON.parse(files['package.json'])).toMatchObject(mine);
    const ready = project({ 'package.json': '{"devDependencies": {"goldline": "1"}}', '.gitignore': '' });
    expect(Object.keys(scaffoldFor(ready).files)).toEqual(['app.mjs', 'cdk.json']);
  });

  it('is left alone if it is a CDK app', () => {
    expect(scaffoldFor(project({ 'cdk.json': '{}' }))).toBeUndefined();
  });

  it.each(['app.mjs', 'package.json'])('is named when %s is in the way', (name) => {
    expect(() => scaffoldFor(project({ [name]: 'mine' }))).toThrow(name);
  });
});
