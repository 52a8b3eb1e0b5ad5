import type { CompiledSync } from '../../../engine/connector.ts';
import { ROLES, type Role } from '../../../engine/settings.ts';
import type { MappingProblem } from '../../../mapping/mapping.ts';
import type { Field } from '../describe.ts';
import { type Described, findLookup, findParentName } from '../references.ts';
import { salesforceTo } from '../settings.ts';

/** A parent's field that is left out is the one that the twin fills. */
function relationshipOf({ parent, twin }: CompiledSync): string | undefined {
  const isLeftOut = parent && !parent.field && !twin?.parent?.field;
  return isLeftOut && twin ? salesforceTo.parse(twin.to).relationshipName : undefined;
}

export function parentToRead(sync: CompiledSync): string | undefined {
  return relationshipOf(sync) && sync.referents.parent?.table;
}

/** The field, or why there is none. */
function findField(described: Described, role: Role, object: string): Field | string {
  const { sync, fields } = described;
  if (!sync.isPull) return 'is only for a sync to Reltio, when the source is Salesforce.';
  const name = sync[role]?.field ?? sync.twin?.[role]?.field;
  if (name) return findLookup(fields, name, object);
  const found = findParentName(described, object, relationshipOf(sync));
  return typeof found === 'string' ? found : findLookup(fields, found.name, object);
}

/** The lookup field that holds each of a sync's `parent`, `start` and `end`. */
export function findRoles(described: Described): { roles: Map<Role, Field>; problems: MappingProblem[] } {
  const roles = new Map<Role, Field>();
  const problems: MappingProblem[] = [];
  for (const role of ROLES) {
    const object = described.sync.referents[role]?.table;
    if (object === undefined || (role !== 'parent' && !described.sync[role]?.field)) continue;
    const found = findField(described, role, object);
    if (typeof found === 'string') problems.push({ field: role, message: found });
    else roles.set(role, found);
  }
  return { roles, problems };
}
