import { hookedScope, type Prepared, parseVerdict, runHook, type SyncHooks } from '../../engine/hooks.ts';
import { MalformedInput } from '../../engine/source.ts';
import { type Attributes, type AttributeValue, isObject, valuesAt } from './attributes.ts';
import { type Entity, parseEntity } from './entity.ts';
import type { HookAttributes, HookEntity, HookValue } from './hook-types.ts';
import type { Subscription } from './subscription.ts';
import type { ScopeBuilder } from './view.ts';

function valueJson({ uri, value, ov, pinned, ignored, lookupCode, reference }: AttributeValue): HookValue {
  return {
    uri,
    ov,
    value: typeof value === 'object' ? attributesJson(value) : value,
    ...(pinned && { pin: true }),
    ...(ignored && { ignored }),
    ...(lookupCode !== undefined && { lookupCode }),
    ...structuredClone(reference),
  };
}

function attributesJson(attributes: Attributes, isShown = (_name: string) => true): HookAttributes {
  const shown = [...attributes].filter(([name]) => isShown(name));
  return Object.fromEntries(shown.map(([name, items]) => [name, items.map(valueJson)]));
}

/** A copy of its own for each hook. With `reads`, it has nothing whose change the filters might drop. */
function entityJson(entity: Entity, { sync, sees }: Subscription): HookEntity {
  const { collection, id, attributes, ...rest } = entity;
  const { type, createdBy, createdTime } = rest;
  return {
    uri: `${collection}/${id}`,
    ...(sync.hooks?.reads ? { type, createdBy, createdTime } : structuredClone(rest)),
    attributes: attributesJson(attributes, sees),
  };
}

/** The values that give children, by URI. Those of a sample may all have none. */
function valuesByUri({ attributes }: Entity, { each }: Subscription): Map<string, AttributeValue[]> {
  return Map.groupBy(valuesAt(attributes, each), ({ uri }) => uri);
}

/** Runs `accept` and `beforeMapping` once for an entity, however many children it has. */
function prepare(
  entity: Entity,
  subscription: Subscription,
  hooks: SyncHooks,
  build: ScopeBuilder,
): (item?: AttributeValue) => Prepared | undefined {
  const json = () => entityJson(entity, subscription);
  if (hooks.accept && !runHook('accept', () => hooks.accept?.(json()), parseVerdict)) return () => undefined;
  const before = valuesByUri(entity, subscription);

  function parseChanged(given: unknown): Entity {
    if (!isObject(given) || !isObject(given.attributes))
      throw new MalformedInput('It must be an entity, with its attributes.');
    const { collection, id, type, startObject, endObject } = entity;
    const fixed = { uri: `${collection}/${id}`, type, startObject, endObject };
    const changed = { ...entity, ...parseEntity({ ...given, ...fixed }, collection) };
    const values = [...valuesByUri(changed, subscription)];
    if (values.some(([uri, items]) => items.length > (before.get(uri)?.length ?? 0)))
      throw new MalformedInput(
        `Each value of ${subscription.each.join('.')} must keep its uri, and none can be added.`,
      );
    return changed;
  }

  const changed = hooks.beforeMapping
    ? runHook('beforeMapping', () => hooks.beforeMapping?.(json()), parseChanged)
    : entity;
  const after = valuesByUri(changed, subscription);
  const shown = hooks.afterMapping && entityJson(changed, subscription);
  return (item) => {
    if (!item) return { scope: build(changed), entity: shown };
    const value = after.get(item.uri)?.[before.get(item.uri)?.indexOf(item) ?? 0];
    return value?.ov ? { scope: build(changed, value), entity: shown, value: valueJson(value) } : undefined;
  };
}

export function hookedScopeBuilder(
  subscription: Subscription,
  hooks: SyncHooks,
  build: ScopeBuilder,
): ScopeBuilder {
  const prepared = new WeakMap<Entity, ReturnType<typeof prepare>>();
  return (entity, item) =>
    hookedScope(() => {
      const forValue = prepared.get(entity) ?? prepare(entity, subscription, hooks, build);
      prepared.set(entity, forValue);
      return forValue(item);
    });
}
