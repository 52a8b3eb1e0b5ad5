import type { SourceConnector } from '../../../engine/connector.ts';
import type { LookupConnector } from '../../../engine/finder.ts';
import { Data360Client } from '../client.ts';
import { data360Connection } from '../settings.ts';
import { Data360Finder } from './finder.ts';
import { sampleReader } from './samples.ts';
import { data360From, data360Table } from './settings.ts';
import { Data360Source } from './source.ts';
import { savedDescription, schemaNameOf, shapeOf } from './subject.ts';
import { viewOf } from './view.ts';

export const data360Source: SourceConnector = {
  from: data360From,
  family: (from) => `${schemaNameOf(data360From.parse(from))}:${from.key ?? ''}`,
  pollMinutes: (_connection, from) => data360From.parse(from).everyMinutes,
  connect: (connection, syncs, secrets, stores) =>
    new Data360Source(new Data360Client(data360Connection.parse(connection), secrets, stores), syncs, stores),
  schema(sync, schemas) {
    const description = savedDescription(data360From.parse(sync.from), schemas);
    return description && viewOf(sync, description);
  },
  samples: (_connection, sync, schemas) =>
    sampleReader(sync, savedDescription(data360From.parse(sync.from), schemas)),
};

export const data360Lookup: LookupConnector = {
  table: data360Table,
  connect: (connection, secrets, stores) =>
    new Data360Finder(new Data360Client(data360Connection.parse(connection), secrets, stores)),
  shape(table, schemas) {
    const description = savedDescription(data360Table.parse(table), schemas);
    return description && shapeOf(description);
  },
};
