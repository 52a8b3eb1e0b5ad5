import type { CompiledSync } from '../connector.ts';
import { addCounts } from '../outcome.ts';
import { targetSettingsOf } from '../settings.ts';
import { coalesce, type Hint } from '../stack/hint.ts';
import { sum } from '../sum.ts';
import { Mirrors } from '../two-way/mirrors.ts';
import { pullKey } from '../two-way/routing.ts';
import { addToCargo, resultPageName } from './cargo.ts';
import type { Item, Receipt } from './folder.ts';
import { keyPageName } from './lister.ts';
import type { Run } from './run.ts';
import type { Feed, Round, Step } from './state.ts';

/** A live change waits for one round at most, so rounds are sized to take this long. */
const ROUND_MS = 3000;
/** For each group. Keys do not spread quite evenly, and a message takes 1,000. */
const KEYS = { least: 200, most: 950 };

/** Sends keys to the workers a round at a time, so that the queue never holds more of them than that. */
export class Rounds {
  readonly #run: Run;
  readonly #sync: CompiledSync;
  readonly #step: Step;
  readonly #sizes = { keys: KEYS.least, results: KEYS.least };
  readonly #pages = new Map<string, Item[]>();

  constructor(run: Run, sync: CompiledSync, step: Step) {
    this.#run = run;
    this.#sync = sync;
    this.#step = step;
  }

  async start(feed: Round['feed'], isBulk: boolean): Promise<void> {
    const { progress, services } = this.#run;
    const { shards } = targetSettingsOf(services.catalog.connection(this.#sync.runsOn));
    const { items } = await this.#take(feed, this.#sizes[feed] * shards);
    progress.round = { number: ++progress.rounds, feed, taken: items.length, isBulk, sentAt: Date.now() };
    await this.#run.save();
  }

  /** Sends the round that has been started, and waits for its receipts. Sent again, its messages count once. */
  async finish(round: Round, goesOn: () => boolean): Promise<void> {
    const { folder, progress, services } = this.#run;
    const { items, next, spent } = await this.#take(round.feed, round.taken);
    const hints = coalesce(await this.#hintsOf(round, items));
    const receipts = new Map<string, Receipt>();
    const isAnswered = async () => {
      for (const name of await folder.receiptsOf(round.number))
        if (!receipts.has(name)) receipts.set(name, await folder.readReceipt(name));
      return sum([...receipts.values()].map((one) => one.hints)) >= hints.length;
    };
    if (!(await isAnswered()))
      await services.dispatcher.send(hints, { hops: 1, parent: `${progress.id}.${round.number}` });
    do {
      if (!goesOn()) return;
      await this.#run.nap((Date.now() - round.sentAt) / 10);
    } while (!(await isAnswered()));

    for (const [name, receipt] of receipts) {
      addCounts(this.#step.counts, receipt.counts);
      progress.isTroubled ||= receipt.isTroubled;
      if (receipt.staged.length > 0) addToCargo(this.#step, name, receipt);
      else spent.push(name);
    }
    Object.assign(this.#feed(round.feed).feed, next);
    if (round.feed === 'keys') this.#step.sent += round.taken;
    progress.round = undefined;
    this.#resize(round);
    for (const name of spent) this.#pages.delete(name);
    await this.#run.save();
    await folder.remove(spent);
  }

  #resize({ feed, sentAt }: Round): void {
    const factor = Math.min(2, ROUND_MS / (Date.now() - sentAt));
    this.#sizes[feed] = Math.max(KEYS.least, Math.min(KEYS.most, Math.round(this.#sizes[feed] * factor)));
  }

  #feed(name: Round['feed']): { feed: Feed; nameOf(page: number): string } {
    const [cargo] = this.#step.cargoes;
    return name === 'results' && cargo?.results
      ? { feed: cargo.results, nameOf: (page) => resultPageName(cargo, page) }
      : { feed: this.#step.keys, nameOf: (page) => keyPageName(this.#step, page) };
  }

  /** From two pages at most, which bounds the bytes of rows too. `spent` names those that it uses up. */
  async #take(name: Round['feed'], most: number) {
    const { feed, nameOf } = this.#feed(name);
    const next = { page: feed.page, offset: feed.offset };
    const spent: string[] = [];
    let items: Item[] = [];
    while (items.length < most && next.page < feed.pages && spent.length < 2) {
      const pageName = nameOf(next.page);
      const page = this.#pages.get(pageName) ?? (await this.#run.folder.readPage(pageName));
      this.#pages.set(pageName, page);
      const some = page.slice(next.offset, next.offset + most - items.length);
      items = items.concat(some);
      next.offset += some.length;
      if (next.offset < page.length) break;
      spent.push(pageName);
      [next.page, next.offset] = [next.page + 1, 0];
    }
    return { items, next, spent };
  }

  async #hintsOf({ number, isBulk }: Round, items: readonly Item[]): Promise<Hint[]> {
    const { name: sync, twin } = this.#sync;
    const mirrors = new Mirrors(this.#run.services.table);
    await mirrors.load(sync, twin ? items.map(({ key }) => key) : []);
    return items.map(({ key, row, staged }) => ({
      sync,
      key: twin ? pullKey(mirrors.get(sync, key).owner, key) : key,
      row,
      // A staged key's input waits in the ledger.
      ...(staged ? { inputs: 0, stir: true } : { inputs: 1 }),
      load: { id: this.#run.progress.id, round: number, isBulk: isBulk || undefined, staged },
    }));
  }
}
