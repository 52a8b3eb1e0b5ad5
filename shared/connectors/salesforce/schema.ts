import type { CompiledSync } from '../../engine/connector.ts';
import { failed } from '../../engine/failure.ts';
import type { TargetSchema } from '../../engine/target.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import type { Fields, Value } from '../../mapping/shape.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import type { Describe, Field } from './describe.ts';
import { convertValue, Refusal } from './values.ts';

export interface ObjectSchema extends TargetSchema {
  /** Field names ignore letter case. */
  field(name: string): Field | undefined;
}

/** Holds a sync against an sObject's describe. */
export function schemaFor(sync: CompiledSync, describe: Describe): ObjectSchema {
  const byName = new Map<string, Field>();
  for (const field of describe.fields) byName.set(field.name.toLowerCase(), field).set(field.name, field);
  const field = (name: string) => byName.get(name) ?? byName.get(name.toLowerCase());

  function convert(fields: Fields): ReturnType<TargetSchema['convert']> {
    const converted: Record<string, Value> = {};
    for (const name in fields) {
      const described = field(name);
      const value = described ? convertValue(described, fields[name] ?? null) : unknownField(name);
      if (value instanceof Refusal) {
        return failed({
          kind: 'permanent',
          code: value.code,
          field: name,
          message: `${name} ${value.message}`,
        });
      }
      if (described && value !== undefined) converted[described.name] = value;
    }
    return { status: 'converted', fields: converted };
  }

  function unknownField(name: string): Refusal {
    const names = describe.fields.map((described) => described.name);
    const message = `is not a field of ${describe.name}, or is hidden from the integration user.`;
    return new Refusal('INVALID_FIELD', message + didYouMean(name, names));
  }

  function findFault(name: string, constant: Value | undefined): string | undefined {
    const described = field(name);
    if (!described) return unknownField(name).message;
    if (!described.createable) return 'is read-only for the integration user. Map a field that it can set.';
    if (name === sync.keyField) return findKeyFault(described);
    const value = constant === undefined ? undefined : convertValue(described, constant);
    return value instanceof Refusal ? value.message : undefined;
  }

  const problems: MappingProblem[] = [];
  for (const [name, constant] of fieldsWritten(sync)) {
    const fault = findFault(name, constant);
    if (fault) problems.push({ field: name, message: `${name} ${fault}` });
  }
  return { problems, convert, field };
}

/** Every field that the sync can write, with its value where that is a constant. */
function fieldsWritten(sync: CompiledSync): [string, Value | undefined][] {
  const written = Object.entries(sync.fields).map(([name, rule]): [string, Value | undefined] => [
    name,
    typeof rule === 'string' ? undefined : rule.value,
  ]);
  for (const policy of [sync.onDelete, sync.onFilterExit]) {
    if (typeof policy === 'object') written.push(...Object.entries(policy.set));
  }
  return sync.keyField ? [...written, [sync.keyField, undefined]] : written;
}

function findKeyFault(field: Field): string | undefined {
  const remedy = 'Make it a text field that is an External ID and Unique (case sensitive).';
  if (!field.externalId || field.type !== 'string') return `cannot hold the source key. ${remedy}`;
  if (!field.caseSensitive) {
    return `ignores letter case, so two keys that differ only by case would share one record. ${remedy}`;
  }
  return undefined;
}
