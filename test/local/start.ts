import { inject } from 'vitest';
import { type Pipeline, type PipelineOptions, startPipeline } from '../../local/pipeline.ts';
import { parseConfig } from '../../shared/config/load.ts';

/** A pipeline that skips waits and runs no schedule by itself. The caller closes it. */
export function startTestPipeline(yamlText: string, options: PipelineOptions = {}): Promise<Pipeline> {
  const { folder, failure } = inject('bundles');
  if (failure && !options.bundles) throw new Error(`The handlers could not be bundled. ${failure}`);
  const defaults = { skipWaits: true, schedules: false, reuseProcesses: true, bundles: folder };
  return startPipeline(parseConfig(yamlText), { ...defaults, ...options });
}
