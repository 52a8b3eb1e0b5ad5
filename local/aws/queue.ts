import { randomUUID } from 'node:crypto';
import type { Clock } from '../clock.ts';
import { seededRandom } from '../random.ts';
import { Groups, type Line, Pile } from './lines.ts';

const DEDUPLICATION_MS = 300_000;
const NO_BODY = { body: '', encodedBody: Buffer.alloc(0) };

export interface MessageAttribute {
  readonly DataType: string;
  readonly StringValue?: string | undefined;
  readonly BinaryValue?: string | undefined;
}

export interface Draft {
  readonly body: string;
  readonly md5: string;
  readonly attributes: Readonly<Record<string, MessageAttribute>>;
  readonly groupId: string | undefined;
  readonly deduplicationId: string | undefined;
  /** How many invocations in a row led to this message. */
  readonly hops: number;
}

export interface Message extends Draft {
  readonly id: string;
  readonly sequence: number;
  readonly sentAt: number;
  /** The body as a JSON string, the form in which every receiver gets it. */
  readonly encodedBody: Buffer;
  receiveCount: number;
  firstReceivedAt: number | undefined;
}

/** A received message, hidden from others until it is deleted or the lease ends. */
export interface Lease {
  readonly queue: Queue;
  readonly handle: string;
  readonly message: Message;
  endsAt: number;
  /** Set while a function holds the message, so that a skip of the clock cannot hand it to a second one. */
  heldAtOffsetMs: number | undefined;
  /** The receiver chose this wait, so it is a delay like any other. */
  isRescheduled: boolean;
}

export interface QueueSettings {
  readonly visibilitySeconds: number;
  readonly delaySeconds: number;
  readonly deduplicatesByContent: boolean;
  readonly redrive?: { readonly queue: Queue; readonly maxReceiveCount: number } | undefined;
}

export class Queue {
  readonly arn: string;
  readonly name: string;
  readonly url: string;
  readonly isFifo: boolean;
  settings: QueueSettings = { visibilitySeconds: 30, delaySeconds: 0, deduplicatesByContent: false };
  /** Called when a message may have become receivable. */
  onMessage: () => void = () => {};

  readonly #clock: Clock;
  readonly #line: Line;
  readonly #leases = new Map<string, Lease>();
  readonly #sent = new Map<string, Message>();
  #delayed: { message: Message; dueAt: number }[] = [];
  #nextWaitEndsAt = Infinity;
  #sequence = 0;

  constructor(arn: string, origin: string, clock: Clock) {
    const [account, name = ''] = arn.split(':').slice(4);
    this.arn = arn;
    this.name = name;
    this.url = `${origin}/${account}/${name}`;
    this.isFifo = name.endsWith('.fifo');
    this.#clock = clock;
    this.#line = this.isFifo ? new Groups() : new Pile(seededRandom(0));
  }

