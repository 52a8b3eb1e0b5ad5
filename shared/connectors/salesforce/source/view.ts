import type { CompiledSync } from '../../../engine/connector.ts';
import type { Fields, ScalarKind, Shape, Value } from '../../../mapping/shape.ts';
import type { Describe, Field } from '../describe.ts';

// How a record looks to an expression: its shape, for checking, and its values, for evaluating.

const TEXT: Shape = { kind: 'text' };
const META: Shape = { kind: 'group', names: ['id'], member: (name) => (name === 'id' ? TEXT : undefined) };

const KINDS: Readonly<Record<string, ScalarKind>> = {
  boolean: 'boolean',
  int: 'number',
  long: 'number',
  double: 'number',
  currency: 'number',
  percent: 'number',
  date: 'date',
  datetime: 'datetime',
};

/** An address is read by its parts, and a file's content cannot be read in bulk. */
const UNREADABLE_TYPES = new Set(['address', 'location', 'base64', 'complexvalue']);

export function readableFields({ fields }: Describe): Map<string, Field> {
  return new Map(fields.filter(({ type }) => !UNREADABLE_TYPES.has(type)).map((one) => [one.name, one]));
}

/** The fields that a sync's expressions and hooks name. Undefined when a hook may read any. */
export function namesRead({ mapping, hooks }: CompiledSync): string[] | undefined {
  if (hooks && !hooks.reads) return undefined;
  const names = new Set([...mapping.reads.members.keys(), ...(hooks?.reads ?? [])]);
  return [...names].filter((name) => name !== 'meta');
}

export function shapeOf(fields: ReadonlyMap<string, Field>): Shape {
  return {
    kind: 'group',
    names: [...fields.keys()],
    member(name) {
      if (name === 'meta') return META;
      const type = fields.get(name)?.type;
      if (type === 'multipicklist') return { kind: 'list', of: TEXT };
      return type === undefined ? undefined : { kind: KINDS[type] ?? 'text' };
    },
  };
}

type Typed = Pick<Field, 'name' | 'type'>;

function toValue({ type }: Typed, stored: unknown): Value {
  if (type === 'multipicklist') return typeof stored === 'string' && stored ? stored.split(';') : [];
  if (typeof stored === 'number' || typeof stored === 'boolean') return stored;
  if (typeof stored !== 'string' || stored === '') return null;
  return type === 'datetime' ? new Date(stored).toJSON() : stored;
}

export function recordOf(fields: readonly Typed[], row: Readonly<Record<string, unknown>>): Fields {
  const record: Record<string, Value> = {};
  for (const field of fields) record[field.name] = toValue(field, row[field.name]);
  return record;
}
