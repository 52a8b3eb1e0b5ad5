import { compileMapping } from '../mapping/mapping.ts';
import type { SecretReader } from './calls/secrets.ts';
import {
  type CompiledSync,
  type Connector,
  isPull,
  type Link,
  NO_LINK,
  type SourceConnector,
  type TargetConnector,
} from './connector.ts';
import type { Finder, LookupConnector } from './finder.ts';
import { HOOK_NAMES, type HooksBySync, type SyncHooks, withHooks } from './hooks.ts';
import { labelOf } from './renames.ts';
import { type Config, type Connection, kindOf, lookupRoles, ROLES, type Sync } from './settings.ts';
import type { Source } from './source.ts';
import type { Access, Stores } from './stores.ts';
import type { Target } from './target.ts';

interface Traits {
  readonly sync: Sync;
  readonly link: Link;
  readonly family: string;
}

/** A checked config, joined to the connectors that it names. */
export class Catalog {
  readonly config: Config;
  readonly syncs: ReadonlyMap<string, CompiledSync>;
  readonly #connectors: readonly Connector[];
  /** Each sync is held against every other, so what that takes is worked out once. */
  readonly #traits: readonly Traits[];
  readonly #twins: ReadonlyMap<Sync, Sync | undefined>;

  constructor(config: Config, connectors: readonly Connector[], hooks: HooksBySync = {}) {
    this.config = config;
    this.#connectors = connectors;
    this.#traits = Object.values(config.syncs).map((sync) => ({
      sync,
      link: this.#linkOf(sync),
      family: this.sourceConnector(sync.from.connection).family(sync.from),
    }));
    this.#twins = new Map(this.#traits.map((own) => [own.sync, this.#twinOf(own)]));
    this.syncs = new Map(
      this.#traits.map((own) => [own.sync.name, this.#compile(own, hooks[labelOf(own.sync)])]),
    );
  }

  connection(name: string): Connection {
    const connection = this.config.connections[name];
    if (!connection) throw new Error(`The config has no connection named ${name}.`);
    return connection;
  }

  sourceConnector(name: string): SourceConnector {
    const source = this.#connector(name)?.source;
    if (!source) throw new Error(`The connection ${name} cannot be a source.`);
    return source;
  }

  targetConnector(name: string): TargetConnector {
    const target = this.#connector(name)?.target;
    if (!target) throw new Error(`The connection ${name} cannot be a target.`);
    return target;
  }

  lookupConnector(name: string): LookupConnector {
    const lookup = this.#connector(name)?.lookup;
    if (!lookup) throw new Error(`The connection ${name} cannot serve a lookup.`);
    return lookup;
  }

  syncsAt(end: 'from' | 'to', name: string): CompiledSync[] {
    return [...this.syncs.values()].filter((sync) => sync[end].connection === name);
  }

  connectSource(name: string, secrets: SecretReader, stores?: Stores): Source {
    return this.sourceConnector(name).connect(
      this.connection(name),
      this.syncsAt('from', name),
      secrets,
      stores,
    );
  }

  connectTarget(name: string, secrets: SecretReader, stores?: Stores): Target {
    return this.targetConnector(name).connect(
      this.connection(name),
      secrets,
      stores,
      this.syncsAt('to', name),
    );
  }

  connectFinder(name: string, secrets: SecretReader, stores?: Stores): Finder {
    return this.lookupConnector(name).connect(this.connection(name), secrets, stores);
  }

  accessTo(name: string): Access {
    return this.#connector(name)?.access?.(this.connection(name)) ?? {};
  }

  /** The syncs that poll a connection, each with its minutes between polls. */
  polledSyncs(name: string): Map<CompiledSync, number> {
    const polled = this.syncsAt('from', name).flatMap((sync) => {
      const minutes = this.sourceConnector(name).pollMinutes?.(this.connection(name), sync.from);
      return minutes === undefined ? [] : [[sync, minutes] as const];
    });
    return new Map(polled);
  }

  /** Whether other syncs take ids from its entries, or wait for its links. */
  isReferredTo(name: string): boolean {
    const sync = this.syncs.get(name);
    if (!sync || sync.isPull) return false;
    return [name, ...sync.pulls].some((one) => this.syncs.get(one)?.dependents.length);
  }

  tendedSyncs(name: string): CompiledSync[] {
    return this.syncsAt('to', name).filter(({ to }) => this.#connector(name)?.target?.isTended?.(to));
  }

  #connector(name: string): Connector | undefined {
    const { type } = this.connection(name);
    return this.#connectors.find((connector) => connector.type === type);
  }

  #linkOf({ from, to }: Sync): Link {
    return (
      this.targetConnector(to.connection).link?.(this.connection(to.connection), to) ??
      this.sourceConnector(from.connection).link?.(this.connection(from.connection), from) ??
      NO_LINK
    );
  }

  #isPull({ from, to }: Sync): boolean {
    return isPull(this.#connector(from.connection), this.#connector(to.connection));
  }

  /** A lookup reads a field of the record at its other end, and so has that sync's twin. */
  #twinOf({ sync, link }: Traits): Sync | undefined {
    if (!this.#isPull(sync)) return undefined;
    if (kindOf(sync) === 'lookup') {
      const holder = this.#traitsOf(sync[lookupRoles(sync)[1]]?.sync);
      return holder && this.#twinOf(holder);
    }
    const family = this.sourceConnector(sync.to.connection).family(sync.to);
    return this.#traits.find(
      (other) =>
        other.sync.existingId === undefined &&
        other.sync.from.connection === sync.to.connection &&
        other.sync.to.connection === sync.from.connection &&
        kindOf(other.sync) === kindOf(sync) &&
        other.family === family &&
        other.link.table.toLowerCase() === link.table.toLowerCase(),
    )?.sync;
  }

  #traitsOf(name: string | undefined): Traits | undefined {
    return this.#traits.find(({ sync }) => sync.name === name);
  }

  #compile({ sync, link, family }: Traits, declared: SyncHooks | undefined): CompiledSync {
    const target = this.targetConnector(sync.to.connection);
    const source = this.sourceConnector(sync.from.connection);
    const others = this.#traits.filter((other) => other.sync !== sync);
    const othersThat = (test: (other: Traits) => boolean) => others.filter(test).map((other) => other.sync);
    const isSibling = (other: Traits) =>
      other.sync.from.connection === sync.from.connection && other.family === family;
    const fields = { ...target.impliedFields?.(sync.to), ...sync.fields };
    const referents = ROLES.flatMap((role) => {
      const referent = this.config.syncs[sync[role]?.sync ?? ''];
      return referent ? [[role, this.#linkOf(referent)]] : [];
    });
    const mapping = compileMapping({ ...sync, fields });
    const hooks = HOOK_NAMES.some((name) => declared?.[name]) ? declared : undefined;
    return {
      ...sync,
      fields,
      referents: Object.fromEntries(referents),
      kind: kindOf(sync),
      hasCasedKeys: source.hasCasedKeys === true,
      dependents: othersThat((other) => ROLES.some((role) => other.sync[role]?.sync === sync.name)),
      siblings: othersThat(isSibling).map(({ name }) => name),
      family: `${sync.from.connection}#${family}`,
      isPull: this.#isPull(sync),
      twin: this.#twins.get(sync),
      pulls: othersThat((other) => this.#twins.get(other.sync) === sync).map(({ name }) => name),
      isSourceWritten: others.some((other) => other.sync.to.connection === sync.from.connection),
      readerLinks: others
        .filter((other) => other.sync.from.connection === sync.to.connection)
        .map((other) => other.link),
      mapping: hooks ? withHooks(mapping, hooks) : mapping,
      tables: [...mapping.lookups.keys()].flatMap((name) => {
        const table = sync.lookups?.[name];
        return table ? [{ name, table }] : [];
      }),
      hooks,
      link,
      keyField: target.keyField(sync.to, Object.keys(sync.fields), this.connection(sync.to.connection)),
    };
  }
}
