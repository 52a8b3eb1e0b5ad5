import type { Entity } from './entity.ts';
import type { PostedEntity, PostedEntityParser } from './posted.ts';

export const ordinaryUser = 'steward@example.com';

type PlainValue = string | number | boolean | PlainAttributes;

/** `{LastName: 'Okafor', Phone: [{Type: 'Work', Number: '1'}]}`. Null is no value. */
export interface PlainAttributes {
  readonly [name: string]: PlainValue | readonly PlainValue[] | null | undefined;
}

export interface Author {
  /** ERP by default. */
  readonly source?: string;
  readonly user?: string;
}

export interface PlainCrosswalk {
  /** A source's name or URI. */
  readonly type: string;
  readonly value: string;
  readonly sourceTable?: string;
  /** All that this crosswalk contributes. Without it, the crosswalk is a mere link. */
  readonly attributes?: PlainAttributes;
}

export interface PlainObject extends Author {
  readonly id?: string;
  readonly type: string;
  readonly attributes?: PlainAttributes;
  /** Epoch milliseconds. Null takes it away. */
  readonly endDate?: number | null | undefined;
  /** Besides the source's own. */
  readonly crosswalks?: readonly PlainCrosswalk[];
}

/** What a source would post for this entity or relation, short of `type` and `uri`. */
export function postedJson(id: string, plain: PlainObject, old: Entity | undefined): object {
  const { source = 'ERP', attributes = {}, crosswalks = [], endDate } = plain;
  const ofSource = old?.crosswalks.filter((crosswalk) => crosswalk.source === source) ?? [];
  const usualValue = `${source}-${id}`;
  const own = ofSource.find(({ value }) => value === usualValue) ?? ofSource[0];
  return {
    attributes: postedAttributes(attributes),
    endDate,
    crosswalks: [
      { type: source, value: own?.value ?? usualValue, sourceTable: own?.sourceTable },
      ...crosswalks.map((link) => ({ ...link, dataProvider: false })),
    ],
  };
}

/** Gives each extra crosswalk its own values, which no single POST can do. */
export function withOwnValues(
  posted: PostedEntity,
  plain: PlainObject,
  parser: PostedEntityParser,
): PostedEntity {
  if (plain.crosswalks === undefined) return posted;
  const crosswalks = posted.crosswalks.map((crosswalk, index) => {
    const attributes = plain.crosswalks?.[index - 1]?.attributes;
    if (attributes === undefined) return crosswalk;
    const values = parser.values(posted.type, postedAttributes(attributes));
    return { ...crosswalk, dataProvider: true, values };
  });
  return { ...posted, crosswalks };
}

function postedAttributes(plain: PlainAttributes): Record<string, unknown> {
  const posted: Record<string, unknown> = {};
  for (const name in plain) {
    const given = plain[name];
    if (given !== undefined)
      posted[name] = Array.isArray(given) ? given.map(postedValue) : [postedValue(given)];
  }
  return posted;
}

function postedValue(plain: unknown): object {
  const isNested = typeof plain === 'object' && plain !== null;
  return { value: isNested ? postedAttributes({ ...plain }) : plain };
}
