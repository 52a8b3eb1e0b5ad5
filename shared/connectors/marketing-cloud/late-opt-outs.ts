import { attempt, FailureError, isFailed } from '../../engine/failure.ts';
import type { Retrieved } from './answers.ts';
import type { MarketingCloudClient } from './client.ts';
import { fold } from './columns.ts';
import type { Wish } from './consent.ts';
import { where } from './filter.ts';
import { parseServerTime } from './time.ts';

// The API has no conditional write, so a write can undo or erase an opt-out that was made since its read.
// The opt-out's event outlasts both.

/** Someone whom a write may have robbed of an opt-out, with what it takes to create them again. */
export interface Exposed extends Pick<Wish, 'name' | 'address' | 'attributes' | 'isRetry'> {
  /** The lists that the write took them off. */
  readonly removedFrom: readonly number[];
}

const CLOCK_MARGIN_MS = 10_000;
/** An earlier try had a read of its own, and can have landed ten minutes after it. */
const EARLIER_TRY_MS = 30 * 60_000;

const PROPERTIES = ['SubscriberKey', 'EventDate', 'IsMasterUnsubscribed'];

export class LateOptOuts {
  readonly #client: MarketingCloudClient;
  #namesLists = true;

  constructor(client: MarketingCloudClient) {
    this.#client = client;
  }

  /** The wishes that state each such opt-out again. One call serves any number of people. */
  async wishesOf(exposed: readonly Exposed[], readAt: number, deadline: number): Promise<Wish[]> {
    if (exposed.length === 0) return [];
    const startOf = (isRetry: boolean) => readAt - (isRetry ? EARLIER_TRY_MS : CLOCK_MARGIN_MS);
    const events = await this.since(startOf(exposed.some(({ isRetry }) => isRetry)), deadline);
    const byKey = Map.groupBy(events, ({ values }) => fold(values.SubscriberKey ?? ''));
    // One person can leave several lists in one call, and gets one wish.
    const people = [...Map.groupBy(exposed, ({ name }) => fold(name)).values()];
    return people.flatMap((same) => {
      const [person] = same;
      if (!person) return [];
      const removedFrom = same.flatMap((one) => one.removedFrom);
      const isRetry = same.some((one) => one.isRetry);
      const start = startOf(isRetry);
      const own = (byKey.get(fold(person.name)) ?? [])
        .map(({ values }) => values)
        .filter(({ EventDate = '' }) => (parseServerTime(EventDate) ?? readAt) >= start);
      const ofLists = own.filter(({ IsMasterUnsubscribed = '' }) => fold(IsMasterUnsubscribed) !== 'true');
      const unsubscribes = ofLists.length < own.length;
      // Only a removal erases an opt-out from a list. So the write that restores one leads to no other.
      const erased = isRetry || removedFrom.length > 0 ? ofLists : [];
      const leaves = erased.flatMap((event) => Number(event['List.ID']) || removedFrom);
      if (!unsubscribes && leaves.length === 0) return [];
      const nothingElse = { preference: undefined, joins: [], formerNames: [], inherits: () => false };
      return { ...person, ...nothingElse, mayCreate: true, unsubscribes, leaves, isRetry: false };
    });
  }

  /** That an event's list can be retrieved is not documented. */
  async since(start: number, deadline: number): Promise<Retrieved[]> {
    const properties = this.#namesLists ? [...PROPERTIES, 'List.ID'] : PROPERTIES;
    const filter = where('EventDate', 'greaterThanOrEqual', new Date(start));
    const query = { objectType: 'UnsubEvent', properties, filter };
    const events = await attempt(() => this.#client.retrieveAll(query, deadline));
    if (!isFailed(events)) return events;
    const { code, message } = events.failure;
    if (code === 'FORBIDDEN') {
      const need = 'Writing subscribers needs tracking_events_read too, to see who has just opted out.';
      throw new FailureError({ ...events.failure, message: `${message} ${need}` });
    }
    if (code !== 'BAD_QUERY' || !properties.includes('List.ID')) throw new FailureError(events.failure);
    this.#namesLists = false;
    return this.since(start, deadline);
  }
}
