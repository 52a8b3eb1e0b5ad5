import { decimal, fitsDouble, isLong } from './decimal.ts';

/**
 * SQLite has 64-bit integers and doubles, but no DECIMAL. Any other number goes in as a nearby double
 * which stands for it alone, so that it compares, joins and groups as a number and comes out whole.
 * Two such numbers that share their first 15 digits are distinct, but may sort either way.
 */
export class EngineNumbers {
  readonly #standIns = new Map<string, number>();
  readonly #texts = new Map<number, string>();
  /** The last stand-in given out for each double, so that a crowd of close numbers costs linear time. */
  readonly #lastNear = new Map<number, number>();

  toEngine(text: string): number | bigint {
    if (isLong(text)) return BigInt(text);
    if (fitsDouble(text)) return Number(text);
    return this.#standIns.get(text) ?? this.#newStandIn(text);
  }

  fromEngine(value: number | bigint): string {
    if (typeof value === 'bigint') return String(value);
    return this.#texts.get(value) ?? decimal(String(value)) ?? String(value);
  }

  #newStandIn(text: string): number {
    const nearest = Number(text);
    let standIn = this.#lastNear.get(nearest) ?? nearest;
    while (this.#texts.has(standIn) || Number(standIn.toPrecision(15)) === standIn)
      standIn *= 1 + Number.EPSILON;
    if (standIn !== nearest) this.#lastNear.set(nearest, standIn);
    this.#standIns.set(text, standIn);
    this.#texts.set(standIn, text);
    return standIn;
  }
}
