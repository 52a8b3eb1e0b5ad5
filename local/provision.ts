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

/** What a sync reads, as seen from the entity or the relation. */
function rootedReads(sync: Sync): Reads[] {
  const { reads } = compileMapping(sync);
  if (!sync.parent) return [reads];
  const own = new Map([...reads.members].filter(([name]) => name !== 'parent' && name !== 'meta'));
  const path = settingOf(sync.from, 'each')?.split('.') ?? [];
  // An attribute is nested only if it has a member.
  if (path.length > 0 && own.size === 0) own.set('Type', NO_READS);
  const value = path.reduceRight<Reads>((inner, name) => ({ members: new Map([[name, inner]]) }), {
    members: own,
  });
  return [value, reads.members.get('parent') ?? NO_READS];
}

/** What a simulated Reltio tenant must have for this config. */
export function tenantFor(config: Config, connectionName: string, hooks: HooksBySync = {}): ModelOptions {
  const syncs = Object.values(config.syncs).filter(({ from }) => from.connection === connectionName);
  const typesRead = (key: string) =>
    syncs.flatMap((sync) => {
      const name = settingOf(sync.from, key);
      const named = hooks[sync.name]?.reads;
      return name ? rootedReads(sync).map((reads) => ({ sync, name, reads, named })) : [];
    });
  const typeAt = (sync: Sync, role: Role) =>
    z.string().parse(referredTo(config, sync, role)?.from.entityType);
  return {
    entityTypes: typesRead('entityType').map(({ name, reads, named }) => ({ name, reads, named })),
    relationTypes: typesRead('relationType').map(({ sync, name, reads, named }) => ({
      name,
      reads,
      named,
      start: typeAt(sync, 'start'),
      end: typeAt(sync, 'end'),
    })),
    sources: syncs.flatMap(({ to }) => settingOf(config.connections[to.connection], 'crosswalkSource') ?? []),
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

export function referredTo(config: Config, sync: Sync, role: Role): Sync | undefined {
  const reference = sync[role];
  return reference && config.syncs[reference.sync];
}
