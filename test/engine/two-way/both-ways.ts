import { startWorld } from '../../world.ts';
import { startCompanies } from '../companies.ts';

export const contactEdits = {
  from: { connection: 'crm', object: 'Contact' },
  to: { connection: 'mdm', entityType: 'Contact' },
  fields: {
    LastName: 'LastName',
    Title: 'Title',
    'Phone.Number': 'Phone',
    'Phone.Type': { value: 'Work' },
  },
};

const from = (object) => ({ connection: 'crm', object });
const to = { connection: 'mdm', entityType: 'Organization' };

/** The other direction of each of `companySyncs`. */
export const companyEdits = {
  accountEdits: { from: from('Account'), to, fields: { Name: 'Name' } },
  phoneEdits: {
    from: from('Phone__c'),
    to: { ...to, each: 'Phone' },
    parent: { sync: 'accountEdits', field: 'Account__c' },
    fields: { Number: 'Number__c', Type: { value: 'Work' } },
  },
  ownerEdits: {
    from: from('Account'),
    to: { connection: 'mdm', relationType: 'Subsidiary' },
    start: { sync: 'accountEdits', field: 'Owner_Account__c' },
    end: { sync: 'accountEdits' },
  },
  partnerEdits: {
    from: from('Partnership__c'),
    to: { connection: 'mdm', relationType: 'Partner' },
    start: { sync: 'accountEdits', field: 'From__c' },
    end: { sync: 'accountEdits', field: 'To__c' },
    fields: { Tier: 'Tier__c' },
  },
};

export function relationsOf({ reltio }, type) {
  const idOf = ({ objectURI }) => objectURI.slice('entities/'.length);
  return reltio
    .relationIds(type)
    .map((id) => reltio.relation(id))
    .filter(({ crosswalks }) => crosswalks.some(({ deleteDate }) => !deleteDate))
    .map(({ startObject, endObject }) => [idOf(startObject), idOf(endObject)])
    .sort();
}

function withPolling(world) {
  const { pipeline, reltio } = world;
  return Object.assign(world, {
    /** Salesforce dates an edit by the second, so one that is to be the latest comes a little later. */
    later: () => pipeline.clock.advance(2000),
    async poll(afterMinutes = 1) {
      pipeline.clock.advance(afterMinutes * 60_000);
      await pipeline.invoke('poll');
      await pipeline.idle();
    },
    /** The operational values of a simple attribute, or of a member of a nested one. */
    golden(id, attribute, member = undefined) {
      const values = (reltio.entity(id).attributes[attribute] ?? []).filter(({ ov }) => ov);
      return values.map(({ value }) => (member ? value[member][0].value : value)).sort();
    },
    ownerOf: (type, recordId) =>
      reltio
        .ids(type)
        .find((id) =>
          reltio.entity(id).crosswalks.some(({ value, deleteDate }) => value === recordId && !deleteDate),
        ),
  });
}

export async function startContactsBothWays(edits = {}, parts = {}) {
  return withPolling(
    await startWorld({ ...parts, syncs: { edits: { ...contactEdits, ...edits }, ...parts.syncs } }),
  );
}

export async function startCompaniesBothWays(changes = {}, parts = {}) {
  return withPolling(await startCompanies(changes, { ...parts, syncs: { ...companyEdits, ...parts.syncs } }));
}
