import * as z from 'zod';
import type { ScalarKind } from '../../../shared/mapping/shape.ts';
import { base62 } from './ids.ts';
import { type Describe, describeSchema, type FieldDraft } from './schema.ts';
import {
  CUSTOM_OBJECT_FIELDS,
  checkbox,
  lookup,
  STOCK_OBJECTS,
  SYSTEM_FIELDS,
  text,
} from './stock-objects.ts';

export interface NamedObject {
  readonly name: string;
  readonly externalId?: string;
  /** The kind of value that the mapping gives each field, where it is known. */
  readonly fields: Readonly<Record<string, ScalarKind | undefined>>;
}

interface ObjectDraft {
  readonly name: string;
  readonly fields: readonly FieldDraft[];
}

const EXTERNAL_ID = { externalId: true, idLookup: true, unique: true, caseSensitive: true };

const isCustom = (name: string) => /^\w+__c$/i.test(name);
const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

function fieldOfKind(name: string, kind: ScalarKind = 'text'): FieldDraft {
  const parent = STOCK_OBJECTS.find((object) => name === `${object.name}Id`);
  if (parent) return lookup(parent.name, parent.name);
  if (kind === 'text') return text(name, 255);
  if (kind === 'boolean') return checkbox(name);
  if (kind === 'number') return { name, type: 'double', precision: 18, scale: 2 };
  return { name, type: kind };
}

/** An object whose standard fields are known gains custom fields only, so that a typo shows. */
function addedFields(mentions: readonly NamedObject[], knowsStandardFields: boolean): FieldDraft[] {
  const keys = mentions.flatMap(({ externalId }) => (externalId && isCustom(externalId) ? [externalId] : []));
  const named = mentions
    .flatMap(({ fields }) => Object.entries(fields))
    .filter(([name]) => isCustom(name) || (!knowsStandardFields && /^\w+$/.test(name)));
  const kindOf = (name: string) => named.find(([other, kind]) => kind && sameName(name, other))?.[1];
  return [
    ...keys.map((name) => text(name, 255, EXTERNAL_ID)),
    ...named.map(([name]) => fieldOfKind(name, kindOf(name))),
  ];
}

function firstOfEachName<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  return items.filter((item) => items.find(({ name }) => sameName(name, item.name)) === item);
}

function describeDraft(draft: ObjectDraft, objects: readonly NamedObject[]): Describe {
  const mentions = objects.filter(({ name }) => sameName(name, draft.name));
  const fields = [...SYSTEM_FIELDS, ...draft.fields, ...addedFields(mentions, draft.fields.length > 0)];
  return describeSchema.parse({
    label: draft.name,
    custom: isCustom(draft.name),
    mergeable: false,
    replicateable: true,
    childRelationships: [],
    recordTypeInfos: [],
    ...draft,
    fields: firstOfEachName(fields).map((field) => ({
      label: field.name,
      custom: isCustom(field.name),
      byteLength: (field.length ?? 0) * 3,
      ...field,
    })),
  });
}

function describeSaved(name: string, body: unknown): Describe {
  const parsed = describeSchema.safeParse(body);
  if (parsed.success) return parsed.data;
  throw new Error(`The saved schema of ${name} is not a describe body:\n${z.prettifyError(parsed.error)}`);
}

/** The org's objects: saved schemas as they are, then the stock objects, then whatever else is named. */
export function provisionObjects(
  objects: readonly NamedObject[],
  savedSchemas: Readonly<Record<string, unknown>>,
): Describe[] {
  const saved = Object.entries(savedSchemas).map(([name, body]) => describeSaved(name, body));
  const named = objects.map(({ name }) => ({ name, fields: isCustom(name) ? CUSTOM_OBJECT_FIELDS : [] }));
  const drafted = [...STOCK_OBJECTS, ...named].map((draft) => describeDraft(draft, objects));
  return firstOfEachName([...saved, ...drafted]).map((describe, index) => ({
    ...describe,
    keyPrefix: describe.keyPrefix ?? `z${base62(index, 2)}`,
  }));
}
