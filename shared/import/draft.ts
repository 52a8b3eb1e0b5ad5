import type { FieldRule } from '../mapping/mapping.ts';
import type { Part } from './json-file.ts';

export const RELTIO = 'mdm';
export const SALESFORCE = 'crm';

/** Settings as they will be written, and the part of the connector's files that each came from. */
export interface Draft {
  readonly origin: Part;
  readonly settings: Record<string, unknown>;
  /** By the setting's dotted path, such as `fields.Name`. */
  readonly origins: Map<string, Part>;
}

export interface DraftSync extends Draft {
  readonly name: string;
  readonly comment: string;
  /** Its sObject, and the short name of its entity type or relation type. */
  readonly object: string;
  readonly typeName: string;
  readonly settings: {
    readonly from: Record<string, unknown>;
    readonly to: Record<string, unknown>;
    filter?: string | undefined;
    fields?: Record<string, FieldRule>;
    [setting: string]: unknown;
  };
  /** The fields that could not be carried over. */
  readonly leftOut: string[];
}

/** Not filtering would send what the connector held back, so a filter that is lost passes nothing. */
export const CLOSED_FILTER = 'false';
export const FILTER_ACTION = 'Write the filter in CEL. Until then it is "false", and the sync sends nothing.';
export const FIELD_ACTION =
  'Write the field in CEL, or mend it and import again. Until then it is not written.';
export const SYNC_ACTION = 'Mend it and import again, or write the sync yourself.';
