import type { BusinessUnit } from './account.ts';
import { listEntity, listSubscriberEntity, subscriberEntity } from './audience-entities.ts';
import type { Entity } from './entity.ts';
import { columnEntity, rowEntity, tableEntity } from './table-entities.ts';
import type { EventType } from './tracking.ts';
import { EVENT_PROPERTIES, eventEntity, sendEntity } from './tracking-entities.ts';

const ENTITIES = new Map([
  ['Subscriber', subscriberEntity],
  ['List', listEntity],
  ['ListSubscriber', listSubscriberEntity],
  ['DataExtension', tableEntity],
  ['DataExtensionField', columnEntity],
  ['Send', sendEntity],
]);

const isEventType = (type: string): type is EventType => Object.hasOwn(EVENT_PROPERTIES, type);

export function entityNamed(unit: BusinessUnit, type: string): Entity | undefined {
  if (isEventType(type)) return eventEntity(unit, type);
  const [, name] = /^DataExtensionObject\[(.+)\]$/.exec(type) ?? [];
  const table = name && unit.tables.withNameOrKey(name);
  return table ? rowEntity(unit, table) : ENTITIES.get(type)?.(unit);
}
