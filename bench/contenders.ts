import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { buildSync } from 'esbuild';
import type { Template } from '../local/aws/template.ts';
import type { Pipeline } from '../local/pipeline.ts';
import { targetSettings } from '../shared/engine/settings.ts';
import type { Vendors } from './baselines/vendors.ts';
import { config, SERVICE_USER } from './config.ts';

export interface Contender {
  readonly name: string;
  /** A baseline's best: each call is full, and the workers get about equal shares of 10,000 events. */
  readonly batchSizes?: { readonly whole: number; readonly lean: number; readonly leanCreates: number };
}

/** Lambda also ends a batch at 6 MB: about 450 whole events, 1,600 lean changes or 3,600 lean creates. */
export const LARGEST_BATCH = 10_000;

export const GOLDLINE: Contender = { name: 'goldline' };

export const CONTENDERS: readonly Contender[] = [
  GOLDLINE,
  { name: 'jsforce', batchSizes: { whole: 400, lean: 1400, leanCreates: 2600 } },
  { name: 'jsforce-composite', batchSizes: { whole: LARGEST_BATCH, lean: 1000, leanCreates: 3000 } },
  { name: 'connector-model', batchSizes: { whole: 400, lean: 1250, leanCreates: 2500 } },
];

/** The most that Lambda allows with no batch window, when a lone event starts at once. */
export const BATCH_WITHOUT_WINDOW = 10;
export const WINDOW_SECONDS = 1;

export interface Deployment {
  readonly pipeline: Pipeline;
  readonly template: Template;
  readonly codeFolder: string;
  readonly batchSize: number;
}

/** Puts a baseline in the place of intake, with the memory and the concurrency of Goldline's workers. */
export function installBaseline({ name }: Contender, deployment: Deployment): void {
  const { pipeline, template, codeFolder, batchSize } = deployment;
  bundleBaseline(name, codeFolder);
  const vendors: Vendors = {
    reltio: { ...pipeline.reltio().settings, ...pipeline.reltio().secret, serviceUser: SERVICE_USER },
    salesforce: { ...pipeline.salesforce().settings, ...pipeline.salesforce().secret },
  };
  const functionOf = (handler: string) =>
    Object.entries(template.Resources).find(([, { Properties }]) => Properties?.Handler === handler);
  const [intakeId, intake] = functionOf('intake.handler') ?? [];
  const [, deliver] = functionOf('deliver.handler') ?? [];
  if (!intake || !deliver) throw new Error('The stack has no intake or no deliver function.');
  intake.Properties = {
    ...intake.Properties,
    Handler: `${name}.handler`,
    MemorySize: deliver.Properties?.MemorySize,
    Timeout: deliver.Properties?.Timeout,
    Environment: { Variables: { VENDORS: JSON.stringify(vendors) } },
  };

  for (const [id, resource] of Object.entries(template.Resources)) {
    if (resource.Type === 'AWS::Events::Rule') delete template.Resources[id];
    if (!isDeepStrictEqual(resource.Properties?.FunctionName, { Ref: intakeId })) continue;
    resource.Properties = {
      ...resource.Properties,
      BatchSize: batchSize,
      MaximumBatchingWindowInSeconds: batchSize > BATCH_WITHOUT_WINDOW ? WINDOW_SECONDS : 0,
      ScalingConfig: { MaximumConcurrency: targetSettings.shards.parse(config.connections.crm?.shards) },
    };
  }
}

function bundleBaseline(name: string, codeFolder: string): void {
  buildSync({
    entryPoints: [join(import.meta.dirname, 'baselines', `${name}.ts`)],
    outfile: join(codeFolder, `${name}.mjs`),
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
  });
}
