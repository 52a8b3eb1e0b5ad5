import { startWorld } from '../world.ts';

const from = { connection: 'mdm', entityType: 'Organization' };
const to = (object) => ({ connection: 'crm', object, externalId: 'Reltio_Id__c' });

/** Accounts with a child for each phone, a lookup to an owning account, and a junction between partners. */
export function companySyncs({ accounts = {}, phones = {}, owners = {}, partners = {} } = {}) {
  return {
    accounts: {
      from,
      to: to('Account'),
      filter: "Status != 'Inactive'",
      fields: { Name: 'Name' },
      ...accounts,
    },
    phones: {
      from: { ...from, each: 'Phone' },
      to: to('Phone__c'),
      parent: { sync: 'accounts', field: 'Account__c' },
      deleteRelatedObjects: true,
      fields: { Number__c: 'Number' },
      ...phones,
    },
    owners: {
      from: { connection: 'mdm', relationType: 'Subsidiary' },
      to: { connection: 'crm', object: 'Account' },
      start: { sync: 'accounts', field: 'Owner_Account__c' },
      end: { sync: 'accounts' },
      ...owners,
    },
    partners: {
      from: { connection: 'mdm', relationType: 'Partner' },
      to: to('Partnership__c'),
      start: { sync: 'accounts', field: 'From__c' },
      end: { sync: 'accounts', field: 'To__c' },
      fields: { Tier__c: 'Tier' },
      ...partners,
    },
  };
}

export async function startCompanies(changes = {}, parts = {}) {
  const world = await startWorld({ ...parts, syncs: { ...companySyncs(changes), ...parts.syncs } });
  const { reltio, salesforce } = world;
  const account = (key) => salesforce.records('Account').find((record) => record.Reltio_Id__c === key);
  return Object.assign(world, {
    account,
    company(id, numbers = [], attributes = {}, more = {}) {
      const Phone = numbers.map((number) => ({ Type: 'Work', Number: number }));
      return reltio.put({
        id,
        type: 'Organization',
        attributes: { Name: id, Phone, ...attributes },
        ...more,
      });
    },
    phonesOf: (key) =>
      salesforce
        .records('Phone__c')
        .filter(({ Account__c }) => Account__c === account(key)?.Id)
        .map(({ Number__c }) => Number__c)
        .sort(),
    linksTo: (id, table) =>
      reltio
        .entity(id)
        .crosswalks.filter(({ sourceTable, deleteDate }) => sourceTable === table && !deleteDate)
        .map(({ value }) => value)
        .sort(),
  });
}
