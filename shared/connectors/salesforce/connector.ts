import type { Connector } from '../../engine/connector.ts';
import { describeSchema } from './describe.ts';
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
    connect: (connection, secrets) => new SalesforceTarget(salesforceConnection.parse(connection), secrets),
    schema(sync, schemas) {
      const object = sync.link.table.toLowerCase();
      const saved = Object.entries(schemas).find(([name]) => name.toLowerCase() === object);
      return saved && schemaFor(sync, describeSchema.parse(saved[1]));
    },
  },
};
