import type { ScalarKind, Scope, Shape } from '../../../mapping/shape.ts';
import type { Cell, Entity, Field } from './entity.ts';

// How a row looks to an expression: its shape, for checking, and its values, for evaluating.

/** A property such as `Client.ID` is read as a member of a group. A column's name is whole, dots and all. */
export function pathOf({ isTable }: Entity, { name, isAttribute }: Field): string[] {
  return isTable || isAttribute ? [name] : name.split('.');
}

function shapeOf(fields: readonly (readonly [path: readonly string[], kind: ScalarKind])[]): Shape {
  const members = Map.groupBy(fields, ([[name = '']]) => name);
  return {
    kind: 'group',
    names: [...members.keys()],
    member(name) {
      const own = members.get(name) ?? [];
      const inner = own
        .filter(([path]) => path.length > 1)
        .map(([path, kind]) => [path.slice(1), kind] as const);
      return inner.length > 0 ? shapeOf(inner) : own[0] && { kind: own[0][1] };
    },
  };
}

export function rowShape(entity: Entity): Shape {
  return shapeOf(entity.fields.map((field) => [pathOf(entity, field), field.kind]));
}

/** `row` reaches a name that an expression cannot spell, as in `row["First Name"]`. */
export function recordShape(entity: Entity): Shape {
  const fields = entity.fields.map((field) => [pathOf(entity, field), field.kind] as const);
  const inRow = fields.map(([path, kind]) => [['row', ...path], kind] as const);
  return shapeOf([...fields, ...inRow, [['meta', 'id'], 'text']]);
}

type Group = { [name: string]: Cell | Group };

export function scopeOf(entity: Entity, read: (field: Field) => Cell, fields = entity.fields): Scope {
  const scope: Group = {};
  for (const field of fields) {
    const path = pathOf(entity, field);
    const last = path.pop() ?? '';
    let group = scope;
    for (const name of path) {
      const inner = group[name];
      group = group[name] = inner && typeof inner === 'object' ? inner : {};
    }
    group[last] = read(field);
  }
  return scope;
}
