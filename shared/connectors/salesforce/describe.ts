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
  caseSensitive: flag(false),
  restrictedPicklist: flag(false),
  picklistValues: z.array(z.object({ value: z.string(), active: flag(true) })).nullish(),
});
export type Field = z.output<typeof fieldSchema>;

/** The part of an sObject's describe that decides what can be sent. */
export const describeSchema = z.object({
  name: z.string(),
  keyPrefix: z.string().nullish(),
  createable: flag(true),
  updateable: flag(true),
  deletable: flag(true),
  fields: z.array(fieldSchema),
});
export type Describe = z.output<typeof describeSchema>;