  get counts(): { visible: number; inFlight: number; delayed: number } {
    this.#endWaits();
    return { visible: this.#line.size, inFlight: this.#leases.size, delayed: this.#delayed.length };
  }

  get size(): number {
    return this.#line.size + this.#leases.size + this.#delayed.length;
  }

  /** When the next delay or visibility timeout ends, on the clock. */
  get nextDueAt(): number {
    let earliest = Infinity;
    for (const { dueAt } of this.#delayed) earliest = Math.min(earliest, dueAt);
    for (const { endsAt } of this.#leases.values()) earliest = Math.min(earliest, endsAt);
    return earliest;
  }

  /** Gives the stored message, which for a duplicate is the earlier one. */
  send(draft: Draft, delaySeconds = this.settings.delaySeconds): Message {
    const now = this.#clock.now();
    const earlier = this.#findDuplicate(draft, now);
    if (earlier) return earlier;
    const message: Message = {
      ...draft,
      id: randomUUID(),
      sequence: ++this.#sequence,
      sentAt: now,
      encodedBody: Buffer.from(JSON.stringify(draft.body)),
      receiveCount: 0,
      firstReceivedAt: undefined,
    };
    if (draft.deduplicationId) this.#sent.set(draft.deduplicationId, { ...message, ...NO_BODY });
    if (delaySeconds === 0) this.#add(message);
    else this.#delayed.push({ message, dueAt: this.#waitUntil(now + delaySeconds * 1000) });
    return message;
  }

  /** `fits` is asked before each message is taken, and the first refusal ends the batch. */
  receive(options: {
    limit: number;
    isHeld: boolean;
    visibilitySeconds?: number | undefined;
    fits?: (message: Message) => boolean;
  }): Lease[] {
    this.#endWaits();
    const { redrive } = this.settings;
    const now = this.#clock.now();
    const endsAt = now + (options.visibilitySeconds ?? this.settings.visibilitySeconds) * 1000;
    const heldAtOffsetMs = options.isHeld ? this.#clock.offsetMs : undefined;
    const leases: Lease[] = [];
    for (const message of this.#line.receivable()) {
      const isSpent = redrive && message.receiveCount >= redrive.maxReceiveCount;
      if (!isSpent && options.fits?.(message) === false) break;
      this.#line.take(message);
      if (isSpent) {
        this.#line.remove(message);
        redrive.queue.#add(message);
        continue;
      }
      message.receiveCount++;
      message.firstReceivedAt ??= now;
      const handle = randomUUID();
      const lease = { queue: this, handle, message, endsAt, heldAtOffsetMs, isRescheduled: false };
      this.#leases.set(handle, lease);
      this.#waitUntil(endsAt);
      if (leases.push(lease) === options.limit) break;
    }
    return leases;
  }

  delete(handle: string): void {
    const lease = this.#leases.get(handle);
    if (!lease) return;
    this.#leases.delete(handle);
    this.#line.remove(lease.message);
    if (this.isFifo) this.onMessage();
  }

  /** False if the message is not in flight. */
  changeVisibility(handle: string, seconds: number): boolean {
    const lease = this.#leases.get(handle);
    if (!lease) return false;
    lease.endsAt = this.#waitUntil(this.#clock.now() + seconds * 1000);
    lease.isRescheduled = true;
    if (lease.heldAtOffsetMs !== undefined) lease.heldAtOffsetMs = this.#clock.offsetMs;
    return true;
  }

  /** The function that held this lease has ended. */
  letGo(lease: Lease, skipWait: boolean): void {
    if (!this.#leases.has(lease.handle)) return;
    lease.heldAtOffsetMs = undefined;
    if (skipWait && !lease.isRescheduled) lease.endsAt = this.#waitUntil(0);
  }

  /** Every message, in whatever state, without receiving it. */
  peek(): Message[] {
    const inFlight = this.#leases.values().map(({ message }) => message);
    const delayed = this.#delayed.map(({ message }) => message);
    return [...new Set([...this.#line.all(), ...inFlight, ...delayed])].sort((a, b) => a.sentAt - b.sentAt);
  }

  purge(): void {
    this.#line.clear();
    this.#leases.clear();
    this.#delayed = [];
  }

  #add(message: Message): void {
    this.#line.add(message);
    this.onMessage();
  }

  #findDuplicate({ deduplicationId }: Draft, now: number): Message | undefined {
    if (!deduplicationId) return undefined;
    for (const [id, { sentAt }] of this.#sent) {
      if (sentAt + DEDUPLICATION_MS > now) break;
      this.#sent.delete(id);
    }
    return this.#sent.get(deduplicationId);
  }

  #waitUntil(time: number): number {
    this.#nextWaitEndsAt = Math.min(this.#nextWaitEndsAt, time);
    return time;
  }

  #endWaits(): void {
    const now = this.#clock.now();
    if (now < this.#nextWaitEndsAt) return;
    for (const lease of this.#leases.values()) {
      if (lease.heldAtOffsetMs !== undefined) {
        lease.endsAt += this.#clock.offsetMs - lease.heldAtOffsetMs;
        lease.heldAtOffsetMs = this.#clock.offsetMs;
      }
      if (lease.endsAt > now) continue;
      this.#leases.delete(lease.handle);
      this.#line.putBack(lease.message);
    }
    const { due = [], later = [] } = Object.groupBy(this.#delayed, ({ dueAt }) =>
      dueAt <= now ? 'due' : 'later',
    );
    for (const { message } of due) this.#line.add(message);
    this.#delayed = later;
    this.#nextWaitEndsAt = this.nextDueAt;
  }
}

/** The attributes that SQS itself gives a received message. */
export function systemAttributes({ message, queue }: Lease): Record<string, string> {
  return {
    ApproximateReceiveCount: String(message.receiveCount),
    SentTimestamp: String(message.sentAt),
    SenderId: 'local',
    ApproximateFirstReceiveTimestamp: String(message.firstReceivedAt),
    ...(message.groupId && { MessageGroupId: message.groupId }),
    ...(message.deduplicationId && { MessageDeduplicationId: message.deduplicationId }),
    ...(queue.isFifo && { SequenceNumber: String(message.sequence) }),
  };
}
