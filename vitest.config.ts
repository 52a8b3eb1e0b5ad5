import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** Each has a script of its own, and `npm test` runs the rest. */
const SUITES: Readonly<Record<string, string[]>> = {
  scenarios: [
    'test/engine/{two-way,backfill}/*.test.ts',
    'test/feeds/pipeline.test.ts',
    'test/cli/{dev,demo}.test.ts',
  ],
  campaigns: ['test/**/convergence*.test.ts'],
  safety: ['test/safety/**/*.test.ts'],
  docs: ['test/docs/**/*.test.ts'],
};

export default defineConfig(({ mode }) => ({
  test: {
    include: SUITES[mode] ?? ['test/**/*.test.ts'],
    exclude: mode === 'quick' ? Object.values(SUITES).flat() : [],
    globalSetup: ['test/global-setup.ts'],
    // Loading the CDK and the SDK takes longer than most files' tests.
    isolate: false,
    setupFiles: ['test/file-setup.ts'],
    // Treated as a package, so that its spare processes serve the worker's next file too.
    server: { deps: { external: [/local\/aws\/host-process\.ts$/] } },
    unstubEnvs: true,
    // The default leaves a core free, which on two cores means one file at a time.
    maxWorkers: '100%',
    // With every core busy, V8's helper threads and its last tier of optimizing cost more than they save.
    execArgv: ['--single-threaded-gc', '--max-opt=2'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    env: {
      NODE_COMPILE_CACHE: join(import.meta.dirname, '.goldline', 'compile-cache'),
      AWS_EC2_METADATA_DISABLED: 'true',
      CDK_DISABLE_CLI_TELEMETRY: 'true',
    },
  },
}));
