import assert from 'node:assert/strict';
import { sum } from '../shared/engine/sum.ts';
import { type Bench, scaled } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { onLakeStage, personAt } from './data360-lake.ts';
import type { Result } from './result.ts';

const LIMIT_BYTES = 200_000;
const BULK_THRESHOLD = 100_000;

const isBad = (index: number) => index % 100 === 7;

/** A backlog that is too small for a bulk job, and then the same rows again. */
export const data360Stream: Bench = async (contender, settings) =>
  contender !== GOLDLINE
    ? []
    : onLakeStage(settings, {}, async (stage): Promise<Result[]> => {
        const { callsByKind, requestBytes } = stage.lake;
        const records = scaled(80_000, settings);
        const first = await stage.measure('data360-stream', records, personAt);
        const requests = callsByKind.upsert;
        const percentFull = Math.floor((100 * requestBytes.upsert) / requests / LIMIT_BYTES);
        const again = await stage.measure('data360-unchanged', records, personAt);
        const written = callsByKind.upsert - requests + callsByKind.delete + callsByKind.createJob;
        assert.deepEqual({ failed: await stage.check(records), written }, { failed: 0, written: 0 });
        return [
          { ...first, figures: { requests, percentFull } },
          { ...again, figures: { requests: written } },
        ];
      });

/** The threshold is scaled with the load, so that a small run takes the same way. */
export const data360Load: Bench = async (contender, settings) =>
  contender !== GOLDLINE
    ? []
    : onLakeStage(
        settings,
        { bulkThreshold: Math.max(1000, scaled(BULK_THRESHOLD, settings)) },
        async (stage) => {
          const records = scaled(1_000_000, settings);
          const result = await stage.measure('data360-load', records, personAt, async () => {
            // Far enough for a second job, and for the check of every row.
            for (const minutes of [1, 10, 1, 16, 1, 1, 1, 1]) await stage.tend(minutes);
          });
          assert.equal(await stage.check(records), 0);
          const { jobs, callsByKind, queries } = stage.lake;
          const inJobs = sum(jobs.map(({ rows }) => rows));
          const figures = {
            jobs: jobs.length,
            inJobs,
            requests: callsByKind.upsert,
            queries: queries.length,
          };
          return [{ ...result, figures }];
        },
      );

/** One row in a hundred has an impossible date. In a second run, the service drops as many after its 202. */
export const data360Bad: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  const records = scaled(10_000, settings);
  const invalid = await onLakeStage(settings, {}, async (stage) => {
    const rowAt = (index: number) => ({ ...personAt(index), ...(isBad(index) && { born: '1990-02-30' }) });
    const result = await stage.measure('data360-bad', records, rowAt);
    return [{ ...result, figures: { failures: await stage.check(records, (index) => !isBad(index)) } }];
  });
  const dropped = await onLakeStage(settings, {}, async (stage) => {
    const { lake } = stage;
    const result = await stage.measure('data360-bad-dropped', records, personAt, async () => {
      const { name } = lake.stream('person').table.spec;
      for (let index = 0; index < records; index++)
        if (isBad(index)) lake.remove(name, { id__c: `p${index}` });
      for (const minutes of [16, 16]) await stage.tend(minutes);
    });
    const failures = await stage.check(records, (index) => !isBad(index));
    return [{ ...result, figures: { failures, queries: lake.queries.length } }];
  });
  return [...invalid, ...dropped];
};
