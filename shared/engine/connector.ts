import type * as z from 'zod';
import { compileMapping } from '../mapping/mapping.ts';
import { HOOK_NAMES, type HookedMapping, type HooksBySync, type SyncHooks, withHooks } from './hooks.ts';
import type { SecretReader } from './secrets.ts';
import {
  type Config,
  type Connection,
  type Endpoint,
  kindOf,
  ROLES,
  type Role,
  type Sync,
  type SyncKind,
} from './settings.ts';
import type { EventMessage, EventReader, SampleReader, Source, SourceSchema } from './source.ts';
import type { Target, TargetSchema } from './target.ts';

/** A vendor's schema documents by name, as its API gives them and as they are saved beside the config. */
export type Schemas = Readonly<Record<string, unknown>>;

/** How a source refers to a target's records. In Reltio, a crosswalk's source and source table. */
export interface Link {
  readonly system: string;
  readonly table: string;
}

export interface CompiledSync extends Sync {
  readonly kind: SyncKind;
  readonly mapping: HookedMapping;
  /** Undefined unless it has at least one. */
  readonly hooks: SyncHooks | undefined;
  readonly link: Link;
  /** The target field that holds the source key. Without one, a create cannot be repeated safely. */
  readonly keyField: string | undefined;
  /** Where the records live that its `parent`, `start` and `end` refer to. */
  readonly referents: Readonly<Partial<Record<Role, Link>>>;
  /** The syncs whose `parent`, `start` or `end` is this one. */
  readonly dependents: readonly Sync[];
  /** The other syncs that read the same source records, and may leave copies on them. */
  readonly siblings: readonly string[];
}

export interface SourceConnector {
  /** The settings under a sync's `from`. */
  readonly from: z.ZodObject;
  /** Syncs of one family read the same records, by the same keys. */
  family(from: Endpoint): string;
  /** `syncs`, here and below, are all that read the connection. */
  events(connection: Connection, syncs: readonly CompiledSync[]): EventReader;
  /** The record that an unreadable message is about, as a path such as `entities/ID`. */
  subjectOf(message: EventMessage): string | undefined;
  connect(connection: Connection, syncs: readonly CompiledSync[], secrets: SecretReader): Source;
  /** Undefined when `schemas` does not cover the sync. */
  schema(sync: CompiledSync, schemas: Schemas): SourceSchema | undefined;
  /** Reads a file given to `preview`, with no network. */
  samples(connection: Connection, sync: CompiledSync, schemas: Schemas): SampleReader;
}

export interface TargetConnector {
  /** The settings under a sync's `to`. */
  readonly to: z.ZodObject;
  link(connection: Connection, to: Endpoint): Link;
  keyField(to: Endpoint): string | undefined;
  /** Fields that settings under `to` fill. They join the sync's own. */
  impliedFields?(to: Endpoint): Sync['fields'];
  connect(connection: Connection, secrets: SecretReader): Target;
  /** Undefined when `schemas` does not cover the sync. */
  schema(sync: CompiledSync, schemas: Schemas): TargetSchema | undefined;
}

export interface Connector {
  readonly type: string;
  readonly connection: z.ZodObject;
  readonly source?: SourceConnector;
  readonly target?: TargetConnector;
}

/** A checked config, joined to the connectors that it names. */
export class Catalog {
  readonly config: Config;
  readonly syncs: ReadonlyMap<string, CompiledSync>;
  readonly #connectors: readonly Connector[];

  constructor(config: Config, connectors: readonly Connector[], hooks: HooksBySync = {}) {
    this.config = config;
    this.#connectors = connectors;
    this.syncs = new Map(
      Object.values(config.syncs).map((sync) => [sync.name, this.#compile(sync, hooks[sync.name])]),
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

  syncsAt(end: 'from' | 'to', name: string): CompiledSync[] {
    return [...this.syncs.values()].filter((sync) => sync[end].connection === name);
  }

  connectSource(name: string, secrets: SecretReader): Source {
    return this.sourceConnector(name).connect(this.connection(name), this.syncsAt('from', name), secrets);
  }

  connectTarget(name: string, secrets: SecretReader): Target {
    return this.targetConnector(name).connect(this.connection(name), secrets);
  }

  #connector(name: string): Connector | undefined {
    const { type } = this.connection(name);
    return this.#connectors.find((connector) => connector.type === type);
  }

  #linkOf({ to }: Sync): Link {
    return this.targetConnector(to.connection).link(this.connection(to.connection), to);
  }

  #compile(sync: Sync, declared: SyncHooks | undefined): CompiledSync {
    const target = this.targetConnector(sync.to.connection);
    const source = this.sourceConnector(sync.from.connection);
    const others = Object.values(this.config.syncs).filter(({ name }) => name !== sync.name);
    const isSibling = ({ from }: Sync) =>
      from.connection === sync.from.connection && source.family(from) === source.family(sync.from);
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
      dependents: others.filter((other) => ROLES.some((role) => other[role]?.sync === sync.name)),
      siblings: others.filter(isSibling).map(({ name }) => name),
      mapping: hooks ? withHooks(mapping, hooks) : mapping,
      hooks,
      link: this.#linkOf(sync),
      keyField: target.keyField(sync.to),
    };
  }
}
