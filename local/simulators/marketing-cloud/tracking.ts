import type { Account } from './account.ts';
import { CaselessIndex } from './caseless-index.ts';

export type EventType =
  | 'SentEvent'
  | 'OpenEvent'
  | 'ClickEvent'
  | 'BounceEvent'
  | 'UnsubEvent'
  | 'SurveyEvent'
  | 'SMSMTEvent'
  | 'SMSMOEvent';

/** Values by property name, such as `SendID` or `List.ID`. A date is an instant in milliseconds. */
export type Values = Readonly<Record<string, string | number | boolean | undefined>>;

export interface TrackingEvent {
  readonly id: number;
  readonly at: number;
  /** Until then, no Retrieve finds it. */
  readonly visibleAt: number;
  readonly values: Values;
}

const RETENTION_MS = 730 * 86_400_000;

const EVENT_NAMES: Partial<Record<EventType, string>> = {
  SentEvent: 'Sent',
  OpenEvent: 'Open',
  ClickEvent: 'Click',
  BounceEvent: 'HardBounce',
  UnsubEvent: 'Unsubscribe',
  SurveyEvent: 'Survey',
};

function firstAtOrAfter(sorted: readonly TrackingEvent[], instant: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle]?.at ?? instant) < instant) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A business unit's sends, and what became of them. */
export class Tracking {
  readonly sends = new Map<number, Values>();
  readonly sentByKey = new CaselessIndex<TrackingEvent>();
  readonly #account: Account;
  readonly #events = new Map<EventType, TrackingEvent[]>();
  readonly #unsorted = new Set<EventType>();

  constructor(account: Account) {
    this.#account = account;
  }

  /** Adds a send, or changes the one with that ID. */
  saveSend(values: Values): number {
    const ID = Number(values.ID ?? this.#account.nextId());
    const now = this.#account.clock.now();
    this.sends.set(ID, { CreatedDate: now, ...this.sends.get(ID), ModifiedDate: now, ...values, ID });
    return ID;
  }

  addEvent(type: EventType, sent: Values, lateByMs = 0): void {
    const { clock, switches } = this.#account;
    const at = Number(sent.EventDate ?? clock.now());
    const defaults = EVENT_NAMES[type] && { EventType: EVENT_NAMES[type], BatchID: 1 };
    const values: Values = { ...defaults, ...sent, EventDate: at };
    const event = { id: this.#account.nextId(), at, visibleAt: clock.now() + lateByMs, values };
    const events = this.#events.get(type) ?? [];
    this.#events.set(type, events);
    if (at < (events.at(-1)?.at ?? at)) this.#unsorted.add(type);
    events.push(event);
    if (type === 'SentEvent') this.sentByKey.add(String(values.SubscriberKey), event);
    if (switches.eventsModifySend && this.sends.has(Number(values.SendID)))
      this.saveSend({ ID: values.SendID });
  }

  /** Oldest first. Both ends are included. */
  visibleEvents(type: EventType, from: number, to: number): TrackingEvent[] {
    const events = this.#events.get(type) ?? [];
    if (this.#unsorted.delete(type)) events.sort((one, other) => one.at - other.at);
    const now = this.#account.clock.now();
    const start = firstAtOrAfter(events, Math.max(from, now - RETENTION_MS));
    return events.slice(start, firstAtOrAfter(events, to + 1)).filter(({ visibleAt }) => visibleAt <= now);
  }
}
