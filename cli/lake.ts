import { Data360Client } from '../shared/connectors/data360/client.ts';
import { data360Connection } from '../shared/connectors/data360/settings.ts';
import { type EndpointsOptions, readEndpoints } from './endpoints-file.ts';
import { wrongUse } from './errors.ts';
import { withConnection } from './live-connections.ts';
import { readConfig } from './project.ts';
import type { OutputOptions } from './row-output.ts';

export interface LakeOptions extends EndpointsOptions, OutputOptions {
  readonly connection?: string;
}

/** `--connection` can be left out when the config has only one Data 360 connection. */
export async function withLake(
  options: LakeOptions,
  work: (client: Data360Client) => Promise<void>,
): Promise<void> {
  const { connections } = readConfig(options.config ?? (await readEndpoints(options.endpoints))?.config);
  const names = Object.values(connections).flatMap(({ name, type }) => (type === 'data360' ? name : []));
  if (names.length === 0) throw wrongUse('The config has no connection of the type data360.');
  const name = options.connection ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !names.includes(name))
    throw wrongUse(`--connection must be one of: ${names.join(', ')}.`);
  await withConnection(name, options, (catalog, secrets) =>
    work(new Data360Client(data360Connection.parse(catalog.connection(name)), secrets)),
  );
}
