import * as z from 'zod';
import {
  type Collection,
  type CrosswalkName,
  type Entity,
  type LinkedCrosswalk,
  objectUri,
  type Value,
} from './entity.ts';
import { parseOrRefuse, Refusal } from './refusal.ts';
import { type Attribute, type Holder, lastSegment, type Schema } from './schema.ts';
import type { Switches } from './settings.ts';
import { stockLookups } from './stock-model.ts';

const maxValueLength = 10_240;

export const crosswalkDate = z
  .string()
  .transform((text) => text.replace(/([+-]\d\d)(\d\d)$/, '$1:$2'))
  .pipe(z.iso.datetime({ offset: true }))
  .transform(Date.parse);

export const postedCrosswalks = z.array(
  z
    .object({
      type: z.string().min(1),
      value: z.string().min(1),
      sourceTable: z.string().optional(),
      dataProvider: z.boolean().default(true),
      contributorProvider: z.boolean().optional(),
      createDate: crosswalkDate.optional(),
      updateDate: crosswalkDate.optional(),
      deleteDate: crosswalkDate.nullish(),
      sourcePublishDate: crosswalkDate.optional(),
    })
    .transform((crosswalk) => Object.assign(crosswalk, { source: lastSegment(crosswalk.type) })),
);
const postedLink = z.object({ crosswalks: postedCrosswalks.optional() }).optional();
const postedLinks = z.object({ refEntity: postedLink, refRelation: postedLink });
const objectDate = z.union([z.number(), crosswalkDate]).nullish();
const postedEntity = z.object({
  type: z.string(),
  uri: z.string().optional(),
  startDate: objectDate,
  endDate: objectDate,
  // Checked by hand below: that walk needs the model, and it is the hot path of a write.
  attributes: z.custom<Record<string, unknown>>(isObject, 'Expected an object').optional(),
  crosswalks: postedCrosswalks.default([]),
});

export interface PostedCrosswalk extends CrosswalkName {
  readonly dataProvider: boolean;
  readonly contributorProvider?: boolean | undefined;
  readonly createDate?: number | undefined;
  readonly updateDate?: number | undefined;
  /** Null asks for the date to be taken away. */
  readonly deleteDate?: number | null | undefined;
  readonly sourcePublishDate?: number | undefined;
  /** In place of the entity's values. Only a control can give them. */
  readonly values?: readonly Value[];
}

export interface PostedEntity {
  readonly type: Holder;
  readonly uri: string | undefined;
  /** Null takes a date away, and undefined leaves it. */
  readonly startDate?: number | null | undefined;
  readonly endDate?: number | null | undefined;
  readonly crosswalks: readonly PostedCrosswalk[];
  readonly values: readonly Value[];
  /** Whether this write takes the place of what its crosswalks had given for an attribute. */
  replaces(attribute: Attribute): boolean;
}

/** `exact` replaces just the attributes sent, whatever the tenant's switches say. */
export type Override = 'full' | 'partial' | 'exact';

/** Checks an item of `POST entities` or `POST relations` against the model, and turns its attributes into values. */
export class PostedEntityParser {
  readonly #schema: Schema;
  readonly #switches: Switches;
  #lastValueId = 100_000_000;

  constructor(schema: Schema, switches: Switches) {
    this.#schema = schema;
    this.#switches = switches;
  }

