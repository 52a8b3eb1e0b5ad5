import * as z from 'zod';
import { MalformedInput } from '../../engine/source.ts';

export type Scalar = string | number | boolean;

export interface AttributeValue {
  readonly uri: string;
  readonly ov: boolean;
  readonly pinned: boolean;
  /** It belongs to a relation and another entity, and only shows here. */
  readonly isReference: boolean;
  readonly value: Scalar | Attributes;
  readonly lookupCode: string | undefined;
}
export type Attributes = ReadonlyMap<string, readonly AttributeValue[]>;

const time = z.union([z.number(), z.string()]).nullish();

export const crosswalksSchema = z.array(
  z.object({
    type: z.string(),
    value: z.union([z.string(), z.number().transform(String)]),
    sourceTable: z.string().nullish(),
    createDate: time,
    updateDate: time,
    deleteDate: time,
    /** The URIs of the values that it contributes. */
    attributes: z.array(z.string()).nullish(),
  }),
);
export type Crosswalk = z.output<typeof crosswalksSchema>[number];

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();

const entitySchema = z.object({
  uri: text,
  URI: text,
  type: z.string(),
  label: text,
  createdBy: text,
  updatedBy: text,
  createdTime: time,
  updatedTime: time,
  startDate: time,
  endDate: time,
  tags: texts,
  roles: texts,
  attributes: z.unknown().optional(),
  crosswalks: crosswalksSchema.nullish(),
});

export interface Entity
  extends Omit<z.output<typeof entitySchema>, 'uri' | 'URI' | 'attributes' | 'crosswalks'> {
  readonly id: string;
  readonly attributes: Attributes;
  readonly crosswalks: readonly Crosswalk[];
}

const MOST_DEPTH = 16;

/** The id in `entities/ID`. It goes into URLs and ledger keys, so its alphabet is checked. */
export function idOf(uri: unknown): string | undefined {
  return typeof uri === 'string' ? /^entities\/(\w[\w.~-]{0,127})$/.exec(uri)?.[1] : undefined;
}

export function isObject(json: unknown): json is Readonly<Record<string, unknown>> {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

export function epochMs(when: string | number): number {
  return typeof when === 'number' || /^\d{9,}$/.test(when) ? Number(when) : Date.parse(when);
}

export function hasPassed(when: string | number | null | undefined): boolean {
  return when !== undefined && when !== null && when !== '' && !(epochMs(when) > Date.now());
}

export function isLive(crosswalk: Crosswalk): boolean {
  return !hasPassed(crosswalk.deleteDate);
}

export function parseEntity(json: unknown): Entity {
  const parsed = entitySchema.safeParse(json);
  if (!parsed.success) {
    const place = parsed.error.issues[0]?.path.join('.');
    throw new MalformedInput(
      place ? `The entity's ${place} is missing or wrong.` : 'An entity is a JSON object.',
    );
  }
  const { uri, URI, attributes, crosswalks, ...rest } = parsed.data;
  const id = idOf(uri ?? URI);
  if (id === undefined) throw new MalformedInput('The entity has no uri of the form entities/ID.');
  return { ...rest, id, attributes: parseAttributes(attributes ?? {}, 1), crosswalks: crosswalks ?? [] };
}

/** Parsed by hand: it is the bulk of every read, and needs a limit on depth. */
function parseAttributes(json: unknown, depth: number): Attributes {
  if (!isObject(json)) throw new MalformedInput("The entity's attributes are not an object.");
  if (depth > MOST_DEPTH) throw new MalformedInput(`Attributes are nested more than ${MOST_DEPTH} deep.`);
  const attributes = new Map<string, AttributeValue[]>();
  for (const name in json) {
    const list = json[name];
    if (name === 'paging' && !Array.isArray(list)) continue;
    if (!Array.isArray(list)) throw new MalformedInput(`The attribute ${name} is not a list of values.`);
    const values: AttributeValue[] = [];
    for (const item of list) {
      if (!isObject(item))
        throw new MalformedInput(`A value of ${name} is not an object such as {"value": ...}.`);
      if (item.value !== undefined && item.value !== null) values.push(parseValue(item, depth));
    }
    attributes.set(name, values);
  }
  return attributes;
}

function parseValue(item: Readonly<Record<string, unknown>>, depth: number): AttributeValue {
  const { value, lookupCode } = item;
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  const uri = item.uri ?? item.URI;
  return {
    uri: typeof uri === 'string' ? uri : '',
    ov: item.ov !== false && item.ov !== 'false' && item.ignored !== true,
    pinned: item.pin === true,
    isReference: item.refEntity !== undefined || item.refRelation !== undefined,
    value: isScalar ? value : parseAttributes(value, depth + 1),
    lookupCode: typeof lookupCode === 'string' ? lookupCode : undefined,
  };
}
