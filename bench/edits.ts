import assert from 'node:assert/strict';
import * as z from 'zod';
import { words } from './attributes.ts';
import { type Bench, scaled } from './bench.ts';
import { twoWayConfig } from './config.ts';
import { GOLDLINE } from './contenders.ts';
import { Population } from './population.ts';
import { stageFor } from './stage.ts';

const EDITS = 10_000;
/** Past the second pass of the poll, which is part of an edit's cost. */
const SECOND_PASS_MS = 12 * 60_000;

const titlesSchema = z.object({
  attributes: z.object({ Title: z.array(z.object({ value: z.string(), ov: z.boolean() })) }),
});

const onTwoWayStage = stageFor({
  config: twoWayConfig,
  start(tenant, seed) {
    const population = new Population(tenant, seed);
    tenant.survivorship.simple = { sourcePriority: ['Salesforce', 'ERP'] };
    return { population, titles: new Map<string, string>() };
  },
  check(pipeline, { titles }) {
    for (const { Reltio_Id__c, Title } of pipeline.salesforce().records('Contact')) {
      const golden = titlesSchema.parse(pipeline.reltio().entity(String(Reltio_Id__c))).attributes.Title;
      const wanted = titles.get(String(Reltio_Id__c));
      assert.deepEqual([Title, golden.find(({ ov }) => ov)?.value], [wanted, wanted]);
    }
  },
});

/** People have edited one field of each synced contact in Salesforce. */
export const salesforceEdits: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  return onTwoWayStage(contender, settings, async (stage, { population, titles }) => {
    const poll = async (afterMs: number) => {
      stage.clock.advance(afterMs);
      await stage.invoke('poll');
      await stage.settle();
    };
    await stage.createSynced(() => population.create(scaled(EDITS, settings)));
    await poll(SECOND_PASS_MS);
    for (const { Id, Reltio_Id__c } of stage.salesforce().records('Contact')) {
      const Title = words(3)(population.random);
      titles.set(String(Reltio_Id__c), Title);
      stage.salesforce().update(Id, { Title });
    }
    const work = async () => {
      await poll(2000);
      await poll(SECOND_PASS_MS);
    };
    return [await stage.measure('edits', titles.size, work)];
  });
};
