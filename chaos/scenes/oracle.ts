import { isDeepStrictEqual } from 'node:util';

export type Breach = 'lost' | 'duplicated' | 'stale' | 'resubscribed' | 'leaked';

export interface Finding {
  readonly breach: Breach;
  readonly text: string;
}

/** What the pipeline tells its operator of one sync, once it is quiet. */
export interface Account {
  /** By outcome. */
  readonly counts: Readonly<Record<string, number>>;
  readonly failed: readonly {
    readonly key: string;
    readonly field?: string | undefined;
    readonly code: string;
  }[];
  readonly held: readonly string[];
  /** How many records the operator has approved or replayed. */
  readonly seenTo: number;
}

/** An event, and how often its queue handed it out. */
export interface Receipt {
  readonly body: string;
  readonly attributes: object;
  readonly receiveCount: number;
}

type Keyed = Iterable<readonly [key: unknown, values: unknown]>;

const show = (value: unknown) => JSON.stringify(value);

/** Holds what the vendors have against what a scene expects. It knows nothing of how the pipeline works. */
export class Oracle {
  readonly findings: Finding[] = [];
  readonly #accounts: Readonly<Record<string, Account>>;
  readonly #events: readonly Receipt[];
  /** The syncs that have been backfilled. */
  readonly #loaded: readonly string[];
  readonly #explained = new Set<string>();

  constructor(
    accounts: Readonly<Record<string, Account>>,
    events: readonly Receipt[],
    loaded: readonly string[],
  ) {
    this.#loaded = loaded;
    this.#accounts = accounts;
    this.#events = events;
  }

  report(breach: Breach, text: string): void {
    this.findings.push({ breach, text });
  }

  same(what: string, found: unknown, expected: unknown): void {
    this.among(what, found, [expected]);
  }

  among(what: string, found: unknown, allowed: readonly unknown[]): void {
    if (allowed.some((one) => isDeepStrictEqual(one, found))) return;
    this.report('stale', `${what} is ${show(found)}, not ${allowed.map(show).join(' or ')}`);
  }

  /** The target has one record for each expected key, and no other. An `excused` key has at most one. */
  records(what: string, found: Keyed, expected: Keyed, excused: readonly unknown[] = []): void {
    const wanted = new Map(expected);
    const held = Map.groupBy(found, ([key]) => key);
    for (const key of new Set([...wanted.keys(), ...held.keys()])) {
      const [first, second] = held.get(key) ?? [];
      if (second) this.report('duplicated', `${what} has ${key} more than once`);
      else if (excused.includes(key)) continue;
      else if (!first) this.report('lost', `${what} lacks ${key}`);
      else if (!wanted.has(key)) this.report('stale', `${what} still has ${key}`);
      else this.same(`${key} in ${what}`, first[1], wanted.get(key));
    }
  }

  /** Each item is there exactly as often as expected. */
  items(what: string, found: readonly string[], expected: readonly string[]): void {
    for (const item of new Set([...found, ...expected])) {
      const [times = 0, wanted = 0] = [found, expected].map(
        (all) => all.filter((one) => one === item).length,
      );
      const text = `${what} has ${item} ${times} times, not ${wanted}`;
      if (times < wanted) this.report('lost', text);
      if (times > wanted) this.report(wanted > 0 ? 'duplicated' : 'stale', text);
    }
  }

  /** Exactly these records have failed, each for this field. */
  failures(sync: string, keys: readonly string[], field: string): void {
    const failed = this.#accounts[sync]?.failed ?? [];
    const named = (key: string, cause = '') => `${key} for ${cause}`;
    const found = failed.map((one) => named(one.key, one.field ?? one.code));
    this.items(
      `the failures of ${sync}`,
      found,
      keys.map((key) => named(key, field)),
    );
    this.excuse(
      sync,
      failed.map(({ key }) => key),
    );
  }

  /** These records may have failed, or be held. */
  excuse(sync: string, keys: readonly string[]): void {
    for (const key of keys) this.#explained.add(`${sync} ${key}`);
  }

  /** The records that wait for a person, which the caller takes to be in order. */
  holds(sync: string): readonly string[] {
    const held = this.#accounts[sync]?.held ?? [];
    this.excuse(sync, held);
    return held;
  }

  /** Each input has one outcome. */
  inputs(sync: string, least: number, most: number): void {
    const { counts = {}, seenTo = 0 } = this.#accounts[sync] ?? {};
    const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
    const text = `${sync} counts ${total} inputs, not ${least} to ${most}: ${show(counts)}`;
    if (total < least) this.report('lost', text);
    // A second look at a record may find a fault before its event comes, and that is an input too.
    const { failed = 0, held = 0, stale = 0 } = counts;
    if (total > most + failed + held + stale + seenTo) this.report('duplicated', text);
  }

  /** Each event that has this text is an input. So may be one that names no type, or is handed out again, and
   * each of the `records` in a backfill. */
  events(sync: string, text: string, records: number): void {
    const own = this.#events.filter(({ body, attributes }) => `${body}${show(attributes)}`.includes(text));
    const untyped = this.#events.filter(
      (one) => !/(entity|relation)Types\//.test(one.body) && !own.includes(one),
    );
    const handedOut = (events: readonly Receipt[]) => events.reduce((sum, one) => sum + one.receiveCount, 0);
    // A merge's event is an input for each of its two entities.
    this.inputs(
      sync,
      own.length,
      handedOut(own) + 2 * handedOut(untyped) + (this.#loaded.includes(sync) ? records : 0),
    );
  }

  /** After every scene's check: nothing is left open that no scene has accounted for. */
  close(): void {
    for (const [sync, { counts, failed, held }] of Object.entries(this.#accounts)) {
      for (const { key, code } of [...failed, ...held.map((key) => ({ key, code: 'held' }))]) {
        if (!this.#explained.has(`${sync} ${key}`)) this.report('lost', `${sync} left ${key} as ${code}`);
      }
      if (counts.waiting || Object.values(counts).some((count) => count < 0))
        this.report('lost', `the counts of ${sync} are ${show(counts)}`);
    }
  }
}
