import { data360Connection } from '../../shared/connectors/data360/settings.ts';
import type { Connection } from '../../shared/engine/settings.ts';
import type { Data360Options } from '../simulators/data360/simulator.ts';
import { NO_DELAYS } from '../simulators/data360/switches.ts';

/** A simulated org starts with no streams, since syncs create their own. Rows show at once. */
export function lakeFor(connection: Connection): Data360Options {
  return { dataSpaces: [data360Connection.parse(connection).dataSpace], delays: NO_DELAYS };
}
