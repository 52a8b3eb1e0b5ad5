import { Loading } from '../backfill/loading.ts';
import { allFinished } from '../calls/batches.ts';
import type { Connections } from '../connections.ts';
import { type Failure, FailureError, storable } from '../failure.ts';
import { Controls } from '../ledger/controls.ts';
import { Receipts } from '../ledger/receipts.ts';
import { countDropped, GroupTally, type Health, type Lag, NO_SYNC } from '../ledger/tally.ts';
import { storedNameOf } from '../renames.ts';
import type { Services } from '../services.ts';
import { type TargetSettings, targetSettingsOf } from '../settings.ts';
import { type Hint, hopsAfter, inDoubt, parseWorkMessage, type WorkMessage } from '../stack/hint.ts';
import type { Incoming } from '../stack/queues.ts';
import type { Task } from '../turn/job.ts';
import { Books, type Result } from './books.ts';
import { report } from './report.ts';
import { isShardCountSettled } from './shard-fence.ts';
import { runWaves } from './waves.ts';

interface HeldGroup {
  readonly group: string;
  readonly own: readonly Incoming[];
  readonly tally: GroupTally;
}

interface Delivery {
  readonly message: WorkMessage;
  readonly group: string;
  readonly tally: GroupTally;
  readonly receives: number;
  readonly sentAt: number;
}

/** Before the function's end: the last start of a vendor call, and the end of any that is running. */
const LAST_START_MS = 65_000;
const DEADLINE_MS = 15_000;
/** Past this, retries and hints for other keys are left to the sweep, whose schedule starts a new chain. Lambda allows 16. */
const MOST_HOPS = 10;
const SUSPECT_PARTS = 10;
const MOST_STARTS = 3;

const KILLS_WORKER: Failure = {
  kind: 'permanent',
  code: 'KILLS_WORKER',
  message: `The worker died ${MOST_STARTS} times with only this record in hand. Look for an oversized record.`,
};

/** Works through the messages of one target's queue. While it has a group's message, it alone has the group. */
export class Worker {
  readonly #services: Services;
  readonly #target: string;
  readonly #storedName: string;
  readonly #settings: TargetSettings;
  readonly #connections: Connections;

  constructor(services: Services, target: string, connections: Connections) {
    this.#services = services;
    this.#target = target;
    this.#storedName = storedNameOf(services.catalog.connection(target));
    this.#settings = targetSettingsOf(services.catalog.connection(target));
    this.#connections = connections;
  }

