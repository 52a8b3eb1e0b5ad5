import type { CompiledSync } from '../../engine/connector.ts';
import { failed } from '../../engine/failure.ts';
import type { TargetSchema } from '../../engine/target.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import type { Fields, Value } from '../../mapping/shape.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import type { Describe, Field } from './describe.ts';
import { fullId } from './ids.ts';
import { convertValue, Refusal } from './values.ts';

export interface ObjectSchema extends TargetSchema {
  readonly object: string;
  /** Field names ignore letter case. */
  field(name: string): Field | undefined;
  /** An id as the API spells it, or undefined if no record of this object could have it. */
  recordId(text: string): string | undefined;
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

  function recordId(text: string): string | undefined {
    const id = fullId(text);
    return id?.startsWith(describe.keyPrefix ?? '') ? id : undefined;
  }

  function findFault({ name, constant, isCreated }: Written): string | undefined {
    const described = field(name);
    if (!described) return unknownField(name).message;
    const fault = findAccessFault(described, isCreated);
    if (fault) return fault;
    if (name === sync.keyField) return findKeyFault(described);
    const value = constant === undefined ? undefined : convertValue(described, constant);
    return value instanceof Refusal ? value.message : undefined;
  }

  const problems = findObjectProblems(sync, describe);
  for (const written of fieldsWritten(sync)) {
    const fault = findFault(written);
    if (fault) problems.push({ field: written.name, message: `${written.name} ${fault}` });
  }
  return { object: describe.name, problems, convert, field, recordId };
}

interface Written {
  readonly name: string;
  readonly constant?: Value;
  /** It goes into new records, and not only into those that exist. */
  readonly isCreated: boolean;
}

/** Every field that the sync can write. */
function fieldsWritten(sync: CompiledSync): Written[] {
  const mapped = Object.entries(sync.fields).map(([name, rule]) => ({
    name,
    constant: typeof rule === 'string' ? undefined : rule.value,
    isCreated: true,
  }));
  const marks = [sync.onDelete, sync.onFilterExit]
    .flatMap((policy) => (typeof policy === 'object' ? Object.entries(policy.set) : []))
    .map(([name, constant]) => ({ name, constant, isCreated: false }));
  return [...mapped, ...marks, ...(sync.keyField ? [{ name: sync.keyField, isCreated: true }] : [])];
}

function findObjectProblems(sync: CompiledSync, describe: Describe): MappingProblem[] {
  const cannot = (verb: string) => `The integration user cannot ${verb} ${describe.name} records. Let it`;
  const problems: MappingProblem[] = [];
  if (!describe.createable) problems.push({ field: 'object', message: `${cannot('create')}.` });
  if (!describe.updateable) problems.push({ field: 'object', message: `${cannot('edit')}.` });
  for (const policy of ['onDelete', 'onFilterExit'] as const) {
    if (describe.deletable || sync[policy] !== 'delete') continue;
    problems.push({ field: policy, message: `${cannot('delete')}, or choose keep or set for ${policy}.` });
  }
  return problems;
}

/** A field that takes only some of its writes would drift from the source, with nothing to show for it. */
function findAccessFault({ createable, updateable }: Field, isCreated: boolean): string | undefined {
  const remedy = 'Let the integration user edit it, or map another field.';
  if (!createable && !updateable) return `is read-only. ${remedy}`;
  if (!updateable) return `can be set only in a new record, so it cannot be kept in step. ${remedy}`;
  return isCreated && !createable ? `cannot be set in a new record. ${remedy}` : undefined;
}

function findKeyFault(field: Field): string | undefined {
  const remedy = 'Make it a text field that is an External ID and Unique (case sensitive).';
  if (!field.externalId || field.type !== 'string') return `cannot hold the source key. ${remedy}`;
  if (!field.caseSensitive) {
    return `ignores letter case, so two keys that differ only by case would share one record. ${remedy}`;
  }
  return undefined;
}
