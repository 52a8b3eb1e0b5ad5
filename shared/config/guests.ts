import type { TargetConnector } from '../engine/connector.ts';
import { ROLES, type Sync } from '../engine/settings.ts';
import type { Finding } from './problems.ts';

/** What cannot go with `existingId`. */
export function findGuestProblems(sync: Sync, target: TargetConnector): Finding[] {
  if (sync.existingId === undefined) return [];
  const path = ['syncs', sync.name, 'existingId'];
  if (!target.link)
    return [
      { path, message: `is for a target that gives its records ids, which ${sync.to.connection} does not.` },
    ];
  const rivals = [
    ...(sync.to.externalId ? ['to.externalId'] : []),
    ...(sync.matchOn.length > 0 ? ['matchOn'] : []),
    ...ROLES.filter((role) => sync[role]),
  ];
  return rivals.map((rival) => ({
    path,
    message: `names the record to update, so the sync cannot have ${rival} too.`,
  }));
}
