import * as z from 'zod';
import { attempt, FailureError, isFailed } from '../engine/failure.ts';
import type { Workspace } from '../files/claim.ts';
import { partition, type Run, runSchema, type SlotRange, slotOf } from '../files/staging.ts';
import type { Page, Roster, Subscriber } from './roster.ts';
import { addressKey } from './row.ts';

// A list names its members by key, and a file by address. A census joins the two in staged runs, a range of slots
// at a time, so that no list has to fit in memory or in one invocation.

/** Up to here, members are looked up by the hundred. Past it, paging through all subscribers takes fewer calls. */
const MOST_LOOKED_UP = 25_000;
const PART_BYTES = 4 * 2 ** 20;
/** What must be left of the invocation to ask for a page, and to join. */
const PAGE_MS = 2 * 60_000;
const JOIN_MS = 6 * 60_000;

/** The rows of one paged read so far. It has ended when it has no cursor. */
export const scanSchema = z.object({
  v: z.literal(1),
  rows: z.int(),
  runs: z.array(runSchema),
  cursor: z.string().optional(),
});
type Scan = z.output<typeof scanSchema>;

const subscriberRow = z.tuple([z.string(), z.string(), z.boolean()]);
/** A member's address, and whether the list mails them. */
const memberRow = z.tuple([z.string(), z.boolean()]);

export interface Member {
  readonly address: string;
  readonly isMailed: boolean;
}

const slotOfText = (text: string) => slotOf(addressKey(text));

/** The members of a list at one time. `name` tells it from another that was taken for the same file. */
export class Census {
  readonly #space: Workspace;
  readonly #folder: string;

  constructor(space: Workspace, name: string) {
    this.#space = space;
    this.#folder = `${space.folder}${name}-`;
  }

  /** Undefined until it has been taken. */
  async runs(): Promise<Run[] | undefined> {
    return (await this.#read('joined'))?.runs;
  }

  /** Undefined if time ran out. The next call goes on from there. */
  async take(roster: Roster): Promise<Run[] | undefined> {
    const taken = await this.runs();
    if (taken) return taken;
    const { deadline } = this.#space;
    const keys = await this.#scan('keys', (cursor) => roster.memberPage(cursor, deadline), slotOfText);
    if (!keys) return undefined;
    const readAll = (cursor: string | undefined) => roster.subscriberPage(cursor, deadline);
    const all = keys.rows > MOST_LOOKED_UP && (await this.#scan('all', readAll, ([key]) => slotOfText(key)));
    if (all === undefined || this.#isLate(JOIN_MS)) return undefined;
    const runs = await this.#join(roster, keys.runs, all ? all.runs : []);
    await this.#save('joined', { v: 1, rows: keys.rows, runs });
    return runs;
  }

  /** By the address in lower case. */
  async members(runs: readonly Run[], range: SlotRange): Promise<Map<string, Member>> {
    const members = new Map<string, Member>();
    for await (const rows of this.#space.staging.read(runs, range, memberRow)) {
      for (const [address, isMailed] of rows) {
        const key = addressKey(address);
        if (!members.get(key)?.isMailed) members.set(key, { address, isMailed });
      }
    }
    return members;
  }

  async #scan<Item>(
    name: string,
    readPage: (cursor: string | undefined) => Promise<Page<Item>>,
    slotOfRow: (row: Item) => number,
  ): Promise<Scan | undefined> {
    const begun = await this.#read(name);
    if (begun && begun.cursor === undefined) return begun;
    // A cursor gives each page once, so after a crash or a lost answer the read must start over.
    if (begun) await this.#space.bucket.remove([this.#keyOf(name)]);
    let { rows, cursor, runs }: Omit<Scan, 'v'> = begun ?? { rows: 0, runs: [] };
    const writer = this.#space.staging.writer<Item>(`${this.#folder}${name}-${runs.length}-`);
    const save = async () =>
      this.#save(name, { v: 1, rows, cursor, runs: [...runs, ...(await writer.finish())] });
    do {
      const page = await attempt(() => readPage(cursor));
      if (isFailed(page)) {
        if (page.failure.code === 'THROTTLED' && cursor) await save();
        throw new FailureError(page.failure);
      }
      for (const row of page.rows) writer.add(slotOfRow(row), row);
      await writer.drain();
      [rows, cursor] = [rows + page.rows.length, page.next];
    } while (cursor && !this.#isLate(PAGE_MS));
    const scan = await save();
    return cursor ? undefined : scan;
  }

  async #join(roster: Roster, keyRuns: readonly Run[], subscriberRuns: readonly Run[]): Promise<Run[]> {
    const { staging, deadline } = this.#space;
    const writer = staging.writer<z.output<typeof memberRow>>(`${this.#folder}joined-`);
    for (const range of partition([...keyRuns, ...subscriberRuns], PART_BYTES)) {
      const unjoined = new Set((await Array.fromAsync(staging.read(keyRuns, range, z.string()))).flat());
      const add = ([, address, isUnsubscribed]: Subscriber) =>
        writer.add(slotOfText(address), [address, !isUnsubscribed]);
      for await (const rows of staging.read(subscriberRuns, range, subscriberRow))
        for (const row of rows) if (unjoined.delete(row[0])) add(row);
      for (const row of await roster.subscribers([...unjoined], deadline)) add(row);
      await writer.drain();
    }
    return writer.finish();
  }

  #isLate(marginMs: number): boolean {
    return Date.now() > this.#space.deadline - marginMs;
  }

  #keyOf(name: string): string {
    return `${this.#folder}${name}.json`;
  }

  #read(name: string): Promise<Scan | undefined> {
    return this.#space.bucket.readJson(this.#keyOf(name), scanSchema);
  }

  async #save(name: string, scan: Scan): Promise<Scan> {
    await this.#space.bucket.writeJson(this.#keyOf(name), scan);
    return scan;
  }
}
