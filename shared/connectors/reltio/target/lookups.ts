import type { Write } from '../../../engine/target.ts';
import { CrosswalkWrite } from '../crosswalk-writes.ts';
import { type Entity, endsOf, hasPassed, isLive } from '../entity.ts';
import { livesByLinksAlone } from '../links.ts';
import { datesOf } from '../provenance.ts';
import { crosswalkFor } from '../subscription.ts';
import type { Finder } from './finder.ts';
import { crosswalkIn, type Outlet } from './outlet.ts';
import {
  keyOfEnds,
  linksOfRelations,
  readRelation,
  relationLinking,
  type Wanted,
} from './relation-finder.ts';
import { delivered, detachment, filtered, type Steps, unchanged } from './steps.ts';

/** The old relation goes first, since Reltio lets one crosswalk have only one pair of ends. */
export async function planLookup(
  { key, pull }: Write,
  { ends, posted, holder, existing }: Wanted,
  outlet: Outlet,
  finder: Finder,
): Promise<Steps> {
  const links = linksOfRelations(outlet);
  const linkOn = (relation: Entity | undefined) =>
    links.map((link) => crosswalkIn(relation, crosswalkFor(link, key))).find(Boolean);
  const listed = existing.find(linkOn);
  const found = listed ? undefined : await relationLinking(key, outlet, finder);
  const old = found && ends ? await readRelation(found.id, finder) : (listed ?? found);
  const crosswalk = linkOn(old);
  const editedAt = pull?.editedAt ?? Date.now();
  if (crosswalk && pull?.isBlind && datesOf(crosswalk).updated > editedAt) return unchanged(holder);

  const stays = old && crosswalk && keyOfEnds(endsOf(old)) === keyOfEnds(ends);
  if (stays && isLive(crosswalk)) return unchanged(holder);
  if (stays && !pull?.revives) return filtered('unlinked');
  const first = old && crosswalk && !stays ? [detachment({ holder: old, crosswalk })] : [];
  const isInForce = (relation: Entity) =>
    !hasPassed(relation.endDate) && !livesByLinksAlone(relation, outlet);
  if (!ends || existing.some(isInForce))
    return first.length > 0 ? { first, result: delivered(holder) } : unchanged(holder);

  const { type, sourceTable, value } = stays ? crosswalk : crosswalkFor(links[0], key);
  const updateDate = new Date(editedAt).toISOString();
  const crosswalks = [{ type, sourceTable, value, updateDate, ...(stays && { deleteDate: null }) }];
  const item = { type: outlet.layout.typeUri, ...posted, crosswalks };
  return { first, posted: [new CrosswalkWrite(JSON.stringify(item))], result: delivered(holder) };
}
