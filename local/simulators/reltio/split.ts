import type { Crosswalk, Entity } from './entity.ts';
import { separateRelations } from './references.ts';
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
  const [ofWinner = [], ofLoser = []] = separateRelations(staying, leaving);
  return { staying: ofWinner, leaving: ofLoser };
}

/** Those of the entity's edits whose relations stand behind the values of these crosswalks. */
export function relationEditsOf(entity: Entity, crosswalks: readonly Crosswalk[]): Entity['relationEdits'] {
  const ids = new Set(crosswalks.flatMap(({ values }) => values.map(({ id }) => id)));
  return entity.relationEdits?.filter(({ relationId }) => ids.has(relationId));
}
