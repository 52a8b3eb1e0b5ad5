import { runHook } from '../../engine/hooks.ts';
import { MalformedInput } from '../../engine/source.ts';
import { type Attributes, type AttributeValue, isObject, parseAttributes } from './attributes.ts';
import type { Entity } from './entity.ts';
import type { CallbackItem } from './hook-types.ts';
import { toPosted } from './posted.ts';
import type { Subscription } from './subscription.ts';

export interface Revised {
  /** What the hook let stand of the values that it was given. */
  readonly kept: Attributes;
  /** The values that it made up. */
  readonly added: Attributes;
}

const textOf = (item: AttributeValue) => JSON.stringify(toPosted(new Map([['', [item]]])));

/** Runs `beforeCallback` on what a crosswalk is to hold. Throws a `HookError`. */
export function revise(attributes: Attributes, { id, type }: Entity, subscription: Subscription): Revised {
  const { hooks } = subscription.sync;
  if (!hooks?.beforeCallback) return { kept: attributes, added: new Map() };
  const item: CallbackItem = { uri: `entities/${id}`, type, attributes: toPosted(attributes) };

  function parse(given: unknown): Revised {
    if (!isObject(given) || isObject(given.attributes))
      throw new MalformedInput("It must be the item's attributes.");
    const kept = new Map<string, AttributeValue[]>();
    const added = new Map<string, AttributeValue[]>();
    for (const [name, values] of parseAttributes(given)) {
      const originals = new Map(attributes.get(name)?.map((one) => [textOf(one), one]));
      const known = values.flatMap((one) => originals.get(textOf(one)) ?? []);
      const fresh = values.filter((one) => !originals.has(textOf(one)));
      // An altered copy would be a value of its own, which could outlast its origin or win over it.
      if (fresh.length > 0 && subscription.attributes.has(name))
        throw new MalformedInput(`The sync reads ${name}, so its values can be left out but not changed.`);
      if (known.length > 0) kept.set(name, known);
      if (fresh.length > 0) added.set(name, fresh);
    }
    return { kept, added };
  }

  return runHook('beforeCallback', () => hooks.beforeCallback?.(item), parse);
}

export function allOf({ kept, added }: Revised): Attributes {
  if (added.size === 0) return kept;
  const all = new Map(kept);
  for (const [name, values] of added) all.set(name, [...(kept.get(name) ?? []), ...values]);
  return all;
}
