import * as z from 'zod';
import type { Definition, Retrieved } from '../answers.ts';
import { type Column, type DataExtension, rowsOf } from '../columns.ts';
import { inheritedFields } from '../subjects.ts';
import { parseServerTime } from '../time.ts';
import { type ObjectType, usualDateField } from './settings.ts';

const fieldSchema = z.object({
  name: z.string(),
  kind: z.enum(['text', 'number', 'boolean', 'datetime']),
  /** A subscriber's profile attribute, which can be neither asked for nor filtered on. */
  isAttribute: z.boolean().optional(),
});
export type Field = z.output<typeof fieldSchema>;

/** What can be read of an object type, as it is saved beside the config. */
export const fieldsSchema = z.object({ v: z.literal(1), fields: z.array(fieldSchema) });

export type Cell = string | number | boolean | null;

/** Something that can be retrieved: an object type, or a table's rows. */
export interface Entity {
  readonly name: string;
  readonly objectType: string;
  readonly isTable: boolean;
  readonly fields: readonly Field[];
  /** Empty for events and for a table with no primary key, whose rows are told apart by their content. */
  readonly key: readonly string[];
  readonly dateField: string | undefined;
}

const KEYS: Partial<Record<ObjectType, readonly string[]>> = {
  Subscriber: ['SubscriberKey'],
  List: ['ID'],
  ListSubscriber: ['ListID', 'SubscriberKey'],
  Send: ['ID'],
};

const KINDS: readonly (readonly [RegExp, Field['kind']])[] = [
  [/^(int\d*|double|decimal|single|number|numeric)$/i, 'number'],
  [/^boolean$/i, 'boolean'],
  [/^date(time)?$/i, 'datetime'],
];

function kindOf(type: string): Field['kind'] {
  return KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'text';
}

export function fieldsOf({ properties, attributes }: Definition): Field[] {
  const own = properties.filter(({ IsRetrievable }) => IsRetrievable);
  const others = attributes.filter(({ Name }) => !own.some((property) => property.Name === Name));
  return [
    ...own.map(({ Name, DataType }) => ({ name: Name, kind: kindOf(DataType) })),
    ...others.map(({ Name, DataType }) => ({ name: Name, kind: kindOf(DataType), isAttribute: true })),
  ];
}

export function objectEntity(type: ObjectType, fields: readonly Field[]): Entity {
  return {
    name: type,
    objectType: type,
    isTable: false,
    fields,
    key: KEYS[type] ?? [],
    dateField: usualDateField(type),
  };
}

export function tableEntity(table: DataExtension): Entity {
  const fields = inheritedFields(table);
  const toField = ({ name, type }: Column) => ({ name, kind: kindOf(type) });
  return {
    name: table.name,
    objectType: rowsOf(table),
    isTable: true,
    fields: fields.map(toField),
    key: fields.filter(({ primaryKey }) => primaryKey).map(({ name }) => name),
    dateField: undefined,
  };
}

/** Attributes come along with `ID`. */
export function propertiesFor(fields: readonly Field[]): string[] {
  return [...new Set(fields.map(({ name, isAttribute }) => (isAttribute ? 'ID' : name)))];
}

const EXACT_DIGITS = 15;

/** What is not of its field's kind stays text, as does a number that a double would round. */
export function toCell(kind: Field['kind'], text: string | undefined): Cell {
  if (!text) return null;
  if (kind === 'number') {
    const digits =
      text.length <= EXACT_DIGITS ? 0 : text.replace(/(\.\d*?)0+$/, '$1').replace(/\D/g, '').length;
    return digits <= EXACT_DIGITS && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
  }
  if (kind === 'boolean') return /^(true|false|1|0)$/i.test(text) ? /^[t1]/i.test(text) : text;
  const instant = kind === 'datetime' ? parseServerTime(text) : undefined;
  return instant === undefined ? text : new Date(instant).toISOString();
}

export function cellOf({ values, attributes }: Retrieved, { name, kind, isAttribute }: Field): Cell {
  const text = (isAttribute ? attributes : values)[name];
  return toCell(kind, typeof text === 'string' ? text : undefined);
}
