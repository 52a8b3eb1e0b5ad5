import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Endpoints } from '../local/endpoints.ts';
import { FILES } from '../shared/connectors/files/settings.ts';
import { reltioFrom } from '../shared/connectors/reltio/settings.ts';
import { type Config, kindOf } from '../shared/engine/settings.ts';
import { FOLDERS } from '../shared/files/names.ts';
import { DevLog } from './dev-log.ts';
import { clearEndpoints, type EndpointsOptions, writeEndpoints } from './endpoints-file.ts';
import { withLocalPipeline } from './local-pipeline.ts';
import { findConfigFile, readConfig } from './project.ts';
import { commandLine, type Line, print, printJson, styled, table } from './terminal.ts';

interface DevOptions extends EndpointsOptions {
  readonly live?: readonly string[];
  readonly record?: string;
}

export async function dev(options: DevOptions): Promise<void> {
  const { endpoints: file, live, record } = options;
  const configFile = findConfigFile(options.config);
  const config = readConfig(configFile);
  if (file) await clearEndpoints(file);

  const log = new DevLog();
  await withLocalPipeline(config, { live, record, onLog: (line) => log.show(line) }, async (run) => {
    const endpoints = { ...run.pipeline.endpoints, config: resolve(configFile) };
    if (file) writeEndpoints(file, endpoints);
    try {
      if (options.json) printJson(endpoints);
      else print(...describe(config, endpoints, options));
      await log.followReasons(run.stack, config, run.stopped);
    } finally {
      if (file) rmSync(file, { force: true });
    }
  });
}

function describe(config: Config, endpoints: Endpoints, { endpoints: file, record }: DevOptions): Line[] {
  const { aws, connections } = endpoints;
  const rows = Object.entries(connections).map(([name, { url, token }]) => [
    name,
    `${token ? 'simulated' : 'LIVE'} ${config.connections[name]?.type}`,
    url,
  ]);
  rows.push(['AWS', 'emulated', aws.endpoint]);
  if (aws.eventQueueUrl) rows.push(['events', 'queue', aws.eventQueueUrl]);
  if (Object.values(config.connections).some(({ type }) => type === FILES))
    rows.push(['files', 'bucket', `s3://${aws.landingBucket}/${FOLDERS.inbound}`]);
  if (record) rows.push(['recording', 'folder', resolve(record)]);
  return [
    styled('bold', `${config.name} is running on this machine. Ctrl+C stops it, and its data goes with it.`),
    '',
    ...table(['name', 'what', 'where'], rows),
    ...suggestRequest(config, endpoints),
    '',
    file
      ? `See the outcomes: ${commandLine('status', '--endpoints', file)}`
      : 'Start it with --endpoints FILE to use status, drop and the other commands on it.',
    '',
  ];
}

/** None when the record would reach a real vendor. */
function suggestRequest(config: Config, { connections }: Endpoints): Line[] {
  const sync = Object.values(config.syncs).find((one) => kindOf(one) === 'record');
  const source = sync && connections[sync.from.connection];
  const from = reltioFrom.safeParse(sync?.from).data;
  if (!sync || !source || !from || Object.values(connections).some(({ token }) => !token)) return [];
  const names = Object.values(sync.fields).filter(
    (rule) => typeof rule === 'string' && /^\w*Name$/.test(rule),
  );
  const entity = {
    type: `configuration/entityTypes/${from.entityType}`,
    attributes: Object.fromEntries(names.map((name) => [name, [{ value: 'Sample' }]])),
    crosswalks: [{ type: 'configuration/sources/ERP', value: '1001' }],
  };
  return [
    '',
    `In another terminal, create a record for ${sync.name}:`,
    `  curl ${source.url}/entities -H 'Authorization: Bearer ${source.token}' \\`,
    `    -H 'Content-Type: application/json' -d '${JSON.stringify([entity])}'`,
  ];
}
