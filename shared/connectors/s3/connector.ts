import type { Connector } from '../../engine/connector.ts';
import { layoutOf } from './layout.ts';
import { s3Connection, s3To } from './settings.ts';
import { S3Target } from './target.ts';

export const s3: Connector = {
  type: 's3',
  connection: s3Connection,
  access(connection) {
    const { bucket, prefix } = s3Connection.parse(connection);
    return { objects: [{ bucket, prefix }] };
  },
  target: {
    to: s3To,
    keyField: () => undefined,
    connect: (connection, _secrets, stores) => new S3Target(s3Connection.parse(connection), stores),
    schema: layoutOf,
  },
};
