import type { Write } from '../../../engine/target.ts';
import { CrosswalkWrite } from '../crosswalk-writes.ts';
import { type Entity, epochMs, isLive } from '../entity.ts';
import { markOf } from '../marks.ts';
import { datesOf } from '../provenance.ts';
import { crosswalkFor } from '../subscription.ts';
import { holdingsOf } from './holdings.ts';
import { DATE_FIELDS } from './layout.ts';
import { linkIn, type Outlet } from './outlet.ts';
import { NO_HOLDINGS, override } from './override.ts';
import { delivered, type Steps, unchanged } from './steps.ts';

export interface Setting {
  /** Without it, the object is made, or found by its crosswalk. */
  readonly object?: Entity | undefined;
  /** The record is new to the object, so each of its slots is its own. */
  readonly isWhole?: boolean | undefined;
  /** A relation's `startObject` and `endObject`. */
  readonly ends?: object;
}

/** The step that leaves a record's own values, and no others, under its crosswalk. */
export function contribute(
  write: Write,
  outlet: Outlet,
  { object, isWhole, ends }: Setting,
): Steps & { readonly isEdit?: boolean } {
  const { sync, layout, link, hash } = outlet;
  const { pull, record = write.fields } = write;
  const known = linkIn(object, link, idOfRecord(write));
  const name = crosswalkFor(link, known?.value ?? idOfRecord(write));
  const isNew = isWhole || !object;
  const isBlind = !isNew && pull?.isBlind === true;
  const editedAt = pull?.editedAt ?? Date.now();
  const datedAt = known ? datesOf(known).updated : 0;
  const isLinked = known !== undefined && isLive(known);
  if (isBlind && isLinked && datedAt > editedAt) return unchanged(object.id);

  const fields = isNew || !pull ? record : write.fields;
  const crosswalk = { ...name, sourceTable: known?.sourceTable ?? name.sourceTable };
  const holdings = object ? holdingsOf(object, known, pull?.memo ?? '', outlet) : NO_HOLDINGS;
  const places = layout.placesFor(record);
  const { attributes, isEdit } = override(
    {
      crosswalk,
      places,
      record: { ...layout.constants, ...record },
      fields,
      isBlind,
      isChild: sync.kind === 'child' && layout.each.length > 0,
    },
    holdings,
  );
  const dates = changedDates(fields, object);
  const memo = pull && markOf(name, hash);
  const hasCopies = holdings.copies.length > 0;
  if (object && isLinked && !isEdit && dates.length === 0 && (isBlind || !hasCopies))
    return unchanged(object.id, hasCopies ? undefined : memo);

  const updateDate = new Date(Math.max(editedAt, datedAt)).toISOString();
  // Named by its URI, an object that has been deleted meanwhile is not made again.
  const item = {
    uri: object && `${object.collection}/${object.id}`,
    type: layout.typeUri,
    ...ends,
    ...Object.fromEntries(dates),
    attributes,
    crosswalks: [{ ...crosswalk, updateDate, ...(known && !isLinked && { deleteDate: null }) }],
  };
  return {
    posted: [new CrosswalkWrite(JSON.stringify(item))],
    result: delivered(object?.id, { memo }),
    isEdit,
  };
}

/** The value of the record's crosswalk. */
export function idOfRecord({ pull, key, ids }: Write): string {
  return pull ? key : (ids[0] ?? key);
}

function changedDates(fields: Write['fields'], relation: Entity | undefined): [string, number | null][] {
  return (['startDate', 'endDate'] as const).flatMap((name) => {
    const value = fields[DATE_FIELDS[name]];
    const wanted = typeof value === 'string' ? epochMs(value) : null;
    const held = relation?.[name] ? epochMs(relation[name]) : null;
    return value === undefined || wanted === held ? [] : [[name, wanted]];
  });
}
