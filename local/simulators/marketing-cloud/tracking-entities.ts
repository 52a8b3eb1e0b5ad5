import type { BusinessUnit } from './account.ts';
import { type Entity, type EntityProperty, entity } from './entity.ts';
import type { Kind } from './filter.ts';
import type { Switches } from './switches.ts';
import type { EventType, TrackingEvent, Values } from './tracking.ts';

const scope = 'tracking_events_read';

const KINDS: Readonly<Record<string, Kind>> = { '#': 'Int32', '@': 'DateTime', '?': 'Boolean' };

// Properties in schema order. `#` marks a number, `@` a date and `?` a boolean.
const EMAIL = 'SendID# SubscriberKey EventDate@ EventType TriggeredSendDefinitionObjectID BatchID#';
export const EVENT_PROPERTIES: Readonly<Record<EventType, string>> = {
  SentEvent: `${EMAIL} ListID# SubscriberID#`,
  OpenEvent: EMAIL,
  ClickEvent: `CreatedDate@ ID# ${EMAIL} URLID# URL`,
  BounceEvent: `${EMAIL} SMTPCode BounceCategory SMTPReason BounceType`,
  UnsubEvent: `${EMAIL} List.ID# IsMasterUnsubscribed?`,
  SurveyEvent: `${EMAIL} Question Answer`,
  SMSMTEvent: 'SMSTriggeredSend.SmsSendId Subscriber.SubscriberKey MOCode EventDate@ Carrier',
  SMSMOEvent: 'Keyword.CustomerKey MobileTelephoneNumber MOCode EventDate@ MOMessage MTMessage Carrier',
};
export const SEND_PROPERTIES = `CreatedDate@ ModifiedDate@ ID# Email.ID# SendDate@ FromAddress FromName Duplicates#
  InvalidAddresses# ExistingUndeliverables# ExistingUnsubscribes# HardBounces# SoftBounces# OtherBounces#
  ForwardedEmails# UniqueClicks# UniqueOpens# NumberSent# NumberDelivered# Unsubscribes# MissingAddresses#
  Subject PreviewURL SentDate@ EmailName Status IsMultipart? IsAlwaysOn? NumberTargeted# NumberErrored#
  NumberExcluded# Additional BccEmail`;

export function namesAndKinds(properties: string): { name: string; kind: Kind }[] {
  return properties
    .split(/\s+/)
    .map((one) => ({ name: one.replace(/\W$/, ''), kind: KINDS[one.slice(-1)] ?? 'String' }));
}

function isWithheld(type: EventType, name: string, switches: Switches): boolean {
  if (type.startsWith('SMS')) return name.includes('.') && !switches.smsReferencesAreRetrievable;
  if (name === 'List.ID') return !switches.unsubListIsRetrievable;
  return (name === 'Question' || name === 'Answer') && !switches.surveyAnswersAreRetrievable;
}

function readerOf(name: string, switches: Switches): EntityProperty<TrackingEvent>['read'] {
  if (name === 'ID')
    return ({ id, values }) => values.ID ?? (switches.eventIdsAreUnique ? id : values.SendID);
  if (name === 'CreatedDate') return ({ at, values }) => values.CreatedDate ?? at;
  return ({ values }) => values[name];
}

export function eventEntity(unit: BusinessUnit, type: EventType): Entity {
  const { switches } = unit.account;
  const properties = namesAndKinds(EVENT_PROPERTIES[type]).map(({ name, kind }) => ({
    name,
    kind,
    read: readerOf(name, switches),
    isPartner: name === 'ListID' || name === 'SubscriberID',
  }));
  return entity<TrackingEvent>(unit, {
    type,
    scope,
    properties,
    unretrievable: properties.map(({ name }) => name).filter((name) => isWithheld(type, name, switches)),
    candidates: ({ boundsOf }) => unit.tracking.visibleEvents(type, ...boundsOf('EventDate')),
  });
}

export function sendEntity(unit: BusinessUnit): Entity {
  return entity<Values>(unit, {
    type: 'Send',
    scope,
    properties: namesAndKinds(SEND_PROPERTIES).map((one) => ({ ...one, read: (send) => send[one.name] })),
    // The service was seen to answer a filter on both SentDate and ID with OK and no rows.
    candidates: ({ valuesOf, boundsOf }) =>
      valuesOf('ID') && boundsOf('SentDate').some(Number.isFinite) ? [] : unit.tracking.sends.values(),
  });
}
