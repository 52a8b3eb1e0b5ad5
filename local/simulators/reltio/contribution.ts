import { type Contributor, type Crosswalk, type Ends, isSameValue, type Value } from './entity.ts';
import { findEqual, type Golden } from './golden.ts';
import type { PostedCrosswalk, PostedEntity } from './posted.ts';
import { claimPredecessor } from './references.ts';
import type { Switches } from './settings.ts';

export interface WriteOptions {
  readonly user: string;
  readonly preserveUris?: boolean;
  readonly updateAttributeUpdateDates?: boolean;
  /** The id that the entity gets if the write creates it. */
  readonly newId?: string;
  /** The ends that a relation gets if the write creates it. */
  readonly ends?: Ends;
}

export interface Write extends WriteOptions {
  readonly posted: PostedEntity;
  readonly before: Golden | undefined;
  /** What the new crosswalks join. */
  readonly contributor: Contributor;
  readonly now: number;
  readonly switches: Switches;
}

/** The crosswalk as a write leaves it. */
export function writtenCrosswalk(
  id: number,
  old: Crosswalk | undefined,
  sent: PostedCrosswalk,
  write: Write,
): Crosswalk {
  const { now, switches } = write;
  const posted = sent.values ? { ...write.posted, values: sent.values, replaces: () => true } : write.posted;
  const { source, value, sourceTable, dataProvider } = sent;
  const movesDate = dataProvider && switches.writeMovesUpdateDate;
  const revives =
    (dataProvider && switches.writeRevivesCrosswalk) ||
    (sent.deleteDate === null && switches.nullRevivesCrosswalk);
  const stamped = dataProvider && write.updateAttributeUpdateDates;
  const stamps = stamped ? posted.values.map(({ attribute }) => [attribute, now] as const) : undefined;
  return {
    id,
    contributor: old?.contributor ?? write.contributor,
    source,
    value,
    sourceTable,
    createDate: sent.createDate ?? old?.createDate ?? now,
    updateDate: sent.updateDate ?? (old && !movesDate ? old.updateDate : now),
    loadDate: now,
    deleteDate: sent.deleteDate ?? (revives ? undefined : old?.deleteDate),
    publishDate: sent.sourcePublishDate ?? old?.publishDate,
    attributeDates: stamps ? new Map([...(old?.attributeDates ?? []), ...stamps]) : old?.attributeDates,
    values: dataProvider ? contributedValues(old, posted, write) : (old?.values ?? []),
  };
}

/** The dates that Reltio moves by itself do not make a change. */
export function isChanged(old: Crosswalk | undefined, written: Crosswalk, sent: PostedCrosswalk): boolean {
  return (
    old === undefined ||
    old.values !== written.values ||
    old.createDate !== written.createDate ||
    old.deleteDate !== written.deleteDate ||
    old.publishDate !== written.publishDate ||
    old.updateDate !== (sent.updateDate ?? old.updateDate)
  );
}

function contributedValues(old: Crosswalk | undefined, posted: PostedEntity, write: Write): readonly Value[] {
  const { before } = write;
  if (before === undefined) return posted.values;
  const values = old?.values.filter((value) => !posted.replaces(value.attribute)) ?? [];
  const isWithdrawn = (own: Value): boolean =>
    posted.replaces(own.attribute) && !posted.values.some((value) => isSameValue(value, own));
  const unclaimed = new Set(old?.values.filter((own) => own.links && isWithdrawn(own)));
  let addsValue = false;
  for (const value of posted.values) {
    const equal = findEqual(before, value);
    const isHeld = equal?.crosswalks.some((crosswalk) => crosswalk.id === old?.id);
    if (isHeld && !posted.replaces(value.attribute)) continue;
    addsValue ||= !isHeld;
    // An override gives a value a new id, unless it has to go on sharing one.
    const keepsId = !isHeld || write.preserveUris || equal?.crosswalks.length !== 1;
    if (value.links === undefined) {
      values.push(equal && keepsId ? equal.value : value);
      continue;
    }
    // A reference value's id is its relation's, which outlives an edit.
    const held = old?.values.find((own) => isSameValue(own, value));
    const edited = held ? undefined : claimPredecessor(value, posted.values, old?.values ?? [], unclaimed);
    if (held) values.push({ ...held, links: value.links });
    else if (edited) values.push({ ...value, id: edited.id, spareId: edited.spareId });
    else values.push(equal ? { ...equal.value, links: value.links, spareId: value.id } : value);
  }
  if (addsValue || values.length !== old?.values.length) return values;
  return referencesIn(values) === referencesIn(old.values) ? old.values : values;
}

/** The order and the crosswalks of each attribute's reference values, for comparing. */
function referencesIn(values: readonly Value[]): string {
  const references = values.filter(({ links }) => links);
  references.sort((one, other) => one.attribute.name.localeCompare(other.attribute.name));
  return JSON.stringify(references.map(({ id, links }) => [id, links]));
}
