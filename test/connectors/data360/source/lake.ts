import { onTestFinished } from 'vitest';
import { startData360 } from '../../../../local/simulators/data360/simulator.ts';
import { NO_DELAYS } from '../../../../local/simulators/data360/switches.ts';
import { parseConfig } from '../../../../shared/config/load.ts';
import { connectors } from '../../../../shared/connectors/registry.ts';
import { Catalog } from '../../../../shared/engine/catalog.ts';
import { configText } from '../../../world.ts';

export const LONG = '-12345678901234567890.123456789012345678';
export const soon = () => Date.now() + 30_000;

export const MEMBER = {
  name: 'Member__dlm',
  label: 'Member',
  primaryKeys: ['Id__c'],
  fields: [
    { name: 'Name__c', type: 'STRING', label: 'Full Name' },
    { name: 'Id__c', type: 'STRING' },
    { name: 'Points__c', type: 'DECIMAL' },
    { name: 'Joined__c', type: 'DATE' },
    { name: 'Changed__c', type: 'DATE_TIME' },
  ],
};

export async function startLake(options = {}) {
  const lake = await startData360({ objects: [MEMBER], delays: NO_DELAYS, ...options });
  onTestFinished(() => lake.server.close());
  return lake;
}

/** A config whose sync `contacts` reads the lake. */
export function lakeConfig(lake, from = {}, more = {}) {
  return configText({
    connections: { lake: { type: 'data360', secret: 'lake', ...lake.settings } },
    sync: {
      from: { connection: 'lake', ...(from.query ? {} : { object: 'Member__dlm' }), ...from },
      filter: undefined,
      fields: { LastName: 'Name__c' },
      ...more,
    },
  });
}

export function connect(lake, from = {}, more = {}, stores = undefined) {
  const catalog = new Catalog(parseConfig(lakeConfig(lake, from, more)), connectors);
  const secrets = async () => JSON.stringify(lake.secret);
  const source = catalog.connectSource('lake', secrets, stores);
  return { catalog, secrets, source, sync: catalog.syncs.get('contacts') };
}
