import * as z from 'zod';

const off = z.boolean().default(false);
const on = z.boolean().default(true);
const size = z.number().default(0);
const optionalName = z.string().nullable().default(null);

const picklistValueSchema = z.looseObject({
  value: z.string(),
  label: optionalName,
  active: on,
  defaultValue: off,
  validFor: optionalName,
});

export const fieldSchema = z.looseObject({
  name: z.string(),
  type: z.string(),
  length: size,
  precision: size,
  scale: size,
  digits: size,
  createable: on,
  updateable: on,
  nillable: on,
  defaultedOnCreate: off,
  defaultValue: z.union([z.string(), z.number(), z.boolean()]).nullable().default(null),
  calculated: off,
  autoNumber: off,
  custom: off,
  externalId: off,
  idLookup: off,
  unique: off,
  caseSensitive: off,
  filterable: on,
  cascadeDelete: off,
  compoundFieldName: optionalName,
  referenceTo: z.array(z.string()).default([]),
  relationshipName: optionalName,
  restrictedPicklist: off,
  dependentPicklist: off,
  controllerName: optionalName,
  picklistValues: z.array(picklistValueSchema).default([]),
});

const childRelationshipSchema = z.looseObject({
  childSObject: z.string(),
  field: z.string(),
  relationshipName: optionalName,
  cascadeDelete: off,
});

const recordTypeSchema = z.looseObject({
  recordTypeId: z.string(),
  developerName: optionalName,
  active: on,
  available: on,
  master: off,
  defaultRecordTypeMapping: off,
});

/** The body of a describe call. Keys that the simulator does not act on are served as they came. */
export const describeSchema = z.looseObject({
  name: z.string(),
  keyPrefix: optionalName,
  createable: on,
  updateable: on,
  deletable: on,
  queryable: on,
  mergeable: off,
  fields: z.array(fieldSchema),
  childRelationships: z.array(childRelationshipSchema).default([]),
  recordTypeInfos: z.array(recordTypeSchema).default([]),
});

export type Field = z.output<typeof fieldSchema>;
export type FieldDraft = z.input<typeof fieldSchema>;
export type Describe = z.output<typeof describeSchema>;

export type RecordType = z.output<typeof recordTypeSchema>;

export interface ProvidedObject {
  readonly describe: Describe;
  /** Only a saved schema says which record types an org lacks. */
  readonly listsEveryRecordType: boolean;
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export type Value = string | number | boolean | null;
export type Values = Record<string, Value>;
export type Row = Readonly<Values> & { readonly Id: string };

const FAMILIES = {
  id: 'id',
  reference: 'id',
  boolean: 'boolean',
  int: 'number',
  long: 'number',
  double: 'number',
  currency: 'number',
  percent: 'number',
  date: 'date',
  datetime: 'datetime',
  address: 'compound',
  location: 'compound',
} as const;

export type Family = (typeof FAMILIES)[keyof typeof FAMILIES] | 'text';

const familyByType = new Map<string, Family>(Object.entries(FAMILIES));

/** Field types that are written and compared alike. */
export function familyOf(field: Field): Family {
  return familyByType.get(field.type) ?? 'text';
}

/** Two values of a field are equal when these are. */
export function comparable(field: Field, value: Value | undefined): Value {
  if (typeof value !== 'string') return value ?? null;
  if (value === '') return null;
  return field.caseSensitive || familyOf(field) !== 'text' ? value : value.toLowerCase();
}

/** Salesforce keeps whole seconds, and writes the offset without a colon. */
export function formatDatetime(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, 19)}.000+0000`;
}
