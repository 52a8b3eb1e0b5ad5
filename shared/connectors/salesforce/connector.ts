import type { Connector } from '../../engine/connector.ts';
import type { Sync } from '../../engine/settings.ts';
import { describeSchema, isSameName } from './describe.ts';
import { parentToDescribe } from './references.ts';
import { schemaFor } from './schema.ts';
import { salesforceConnection, salesforceTo } from './settings.ts';
import { SalesforceTarget } from './target.ts';

export const salesforce: Connector = {
  type: 'salesforce',
  connection: salesforceConnection,
  target: {
    to: salesforceTo,
    link: (connection, to) => ({
      system: salesforceConnection.parse(connection).crosswalkSource,
      table: salesforceTo.parse(to).object,
    }),
    keyField: (to) => salesforceTo.parse(to).externalId,
    impliedFields(to): Sync['fields'] {
      const { recordType } = salesforceTo.parse(to);
      return recordType ? { RecordTypeId: { value: recordType } } : {};
    },
    connect: (connection, secrets) => new SalesforceTarget(salesforceConnection.parse(connection), secrets),
    schema(sync, schemas) {
      const saved = (object: string) => {
        const entry = Object.entries(schemas).find(([name]) => isSameName(name, object));
        return entry && describeSchema.parse(entry[1]);
      };
      const describe = saved(sync.link.table);
      const parentObject = parentToDescribe(sync);
      const parent = parentObject ? saved(parentObject) : undefined;
      return describe && (parent || !parentObject) ? schemaFor(sync, describe, parent) : undefined;
    },
  },
};
