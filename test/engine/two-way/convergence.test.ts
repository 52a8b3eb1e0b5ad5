import * as fc from 'fast-check';
import { test } from 'vitest';
import { runCampaign, timeout } from '../campaign.ts';
import { reltioSteps, startFamilies, step } from '../families.ts';
import { startCompaniesBothWays } from './both-ways.ts';

const choice = { first: fc.nat(), second: fc.nat(), text: fc.constantFrom('typed A', 'typed B', 'typed C') };
const history = fc.array(
  fc.oneof(
    ...reltioSteps,
    ...Object.entries({
      rename: 4,
      create: 1,
      merge: 1,
      addPhone: 2,
      editPhone: 2,
      deletePhone: 1,
      own: 2,
      disown: 1,
      movePhone: 1,
      partner: 2,
      movePartner: 1,
      deletePartner: 1,
    }).map(([action, weight]) => step(`salesforce ${action}`, weight, choice)),
  ),
  { minLength: 25, maxLength: 40 },
);

const added = new Set();

function playInSalesforce(world, { kind, first, second, text }, records) {
  const { salesforce } = world;
  const pick = (rows, index) => rows[index % rows.length]?.Id;
  const [one, other] = [first, second].map((index) => pick(records('Account'), index));
  const phone = pick(records('Phone__c'), first);
  // A source's value whose record a person deletes stays without one, which the check does not allow for.
  const typedPhone = pick(
    records('Phone__c').filter(({ Id }) => added.has(Id)),
    first,
  );
  const partnership = pick(records('Partnership__c'), second);
  const typedPartnership = pick(
    records('Partnership__c').filter(({ Id }) => added.has(Id)),
    second,
  );
  const actions = {
    disown: () => one && salesforce.update(one, { Owner_Account__c: null }),
    movePhone: () => typedPhone && other && salesforce.update(typedPhone, { Account__c: other }),
    movePartner: () => partnership && one && salesforce.update(partnership, { To__c: one }),
    deletePartner: () => typedPartnership && salesforce.delete(typedPartnership),
    rename: () => one && salesforce.update(one, { Name: text }),
    create: () => salesforce.insert('Account', { Name: text }),
    merge: () => one !== other && salesforce.merge(one, other),
    addPhone: () => one && added.add(salesforce.insert('Phone__c', { Account__c: one, Number__c: text })),
    editPhone: () => phone && salesforce.update(phone, { Number__c: text }),
    deletePhone: () => typedPhone && salesforce.delete(typedPhone),
    own: () => one !== other && salesforce.update(one, { Owner_Account__c: other }),
    partner: () =>
      one !== other &&
      added.add(salesforce.insert('Partnership__c', { From__c: one, To__c: other, Tier__c: 'Gold' })),
  };
  actions[kind.split(' ')[1]]();
}

test('edits on both sides, with merges, children and relations, end converged and quiet under any faults', {
  timeout,
}, async () => {
  const world = await startCompaniesBothWays(
    { accounts: { onFilterExit: 'delete' } },
    { crm: { shards: 2, maxRetries: 20 } },
  );
  const playOther = (next, records) => playInSalesforce(world, next, records);
  await runCampaign(world, history, (prefix, steps) => startFamilies(world, prefix, steps, playOther));
});
