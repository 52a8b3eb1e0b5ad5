import * as fc from 'fast-check';
import { test } from 'vitest';
import { runCampaign, timeout } from './campaign.ts';
import { startCompanies } from './companies.ts';
import { reltioSteps, startFamilies } from './families.ts';

const history = fc.array(fc.oneof(...reltioSteps), { minLength: 25, maxLength: 40 });

test('merges, unmerges, children and relations end converged and quiet, under any faults', {
  timeout,
}, async () => {
  const world = await startCompanies(
    { accounts: { onFilterExit: 'delete' } },
    { crm: { shards: 2, maxRetries: 20 } },
  );
  await runCampaign(world, history, (prefix, steps) => startFamilies(world, prefix, steps));
});
