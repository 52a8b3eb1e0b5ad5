import { setTimeout as sleep } from 'node:timers/promises';
import { backfillStatus, startBackfill } from '../shared/operations/backfill.ts';
import { openSite } from '../shared/operations/site.ts';
import { type Bench, type Settings, scaled } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import type { Population } from './population.ts';
import { percentile, type Result } from './result.ts';
import { LATENCY, onStage, type Stage } from './stage.ts';

const ENTITIES = [20_000, 200_000];
/** Made earlier than the rest, which is how the backfill's filter keeps them out of its jobs. */
const LIVE_ENTITIES = 10;
const BETWEEN_CHANGES_MS = 1000;

/** A tenant is loaded into an empty org, while other entities change one at a time. */
export const backfill: Bench = async (contender, settings) => {
  const results: Result[] = [];
  for (const size of contender === GOLDLINE ? ENTITIES : [])
    results.push(await load(scaled(size, settings), settings));
  return results;
};

function load(size: number, settings: Settings): Promise<Result> {
  return onStage(GOLDLINE, settings, async (stage, population) => {
    await stage.createSynced(() => population.create(LIVE_ENTITIES));
    const where = `gte(createdTime,${stage.clock.now()})`;
    const { streaming } = stage.reltio();
    streaming.enabled = false;
    population.create(size);
    streaming.enabled = true;
    const salesforce = stage.salesforce();
    salesforce.bulk.msPerRow = LATENCY.salesforce.perRecordMs;
    const site = openSite(stage.resources, stage.config, { access: stage.clientOptions });

    const latencies: number[] = [];
    const result = await stage.measure('backfill', size, async () => {
      await startBackfill(site, { where });
      // The schedule's first run could be a minute away. Any later ones are its own.
      const firstRun = stage.invoke('backfill');
      while ((await backfillStatus(site))?.endedAt === undefined) {
        latencies.push(await timeChange(stage, population, latencies.length % LIVE_ENTITIES));
        await sleep(BETWEEN_CHANGES_MS);
      }
      await firstRun;
      await stage.settle();
    });
    // Each live change is one call, which is not the backfill's.
    const calls = { ...result.calls, salesforce: result.calls.salesforce - latencies.length };
    const figures = { bulkJobs: salesforce.bulk.jobs.length, liveChanges: latencies.length };
    return {
      ...result,
      calls,
      figures,
      p50Ms: percentile(latencies, 0.5),
      p95Ms: percentile(latencies, 0.95),
    };
  });
}

/** From the write in Reltio to the save in Salesforce, as `trickle` times it. */
async function timeChange(stage: Stage, population: Population, index: number): Promise<number> {
  const contact = population.contacts[index];
  if (!contact) throw new Error(`The tenant has no contact ${index}.`);
  const { promise, resolve } = Promise.withResolvers<number>();
  stage.salesforce().trigger = ({ records }) => {
    if (records.some((record) => record.Reltio_Id__c === contact.id)) resolve(performance.now());
    return undefined;
  };
  const writtenAt = performance.now();
  population.changeMapped(contact);
  const { perCallMs, perRecordMs } = LATENCY.salesforce;
  return Math.round((await promise) + perCallMs + perRecordMs - writtenAt);
}
