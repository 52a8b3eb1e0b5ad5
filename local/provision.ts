import * as z from 'zod';
import { readSavedSchemas } from '../shared/config/saved-schemas.ts';
import type { HooksBySync } from '../shared/engine/hooks.ts';
import type { Config, Connection, Endpoint, Role, Sync } from '../shared/engine/settings.ts';
import { compileMapping } from '../shared/mapping/mapping.ts';
import type { Reads } from '../shared/mapping/shape.ts';
import type { ModelOptions } from './simulators/reltio/model.ts';

const NO_READS: Reads = { members: new Map() };

export function settingOf(section: Endpoint | Connection | undefined, key: string): string | undefined {
  return z.string().optional().parse(section?.[key]);
}

function nested(path: readonly string[], innermost: Reads): Reads {
  return path.reduceRight<Reads>((inner, name) => ({ members: new Map([[name, inner]]) }), innermost);
}

/** What a sync reads, as seen from the entity or the relation. */
function rootedReads(sync: Sync): Reads[] {
  const tableName = settingOf(sync.to, 'tableName');
  const { reads } = compileMapping({ ...sync, fields: { ...sync.fields, ...(tableName && { tableName }) } });
  if (!sync.parent) return [reads];
  const own = new Map([...reads.members].filter(([name]) => name !== 'parent' && name !== 'meta'));
  const path = settingOf(sync.from, 'each')?.split('.') ?? [];
  // An attribute is nested only if it has a member.
  if (path.length > 0 && own.size === 0) own.set('Type', NO_READS);
  return [nested(path, { members: own }), reads.members.get('parent') ?? NO_READS];
}

/** What a sync writes, in the same form. A path such as `Phone[1].Number` gives Phone > Number. */
function rootedWrites({ to, fields }: Sync): Reads[] {
  const each = settingOf(to, 'each');
  return (Object.keys(fields).length > 0 ? Object.keys(fields) : ['meta']).map((field) =>
    nested([...(each ? [each] : []), ...field.replace(/\[\d+\]/g, '').split('.')], NO_READS),
  );
}

/** What a simulated Reltio tenant must have for this config. */
export function tenantFor(config: Config, connectionName: string, hooks: HooksBySync = {}): ModelOptions {
  // Reads come last, since only they imply types.
  const ends = (['to', 'from'] as const).flatMap((side) =>
    Object.values(config.syncs)
      .filter((sync) => sync[side].connection === connectionName)
      .map((sync) => ({ sync, side })),
  );
  const typesUsed = (key: string) =>
    ends.flatMap(({ sync, side }) => {
      const name = settingOf(sync[side], key);
      const named = side === 'from' ? hooks[sync.name]?.reads : undefined;
      const uses = side === 'from' ? rootedReads(sync) : rootedWrites(sync);
      return name ? uses.map((reads) => ({ sync, side, name, reads, named })) : [];
    });
  const typeAt = (sync: Sync, side: 'from' | 'to', role: Role) =>
    z.string().parse(referredTo(config, sync, role)?.[side].entityType);
  return {
    entityTypes: typesUsed('entityType').map(({ name, reads, named }) => ({ name, reads, named })),
    relationTypes: typesUsed('relationType').map(({ sync, side, name, reads, named }) => ({
      name,
      reads,
      named,
      start: typeAt(sync, side, 'start'),
      end: typeAt(sync, side, 'end'),
    })),
    sources: ends.flatMap(({ sync, side }) => {
      const other = config.connections[sync[side === 'from' ? 'to' : 'from'].connection];
      return settingOf(other, 'crosswalkSource') ?? settingOf(sync[side], 'source') ?? [];
    }),
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

export function referredTo(config: Config, sync: Sync, role: Role): Sync | undefined {
  const reference = sync[role];
  return reference && config.syncs[reference.sync];
}
