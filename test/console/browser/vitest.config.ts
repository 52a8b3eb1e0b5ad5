import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import suite from '../../../vitest.config.ts';

export default defineConfig({
  root: join(import.meta.dirname, '..', '..', '..'),
  test: {
    ...suite({ mode: 'browser', command: 'serve' }).test,
    include: ['test/console/browser/*.browser.ts'],
    testTimeout: 180_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
