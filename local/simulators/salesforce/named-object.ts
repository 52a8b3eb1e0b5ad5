import type { ScalarKind } from '../../../shared/mapping/shape.ts';
import type { FieldDraft } from './schema.ts';

export interface NamedLookup {
  /** Unset, the object's lookup to `to`, or a new one named after `to`. */
  readonly field?: string;
  readonly to: string;
  /** The child relationship's name on the parent. */
  readonly relationshipName?: string;
  readonly masterDetail?: boolean;
}

export interface NamedRecordType {
  readonly id?: string;
  readonly developerName?: string;
}

/** What a config says about an object. */
export interface NamedObject {
  readonly name: string;
  readonly externalId?: string;
  /** The kind of value that the mapping gives each field, where it is known. */
  readonly fields: Readonly<Record<string, ScalarKind | undefined>>;
  readonly lookups?: readonly NamedLookup[];
  readonly recordTypes?: readonly NamedRecordType[];
}

export interface ObjectDraft {
  readonly name: string;
  readonly fields: readonly FieldDraft[];
}

export function isCustom(name: string): boolean {
  return /^\w+__p?c$/i.test(name);
}
