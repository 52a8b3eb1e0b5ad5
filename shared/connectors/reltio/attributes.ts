import { MalformedInput } from '../../engine/source.ts';

export type Scalar = string | number | boolean;

export interface AttributeValue {
  readonly uri: string;
  /** The top-level attribute that it belongs to, such as `Phone`. */
  readonly attribute: string;
  /** Such as `Phone.Number`. */
  readonly path: string;
  readonly ov: boolean;
  readonly pinned: boolean;
  readonly ignored: boolean;
  /** Set when it belongs to a relation and another entity, and only shows here. */
  readonly reference: Readonly<Record<'refRelation' | 'refEntity', unknown>> | undefined;
  /** For a reference value: the entity's crosswalks that it was posted under. */
  readonly startCrosswalks: unknown;
  readonly value: Scalar | Attributes;
  readonly lookupCode: string | undefined;
  readonly lookupRawValue: unknown;
}
export type Attributes = ReadonlyMap<string, readonly AttributeValue[]>;

type Json = Readonly<Record<string, unknown>>;

export const MOST_DEPTH = 16;

export function isObject(json: unknown): json is Json {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

/** Parsed without a schema: it is the bulk of every read, and needs a limit on depth. */
export function parseAttributes(json: unknown, only?: ReadonlySet<string>): Attributes {
  return parseMembers(json, undefined, 1, only);
}

type Place = Pick<AttributeValue, 'attribute' | 'path'>;

function parseMembers(json: unknown, parent: Place | undefined, depth: number, only?: ReadonlySet<string>) {
  if (!isObject(json)) throw new MalformedInput("The entity's attributes are not an object.");
  if (depth > MOST_DEPTH) throw new MalformedInput(`Attributes are nested more than ${MOST_DEPTH} deep.`);
  const attributes = new Map<string, AttributeValue[]>();
  for (const name in json) {
    const list = json[name];
    if (list === undefined || only?.has(name) === false || (name === 'paging' && !Array.isArray(list)))
      continue;
    if (!Array.isArray(list)) throw new MalformedInput(`The attribute ${name} is not a list of values.`);
    const place = { attribute: parent?.attribute ?? name, path: parent ? `${parent.path}.${name}` : name };
    const values: AttributeValue[] = [];
    for (const item of list) {
      if (!isObject(item))
        throw new MalformedInput(`A value of ${name} is not an object such as {"value": ...}.`);
      if (item.value !== undefined && item.value !== null) values.push(parseValue(item, place, depth));
    }
    attributes.set(name, values);
  }
  return attributes;
}

function parseValue(item: Json, place: Place, depth: number): AttributeValue {
  const { value, lookupCode, refRelation, refEntity } = item;
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  const uri = item.uri ?? item.URI;
  return {
    uri: typeof uri === 'string' ? uri : '',
    attribute: place.attribute,
    path: place.path,
    ov: item.ov !== false && item.ov !== 'false' && item.ignored !== true,
    pinned: item.pin === true,
    ignored: item.ignored === true,
    reference: refRelation || refEntity ? { refRelation, refEntity } : undefined,
    startCrosswalks: item.startObjectCrosswalks,
    value: isScalar ? value : parseMembers(value, place, depth + 1),
    lookupCode: typeof lookupCode === 'string' ? lookupCode : undefined,
    lookupRawValue: item.lookupRawValue,
  };
}

/** The attribute in `entities/ID/attributes/NAME/...`. */
export function attributeOfUri(uri: string): string {
  return /\/attributes\/([^/]*)/.exec(uri)?.[1] ?? '';
}

/** Applies `keep` at every depth. A nested value that loses all its members goes too. */
export function keepValues(attributes: Attributes, keep: (item: AttributeValue) => boolean): Attributes {
  const kept = new Map<string, AttributeValue[]>();
  for (const [name, items] of attributes) {
    const values: AttributeValue[] = [];
    for (const item of items) {
      if (!keep(item)) continue;
      const members = typeof item.value === 'object' ? keepValues(item.value, keep) : undefined;
      if (!members) values.push(item);
      else if (members.size > 0) values.push({ ...item, value: members });
    }
    if (values.length > 0) kept.set(name, values);
  }
  return kept;
}

export function membersOf({ value }: AttributeValue): Attributes {
  return typeof value === 'object' ? value : new Map();
}

/** The values at a path such as `['Address', 'Zip']`, of those that `pick` gives at each step. */
export function valuesAt(
  attributes: Attributes,
  [name = '', ...rest]: readonly string[],
  pick = (group: Attributes, member: string): readonly AttributeValue[] => group.get(member) ?? [],
): readonly AttributeValue[] {
  const values = pick(attributes, name);
  if (rest.length === 0) return values;
  return values.flatMap((item) => valuesAt(membersOf(item), rest, pick));
}

/** Every simple value, also within nested ones. */
export function leavesOf(attributes: Attributes, leaves: AttributeValue[] = []): AttributeValue[] {
  for (const items of attributes.values()) {
    for (const item of items) {
      if (typeof item.value === 'object') leavesOf(item.value, leaves);
      else leaves.push(item);
    }
  }
  return leaves;
}

export function leavesIn(item: AttributeValue): AttributeValue[] {
  return typeof item.value === 'object' ? leavesOf(item.value) : [item];
}

/** Tests the values of each attribute, and those of each member of an operational nested value. */
export function someRivals(
  attributes: Attributes,
  test: (rivals: readonly AttributeValue[]) => boolean,
): boolean {
  for (const rivals of attributes.values()) {
    if (test(rivals)) return true;
    if (rivals.some(({ ov, value }) => ov && typeof value === 'object' && someRivals(value, test)))
      return true;
  }
  return false;
}
