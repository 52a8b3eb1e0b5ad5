import * as z from 'zod';
import type { Mapped, Mapping } from '../mapping/mapping.ts';
import type { Fields, Scope, Value } from '../mapping/shape.ts';
import { type Failed, failed } from './failure.ts';
import { MalformedInput } from './source.ts';

/** One sync's hooks. The forms that they are given belong to its source's connector. */
export interface SyncHooks<Entity = unknown, Part = unknown, Item = unknown, Posted = unknown> {
  /** The attributes that the hooks need besides the mapping's. Without it, every change is read. */
  readonly reads?: readonly string[];
  /** False is a filter exit. */
  accept?(entity: Entity): boolean;
  beforeMapping?(entity: Entity): Entity;
  /** `value` is given in a sync of children. */
  afterMapping?(record: Fields, entity: Entity, value?: Part): Readonly<Record<string, Value | undefined>>;
  beforeCallback?(item: Item): Posted;
}

export const HOOK_NAMES = ['accept', 'beforeMapping', 'afterMapping', 'beforeCallback'] as const;
type HookName = (typeof HOOK_NAMES)[number];

export type HooksBySync = Readonly<Record<string, SyncHooks>>;

/** The bundled hooks, in the functions' code folder. */
export const HOOKS_FILE = 'hooks.cjs';

const MOST_ERROR_LENGTH = 500;

export class HookError extends Error {
  override readonly name = 'HookError';
  readonly result: Failed;

  constructor(hook: HookName, fault: string) {
    super(`The hook ${hook} failed.`);
    const message = `${hook} ${fault.slice(0, MOST_ERROR_LENGTH).toWellFormed()}`;
    this.result = failed({ kind: 'permanent', code: 'HOOK', field: hook, message });
  }
}

/** Throws a `HookError`. `parse` refuses a result by throwing `MalformedInput`. */
export function runHook<Result>(
  hook: HookName,
  call: () => unknown,
  parse: (given: unknown) => Result,
): Result {
  try {
    const given = call();
    if (!(given instanceof Promise)) return parse(given);
    // Unhandled, its rejection would end the process and be logged.
    given.catch(() => undefined);
    throw new MalformedInput('It is a promise, and a hook must be synchronous.');
  } catch (error) {
    if (error instanceof MalformedInput) throw new HookError(hook, `gave a wrong result. ${error.message}`);
    const text =
      error instanceof Error || typeof error === 'string' ? String(error) : 'a value that is no Error';
    throw new HookError(hook, `threw ${text}`);
  }
}

/** A record after `accept` and `beforeMapping`. */
export interface Prepared {
  readonly scope: Scope;
  readonly entity: unknown;
  readonly value?: unknown;
}

const PREPARE = Symbol('prepare');

interface HookedScope extends Scope {
  readonly [PREPARE]?: () => Prepared | undefined;
}

/** A scope whose hooks run once it is mapped. `prepare` gives undefined for a record that they turn away. */
export function hookedScope(prepare: () => Prepared | undefined): HookedScope {
  return { [PREPARE]: prepare };
}

export function parseVerdict(given: unknown): boolean {
  if (typeof given !== 'boolean') throw new MalformedInput('It must be true or false.');
  return given;
}

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const fieldsSchema = z.record(z.string(), z.union([scalar, z.array(scalar), z.undefined()]));

export function parseFields(given: unknown): Fields {
  const { data, error } = fieldsSchema.safeParse(given);
  if (data) return Object.fromEntries(Object.entries(data).filter(isGiven));
  const [name] = error.issues[0]?.path ?? [];
  throw new MalformedInput(
    name === undefined
      ? 'It must be an object of fields.'
      : `${String(name)} must be text, a number, true, false, null or a list of those.`,
  );
}

function isGiven<Item>(entry: [string, Item | undefined]): entry is [string, Item] {
  return entry[1] !== undefined;
}

/** A mapping's result, or the failure of one of its hooks. */
export type HookedMapping = Omit<Mapping, 'apply'> & {
  apply(
    scope: Scope,
    lookedUp?: Scope,
  ): Mapped | { readonly outcome: 'hook-failed'; readonly result: Failed };
};

export function withHooks(mapping: Mapping, hooks: SyncHooks): HookedMapping {
  function map(scope: HookedScope, lookedUp: Scope | undefined): Mapped {
    const prepared = scope[PREPARE]?.();
    if (!prepared) return { outcome: 'filtered' };
    const mapped = mapping.apply(prepared.scope, lookedUp);
    if (mapped.outcome !== 'mapped' || !hooks.afterMapping) return mapped;
    const call = () => hooks.afterMapping?.(mapped.record, prepared.entity, prepared.value);
    return { ...mapped, record: runHook('afterMapping', call, parseFields) };
  }
  return {
    ...mapping,
    apply(scope, lookedUp) {
      try {
        return map(scope, lookedUp);
      } catch (error) {
        if (!(error instanceof HookError)) throw error;
        return { outcome: 'hook-failed', result: error.result };
      }
    },
  };
}
