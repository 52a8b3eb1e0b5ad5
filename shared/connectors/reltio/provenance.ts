import { type Crosswalk, epochMs, isLive } from './entity.ts';
import type { Subscription } from './subscription.ts';

/** Which live crosswalks stand behind each value of an entity, by the value's URI. */
export class Provenance {
  /** The live crosswalks that point at this sync's records. */
  readonly own: readonly Crosswalk[];
  readonly hasOrigin: boolean;
  readonly #ours = new Set<string>();
  /** When a real source last vouched for the value. */
  readonly #originDates = new Map<string, number>();

  constructor(crosswalks: readonly Crosswalk[], subscription: Subscription) {
    const live = crosswalks.filter(isLive);
    this.own = live.filter(subscription.isOwn);
    this.hasOrigin = !live.every(subscription.isOurs);
    for (const crosswalk of live) {
      const isOurs = subscription.isOurs(crosswalk);
      const date = epochMs(crosswalk.updateDate ?? crosswalk.createDate ?? 0) || 0;
      for (const uri of crosswalk.attributes ?? []) {
        if (isOurs) this.#ours.add(uri);
        else this.#originDates.set(uri, Math.max(date, this.#originDates.get(uri) ?? 0));
      }
    }
  }

  /** Undefined when no real source is known to contribute the value. */
  originDate(uri: string): number | undefined {
    return this.#originDates.get(uri);
  }

  isOnlyOurs(uri: string): boolean {
    return this.#ours.has(uri) && !this.#originDates.has(uri);
  }

  /** The top-level attributes in which some value has none but our crosswalks behind it. */
  attributesOnlyOurs(): string[] {
    return [...this.#ours].filter((uri) => !this.#originDates.has(uri)).map((uri) => uri.split('/')[3] ?? '');
  }
}
