import type { FunctionUsage } from '../local/aws/lambda.ts';
import type { Bench } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { NO_CALLS, percentile } from './result.ts';
import { onStage } from './stage.ts';

const ROUNDS = 9;
const HANDLERS = ['intake', 'deliver', 'retry', 'sweep'];

/** Imports each bundle in fresh processes, one at a time. CPU and memory include Node and an empty event. */
export const importBundles: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  return onStage(contender, { ...settings, profile: undefined }, async (stage) => {
    const samples: [string, FunctionUsage][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await stage.startCold(`import${round}`);
      for (const name of HANDLERS) {
        await stage.invoke(name, { Records: [] });
      }
      samples.push(...stage.usageOfRun);
    }
    return [...Map.groupBy(samples, ([name]) => name)].map(([name, own]) => {
      const median = (figure: keyof FunctionUsage) => {
        const figures = own.map(([, usage]) => usage[figure]);
        return Math.round(percentile(figures, 0.5));
      };
      return {
        bench: `import-${name}`,
        contender: contender.name,
        records: ROUNDS,
        wallMs: median('importMs'),
        cpuMs: median('cpuMs'),
        peakMb: median('peakRssMb'),
        calls: NO_CALLS,
      };
    });
  });
};
