import * as z from 'zod';
import { type ModelOptions, tenantModel, usesIn } from './model.ts';
import { Refusal } from './refusal.ts';

export const sourcePrefix = 'configuration/sources/';
export const entityTypePrefix = 'configuration/entityTypes/';
export const relationTypePrefix = 'configuration/relationTypes/';

const endType = z.looseObject({ objectTypeURI: z.string().optional() }).optional();
const names = { uri: z.string().optional(), URI: z.string().optional() };
const ownFields = z.looseObject({
  ...names,
  name: z.string().optional(),
  type: z.string().optional(),
  hidden: z.boolean().optional(),
  lookupCode: z.string().optional(),
  referencedEntityTypeURI: z.string().optional(),
  relationshipTypeURI: z.string().optional(),
  extendsTypeURI: z.string().optional(),
  startObject: endType,
  endObject: endType,
});

/** A type or an attribute, as the configuration has it. */
type Definition = z.infer<typeof ownFields> & { attributes?: Definition[] | undefined };

const definitionJson: z.ZodType<Definition> = ownFields.extend({
  attributes: z.lazy(() => z.array(definitionJson)).optional(),
});
const configurationJson = z.looseObject({
  entityTypes: z.array(definitionJson),
  relationTypes: z.array(definitionJson).optional(),
  sources: z.array(z.looseObject(names)).optional(),
});

/** A type or an attribute: whatever can hold attributes. */
export interface Holder {
  readonly name: string;
  readonly uri: string;
  readonly definition: Definition;
  /** Filled on demand, because references can form a cycle. */
  readonly members: Map<string, Attribute>;
}

export interface Attribute extends Holder {
  /** No saved schema and no mapping speaks of it, so it takes simple and nested values alike. */
  readonly isGuess: boolean;
}

/** The tenant's model, indexed for checking what is written. */
export class Schema {
  readonly configuration: z.infer<typeof configurationJson>;
  readonly #options: ModelOptions;
  readonly #isSaved: boolean;
  readonly #entityTypes: ReadonlyMap<string, Holder>;
  readonly #relationTypes: ReadonlyMap<string, Holder>;

  constructor(options: ModelOptions) {
    const parsed = configurationJson.safeParse(tenantModel(options));
    if (!parsed.success)
      throw new Error(`The saved Reltio configuration is not usable:\n${z.prettifyError(parsed.error)}`);
    this.configuration = parsed.data;
    this.#options = options;
    this.#isSaved = options.savedSchemas?.configuration !== undefined;
    this.#entityTypes = holdersOf(this.configuration.entityTypes);
    this.#relationTypes = holdersOf(this.configuration.relationTypes ?? []);
  }

  entityType(uri: string, statusIfUnknown = 400): Holder {
    return typeIn(this.#entityTypes, uri, statusIfUnknown);
  }

  relationType(uri: string, statusIfUnknown = 400): Holder {
    return typeIn(this.#relationTypes, uri, statusIfUnknown);
  }

  isKindOf(type: Holder, uri: string): boolean {
    const parentUri = type.definition.extendsTypeURI;
    const parent = parentUri === undefined ? undefined : this.#entityTypes.get(parentUri);
    return type.uri === uri || parentUri === uri || (parent !== undefined && this.isKindOf(parent, uri));
  }

  checkSource(name: string): void {
    const { sources } = this.configuration;
    if (!this.#isSaved || sources === undefined || name === 'Reltio') return;
    if (!sources.some((source) => uriOf(source) === sourcePrefix + name))
      throw new Refusal('unknownType', `Unknown source ${sourcePrefix}${name}.`);
  }

  attribute(holder: Holder, name: string): Attribute {
    const attribute = holder.members.get(name) ?? this.#define(holder, name);
    holder.members.set(name, attribute);
    return attribute;
  }

  #define(holder: Holder, name: string): Attribute {
    const { entityTypes, relationTypes = [] } = this.configuration;
    const { referencedEntityTypeURI, relationshipTypeURI } = holder.definition;
    const referenced = [...entityTypes, ...relationTypes].filter((type) =>
      [referencedEntityTypeURI, relationshipTypeURI].includes(uriOf(type)),
    );
    const definition = [holder.definition, ...referenced]
      .flatMap((owner) => owner.attributes ?? [])
      .find((candidate) => (candidate.name ?? lastSegment(uriOf(candidate))) === name);
    const uri = (definition && uriOf(definition)) || `${holder.uri}/attributes/${name}`;
    if (definition === undefined && this.#isSaved)
      throw new Refusal('unknownType', `Unknown attribute ${uri}.`);
    const isGuess = definition === undefined || !(this.#isSaved || this.#isRead(holder, name));
    return { name, uri, definition: definition ?? {}, isGuess, members: new Map() };
  }

  #isRead(holder: Holder, name: string): boolean {
    if ('isGuess' in holder) return !holder.isGuess;
    const { entityTypes, relationTypes = [] } = this.#options;
    return (holder.uri.startsWith(relationTypePrefix) ? relationTypes : entityTypes).some(
      (type) => type.name === holder.name && usesIn(type.reads).some((use) => use.name === name),
    );
  }
}

/** The short name in a type URI, or the id in an object's. A short name stays as it is. */
export function lastSegment(uri: string): string {
  return uri.slice(uri.lastIndexOf('/') + 1);
}

function holdersOf(definitions: readonly Definition[]): Map<string, Holder> {
  return new Map(
    definitions.map((definition) => {
      const uri = uriOf(definition);
      return [uri, { name: lastSegment(uri), uri, definition, members: new Map() }];
    }),
  );
}

function typeIn(types: ReadonlyMap<string, Holder>, uri: string, statusIfUnknown: number): Holder {
  const type = types.get(uri);
  if (type === undefined) throw new Refusal('unknownType', `Unknown type ${uri}.`, statusIfUnknown);
  return type;
}

function uriOf(json: Definition): string {
  return json.uri ?? json.URI ?? '';
}
