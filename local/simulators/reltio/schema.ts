import * as z from 'zod';
import { type ModelOptions, tenantModel, usesIn } from './model.ts';
import { Refusal } from './refusal.ts';

export const sourcePrefix = 'configuration/sources/';
export const entityTypePrefix = 'configuration/entityTypes/';

const names = { uri: z.string().optional(), URI: z.string().optional() };
const ownFields = z.looseObject({
  ...names,
  name: z.string().optional(),
  type: z.string().optional(),
  hidden: z.boolean().optional(),
  lookupCode: z.string().optional(),
  referencedEntityTypeURI: z.string().optional(),
  relationshipTypeURI: z.string().optional(),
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

/** An entity type or an attribute: whatever can hold attributes. */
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
  readonly #entityTypes = new Map<string, Holder>();

  constructor(options: ModelOptions) {
    const parsed = configurationJson.safeParse(tenantModel(options));
    if (!parsed.success)
      throw new Error(`The saved Reltio configuration is not usable:\n${z.prettifyError(parsed.error)}`);
    this.configuration = parsed.data;
    this.#options = options;
    this.#isSaved = options.savedSchemas?.configuration !== undefined;
    for (const definition of this.configuration.entityTypes) {
      const uri = uriOf(definition);
      this.#entityTypes.set(uri, { name: lastSegment(uri), uri, definition, members: new Map() });
    }
  }

  entityType(uri: string, statusIfUnknown = 400): Holder {
    const type = this.#entityTypes.get(uri);
    if (type === undefined) throw new Refusal('unknownType', `Unknown type ${uri}.`, statusIfUnknown);
    return type;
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
    return this.#options.entityTypes.some(
      (type) => type.name === holder.name && usesIn(type.reads).some((use) => use.name === name),
    );
  }
}

/** The short name in a type URI, or the id in an object's. A short name stays as it is. */
export function lastSegment(uri: string): string {
  return uri.slice(uri.lastIndexOf('/') + 1);
}

function uriOf(json: Definition): string {
  return json.uri ?? json.URI ?? '';
}
