import { isDeepStrictEqual } from 'node:util';
import type { Routed } from '../../engine/source.ts';
import { type Attributes, type Crosswalk, crosswalksSchema, isLive, parseEntity } from './entity.ts';
import type { Delta, ReltioEvent } from './events.ts';
import { Provenance } from './provenance.ts';
import type { ReltioConnection } from './settings.ts';
import type { Subscription } from './subscription.ts';

type Settings = Pick<ReltioConnection, 'serviceUser' | 'deltaFiltering'>;

const ATTRIBUTE_DELTAS = ['ATTRIBUTE_ADDED', 'ATTRIBUTE_CHANGED', 'ATTRIBUTE_REMOVED'];

/** Says what an event means to each sync. Whatever cannot be proved harmless is passed on. */
export function routeEvent(
  event: ReltioEvent,
  subscriptions: readonly Subscription[],
  settings: Settings,
): Routed[] {
  const concerned = subscriptions.filter(({ entityType }) => (event.entityType ?? entityType) === entityType);
  if (event.keys.length === 0 || concerned.length === 0) return [];
  const crosswalks = crosswalksSchema.safeParse(event.snapshot?.crosswalks ?? []).data ?? [];
  const actor = event.snapshot?.updatedBy;
  const isByServiceUser =
    event.kind === 'changed' && [settings.serviceUser].flat().some((user) => user === actor);

  return concerned.flatMap((subscription): Routed[] => {
    const sync = subscription.sync.name;
    if (isByServiceUser && isEcho(event, subscription, crosswalks)) return [{ sync, dropped: 'echo' }];
    if (settings.deltaFiltering && isUnmapped(event, subscription, crosswalks))
      return [{ sync, dropped: 'unmapped' }];

    const gone = event.kind === 'removed' || undefined;
    const ids =
      gone && crosswalks.filter((own) => isLive(own) && subscription.isOwn(own)).map(({ value }) => value);
    const echo = isByServiceUser || undefined;
    return event.keys.map((key) => ({ sync, key, version: event.version, gone, ids, echo }));
  });
}

function isUnmappedDelta({ type, attributeType }: Delta, { typeUri, attributes }: Subscription): boolean {
  const [owner, name = ''] = attributeType.split('/attributes/');
  return ATTRIBUTE_DELTAS.includes(type) && owner === typeUri && !attributes.has(name.split('/')[0] ?? '');
}

function isUnmapped(
  event: ReltioEvent,
  subscription: Subscription,
  crosswalks: readonly Crosswalk[],
): boolean {
  return (
    event.kind === 'changed' &&
    event.deltas.length > 0 &&
    !subscription.readsEverything &&
    event.deltas.every((delta) => isUnmappedDelta(delta, subscription)) &&
    !mayHideWithdrawal(subscription, crosswalks)
  );
}

/** When a source withdraws a value that our copy keeps alive, no delta need say so. */
function mayHideWithdrawal(subscription: Subscription, crosswalks: readonly Crosswalk[]): boolean {
  const names = crosswalks.length > 0 ? new Provenance(crosswalks, subscription).attributesOnlyOurs() : [];
  return names.some((name) => subscription.attributes.has(name));
}

/**
 * A snapshot is taken when the event is sent, so `updatedBy` may name our callback although the change
 * was someone else's. The content has to show that the change is ours.
 */
function isEcho(event: ReltioEvent, subscription: Subscription, crosswalks: readonly Crosswalk[]): boolean {
  if (event.deltas.length > 0) {
    const { system } = subscription.sync.link;
    return event.deltas.every((delta) => isUnmappedDelta(delta, subscription) || isMadeBy(system, delta));
  }
  const [own] = new Provenance(crosswalks, subscription).own;
  if (!own?.attributes || !event.snapshot?.attributes || mayHideWithdrawal(subscription, crosswalks))
    return false;
  const { attributes } = parseEntity({ ...event.snapshot, uri: `entities/${event.keys[0]}`, type: '' });
  const read = new Map([...attributes].filter(([name]) => subscription.attributes.has(name)));
  return holdsTheOperationalValues(new Set(own.attributes), read);
}

function isMadeBy(system: string, { newValue, oldValue }: Delta): boolean {
  const others = (sources: readonly string[] = []) => sources.filter((source) => source !== system).sort();
  const isOurs = (value: Delta['newValue']) => value?.sources?.includes(system) === true;
  if (!newValue) return isOurs(oldValue) && others(oldValue?.sources).length === 0;
  if (!oldValue) return isOurs(newValue);
  const keepsItsRank = newValue.ov === oldValue.ov;
  const keepsItsOrigins = isDeepStrictEqual(others(newValue.sources), others(oldValue.sources));
  const keepsItsValue = typeof newValue.value === 'object' || newValue.value === oldValue.value;
  const joinsOrLeaves = isOurs(newValue) !== isOurs(oldValue) && keepsItsValue && keepsItsRank;
  return keepsItsOrigins && (joinsOrLeaves || (isOurs(newValue) && others(newValue.sources).length === 0));
}

function holdsTheOperationalValues(held: ReadonlySet<string>, attributes: Attributes): boolean {
  return [...attributes.values()]
    .flat()
    .every(
      ({ uri, ov, value }) =>
        ov === held.has(uri) && (!ov || typeof value !== 'object' || holdsTheOperationalValues(held, value)),
    );
}
