import { resolve } from 'node:path';
import { synthesizeApp } from './synthesize.ts';

// The CDK runs beside cdk.json, while this process starts where the user stood.
const checkout = resolve(import.meta.dirname, '..');
const outdir = resolve(checkout, process.env.CDK_OUTDIR ?? 'cdk.out');

synthesizeApp({ config: resolve(checkout, 'goldline.yaml') }, outdir);
