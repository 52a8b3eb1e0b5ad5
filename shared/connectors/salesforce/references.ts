import type { CompiledSync } from '../../engine/connector.ts';
import { ROLES, type Role } from '../../engine/settings.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import { type Describe, type Field, isSameName } from './describe.ts';
import type { ObjectFields } from './fields.ts';
import { findAccessFault } from './fit.ts';
import { salesforceTo } from './settings.ts';

export interface Described {
  readonly sync: CompiledSync;
  readonly describe: Describe;
  readonly fields: ObjectFields;
  /** The describe of the parent's object, where a child relationship is named. */
  readonly parent: Describe | undefined;
}

/** Only the parent's describe knows a child relationship by its name. */
export function parentToDescribe(sync: CompiledSync): string | undefined {
  const isNeeded = !sync.parent?.field && salesforceTo.parse(sync.to).relationshipName;
  return isNeeded ? sync.referents.parent?.table : undefined;
}

/** The field for each of a sync's roles that has one. */
export function findReferences(described: Described): {
  references: Map<Role, Field>;
  problems: MappingProblem[];
} {
  const references = new Map<Role, Field>();
  const problems: MappingProblem[] = [];
  for (const role of ROLES) {
    const name = described.sync[role]?.field;
    const object = described.sync.referents[role]?.table;
    if (!object || (!name && role !== 'parent')) continue;
    const found = name ? checkField(described, name, object) : findParentField(described, object);
    if (typeof found === 'string') problems.push({ field: role, message: found });
    else references.set(role, found);
  }
  return { references, problems };
}

function refersTo({ referenceTo }: Field, object: string): boolean {
  return referenceTo.some((name) => isSameName(name, object));
}

/** The field, or why it is no lookup to `object`. */
export function findLookup(fields: ObjectFields, name: string, object: string): Field | string {
  const field = fields.named(name);
  if (!field) return `${name} ${fields.unknown(name).message}`;
  return refersTo(field, object) ? field : `${name} is not a lookup to ${object}.`;
}

/** The field, or why it will not do. */
function checkField({ sync, fields }: Described, name: string, object: string): Field | string {
  const field = findLookup(fields, name, object);
  if (typeof field === 'string') return field;
  // A child or a junction is made with its references, so it can do without changing them.
  const fault = field.createable && sync.kind !== 'lookup' ? undefined : findAccessFault(field, true);
  return fault ? `${name} ${fault}` : field;
}

function findParentField(described: Described, object: string): Field | string {
  const found = findParentName(described, object, salesforceTo.parse(described.sync.to).relationshipName);
  return typeof found === 'string' ? found : checkField(described, found.name, object);
}

/** Names the lookup to a parent where the config does not, or says why there is none. */
export function findParentName(
  { describe, parent }: Described,
  object: string,
  relationshipName: string | undefined,
): { readonly name: string } | string {
  if (!relationshipName) {
    const first = describe.fields.find((field) => field.createable && refersTo(field, object));
    return first ?? `${describe.name} has no lookup to ${object} that the integration user can fill.`;
  }
  const toChild =
    parent?.childRelationships.filter(({ childSObject }) => childSObject === describe.name) ?? [];
  const relationship = toChild.find((one) => isSameName(one.relationshipName, relationshipName));
  if (relationship) return { name: relationship.field };
  const advice = didYouMean(
    relationshipName,
    toChild.flatMap((one) => one.relationshipName ?? []),
  );
  return `${object} has no child relationship ${relationshipName} to ${describe.name}.${advice}`;
}
