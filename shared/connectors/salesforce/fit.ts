import { isDeepStrictEqual } from 'node:util';
import type { CompiledSync } from '../../engine/connector.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import type { Value } from '../../mapping/shape.ts';
import { type Describe, type Field, isSameName } from './describe.ts';
import type { ObjectFields } from './fields.ts';
import type { SalesforceTo } from './settings.ts';
import { Refusal } from './values.ts';

const POLICIES = ['onDelete', 'onFilterExit', 'onEnd', 'onErase'] as const;

/** SOQL's `=` does not take these types, or does not mean the same by it. */
const UNMATCHABLE_TYPES = new Set(['multipicklist', 'time']);

export interface Fitting {
  readonly sync: CompiledSync;
  readonly to: SalesforceTo;
  readonly describe: Describe;
  readonly fields: ObjectFields;
  /** The fields that hold the sync's `parent`, `start` and `end`. */
  readonly references: readonly Field[];
}

interface Written {
  readonly name: string;
  readonly constant?: Value;
  /** It goes into new records, and not only into those that exist. */
  readonly isCreated: boolean;
}

/** What keeps a sync from writing its object. */
export function findMisfits(fitting: Fitting): MappingProblem[] {
  const { sync } = fitting;
  if (sync.kind === 'lookup') return [];
  const written = fieldsWritten(sync);
  const faults = [
    ...written.map((one) => [one.name, findWriteFault(fitting, one)] as const),
    ...sync.matchOn.map((name) => [name, findMatchFault(fitting, name)] as const),
  ];
  return [
    ...findPermissionProblems(fitting, written.length > 0),
    ...faults.flatMap(([field, fault]) => (fault ? [{ field, message: `${field} ${fault}` }] : [])),
  ];
}

function policiesInUse(sync: CompiledSync) {
  const filters = sync.filter !== undefined || sync.hooks?.accept !== undefined;
  return POLICIES.filter((policy) => policy !== 'onFilterExit' || filters);
}

/** Every field that the sync can write, apart from its references. */
function fieldsWritten(sync: CompiledSync): Written[] {
  const mapped = Object.entries(sync.fields).map(([name, rule]) => ({
    name,
    constant: typeof rule === 'string' ? undefined : rule.value,
    isCreated: true,
  }));
  const marks = POLICIES.map((policy) => sync[policy])
    .flatMap((policy) => (typeof policy === 'object' ? Object.entries(policy.set) : []))
    .map(([name, constant]) => ({ name, constant, isCreated: false }));
  return [...mapped, ...marks, ...(sync.keyField ? [{ name: sync.keyField, isCreated: true }] : [])];
}

function findPermissionProblems({ sync, to, describe }: Fitting, edits: boolean): MappingProblem[] {
  const problem = (field: string, verb: string, otherwise = '') => ({
    field,
    message: `The integration user cannot ${verb} ${describe.name} records. Let it${otherwise}.`,
  });
  const problems: MappingProblem[] = [];
  if (!describe.createable) problems.push(problem('object', 'create'));
  if (!describe.updateable && edits) problems.push(problem('object', 'edit'));
  if (describe.deletable) return problems;
  // Whatever the policies say, a child or a junction goes when a record that it refers to does.
  if (sync.kind !== 'record') return [...problems, problem('object', 'delete')];
  for (const policy of policiesInUse(sync)) {
    if (sync[policy] !== 'delete') continue;
    problems.push(problem(policy, 'delete', `, or choose keep or set for ${policy}`));
  }
  if (sync.processMerge && describe.mergeable && !to.mergeService) {
    problems.push(problem('processMerge', 'delete', ', since a merge deletes, or turn off processMerge'));
  }
  return problems;
}

function findWriteFault(
  { sync, to, fields, references }: Fitting,
  { name, constant, isCreated }: Written,
): string | undefined {
  const field = fields.named(name);
  if (!field) return fields.unknown(name).message;
  if (isCreated && references.includes(field)) return 'is filled by a reference already. Unmap it.';
  const rival = isCreated && field.name === 'RecordTypeId' && to.recordType;
  if (rival && !isDeepStrictEqual(sync.fields[name], { value: rival })) {
    return 'is filled by recordType already. Remove one of the two.';
  }
  const fault = findAccessFault(field, isCreated);
  if (fault) return fault;
  if (name === sync.keyField) return findKeyFault(field);
  const value = constant === undefined ? undefined : fields.convert(field, constant);
  return value instanceof Refusal ? value.message : undefined;
}

function findMatchFault({ sync, fields, references }: Fitting, name: string): string | undefined {
  const field = fields.named(name);
  const isMapped = Object.keys(sync.fields).some((mapped) => isSameName(mapped, name));
  if (!isMapped && !(field && references.includes(field))) return 'is in matchOn, but is not mapped.';
  if (!field || (field.filterable && !UNMATCHABLE_TYPES.has(field.type))) return undefined;
  return 'is in matchOn, but Salesforce cannot search by it. Choose another field.';
}

/** A field that takes only some of its writes would drift from the source, with nothing to show for it. */
export function findAccessFault({ createable, updateable }: Field, isCreated: boolean): string | undefined {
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
