import type { Connector } from '../../engine/connector.ts';
import { assumeNewTable, layOut } from './layout.ts';
import { postgresConnection, postgresTo } from './settings.ts';
import { savedTablesSchema } from './table.ts';
import { PostgresTarget } from './target.ts';

export const postgres: Connector = {
  type: 'postgres',
  connection: postgresConnection,
  target: {
    to: postgresTo,
    keyField: () => undefined,
    clearedName(to) {
      const { schema, table } = postgresTo.parse(to);
      return `the table ${schema}.${table}`;
    },
    connect: (connection, secrets) => new PostgresTarget(postgresConnection.parse(connection), secrets),
    schema(sync, schemas, sourceShape) {
      const to = postgresTo.parse(sync.to);
      const saved = savedTablesSchema.optional().parse(schemas.tables);
      const table = saved?.tables.find(({ schema, name }) => schema === to.schema && name === to.table);
      return table ? layOut(sync, table, sourceShape) : assumeNewTable(sync, sourceShape);
    },
  },
};
