import { type Bench, scaled } from './bench.ts';
import { checkCompanies } from './check.ts';
import { Companies, type Company } from './companies.ts';
import { companiesConfig } from './config.ts';
import { GOLDLINE } from './contenders.ts';
import { stageFor } from './stage.ts';

const ACCOUNTS = 2000;
/** As many as the default brake allows in an hour, so a scale above 1 fails the check. */
const MERGES = 1000;

export const onCompanyStage = stageFor({
  config: companiesConfig,
  start: (tenant, seed) => new Companies(tenant, seed),
  check: (pipeline, { all }) => checkCompanies(pipeline, [...all]),
});

/** New accounts, each with three children and a lookup to another. All their events wait in the queue. */
export const families: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  return onCompanyStage(contender, settings, async (stage, companies) => {
    const events = stage.eventsOf(() => companies.createFamilies(scaled(ACCOUNTS, settings)));
    return [await stage.drain('families', events)];
  });
};

/** Pairs of synced accounts have merged, and their events wait in the queue. */
export const merges: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  return onCompanyStage(contender, settings, async (stage, companies) => {
    let pairs: [Company, Company][] = [];
    await stage.createSynced(() => {
      pairs = Array.from({ length: scaled(MERGES, settings) }, () => companies.createPair());
    });
    const events = stage.eventsOf(() => {
      for (const pair of pairs) companies.merge(...pair);
    });
    const result = await stage.drain('merges', events);
    // Deleting each loser would leave the same rows, but not their history in the org.
    const merged = stage.salesforce().log.flatMap(({ mergedIds = [] }) => mergedIds).length;
    if (merged !== pairs.length) throw new Error(`Salesforce merged ${merged} of ${pairs.length} losers.`);
    return [result];
  });
};
