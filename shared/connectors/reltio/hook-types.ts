import type { SyncHooks } from '../../engine/hooks.ts';

// What a hooks file imports. See docs/hooks.md.

type Scalar = string | number | boolean;
type Time = number | string | null;

export interface HookValue {
  value: Scalar | HookAttributes;
  uri?: string;
  /** Whether the value is operational. One that a hook adds is, unless it says false. */
  ov?: boolean;
  pin?: boolean;
  ignored?: boolean;
  lookupCode?: string;
  refEntity?: unknown;
  refRelation?: unknown;
}

export type HookAttributes = { [name: string]: HookValue[] | undefined };

/** An entity or a relation. With `reads`, the members from `label` on are left out. */
export interface HookEntity {
  readonly uri: string;
  readonly type: string;
  attributes: HookAttributes;
  createdBy?: string | null;
  createdTime?: Time;
  label?: string | null;
  updatedBy?: string | null;
  updatedTime?: Time;
  startDate?: Time;
  endDate?: Time;
  tags?: string[] | null;
  roles?: string[] | null;
  readonly crosswalks?: readonly {
    type: string;
    value: string;
    sourceTable?: string | null;
    deleteDate?: Time;
  }[];
  readonly startObject?: unknown;
  readonly endObject?: unknown;
}

export type CallbackAttributes = { [name: string]: { value: Scalar | CallbackAttributes }[] | undefined };

export interface CallbackItem {
  readonly uri: string;
  readonly type: string;
  attributes: CallbackAttributes;
}

/** The default export of a hooks file, by the name of the sync. */
export type Hooks = Record<string, SyncHooks<HookEntity, HookValue, CallbackItem, CallbackAttributes>>;