  parse(json: unknown, override: Override, collection: Collection = 'entities'): PostedEntity {
    const parsed = parseOrRefuse(postedEntity, json);
    const { type: typeUri, uri, startDate, endDate, attributes = {}, crosswalks } = parsed;
    const type =
      collection === 'entities' ? this.#schema.entityType(typeUri) : this.#schema.relationType(typeUri);
    const anchors = crosswalks.filter((crosswalk) => crosswalk.contributorProvider);
    if (anchors.some((anchor) => anchor.dataProvider))
      throw new Refusal('other', 'A contributorProvider crosswalk must have dataProvider false.');
    if (anchors.length > 1) throw new Refusal('other', 'Only one crosswalk can be the contributorProvider.');
    const replaces = (attribute: Attribute): boolean => {
      if (override === 'full') return true;
      const sent = attributes[attribute.name];
      return Array.isArray(sent) && (override === 'exact' || this.#partiallyReplaces(attribute, sent));
    };
    return { type, uri, startDate, endDate, crosswalks, values: this.values(type, attributes), replaces };
  }

  /** The body of `POST crosswalks`, as a write that adds them to this object as mere links. */
  links(object: Entity, json: unknown): PostedEntity {
    const sent = parseOrRefuse(postedCrosswalks.min(1), json);
    const crosswalks = sent.map((crosswalk) => ({ ...crosswalk, dataProvider: false }));
    return { type: object.type, uri: objectUri(object), crosswalks, values: [], replaces: () => false };
  }

  #partiallyReplaces({ definition }: Attribute, sent: readonly unknown[]): boolean {
    const { partialOverrideClearsWith, partialOverrideOfNested, partialOverrideOfReferences } =
      this.#switches;
    if (definition.type === 'Nested' && partialOverrideOfNested === 'appends') return false;
    if (definition.type === 'Reference' && partialOverrideOfReferences === 'appends') return false;
    if (sent.some((item) => isObject(item) && item.value !== null)) return true;
    return ['either', sent.length === 0 ? 'empty-list' : 'null-value'].includes(partialOverrideClearsWith);
  }

  values(holder: Holder, attributes: Record<string, unknown>): Value[] {
    const values: Value[] = [];
    for (const name in attributes) {
      const attribute = this.#schema.attribute(holder, name);
      const items = attributes[name];
      if (!Array.isArray(items)) throw new Refusal('other', `${attribute.uri} must be an array.`);
      const seen = items.length > 1 ? new Set<string>() : undefined;
      for (const item of items) {
        const value = this.#value(attribute, item);
        if (value === undefined || seen?.has(value.key)) continue;
        seen?.add(value.key);
        values.push(value);
      }
    }
    return values;
  }

  #value(attribute: Attribute, item: unknown): Value | undefined {
    if (!isObject(item) || item.value === undefined || Array.isArray(item.value))
      throw new Refusal('other', `Each item of ${attribute.uri} must be an object with one value.`);
    if (item.value === null) return undefined;
    const { type, lookupCode } = attribute.definition;
    const isNested = type === 'Nested' || type === 'Reference';
    if (!attribute.isGuess && isNested !== isObject(item.value))
      throw new Refusal('other', `${attribute.uri} takes ${isNested ? 'nested' : 'simple'} values.`);

    const id = ++this.#lastValueId;
    if (isObject(item.value)) {
      const members = this.values(attribute, item.value);
      if (members.length === 0) return undefined;
      const parts = members.map((member) => `${member.attribute.name}:${member.key.length}:${member.key}`);
      const nested = { attribute, id, key: parts.sort().join(), members };
      return type === 'Reference' ? { ...nested, links: linksOf(item) } : nested;
    }
    const text = String(item.value);
    if (text.length > maxValueLength)
      throw new Refusal('other', `A value of ${attribute.uri} is over ${maxValueLength} characters.`);
    if (lookupCode === undefined) return { attribute, id, key: text };
    // A lookup type whose table the simulator does not have takes any value as its own code.
    const entry = (stockLookups[lookupCode] ?? [{ code: text, label: text }]).find(
      ({ code, label }) => text === code || (this.#switches.lookupsResolveLabels && text === label),
    );
    return { attribute, id, key: entry?.code ?? text, lookup: { raw: text, label: entry?.label } };
  }
}

function linksOf(item: unknown): NonNullable<Value['links']> {
  const { refEntity, refRelation } = parseOrRefuse(postedLinks, item);
  const all = [...(refEntity?.crosswalks ?? []), ...(refRelation?.crosswalks ?? [])];
  if (all.length > 0 && !all.some((crosswalk) => crosswalk.dataProvider))
    throw new Refusal('referenceWithoutProvider', 'No crosswalk of the reference value is a dataProvider.');
  return {
    refEntity: refEntity?.crosswalks?.map(toLinked),
    refRelation: refRelation?.crosswalks?.map(toLinked),
  };
}

export function toLinked(crosswalk: PostedCrosswalk): LinkedCrosswalk {
  return { ...crosswalk, deleteDate: crosswalk.deleteDate ?? undefined };
}

function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}
