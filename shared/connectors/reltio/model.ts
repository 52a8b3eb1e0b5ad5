import * as z from 'zod';
import { parseAnswer } from '../../engine/http.ts';
import type { ScalarKind } from '../../mapping/shape.ts';

/** The attributes of an entity type, or of a nested or reference attribute. */
export type Members = ReadonlyMap<string, AttributeType>;

/** Members are made on demand, since references can form a cycle. */
export type AttributeType = { readonly kind: ScalarKind } | { readonly kind: 'group'; members(): Members };

/** Entity types by their short names. */
export type Model = ReadonlyMap<string, () => Members>;

const attributeSchema = z.object({
  name: z.string(),
  type: z.string().default('String'),
  referencedEntityTypeURI: z.string().optional(),
  relationshipTypeURI: z.string().optional(),
  referencedAttributeURIs: z.array(z.string()).optional(),
  get attributes() {
    return z.array(attributeSchema).optional();
  },
});
type Attribute = z.output<typeof attributeSchema>;

const typesSchema = z.array(
  z.object({
    uri: z.string().optional(),
    URI: z.string().optional(),
    attributes: z.array(attributeSchema).default([]),
  }),
);

const configurationSchema = z.object({ entityTypes: typesSchema, relationTypes: typesSchema.default([]) });

const KINDS: Readonly<Record<string, ScalarKind>> = {
  Boolean: 'boolean',
  Date: 'date',
  Timestamp: 'datetime',
  Int: 'number',
  Long: 'number',
  Number: 'number',
  Float: 'number',
  Double: 'number',
  Dollar: 'number',
};

/** Reads the answer of `GET {tenant}/configuration`. */
export function parseModel(json: unknown): Model {
  const { entityTypes, relationTypes } = parseAnswer('Reltio', configurationSchema, json);
  const uriOf = (type: (typeof entityTypes)[number]) => type.uri ?? type.URI ?? '';
  const types = new Map([...entityTypes, ...relationTypes].map((type) => [uriOf(type), type.attributes]));

  function referencedBy(reference: Attribute): Attribute[] {
    const shown = reference.referencedAttributeURIs;
    return [reference.referencedEntityTypeURI, reference.relationshipTypeURI].flatMap((uri = '') =>
      (types.get(uri) ?? []).filter(
        // An attribute that the reference does not show would always read as null.
        ({ name }) => !shown?.length || shown.some((path) => path.split('/attributes/')[1] === name),
      ),
    );
  }

  function typeOf(attribute: Attribute): AttributeType {
    if (attribute.type === 'Reference')
      return { kind: 'group', members: () => membersOf(referencedBy(attribute)) };
    if (attribute.type === 'Nested')
      return { kind: 'group', members: () => membersOf(attribute.attributes ?? []) };
    return { kind: KINDS[attribute.type] ?? 'text' };
  }

  function membersOf(attributes: readonly Attribute[]): Members {
    return new Map(attributes.map((attribute) => [attribute.name, typeOf(attribute)]));
  }

  return new Map(
    entityTypes.map((type) => [uriOf(type).replace(/^.*\//, ''), () => membersOf(type.attributes)]),
  );
}
