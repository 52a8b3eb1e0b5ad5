/** A subscriber's key, their address, and whether they have unsubscribed from all email. */
export type Subscriber = readonly [key: string, address: string, isUnsubscribed: boolean];

export interface Page<Item> {
  readonly rows: readonly Item[];
  /** Gives the next page, once. */
  readonly next?: string | undefined;
}

/** Who is on a feed's list. Each call throws a `FailureError` if it fails, or if the list does not exist. */
export interface Roster {
  check(deadline: number): Promise<void>;
  /** The keys of the members who have not unsubscribed from it. */
  memberPage(cursor: string | undefined, deadline: number): Promise<Page<string>>;
  /** All the subscribers of the account. */
  subscriberPage(cursor: string | undefined, deadline: number): Promise<Page<Subscriber>>;
  subscribers(keys: readonly string[], deadline: number): Promise<Subscriber[]>;
  /** Those of the addresses, in lower case, that the list mails. */
  mailedAmong(addresses: readonly string[], deadline: number): Promise<Set<string>>;
}
