import * as z from 'zod';

const flag = (otherwise: boolean) => z.boolean().default(otherwise);

const fieldSchema = z.object({
  name: z.string(),
  type: z.string(),
  length: z.number().default(0),
  precision: z.number().default(0),
  scale: z.number().default(0),
  digits: z.number().default(0),
  createable: flag(true),
  updateable: flag(true),
  nillable: flag(true),
  defaultedOnCreate: flag(false),
  externalId: flag(false),
  unique: flag(false),
  caseSensitive: flag(false),
  filterable: flag(true),
  referenceTo: z.array(z.string()).default([]),
  restrictedPicklist: flag(false),
  picklistValues: z
    .array(z.object({ value: z.string(), label: z.string().nullish(), active: flag(true) }))
    .nullish(),
});
export type Field = z.output<typeof fieldSchema>;

const childRelationshipSchema = z.object({
  childSObject: z.string(),
  field: z.string(),
  relationshipName: z.string().nullish(),
});

const recordTypeSchema = z.object({
  recordTypeId: z.string(),
  developerName: z.string().nullish(),
  active: flag(true),
  available: flag(true),
});

/** The part of an sObject's describe that decides what can be read and sent. */
export const describeSchema = z.object({
  name: z.string(),
  keyPrefix: z.string().nullish(),
  createable: flag(true),
  updateable: flag(true),
  deletable: flag(true),
  queryable: flag(true),
  mergeable: flag(false),
  fields: z.array(fieldSchema),
  childRelationships: z.array(childRelationshipSchema).default([]),
  recordTypeInfos: z.array(recordTypeSchema).default([]),
});
export type Describe = z.output<typeof describeSchema>;

/** Salesforce's names ignore letter case. */
export function isSameName(one: string | null | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}
