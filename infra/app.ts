import { resolve } from 'node:path';
import { App } from 'aws-cdk-lib/core';
import { loadConfig } from '../shared/config/load.ts';
import { synthesize } from './synthesize.ts';

// The CDK runs beside cdk.json, while this process starts where the user stood.
const checkout = resolve(import.meta.dirname, '..');
const outdir = resolve(checkout, process.env.CDK_OUTDIR ?? 'cdk.out');
const { node: context } = new App({ outdir, autoSynth: false });
const file = String(context.tryGetContext('config') ?? resolve(checkout, 'goldline.yaml'));

try {
  synthesize(loadConfig(file), { outdir, checks: true });
} catch (error) {
  if (!(error instanceof Error)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
