import { type Crosswalk, type CrosswalkName, type End, objectUri, textOf, type Value } from './entity.ts';
import { findEqual, type Golden, type GoldenValue } from './golden.ts';
import { typesOfKind } from './model.ts';
import { isOfRelation, linkedCrosswalkId, linkedCrosswalks } from './references.ts';
import { sourcePrefix } from './schema.ts';
import type { Switches } from './settings.ts';
import { type Selection, selected, type View } from './view.ts';

export interface ValueJson {
  type?: string;
  label?: string;
  ov: boolean;
  value: string | number | boolean | AttributesJson;
  uri: string;
  ignored?: true;
  lookupCode?: string;
  lookupRawValue?: string;
  lookupError?: string;
  refRelation?: {
    objectURI: string;
    crosswalks: Pick<CrosswalkJson, 'uri' | 'type' | 'value' | 'sourceTable' | 'deleteDate'>[];
  };
}

export type AttributesJson = Record<string, ValueJson[]>;

export interface CrosswalkJson {
  uri: string;
  type: string;
  sourceTable: string | undefined;
  value: string;
  reltioLoadDate: string;
  createDate: string;
  updateDate: string;
  deleteDate: string | undefined;
  sourcePublishDate: string | undefined;
  attributes: string[];
  singleAttributeUpdateDates: Record<string, string>;
}

interface ObjectJson {
  uri: string;
  type: string;
  createdBy: string;
  createdTime: number;
  updatedBy: string;
  updatedTime: number;
  startDate: number | undefined;
  endDate: number | undefined;
  attributes: AttributesJson;
  crosswalks: CrosswalkJson[];
}

export interface EntityJson extends ObjectJson {
  isFavorite: boolean;
  analyticsAttributes: object;
  label: string;
  secondaryLabel: string;
}

interface EndJson {
  objectURI: string;
  type: string;
  crosswalks: object[];
}

export interface RelationJson extends ObjectJson {
  startObject: EndJson;
  endObject: EndJson;
}

const unpinned = { startRefPinned: false, endRefPinned: false, startRefIgnored: false, endRefIgnored: false };
const labelAttributes = ['FirstName', 'LastName', 'Name', 'AddressLine1'];
const numberTypes: readonly (string | undefined)[] = typesOfKind.number;

/** Puts one entity or relation into the shape that Reltio serves. */
export class EntityRenderer {
  readonly #golden: Golden;
  readonly #view: View;
  readonly #switches: Switches;
  readonly #uri: string;

  constructor(golden: Golden, view: View, switches: Switches) {
    this.#golden = golden;
    this.#view = view;
    this.#switches = switches;
    this.#uri = objectUri(golden.entity);
  }

