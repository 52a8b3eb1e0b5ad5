import { handlerFor } from './handler.ts';
import { toContact } from './mapping.ts';
import { CROSSWALK, type Entity } from './reltio.ts';

function linkedId({ crosswalks = [] }: Entity): string | undefined {
  return crosswalks.find(
    ({ type, sourceTable, deleteDate }) =>
      type === CROSSWALK.type && sourceTable === CROSSWALK.sourceTable && !deleteDate,
  )?.value;
}

/**
 * A model of the procedure that Reltio documents for its connector, and not the connector itself:
 * batches of 50, every field sent, an update where there is a crosswalk and otherwise a create.
 * What is not documented goes in its favour: its internal store costs nothing, keys are de-duplicated,
 * and its batches overlap.
 */
export const handler = handlerFor({
  recordsPerWrite: 50,
  readsCrosswalks: true,
  async write(salesforce, entities) {
    const rows = entities.map((entity) => ({ Id: linkedId(entity), record: toContact(entity) }));
    const updates = rows.flatMap(({ Id, record }) => (Id ? [{ ...record, Id }] : []));
    const creates = rows.flatMap(({ Id, record }) => (Id ? [] : [record]));
    // jsforce makes no call for an empty list.
    const updated = await salesforce.update('Contact', updates);
    const created = await salesforce.create('Contact', creates);
    return rows.flatMap(({ Id }) => (Id ? updated : created).shift() ?? []);
  },
});
