import type { Clock } from '../../clock.ts';
import type { Simulator } from '../simulator.ts';
import type { ModelOptions } from './model.ts';

export { tenantModel } from './model.ts';

/** The body and the message attributes of one SQS message. */
export interface ReltioMessage {
  readonly body: string;
  readonly attributes: Record<string, string>;
}

export interface ReltioOptions extends ModelOptions {
  readonly clock?: Clock;
  readonly serviceUser: string;
  readonly emit: (event: ReltioMessage) => void;
}

export interface ReltioSimulator extends Simulator {
  /** `authUrl` is the token endpoint itself, ending in `/oauth/token`. */
  readonly settings: { readonly tenantUrl: string; readonly authUrl: string };
  readonly secret: { readonly clientId: string; readonly clientSecret: string };
}

export async function startReltio(_options: ReltioOptions): Promise<ReltioSimulator> {
  throw new Error('The Reltio simulator has no server yet.');
}
