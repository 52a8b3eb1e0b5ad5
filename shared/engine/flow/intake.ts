import { allFinished } from '../calls/batches.ts';
import { countDropped } from '../ledger/tally.ts';
import { storedNameOf } from '../renames.ts';
import type { Services } from '../services.ts';
import type { EventReader } from '../source.ts';
import type { Incoming } from '../stack/queues.ts';
import { TIMEOUT_SECONDS } from '../stack/resources.ts';
import { Harvest } from './harvest.ts';
import { PollStates } from './poll-state.ts';

const FULL_BATCH = 10;
/** Each receiver ends with an empty answer, which is billed. So only one that gets a full batch becomes more. */
const FIRST_RECEIVERS = 8;
const MOST_RECEIVERS = 16;
/** Of bodies that are being received at one time. An event may have a million. */
const MOST_CHARACTERS = 4_000_000;
/** How long, and for how many events, an intake under backlog goes on receiving. */
const GATHER_MS = 5000;
const MOST_GATHERED = 25_000;

/** Turns a source's events into hints on the work queues. */
export class Intake {
  readonly #services: Services;
  readonly #connection: string;
  readonly #storedName: string;
  readonly #queueUrl: string;
  readonly #read: EventReader;

  constructor(services: Services, connection: string) {
    const { catalog, resources } = services;
    const queue = resources.eventQueues[connection];
    const read = catalog
      .sourceConnector(connection)
      .events?.(catalog.connection(connection), catalog.syncsAt('from', connection));
    if (!queue || !read) throw new Error(`The stack has no event queue for ${connection}.`);
    this.#services = services;
    this.#connection = connection;
    this.#storedName = storedNameOf(services.catalog.connection(connection));
    this.#queueUrl = queue.url;
    this.#read = read;
  }

  async handle(messages: readonly Incoming[]): Promise<void> {
    const { catalog, dispatcher, deadLetters, queues, table, telemetry } = this.#services;
    const harvest = new Harvest(this.#read, dispatcher);
    for (const message of messages) harvest.add(message);
    const gathered = messages.length >= FULL_BATCH ? await this.#gather(harvest, messages) : [];

    await dispatcher.send(harvest.rest, { hops: 1 });
    const toPoll = [...harvest.dropped].flatMap(([sync, counts]) =>
      counts['filtered:polled'] ? [sync] : [],
    );
    await new PollStates(table).nudge(toPoll);
    const source = catalog.sourceConnector(this.#connection);
    await allFinished(
      harvest.malformed.map(({ message, reason }) =>
        deadLetters.keep(this.#storedName, message, reason, source.subjectOf?.(message)),
      ),
    );
    await deadLetters.purge(this.#storedName, [...harvest.erased]);
    await countDropped(table, this.#connection, harvest.dropped);
    await queues.delete(this.#queueUrl, gathered);

    const events = messages.length + gathered.length;
    telemetry.count('events', events);
    telemetry.info('Took in events', {
      events,
      hints: harvest.hints,
      dropped: Object.fromEntries(harvest.dropped),
    });
  }

  /**
   * A batch window would hold a lone event for up to 20 s, and without one Lambda hands over ten events
   * at most. So a full batch is taken as a sign of backlog, and intake receives more by itself.
   * Gives the receipt handles of what it received.
   */
  async #gather(harvest: Harvest, first: readonly Incoming[]): Promise<string[]> {
    const { dispatcher, queues } = this.#services;
    const handles: string[] = [];
    const until = Date.now() + GATHER_MS;
    const receiver = async (mayBecome: number): Promise<unknown> => {
      while (Date.now() < until && handles.length < MOST_GATHERED) {
        const messages = await queues.receive(this.#queueUrl, TIMEOUT_SECONDS.intake + 10);
        if (messages.length === 0) return;
        for (const message of messages) harvest.add(message);
        handles.push(...messages.map(({ receiptHandle }) => receiptHandle));
        // A full message gains nothing by waiting. Sent alone, it also finds a worker of its own.
        await dispatcher.send(harvest.takeFull(), { hops: 1 });
        if (mayBecome > 1 && messages.length >= FULL_BATCH) return start(mayBecome, 1);
      }
    };
    const start = (receivers: number, mayBecome: number) =>
      allFinished(Array.from({ length: receivers }, () => receiver(mayBecome)));
    const characters = first.reduce((sum, { body }) => sum + body.length, 0);
    const most = Math.min(MOST_RECEIVERS, Math.ceil(MOST_CHARACTERS / characters));
    await start(Math.min(FIRST_RECEIVERS, most), Math.floor(most / FIRST_RECEIVERS));
    return handles;
  }
}
