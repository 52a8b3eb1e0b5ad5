import type { Crosswalk, Entity } from './entity.ts';
import type { Switches } from './settings.ts';

/** Shares out an entity's crosswalks when the losers with these ids leave it. */
export function splitCrosswalks(
  entity: Entity,
  leavingIds: readonly string[],
  { addedCrosswalkOnUnmerge }: Switches,
): Record<'staying' | 'leaving', Crosswalk[]> {
  const staying: Crosswalk[] = [];
  const leaving: Crosswalk[] = [];
  for (const crosswalk of entity.crosswalks) {
    const { entityId, isAdded } = crosswalk.contributor;
    if (!leavingIds.includes(entityId)) staying.push(crosswalk);
    else if (!isAdded || addedCrosswalkOnUnmerge === 'leaves') leaving.push(crosswalk);
    else staying.push({ ...crosswalk, contributor: { entityId: entity.id, isAdded } });
  }
  return { staying, leaving };
}