  /** Cut to the fields that the view selects. */
  text(): string {
    const { selection } = this.#view;
    const json = this.json();
    if (this.#switches.pagingMember) Object.assign(json.attributes, { paging: {} });
    const fields = Object.entries(json).filter(([name]) => selected(selection, name));
    return spellUris(JSON.stringify(Object.fromEntries(fields)), this.#switches.entityUriKey);
  }

  json(): EntityJson | RelationJson {
    const { entity, endDate } = this.#golden;
    const crosswalks = selected(this.#view.selection, 'crosswalks') ? entity.crosswalks : [];
    const json = {
      uri: this.#uri,
      type: entity.type.uri,
      createdBy: entity.createdBy,
      createdTime: entity.createdTime,
      updatedBy: entity.updatedBy,
      updatedTime: entity.updatedTime,
      startDate: entity.startDate,
      endDate,
      attributes: this.#attributes(),
      crosswalks: crosswalks.map((crosswalk) => this.#crosswalk(crosswalk)),
    };
    const { ends } = entity;
    if (ends)
      return Object.assign(json, unpinned, {
        startObject: endJson(ends.start),
        endObject: endJson(ends.end),
      });
    return Object.assign(json, {
      isFavorite: false,
      analyticsAttributes: {},
      label: this.#label(),
      secondaryLabel: '',
    });
  }

  #label(): string {
    const { attributes, entity } = this.#golden;
    const parts = labelAttributes.flatMap((name) => {
      const attribute = entity.type.members.get(name);
      const winner = attribute && attributes.get(attribute)?.find(({ ov }) => ov);
      return winner ? [textOf(winner.value)] : [];
    });
    return parts.join(' ');
  }

  /** What is served of a top-level value, if anything. */
  #selectionOf({ value, ov }: GoldenValue): Selection | undefined {
    if (ov !== (this.#view.ov ?? ov)) return undefined;
    return this.#narrow(selected(this.#view.selection, 'attributes'), value);
  }

  #narrow(selection: Selection | undefined, { attribute }: Value): Selection | undefined {
    if (attribute.definition.hidden && !this.#view.sendHidden) return undefined;
    return selected(selection, attribute.name);
  }

  #attributes(): AttributesJson {
    const attributes: AttributesJson = {};
    const parentUri = `${this.#uri}/attributes`;
    for (const values of this.#golden.attributes.values()) {
      for (const golden of values) {
        const selection = this.#selectionOf(golden);
        if (selection === undefined) continue;
        const json = this.#add(attributes, golden.value, golden.ov, parentUri, selection);
        if (golden.ignored && this.#switches.marksIgnored) json.ignored = true;
        if (golden.value.links) Object.assign(json, this.#reference(golden, json.uri));
      }
    }
    return attributes;
  }

  #add(into: AttributesJson, value: Value, ov: boolean, parentUri: string, selection: Selection): ValueJson {
    const { attribute, members, lookup } = value;
    const uri = valueUri(parentUri, value);
    let json: ValueJson;
    if (members) {
      const inner: AttributesJson = {};
      for (const member of members) {
        const narrowed = this.#narrow(selection, member);
        // Sub-values have an `ov` of their own, true even under a value that lost.
        if (narrowed) this.#add(inner, member, true, uri, narrowed);
      }
      json = { label: textOf(value), ov, value: inner, uri };
    } else {
      json = { type: attribute.uri, ov, value: scalarOf(value, this.#switches), uri };
      if (lookup?.label !== undefined)
        Object.assign(json, { lookupCode: value.key, lookupRawValue: lookup.raw });
      else if (lookup) json.lookupError = `1003: No canonical value for ${attribute.uri} in this tenant.`;
    }
    const siblings = Object.hasOwn(into, attribute.name) ? into[attribute.name] : undefined;
    if (siblings === undefined) into[attribute.name] = [json];
    else if (this.#switches.reverseValueOrder) siblings.unshift(json);
    else siblings.push(json);
    return json;
  }

  #reference(golden: GoldenValue, uri: string): object {
    const { attribute, id, members = [] } = golden.value;
    const { referencedEntityTypeURI, relationshipTypeURI } = attribute.definition;
    const side = (link: 'refEntity' | 'refRelation', objectId: string): object[] => {
      const attributeURIs = [uri];
      for (const member of members) {
        if (isOfRelation(member) === (link === 'refRelation')) listUris(attributeURIs, uri, member);
      }
      return linkedCrosswalks(golden, link).map((crosswalk) => ({
        uri: `${this.#uri}/crosswalks/${objectId}.x${linkedCrosswalkId(crosswalk)}`,
        ...crosswalkNameJson(crosswalk),
        deleteDate: crosswalk.deleteDate === undefined ? undefined : this.#date(crosswalk.deleteDate),
        attributeURIs,
      }));
    };
    return {
      relationshipLabel: '',
      refEntity: {
        type: referencedEntityTypeURI,
        objectURI: `entities/L${id}`,
        crosswalks: side('refEntity', `L${id}`),
      },
      refRelation: {
        type: relationshipTypeURI,
        objectURI: `relations/${id}`,
        ...unpinned,
        crosswalks: side('refRelation', `${id}`),
      },
      startObjectCrosswalks: golden.crosswalks.map(crosswalkNameJson),
      endObjectCrosswalks: linkedCrosswalks(golden, 'refEntity').map(crosswalkNameJson),
    };
  }

  #crosswalk(crosswalk: Crosswalk): CrosswalkJson {
    const { deleteDate, publishDate, attributeDates } = crosswalk;
    const parentUri = `${this.#uri}/attributes`;
    const attributes: string[] = [];
    const singleAttributeUpdateDates: Record<string, string> = {};
    for (const own of crosswalk.values) {
      const golden = findEqual(this.#golden, own);
      // A reference value stands in the crosswalks of its relation and of the entity it refers to.
      if (golden === undefined || own.links) continue;
      if (!this.#switches.crosswalksListUnservedValues && !this.#selectionOf(golden)) continue;
      listUris(attributes, parentUri, golden.value);
      const date = attributeDates?.get(own.attribute);
      if (date !== undefined)
        singleAttributeUpdateDates[valueUri(parentUri, golden.value)] = this.#date(date);
    }
    return {
      uri: `${this.#uri}/crosswalks/x${crosswalk.id}`,
      type: sourcePrefix + crosswalk.source,
      sourceTable: crosswalk.sourceTable,
      value: crosswalk.value,
      reltioLoadDate: this.#date(crosswalk.loadDate),
      createDate: this.#date(crosswalk.createDate),
      updateDate: this.#date(crosswalk.updateDate),
      deleteDate: deleteDate === undefined ? undefined : this.#date(deleteDate),
      sourcePublishDate: publishDate === undefined ? undefined : this.#date(publishDate),
      attributes,
      singleAttributeUpdateDates,
    };
  }

  #date(time: number): string {
    return new Date(time).toISOString().slice(0, -1) + this.#switches.crosswalkDateSuffix;
  }
}

export function scalarOf(value: Value, { nativeValues }: Switches): string | number | boolean {
  const text = textOf(value);
  if (!nativeValues) return text;
  const { type } = value.attribute.definition;
  if (type === 'Boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return numberTypes.includes(type) && String(Number(text)) === text ? Number(text) : text;
}

export function crosswalkNameJson({ source, value, sourceTable }: CrosswalkName): object {
  return { type: sourcePrefix + source, value, sourceTable };
}

/** Quotes inside a JSON string are escaped, so only keys can match. */
export function spellUris(json: string, key: 'uri' | 'URI'): string {
  return key === 'uri' ? json : json.replaceAll('"uri":', '"URI":');
}

function endJson({ id, typeUri, crosswalks }: End): EndJson {
  const objectURI = `entities/${id}`;
  const named = crosswalks.map((crosswalk) => ({
    uri: `${objectURI}/crosswalks/x${crosswalk.id ?? linkedCrosswalkId(crosswalk)}`,
    ...crosswalkNameJson(crosswalk),
  }));
  return { objectURI, type: typeUri, crosswalks: named };
}

function valueUri(parentUri: string, { attribute, id }: Value): string {
  return `${parentUri}/${attribute.name}/${id}`;
}

function listUris(into: string[], parentUri: string, value: Value): void {
  const uri = valueUri(parentUri, value);
  into.push(uri);
  if (value.members) for (const member of value.members) listUris(into, uri, member);
}
