import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { bundleHandlers } from '../infra/bundle.ts';

declare module 'vitest' {
  interface ProvidedContext {
    bundles: { folder: string; failure?: string };
  }
}

/** Bundles the handlers once for every test that starts a pipeline. */
export default function setup(project: TestProject): () => void {
  const folder = mkdtempSync(join(tmpdir(), 'goldline-bundles-'));
  const bundle = () => {
    try {
      bundleHandlers(folder);
      project.provide('bundles', { folder });
    } catch (error) {
      // Only the tests that need the bundles fail.
      project.provide('bundles', { folder, failure: String(error) });
    }
  };
  bundle();
  project.onTestsRerun(bundle);
  return () => rmSync(folder, { recursive: true });
}
