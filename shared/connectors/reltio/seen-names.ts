import type { Reads } from '../../mapping/shape.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import type { Attributes } from './attributes.ts';
import { VIEWS } from './subscription.ts';

/** The attribute names that some entities have. With no model at hand, only they can show a typo. */
export class SeenNames {
  readonly #members = new Map<string, SeenNames>();

  add(attributes: Attributes): void {
    for (const [name, items] of attributes) {
      const inner = this.#members.get(name) ?? new SeenNames();
      this.#members.set(name, inner);
      for (const { value } of items) if (typeof value === 'object') inner.add(value);
    }
  }

  /** A warning for each name that is read and was never seen. */
  findUnseen({ members }: Reads, prefix = ''): string[] {
    return [...members].flatMap(([name, reads]) => {
      if (VIEWS.includes(name)) return this.findUnseen(reads, prefix);
      const inner = this.#members.get(name);
      if (inner) return inner.findUnseen(reads, `${prefix + name}.`);
      const unread = this.#members.keys().filter((seen) => !members.has(seen));
      return `No record has the attribute ${prefix + name}, so it reads as null.${didYouMean(name, unread)}`;
    });
  }
}
