import './cli/refuse-old-node.js';

// What `import … from 'goldline'` gives. See docs/cdk.md and docs/hooks.md.

export { Goldline, type GoldlineProps } from './infra/goldline.ts';
export type { GoldlineOptions } from './infra/options.ts';
export { type AppProps, synthesizeApp } from './infra/synthesize.ts';
export { loadConfig } from './shared/config/load.ts';
export type * from './shared/connectors/reltio/hook-types.ts';
export type * from './shared/connectors/salesforce/hook-types.ts';
