import type { Model } from '../connectors/reltio/model.ts';
import type { Describe } from '../connectors/salesforce/describe.ts';
import type { Context } from './attributes.ts';
import type { DraftSync } from './draft.ts';
import type { Part } from './json-file.ts';
import { readFieldName } from './rules.ts';

/** One direction of an active item of the mapping. */
export interface Item {
  readonly part: Part;
  readonly isRelation: boolean;
  /** The short name of its entity type or relation type. */
  readonly typeName: string;
  readonly object: string;
  /** Its `to_salesforce` or its `to_reltio`. */
  readonly section: Part;
}

/** Of `to_reltio`, with the record types of all the items that say the same. Undefined is any other type. */
export interface EditItem extends Item {
  readonly recordTypes: (string | undefined)[];
}

/** What the saved schemas tell. */
export interface Tenant {
  readonly model: Model | undefined;
  readonly startTypes: ReadonlyMap<string, string>;
  readonly describes: readonly Describe[];
}

export function readTypeName(part: Part, collection: 'entityTypes' | 'relationTypes' | 'sources'): string {
  const name = new RegExp(`^(?:/?(?:configuration/)?${collection}/)?([\\w.-]+)/?$`).exec(part.text())?.[1];
  if (!name) throw part.error(`This must be a URI such as configuration/${collection}/NAME.`);
  return name;
}

export function readObject(sobject: Part): { object: string; recordType: Part | undefined } {
  if (sobject.type !== 'object') return { object: sobject.text(), recordType: undefined };
  const recordType = sobject.get('recordTypeId');
  return { object: sobject.need('type').text(), recordType: recordType?.text() ? recordType : undefined };
}

/** The `start` and the `end` of a junction. */
export function readEnds(
  item: Part,
  recordsOf: (entityType: string, user: Part, field: string) => DraftSync,
): { sync: string; field: string }[] {
  const sobject = item.need('sobject');
  if (sobject.type !== 'object') throw sobject.error('A relation needs { type, startField, endField }.');
  return ['start', 'end'].map((role) => {
    const type = item.need(`${role}ObjectType`);
    const field = readFieldName(sobject.need(`${role}Field`));
    return { sync: recordsOf(readTypeName(type, 'entityTypes'), type, field).name, field };
  });
}

export function scopeOf({ isRelation, typeName }: Item, { model }: Tenant): Omit<Context, 'doubt'> {
  const type = `${isRelation ? 'relation' : 'entity'}Types/${typeName}`;
  return { type, each: [], members: isRelation ? undefined : model?.get(`configuration/${type}`)?.() };
}
