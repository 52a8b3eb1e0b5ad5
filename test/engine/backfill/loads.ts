import { backfillStatus, startBackfill, steerBackfill } from '../../../shared/operations/backfill.ts';
import { openSite } from '../../../shared/operations/site.ts';

/** Longer than a run that died can keep its lease. */
const LEASE_MS = 330_000;

/** Adds an operator's hands to a world. */
export function withBackfills(world) {
  const { pipeline, reltio } = world;
  const site = () => openSite(pipeline.resources, pipeline.config, { access: pipeline.clientOptions });
  const loads = {
    site,
    /** Changes the tenant with no events, as before Goldline was there. */
    quietly(change) {
      reltio.streaming.enabled = false;
      const result = change();
      reltio.streaming.enabled = true;
      return result;
    },
    seed: (prefix, count, attributesOf = (_index) => ({})) =>
      loads.quietly(() => Array.from({ length: count }, (_, at) => world.put(prefix + at, attributesOf(at)))),
    order: (request) => startBackfill(site(), request),
    steer: (wish) => steerBackfill(site(), wish),
    progress: () => backfillStatus(site()),
    /** Runs the schedule until the backfill has ended, or at most this often. */
    async runSchedule(times = 12) {
      for (let run = 1; ; run++) {
        await pipeline.invoke('backfill').catch(() => pipeline.clock.advance(LEASE_MS));
        await pipeline.idle();
        const status = await loads.progress();
        if (status.endedAt || run === times) return status;
      }
    },
    async backfill(request) {
      await loads.order(request);
      return loads.runSchedule();
    },
  };
  return Object.assign(world, loads);
}

export const isJobCall = (method, ending) => (request) =>
  request.method === method && new RegExp(`/jobs/ingest${ending}$`).test(request.url.pathname);
