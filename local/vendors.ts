import { requireHooks } from '../shared/config/hooks.ts';
import { reltioConnection } from '../shared/connectors/reltio/settings.ts';
import { salesforceConnection } from '../shared/connectors/salesforce/settings.ts';
import type { Config, Connection } from '../shared/engine/settings.ts';
import type { PlainMessage } from './aws/aws.ts';
import type { Clock } from './clock.ts';
import { lakeFor } from './provision/data360.ts';
import { objectsFor } from './provision/data360-objects.ts';
import { accountFor } from './provision/marketing-cloud.ts';
import { orgFor } from './provision/salesforce.ts';
import { tenantFor } from './provision.ts';
import { startData360 } from './simulators/data360/simulator.ts';
import { startMarketingCloud } from './simulators/marketing-cloud/simulator.ts';
import { startPostgres } from './simulators/postgres/simulator.ts';
import { startReltio } from './simulators/reltio/simulator.ts';
import { startSalesforce } from './simulators/salesforce/simulator.ts';
import type { Simulator } from './simulators/simulator.ts';

export interface VendorSetting {
  readonly config: Config;
  readonly connection: Connection;
  readonly clock: Clock;
  /** Sends an event to the connection's queue, if it has one. */
  emit(event: PlainMessage): void;
}

/** Who a simulated tenant says made Goldline's writes, when the config names nobody. */
const UNNAMED_SERVICE_USER = 'goldline';

/** By the connection's type: starts a simulator that has what the config names. */
export const VENDORS = {
  reltio({ config, connection, clock, emit }) {
    const [serviceUser = UNNAMED_SERVICE_USER] = [reltioConnection.parse(connection).serviceUser].flat();
    return startReltio({
      ...tenantFor(config, connection.name, requireHooks(config).hooks),
      clock,
      serviceUser,
      emit,
    });
  },
  salesforce({ config, connection, clock, emit }) {
    const { changeEvents } = salesforceConnection.parse(connection);
    return startSalesforce({
      ...orgFor(config, connection.name, requireHooks(config).hooks),
      clock,
      relay: changeEvents && { source: changeEvents.eventSource, emit },
    });
  },
  data360: ({ config, connection, clock }) =>
    startData360({ ...lakeFor(connection), objects: objectsFor(config, connection), clock }),
  'marketing-cloud': ({ config, connection, clock }) =>
    startMarketingCloud({ ...accountFor(config, connection), clock }),
  postgres: startPostgres,
} satisfies Record<string, (setting: VendorSetting) => Promise<Simulator>>;

export type VendorType = keyof typeof VENDORS;
export type SimulatorOf<Type extends VendorType> = Awaited<ReturnType<(typeof VENDORS)[Type]>>;

export function isSimulated(type: string): type is VendorType {
  return Object.hasOwn(VENDORS, type);
}
