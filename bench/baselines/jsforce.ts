import { handlerFor } from './handler.ts';
import { toContact } from './mapping.ts';

/** Upserts by external id, one collection a call. */
export const handler = handlerFor({
  recordsPerWrite: 200,
  write: (salesforce, entities) => salesforce.upsert('Contact', entities.map(toContact), 'Reltio_Id__c'),
});
