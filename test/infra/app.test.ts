import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { newFolder } from './stacks.ts';

/** Starts the app as the CDK does, from a folder other than the checkout. */
function runApp(cwd, context) {
  const outdir = newFolder();
  const env = { ...process.env, CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: JSON.stringify(context) };
  const app = join(import.meta.dirname, '../../infra/app.ts');
  return { outdir, ...spawnSync(process.execPath, [app], { cwd, env, encoding: 'utf8' }) };
}

describe('the CDK app', () => {
  it("synthesizes the checkout's goldline.yaml, and the checks find nothing", () => {
    const { outdir, status, stderr } = runApp(newFolder(), {});
    const read = (file) => JSON.parse(readFileSync(join(outdir, file), 'utf8'));
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    expect(read('manifest.json').artifacts).toHaveProperty('goldline-sample');
    expect(read('validation-report.json').pluginReports).toEqual([]);
  });

  it('reads the file named by `-c config=`, and reports its faults without a stack trace', () => {
    const cwd = newFolder();
    writeFileSync(join(cwd, 'prod.yaml'), '');
    const { status, stderr } = runApp(cwd, { config: 'prod.yaml' });
    expect(status).toBe(1);
    expect(stderr).toMatch(/prod\.yaml.*is empty/s);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});
