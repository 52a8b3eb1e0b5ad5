import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { bundleHandlers } from '../../infra/bundle.ts';
import { synthesize } from '../../infra/synthesize.ts';
import { everyVariant, newFolder, textOf } from './stacks.ts';

const bundles = newFolder();
const sources = bundleHandlers(bundles);

describe('the bundles', () => {
  it('hold nothing of local mode, the command line or the CDK', () => {
    expect(sources).toContain('lambdas/deliver.ts');
    const foreign = /^(local|cli|infra|bench|test)\/|node_modules\/(aws-cdk-lib|fauxqs|dynalite)\//;
    expect(sources.filter((source) => foreign.test(source))).toEqual([]);
  });

  it('are one file for each handler', () => {
    expect(readdirSync(bundles)).toEqual(['deliver.mjs', 'intake.mjs', 'poll.mjs', 'retry.mjs', 'sweep.mjs']);
  });

  it('load in plain Node, away from any node_modules, as the template names them', () => {
    const { template, codeFolder } = synthesize(everyVariant(), {
      outdir: newFolder(),
      checks: false,
      bundles,
    });
    const functions = Object.values(template.Resources)
      .filter(({ Type }) => Type === 'AWS::Lambda::Function')
      .map(({ Properties }) => [Properties.Handler, Properties.Environment.Variables]);
    expect.assertions(4);
    for (const [handler, variables] of new Map(functions)) {
      const [file, name] = handler.split('.');
      const resources = textOf(variables.GOLDLINE_RESOURCES);
      const env = { ...variables, GOLDLINE_RESOURCES: resources, LAMBDA_TASK_ROOT: codeFolder };
      const script = `console.log(typeof (await import('./${file}.mjs')).${name})`;
      const args = ['--input-type=module', '--eval', script];
      const run = spawnSync(process.execPath, args, { cwd: codeFolder, env, encoding: 'utf8' });
      expect(run).toMatchObject({ stdout: 'function\n', stderr: '' });
    }
  });
});
