import { type Bench, scaled } from './bench.ts';
import { BATCH_WITHOUT_WINDOW } from './contenders.ts';
import { percentile } from './result.ts';
import { LATENCY, onStage } from './stage.ts';

const CHANGES = 40;
/** The simulator saves as a call arrives. An org may do so only at its end. */
const SAVE_MS = LATENCY.salesforce.perCallMs + LATENCY.salesforce.perRecordMs;

/** One change at a time, each timed from the write in Reltio to the save in Salesforce. */
export const trickle: Bench = (contender, settings) =>
  onStage(contender, settings, async (stage, population) => {
    await stage.createSynced(() => population.create(scaled(CHANGES, settings)));
    stage.batchSize = BATCH_WITHOUT_WINDOW;
    let savedAt = 0;
    stage.salesforce().trigger = () => {
      savedAt = performance.now() + SAVE_MS;
      return undefined;
    };
    const latencies: number[] = [];
    const result = await stage.measure('trickle', population.contacts.length, async () => {
      for (const contact of population.contacts) {
        const writtenAt = performance.now();
        population.changeMapped(contact);
        await stage.settle();
        latencies.push(Math.round(savedAt - writtenAt));
      }
    });
    return [{ ...result, p50Ms: percentile(latencies, 0.5), p95Ms: percentile(latencies, 0.95) }];
  });
