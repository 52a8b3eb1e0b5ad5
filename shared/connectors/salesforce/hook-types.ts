import type { SyncHooks } from '../../engine/hooks.ts';

// What a hooks file imports for a sync from Salesforce. See docs/hooks.md.

/** A record's fields by their API names, as expressions see them. */
export interface HookRecord {
  readonly Id: string;
  [field: string]: string | number | boolean | null | string[] | undefined;
}

/** One sync's hooks. */
export type SalesforceHooks = Omit<SyncHooks<HookRecord, never>, 'beforeCallback'>;
