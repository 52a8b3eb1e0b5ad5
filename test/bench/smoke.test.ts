import { describe, expect, inject, it } from 'vitest';
import { BATCH_WITHOUT_WINDOW, GOLDLINE } from '../../bench/contenders.ts';
import { eventsOfDay } from '../../bench/day.ts';
import { onCompanyStage } from '../../bench/families.ts';
import { onStage } from '../../bench/stage.ts';

const settings = { seed: 1, scale: 1, bundles: inject('bundles').folder };

describe.concurrent('the benchmark', () => {
  it('measures a baseline on a day of lean events, and refuses a wrong final state', () => {
    // With no batch window, a baseline does not wait.
    const jsforce = { name: 'jsforce', batchSizes: { lean: BATCH_WITHOUT_WINDOW } };
    return onStage(jsforce, { ...settings, leanEvents: true }, async (stage, population) => {
      await stage.createSynced(() => population.create(8));
      const events = eventsOfDay(stage, population);
      const result = await stage.drain('day', events);

      const { object } = JSON.parse(events[0].body);
      expect(object).toHaveProperty('updatedBy');
      expect(object).not.toHaveProperty('attributes');
      expect(object).not.toHaveProperty('crosswalks');
      expect(result).toMatchObject({ bench: 'day', contender: 'jsforce', records: 40 });
      expect(result.calls.salesforce).toBeGreaterThan(0);
      expect(result.written).toBeGreaterThan(0);
      expect(result.written).toBeLessThanOrEqual(14);

      const [first] = population.contacts;
      const org = stage.salesforce();
      stage.pause();
      org.update(org.records('Contact')[0].Id, { Title: 'Wrong' });
      expect(stage.check).toThrow('has "Wrong" in Title');
      stage.reltio().endDate(first.id, { source: 'Salesforce' });
      expect(stage.check).toThrow(`${first.id} does not have exactly one live crosswalk`);
      org.insert('Contact', { LastName: 'Extra' });
      expect(stage.check).toThrow('9 records of Contact, not 8');
    });
  });

  it('measures Goldline on families, and refuses a wrong lookup, an orphan and a duplicate', () =>
    onCompanyStage(GOLDLINE, settings, async (stage, companies) => {
      const events = stage.eventsOf(() => companies.createFamilies(2));
      const result = await stage.drain('families', events);

      expect(result).toMatchObject({ bench: 'families', contender: 'goldline', records: 4 });
      expect(result.written).toBeGreaterThanOrEqual(8);
      expect(result.cpuMs).toBeGreaterThan(0);

      const org = stage.salesforce();
      org.update(org.records('Account')[0].Id, { Owner_Account__c: null });
      expect(stage.check).toThrow('has null in Owner_Account__c');
      org.update(org.records('Phone__c')[0].Id, { Account__c: null });
      expect(stage.check).toThrow(/has no \w+ phone/);
      org.insert('Phone__c', { Number__c: 'Extra' });
      expect(stage.check).toThrow('7 records of Phone__c, not 6');
    }));
});
