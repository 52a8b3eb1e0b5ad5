/** Items by a text, whatever its letter case. A lone item is kept bare, since millions have a text to themselves. */
export class CaselessIndex<Item extends object> {
  readonly #entries = new Map<string, Item | Set<Item>>();

  get(text: string): Item[] {
    const entry = this.#entries.get(text.toLowerCase());
    if (entry === undefined) return [];
    return entry instanceof Set ? [...entry] : [entry];
  }

  getAll(texts: readonly string[]): Set<Item> {
    return new Set(texts.flatMap((text) => this.get(text)));
  }

  add(text: string, item: Item): void {
    const folded = text.toLowerCase();
    const entry = this.#entries.get(folded);
    if (entry instanceof Set) entry.add(item);
    else this.#entries.set(folded, entry ? new Set([entry, item]) : item);
  }

  delete(text: string, item: Item): void {
    const folded = text.toLowerCase();
    const entry = this.#entries.get(folded);
    if (entry instanceof Set) entry.delete(item);
    else if (entry === item) this.#entries.delete(folded);
  }
}

export function isSameText(one: string, other: string, ignoresCase: boolean): boolean {
  return one === other || (ignoresCase && one.toLowerCase() === other.toLowerCase());
}
