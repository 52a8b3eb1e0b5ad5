import { distance } from 'fastest-levenshtein';
import type { Reads, ScalarKind } from '../../../shared/mapping/shape.ts';
import { type DraftAttribute, type DraftType, stockModel } from './stock-model.ts';

interface TypeRead {
  readonly name: string;
  readonly reads: Reads;
  /** Attributes that must exist, in whatever form. */
  readonly named?: readonly string[] | undefined;
}

export interface ModelOptions {
  /** A type may be listed once for each sync that reads it. */
  readonly entityTypes: readonly TypeRead[];
  /** Listed likewise. `start` and `end` name entity types. */
  readonly relationTypes?:
    | readonly (TypeRead & { readonly start: string; readonly end: string })[]
    | undefined;
  readonly sources: readonly string[];
  readonly savedSchemas?: Readonly<Record<string, unknown>> | undefined;
}

interface Use {
  readonly name: string;
  readonly reads: Reads;
  readonly asCode: boolean;
}

/** The first of each is what a new attribute gets. */
export const typesOfKind = {
  text: ['String'],
  number: ['Number', 'Int', 'Long', 'Float', 'Double'],
  boolean: ['Boolean'],
  date: ['Date'],
  datetime: ['Timestamp'],
} as const satisfies Record<ScalarKind, readonly string[]>;

/** What `GET configuration` serves: the saved one, or the stock model fitted to what the mappings read. */
export function tenantModel(options: ModelOptions): unknown {
  return options.savedSchemas?.configuration ?? fittedModel(options);
}

/** The attributes read at one level, with the views `all` and `codes` opened. */
export function usesIn(reads: Reads, asCode = false): Use[] {
  return [...reads.members].flatMap(([name, member]) =>
    name === 'all' || name === 'codes'
      ? usesIn(member, asCode || name === 'codes')
      : [{ name, reads: member, asCode }],
  );
}

function fittedModel(options: ModelOptions): unknown {
  const { entityTypes, hasAddress } = stockModel();
  const readAsNested = new Set<DraftAttribute>();
  const fitType = (type: DraftType, { reads, named = [] }: TypeRead): void => {
    for (const use of usesIn(reads)) if (use.name !== 'meta') fit(use, type.attributes, [], readAsNested);
    for (const name of named) {
      if (!type.attributes.some((known) => known.name === name))
        fit({ name, reads: { members: new Map() }, asCode: false }, type.attributes, [], readAsNested);
    }
  };
  for (const read of options.entityTypes) fitType(typeNamed(read.name, entityTypes), read);
  const relationTypes = [hasAddress];
  for (const read of options.relationTypes ?? []) {
    fitType(typeNamed(read.name, relationTypes), read);
    for (const endName of [read.start, read.end]) typeNamed(endName, entityTypes);
  }
  return {
    uri: 'configuration',
    sources: [...new Set(['Reltio', 'ERP', ...options.sources])].map((name) => ({
      uri: `configuration/sources/${name}`,
      label: name,
      abbreviation: name,
    })),
    entityTypes: entityTypes.map((type) => typeJson('entityTypes', type)),
    relationTypes: relationTypes.map((type) => {
      const given = options.relationTypes?.find(({ name }) => name === type.name);
      return {
        ...typeJson('relationTypes', type),
        startObject: { objectTypeURI: `configuration/entityTypes/${given?.start ?? 'Contact'}` },
        endObject: { objectTypeURI: `configuration/entityTypes/${given?.end ?? 'Location'}` },
      };
    }),
  };
}

/** Adds the type if it is missing. */
function typeNamed(name: string, types: DraftType[]): DraftType {
  const type = types.find((known) => known.name === name) ?? { name, attributes: [] };
  if (!types.includes(type)) types.push(type);
  return type;
}

function fit(
  { name, reads, asCode }: Use,
  own: DraftAttribute[],
  ofRelation: readonly DraftAttribute[],
  readAsNested: Set<DraftAttribute>,
): void {
  const siblings = [...own, ...ofRelation];
  let attribute = siblings.find((sibling) => sibling.name === name);
  if (attribute === undefined) {
    if (siblings.some((sibling) => sibling.isStock && isSlip(name, sibling.name))) return;
    attribute = { name, type: 'String', isStock: false, attributes: [] };
    own.push(attribute);
  }

  const members = usesIn(reads, asCode);
  if (members.length > 0) {
    const { reference } = attribute;
    readAsNested.add(attribute);
    attribute.type = reference ? 'Reference' : 'Nested';
    const home = (reference?.entityType ?? attribute).attributes;
    for (const member of members) fit(member, home, reference?.relationType.attributes ?? [], readAsNested);
  } else if (!readAsNested.has(attribute)) {
    if (attribute.type === 'Nested' || attribute.type === 'Reference') attribute.type = 'String';
    if (asCode) attribute.lookupCode ??= `rdm/lookupTypes/${name}`;
    if (reads.usedAs === undefined) return;
    const fitting: readonly string[] = typesOfKind[reads.usedAs];
    if (!fitting.includes(attribute.type)) attribute.type = typesOfKind[reads.usedAs][0];
  }
}

/** A slip is left out of the model, so that a typo in a mapping shows in local mode too. */
function isSlip(name: string, stockName: string): boolean {
  const typed = name.toLowerCase();
  const meant = stockName.toLowerCase();
  if (typed === meant) return true;
  const isNumbered = /\d$/.test(typed) && typed.replace(/\d+$/, '') === meant.replace(/\d+$/, '');
  if (isNumbered || Math.max(typed.length, meant.length) < 5) return false;
  const swappedAt = (at: number): string =>
    typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  return distance(typed, meant) === 1 || [...typed].some((_, at) => swappedAt(at) === meant);
}

function typeJson(collection: string, { name, attributes }: DraftType): object {
  const uri = `configuration/${collection}/${name}`;
  return { uri, label: name, attributes: attributes.map((attribute) => attributeJson(uri, attribute)) };
}

function attributeJson(parentUri: string, attribute: DraftAttribute): object {
  const { name, type, hidden, lookupCode, attributes, reference } = attribute;
  const uri = `${parentUri}/attributes/${name}`;
  const json = { uri, name, label: name, type, required: false, hidden: hidden ?? false };
  if (type === 'Nested') return { ...json, attributes: attributes.map((sub) => attributeJson(uri, sub)) };
  if (type !== 'Reference') return lookupCode === undefined ? json : { ...json, lookupCode };
  return {
    ...json,
    referencedEntityTypeURI: `configuration/entityTypes/${reference?.entityType.name}`,
    relationshipTypeURI: `configuration/relationTypes/${reference?.relationType.name}`,
  };
}
