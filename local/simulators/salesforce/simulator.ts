import type { ScalarKind } from '../../../shared/mapping/shape.ts';
import type { Clock } from '../../clock.ts';
import type { Simulator } from '../simulator.ts';

export interface SalesforceOptions {
  readonly clock?: Clock;
  /** What the config names. An object may appear more than once. */
  readonly objects: readonly {
    readonly name: string;
    readonly externalId?: string;
    readonly fields: Readonly<Record<string, ScalarKind | undefined>>;
  }[];
  /** Real describe bodies by object name, followed exactly. */
  readonly savedSchemas?: Readonly<Record<string, unknown>>;
}

export interface SalesforceSimulator extends Simulator {
  readonly settings: { readonly loginUrl: string };
  readonly secret: { readonly clientId: string; readonly clientSecret: string };
}

export async function startSalesforce(_options: SalesforceOptions): Promise<SalesforceSimulator> {
  throw new Error('The Salesforce simulator is not built yet.');
}
