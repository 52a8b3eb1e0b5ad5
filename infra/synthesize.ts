import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { App, AssetStaging, Stack, Validations } from 'aws-cdk-lib/core';
import { requireHooks } from '../shared/config/hooks.ts';
import { HOOKS_FILE } from '../shared/engine/hooks.ts';
import { CONFIG_FILE, stackNameOf } from '../shared/engine/resources.ts';
import type { Config } from '../shared/engine/settings.ts';
import { bundleHandlers } from './bundle.ts';
import { Goldline } from './goldline.ts';

export interface SynthesisOptions {
  /** Where the cloud assembly goes. */
  readonly outdir: string;
  /** Runs cdk-nag and the CDK's template validator, and fails on any error that they find. */
  readonly checks: boolean;
  /** A folder that `bundleHandlers` has filled, used in place of bundling again. */
  readonly bundles?: string;
}

export interface Synthesis {
  /** The CloudFormation template. */
  readonly template: unknown;
  /** The folder in `outdir` that is deployed as every function's code. */
  readonly codeFolder: string;
}

export function synthesize(config: Config, options: SynthesisOptions): Synthesis {
  // The CDK remembers an asset's hash by its path, so each synthesis needs a path of its own.
  const scratch = mkdtempSync(join(tmpdir(), 'goldline-code-'));
  try {
    writeCode(scratch, config, options.bundles);
    const app = createApp(options);
    const stack = new Stack(app, stackNameOf(config.name), { description: 'Goldline sync pipeline' });
    // The id "Default" is left out of logical ids, and so out of the names that AWS generates.
    new Goldline(stack, 'Default', { config, code: Code.fromAsset(scratch) });
    const { template } = app.synth().getStackArtifact(stack.artifactId);
    return { template, codeFolder: stagedCodeOf(stack) };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

function writeCode(folder: string, config: Config, bundles?: string): void {
  const { name, connections, syncs } = config;
  const { code } = requireHooks(config);
  if (code) writeFileSync(join(folder, HOOKS_FILE), code);
  if (bundles) cpSync(bundles, folder, { recursive: true });
  else bundleHandlers(folder);
  // Only these keys: a path on this machine would change the asset's hash from one checkout to the next.
  writeFileSync(
    join(folder, CONFIG_FILE),
    JSON.stringify({ name, connections, syncs, hooks: code && HOOKS_FILE }),
  );
}

function createApp({ outdir, checks }: SynthesisOptions): App {
  const app = new App({
    outdir,
    autoSynth: false,
    analyticsReporting: false,
    stackTraces: false,
    treeMetadata: checks,
    builtinCloudFormationValidation: checks,
    context: { '@aws-cdk/core:validateAgainstDefaultRules': checks },
  });
  if (checks) {
    // Loaded only here, because it loads much of the CDK and local mode has no use for it.
    const nag: typeof import('cdk-nag') = createRequire(import.meta.url)('cdk-nag');
    Validations.of(app).addPlugins(new nag.AwsSolutionsChecks(app));
  }
  return app;
}

function stagedCodeOf(stack: Stack): string {
  const staging = stack.node.findAll().find((construct) => construct instanceof AssetStaging);
  if (!staging) throw new Error('The stack has no code asset.');
  return staging.absoluteStagedPath;
}