  /** Gives the messages that must come again. `endsAt` is when the function times out. */
  async handle(messages: readonly Incoming[], endsAt: number): Promise<readonly Incoming[]> {
    const { table } = this.#services;
    const readGroups = [...Map.groupBy(messages, ({ group = '' }) => group)].map(async ([group, own]) => ({
      group,
      own,
      tally: await GroupTally.read(table, this.#storedName, group),
    }));
    const [isSettled, groups, controls] = await allFinished([
      isShardCountSettled(table, this.#storedName, this.#settings.shards),
      allFinished(readGroups),
      Controls.read(table),
    ]);
    if (!isSettled) return messages;
    const deliveries = (await allFinished(groups.map((group) => this.#accept(group)))).flat();
    // The first crash may be chance. After a second, each message answers for itself.
    const isAnySuspect = deliveries.some(({ message, receives }) => message.suspect || receives > 2);
    if (isAnySuspect) for (const delivery of deliveries) await this.#workAlone(delivery, controls, endsAt);
    else await this.#work(deliveries, controls, endsAt);
    return [];
  }

  /** Leaves out messages that have their receipt, and dead-letters those that cannot be read. */
  async #accept({ group, own, tally }: HeldGroup): Promise<Delivery[]> {
    const { table, deadLetters } = this.#services;
    const seen = new Set(tally.tally.receipts);
    const deliveries: Delivery[] = [];
    for (const incoming of own) {
      const message = parseWorkMessage(incoming.body);
      if (!message) {
        await deadLetters.keep(
          this.#storedName,
          incoming,
          'It is not a work message that this version can read.',
        );
        await countDropped(table, this.#target, new Map([[NO_SYNC, { malformed: 1 }]]));
      } else if (!seen.has(message.id)) {
        seen.add(message.id);
        deliveries.push({ message, group, tally, receives: incoming.receives, sentAt: incoming.sentAt });
      }
    }
    return deliveries;
  }

  /**
   * Starts are counted here, not taken from SQS, whose receive count also rises when Lambda is throttled.
   * A message that keeps killing its worker is split until the key at fault stands alone.
   */
  async #workAlone(delivery: Delivery, controls: Controls, endsAt: number): Promise<void> {
    const { message, tally } = delivery;
    const starts = tally.tally.attempt?.id === message.id ? tally.tally.attempt.starts : 0;
    if (starts > 0 && message.hints.length > 1) {
      const hints = message.hints.map(inDoubt);
      await this.#services.dispatcher.send(hints, {
        hops: message.hops + 1,
        parent: `${message.id}.split`,
        suspectParts: SUSPECT_PARTS,
      });
      tally.abandon(message.id);
      return tally.save([message.id]);
    }
    tally.tally.attempt = { id: message.id, starts: starts + 1 };
    await tally.save([]);
    await this.#work([delivery], controls, endsAt, starts >= MOST_STARTS ? KILLS_WORKER : undefined);
  }

  async #work(
    deliveries: readonly Delivery[],
    controls: Controls,
    endsAt: number,
    refusal?: Failure,
  ): Promise<void> {
    const { catalog, table, dispatcher } = this.#services;
    const hops = hopsAfter(deliveries.map(({ message }) => message));
    const tallies = new Map(deliveries.map(({ group, tally }) => [group, tally]));
    const tasks = (await allFinished(deliveries.map((one) => this.#claim(one, hops)))).flat();

    const healthOf = (sync: string) => latestHealth(tallies.values(), sync);
    const maySend = hops < MOST_HOPS;
    const own = [...catalog.syncs.values()].filter(({ runsOn }) => runsOn === this.#target);
    await controls.noteMappings(
      Object.values(catalog.config.syncs).filter(({ runsOn }) => runsOn === this.#target),
      catalog.config,
    );
    const longestRequestMs = Math.max(
      0,
      ...own.map(({ to }) => this.#connections.target(to.connection).longestRequestMs),
    );
    const loading = new Loading(catalog, table);
    const books = new Books(table, {
      loading,
      receipts: new Receipts(
        table,
        tallies,
        deliveries.map(({ message }) => message.id),
      ),
      retries: this.#settings,
      longestRequestMs,
      maySend,
      health: healthOf,
      isReferredTo: (sync) => catalog.isReferredTo(sync),
    });
    const deadline = endsAt - DEADLINE_MS;
    const lanes = Math.max(1, tallies.size);
    const openPassage = refusal
      ? () => Promise.reject(new FailureError(refusal))
      : this.#connections.forInvocation(books, deadline, lanes);
    const setting = {
      catalog,
      table,
      books,
      controls,
      traffic: { writes: 0, batches: 0 },
      openPassage,
      lanes,
      lastStart: endsAt - LAST_START_MS,
      deadline,
    };
    const mail = await runWaves(setting, tasks, (hint, group) => this.#isOwn(hint, group));
    if (maySend) await dispatcher.send(mail, { hops });

    const { results } = books;
    const wakeUps = results.flatMap(({ sync, key, parked }) =>
      parked?.dueAt ? [{ sync, key, dueAt: parked.dueAt }] : [],
    );
    if (maySend) await dispatcher.wakeLater(wakeUps, hops);
    await loading.writeReceipts(this.#connections.bucket, tasks, results);
    const health = judgeHealth(results, healthOf);
    for (const { group, sync, counts } of results) tallies.get(group)?.count(sync, counts);
    deliveries[0]?.tally.count(NO_SYNC, setting.traffic);
    const saves = [...tallies].map(([group, tally]) => {
      const ofGroup = deliveries.filter((one) => one.group === group);
      Object.assign(tally.tally.health, health);
      Object.assign(tally.tally.lags, measureLags(ofGroup));
      Object.assign(tally.tally.quotas, this.#connections.quotas());
      const ids = ofGroup.map(({ message }) => message.id);
      const worked = tasks.flatMap((task) => (task.group === group ? task.messageId : []));
      return tally.save([...new Set([...ids, ...worked])]);
    });
    await allFinished(saves);
    report(this.#services, results);
  }

  #isOwn(hint: Hint, group: string): boolean {
    const address = this.#services.dispatcher.addressOf(hint);
    return address === undefined || (address.target === this.#target && address.group === group);
  }

  /** Gives the hints that this group may write, and forwards the rest: the config may have changed. */
  async #claim({ message, group, tally, receives }: Delivery, hops: number): Promise<Task[]> {
    const { dispatcher } = this.#services;
    const hints = receives > 1 ? message.hints.map(inDoubt) : message.hints;
    const { foreign = [], own = [] } = Object.groupBy(hints, (hint) =>
      this.#isOwn(hint, group) ? 'own' : 'foreign',
    );
    await dispatcher.send(foreign, { hops, parent: message.id });
    // What an earlier start did for the forwarded keys is never counted here, so the rest goes by another name.
    const isAbandoned = foreign.some(({ doubt }) => doubt);
    if (isAbandoned) tally.abandon(message.id);
    const messageId = isAbandoned ? `${message.id}.rest` : message.id;
    return own.map((hint) => ({ ...hint, group, messageId }));
  }
}

/** By sync. An input with no event behind it counts from when its message was sent. */
function measureLags(deliveries: readonly Delivery[]): Record<string, Lag> {
  const now = Date.now();
  const lags = new Map<string, Lag>();
  for (const { message, sentAt } of deliveries) {
    for (const { sync, inputs, at = sentAt } of message.hints) {
      if (inputs > 0) lags.set(sync, { at: now, ms: Math.max(now - at, lags.get(sync)?.ms ?? 0) });
    }
  }
  return Object.fromEntries(lags);
}

function latestHealth(tallies: Iterable<GroupTally>, sync: string): Health | undefined {
  const reports = [...tallies].flatMap(({ tally }) => tally.health[sync] ?? []);
  return reports.sort((a, b) => b.at - a.at)[0];
}

function judgeHealth(
  results: readonly Result[],
  before: (sync: string) => Health | undefined,
): Record<string, Health> {
  const at = Date.now();
  const tried = Map.groupBy(
    results.filter(({ isTried }) => isTried),
    ({ sync }) => sync,
  );
  const judged = [...tried].map(([sync, own]): [string, Health] => {
    const trouble = own.find((result) => result.trouble)?.trouble;
    const since = before(sync)?.problem?.since ?? at;
    return [
      sync,
      { at, problem: trouble && { code: trouble.code, message: storable(trouble).message, since } },
    ];
  });
  return Object.fromEntries(judged);
}
