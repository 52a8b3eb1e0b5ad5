import { describe, expect, inject, it } from 'vitest';
import { checkFinalState } from '../../bench/check.ts';
import { BATCH_WITHOUT_WINDOW, CONTENDERS } from '../../bench/contenders.ts';
import { eventsOfDay } from '../../bench/day.ts';
import { onStage } from '../../bench/stage.ts';

const settings = { seed: 1, scale: 1, bundles: inject('bundles').folder };

/** A day on twenty contacts. With no batch window, a baseline does not wait. */
async function runSmallDay(stage, population) {
  stage.batchSize = BATCH_WITHOUT_WINDOW;
  await stage.startCold('setup');
  await stage.createSynced(population, 20);
  return stage.drain('day', population, eventsOfDay(stage, population));
}

describe.concurrent('the benchmark', () => {
  it.each(CONTENDERS.slice(0, 2))('measures $name, and refuses a wrong final state', (contender) =>
    onStage(contender, settings, async (stage, population) => {
      const result = await runSmallDay(stage, population);

      expect(result).toMatchObject({ bench: 'day', contender: contender.name, records: 100 });
      expect(result.calls.salesforce).toBeGreaterThan(0);
      expect(result.written).toBeGreaterThan(0);
      expect(result.written).toBeLessThanOrEqual(35);
      expect(result.cpuMs).toBeGreaterThan(0);

      const check = () => checkFinalState(stage, population.contacts);
      const [first] = population.contacts;
      stage.pause();
      stage.reltio().endDate(first.id, { source: 'Salesforce' });
      expect(check).toThrow(`${first.id} does not have exactly one Salesforce crosswalk`);
      stage.salesforce().update(stage.salesforce().records('Contact')[0].Id, { Title: 'Wrong' });
      expect(check).toThrow('has "Wrong" in Title');
      stage.salesforce().insert('Contact', { LastName: 'Extra' });
      expect(check).toThrow('21 records for 20 contacts');
    }),
  );
});
