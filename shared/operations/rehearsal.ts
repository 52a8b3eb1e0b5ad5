import { connectors } from '../connectors/registry.ts';
import { paired } from '../engine/calls/batches.ts';
import { Catalog } from '../engine/catalog.ts';
import { Connections } from '../engine/connections.ts';
import type { CompiledSync } from '../engine/connector.ts';
import { attempt, isFailed } from '../engine/failure.ts';
import { Books } from '../engine/flow/books.ts';
import { type Config, type Sync, targetSettingsOf } from '../engine/settings.ts';
import type { ReadResult, Source } from '../engine/source.ts';
import type { Table } from '../engine/stack/table.ts';
import { type Decided, decide } from '../engine/turn/decide.ts';
import { examine } from '../engine/turn/examine.ts';
import { fail, type Job } from '../engine/turn/job.ts';
import type { Passage } from '../engine/turn/passage.ts';
import type { Site } from './site.ts';

/** How far a worker would get with a key before it wrote anything. */
export interface Rehearsed {
  readonly job: Job;
  /** Absent for a job that has its verdict without a write being considered. */
  readonly decided: Decided | undefined;
  /** Absent when the sync could not be opened. */
  readonly passage: Passage | undefined;
  /** What the source gave, by the key that it was asked for. */
  readonly readings: ReadonlyMap<string, ReadResult>;
}

function catalogIn(mode: Sync['mode'], { catalog: { config }, hooks }: Site): Catalog {
  const syncs: Config['syncs'] = Object.fromEntries(
    Object.values(config.syncs).map((sync) => [sync.name, { ...sync, mode }]),
  );
  return new Catalog({ ...config, syncs }, connectors, hooks);
}

interface Stage {
  readonly catalog: Catalog;
  readonly table: Table;
  readonly connections: Connections;
}

const stages = new WeakMap<Site, Stage>();

/** Vendors limit logins, so a site keeps its tokens and schemas from one rehearsal to the next. */
function stageOf(site: Site): Stage {
  const known = stages.get(site);
  if (known) return known;
  const { resources, secrets, s3 } = site;
  const table = site.table.droppingWrites();
  const stores = {
    table,
    s3,
    bucket: resources.bucket,
    backlog: async () => 0,
  };
  const connections = new Connections(catalogIn('shadow', site), secrets, stores, resources.hashKeySecret);
  const stage = { catalog: catalogIn('live', site), table, connections };
  stages.set(site, stage);
  return stage;
}

/**
 * Runs the workers' own steps up to the decision. The engine takes each sync for live, so that it decides as
 * it would. The connectors take it for a shadow, and the table drops every write, so that nothing changes.
 */
export class Rehearsal {
  readonly catalog: Catalog;
  readonly deadline: number;
  readonly #connections: Connections;
  readonly #table: Table;
  readonly #open: (sync: string) => Promise<Passage>;

  constructor(site: Site, deadline: number) {
    const { catalog, table, connections } = stageOf(site);
    this.catalog = catalog;
    this.deadline = deadline;
    this.#connections = connections;
    this.#table = table;
    this.#open = connections.forInvocation(this.newBooks(), deadline);
  }

  source({ from }: CompiledSync): Source {
    return this.#connections.source(from.connection);
  }

  /** As the connectors know it: with the sync as a shadow. */
  openShadow(name: string): Promise<Passage> {
    return this.#open(name);
  }

  /** Throws a `FailureError` for a sync that cannot run. */
  async open(name: string, books = this.newBooks()): Promise<Passage> {
    const opened = await this.#open(name);
    // To ask whether a call has landed is also to stop it from landing.
    const destination = { ...opened.destination, landed: undefined };
    return { ...opened, sync: this.catalog.syncs.get(name) ?? opened.sync, books, destination };
  }

  /** For a sync of children, give the roots: their children come after them in the result. */
  async run({ name }: CompiledSync, keys: readonly string[]): Promise<Rehearsed[]> {
    const books = this.newBooks();
    const task = { sync: name, inputs: 0, stir: true, group: '', messageId: '' };
    const roots = await books.open(
      name,
      keys.map((key) => ({ ...task, key })),
    );
    const jobs = [...roots];
    const readings = new Map<string, ReadResult>();
    let passage: Passage | undefined;

    const decided = await attempt(async () => {
      passage = noting(await this.open(name, books), readings);
      const setting = { catalog: this.catalog, openPassage: (other: string) => this.open(other, books) };
      const mapped = await examine(setting, passage, roots, [], (child) => jobs.push(child));
      return decide(passage, mapped, this.#table);
    });
    if (isFailed(decided)) for (const job of jobs) fail(job, decided.failure);
    const byJob = new Map(isFailed(decided) ? [] : decided.map((one) => [one.job, one]));
    return jobs.map((job) => ({ job, decided: byJob.get(job), passage, readings }));
  }

  newBooks(table = this.#table): Books {
    return new Books(table, {
      retries: { ...targetSettingsOf({ name: '', type: '' }), maxRetries: 0 },
      longestRequestMs: 0,
      maySend: true,
      health: () => undefined,
      isReferredTo: (sync) => this.catalog.isReferredTo(sync),
    });
  }
}

function noting(passage: Passage, readings: Map<string, ReadResult>): Passage {
  const read: Passage['reader']['read'] = async (requests) => {
    const results = await passage.reader.read(requests);
    for (const [{ key }, result] of paired(requests, results)) readings.set(key, result);
    return results;
  };
  return { ...passage, reader: { ...passage.reader, read } };
}
