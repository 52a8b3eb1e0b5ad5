import { seededRandom } from '../../random.ts';
import { textElement, type XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import { nil, textElements, wrap } from './elements.ts';
import { type Filter, type Kind, type Narrowing, type Property, readFilter } from './filter.ts';
import { COMMON_CHILDREN } from './message-schema.ts';
import { RetrieveRefusal } from './refusals.ts';
import type { Switches } from './switches.ts';
import { serverTime } from './time.ts';

/** The matches of a Retrieve, fixed when it starts. Each becomes XML when its page is asked for. */
export interface Selection {
  readonly count: number;
  readonly results: Iterable<string>;
}

/** A type that can be retrieved, as one business unit sees it. */
export interface Entity {
  readonly scope: string;
  readonly properties: readonly { readonly name: string; readonly kind: Kind }[];
  readonly unretrievable: readonly string[];
  select(names: readonly string[], filter: XmlElement | undefined): Selection;
}

export interface EntityProperty<Item> extends Property<Item> {
  /** It is not in the WSDL, and comes back under PartnerProperties. */
  readonly isPartner?: boolean;
  /** Writes the property itself, and decides from the names asked for whether it appears. */
  readonly xml?: (item: Item, names: readonly string[]) => string;
}

interface EntityDefinition<Item> {
  readonly type: string;
  readonly scope: string;
  /** In schema order, but for those that every object has. */
  readonly properties: readonly EntityProperty<Item>[];
  /** Described, but refused in a Retrieve. */
  readonly unretrievable?: readonly string[];
  /** Every item that can match, and as few others as an index allows. */
  candidates(filter: Narrowing): Iterable<Item>;
}

export function property<Item>(name: string, kind: Kind, read: Property<Item>['read']): EntityProperty<Item> {
  return { name, kind, read };
}

export function selection<Item>(
  candidates: Iterable<Item>,
  filter: Filter<Item>,
  xmlOf: (item: Item) => string,
  switches: Switches,
): Selection {
  let items = Iterator.from(candidates).filter(filter.matches).toArray();
  if (switches.shufflesRows) {
    const random = seededRandom(items.length);
    const ranked = items.map((item) => ({ item, rank: random() }));
    items = ranked.sort((one, other) => one.rank - other.rank).map(({ item }) => item);
  }
  return { count: items.length, results: items.values().map(xmlOf) };
}

function rank({ name, isPartner }: { name: string; isPartner?: boolean }): number {
  const position = COMMON_CHILDREN.indexOf(isPartner ? 'PartnerProperties' : (name.split('.')[0] ?? name));
  return position < 0 ? COMMON_CHILDREN.length : position;
}

function writerOf<Item>(
  { name, kind, read, isPartner, xml }: EntityProperty<Item>,
  names: readonly string[],
) {
  const [outer = name, inner] = name.split('.');
  const absent = name === 'PartnerKey' || name === 'ObjectID' ? nil(name) : '';
  const objectHead = outer === 'Client' ? '' : nil('PartnerKey');
  return (item: Item): string => {
    if (xml) return xml(item, names);
    const value = names.includes(name) ? (read(item) ?? null) : null;
    if (value === null) return absent;
    const text = kind === 'DateTime' ? serverTime(Number(value)) : value;
    if (isPartner) return wrap('PartnerProperties', textElements({ Name: name, Value: text }));
    return inner ? wrap(outer, objectHead + textElement(inner, text)) : textElement(name, text);
  };
}

export function entity<Item>(unit: BusinessUnit, definition: EntityDefinition<Item>): Entity {
  const { type, scope, unretrievable = [] } = definition;
  const { switches } = unit.account;
  const own = [property<Item>('Client.ID', 'Int32', () => unit.id), ...definition.properties];
  const properties = own.filter(({ name }) => !unretrievable.includes(name));
  const find = (name: string) => properties.find((one) => one.name === name);
  const always = ['PartnerKey', 'ObjectID'].map(
    (name) => find(name) ?? property<Item>(name, 'String', () => null),
  );

  function filtered(name: string): Property<Item> {
    const found = find(name);
    if (!found) throw new RetrieveRefusal(`The Filter Property '${name}' is not a retrievable property.`);
    return found;
  }

  function select(names: readonly string[], part: XmlElement | undefined): Selection {
    const unknown = names.filter((name) => !find(name));
    if (unknown.length > 0)
      throw new RetrieveRefusal(
        `The Request Property(s) ${unknown.join(',')} do not match with the fields of ${type} retrieve`,
      );
    const shown = new Set([...always, ...own.filter(({ name, xml }) => xml || names.includes(name))]);
    const ordered = [...shown].sort(
      (one, other) => rank(one) - rank(other) || own.indexOf(one) - own.indexOf(other),
    );
    const writers = ordered.map((one) => writerOf(one, names));
    const xmlOf = (item: Item) => wrap('Results', writers.map((write) => write(item)).join(''), type);
    const filter = readFilter(part, { switches, isForRows: false, property: filtered });
    return selection(definition.candidates(filter), filter, xmlOf, switches);
  }
  return { scope, properties, unretrievable, select };
}
