import type { Random } from '../random.ts';
import type { Message } from './queue.ts';

/** The order in which a queue hands out its messages. */
export interface Line {
  /** Messages that are not in flight. */
  readonly size: number;
  add(message: Message): void;
  /** Offers messages for one batch. Each must be taken before the next is asked for. */
  receivable(): Iterable<Message>;
  take(message: Message): void;
  /** A taken message's visibility timeout has ended. */
  putBack(message: Message): void;
  /** A taken message is gone for good. */
  remove(message: Message): void;
  all(): Iterable<Message>;
  clear(): void;
}

/** A standard queue. It shuffles, so that code which leans on order fails here first. */
export class Pile implements Line {
  readonly #random: Random;
  #messages: Message[] = [];

  constructor(random: Random) {
    this.#random = random;
  }

  get size(): number {
    return this.#messages.length;
  }

  add(message: Message): void {
    const place = Math.floor(this.#random() * (this.size + 1));
    this.#messages.push(this.#messages[place] ?? message);
    this.#messages[place] = message;
  }

  *receivable(): Iterable<Message> {
    for (let top = this.#messages.at(-1); top; top = this.#messages.at(-1)) yield top;
  }

  take(): void {
    this.#messages.pop();
  }

  putBack(message: Message): void {
    this.add(message);
  }

  remove(): void {}

  all(): Iterable<Message> {
    return this.#messages;
  }

  clear(): void {
    this.#messages = [];
  }
}

interface Group {
  /** A message keeps its place until it is removed. */
  readonly messages: Set<Message>;
  inFlight: number;
}

/** A FIFO queue. A batch takes all it can of one group, then of others; a group in flight gives nothing. */
export class Groups implements Line {
  size = 0;
  readonly #groups = new Map<string | undefined, Group>();
  readonly #free = new Set<Group>();

  add(message: Message): void {
    const group = this.#groupOf(message);
    group.messages.add(message);
    if (group.inFlight === 0) this.#free.add(group);
    this.size++;
  }

  *receivable(): Iterable<Message> {
    for (const group of this.#free) {
      for (const message of group.messages) yield message;
    }
  }

  take(message: Message): void {
    const group = this.#groupOf(message);
    group.inFlight++;
    this.#free.delete(group);
    this.size--;
  }

  putBack(message: Message): void {
    this.size++;
    this.#land(message);
  }

  remove(message: Message): void {
    this.#groupOf(message).messages.delete(message);
    this.#land(message);
  }

  all(): Iterable<Message> {
    return this.#groups.values().flatMap((group) => group.messages);
  }

  clear(): void {
    this.#groups.clear();
    this.#free.clear();
    this.size = 0;
  }

  #land(message: Message): void {
    const group = this.#groupOf(message);
    if (--group.inFlight > 0) return;
    if (group.messages.size > 0) this.#free.add(group);
    else this.#groups.delete(message.groupId);
  }

  #groupOf({ groupId }: Message): Group {
    const group = this.#groups.get(groupId) ?? { messages: new Set(), inFlight: 0 };
    this.#groups.set(groupId, group);
    return group;
  }
}
