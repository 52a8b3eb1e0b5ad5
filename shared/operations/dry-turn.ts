import { metering } from '../engine/calls/meter.ts';
import type { CompiledSync } from '../engine/connector.ts';
import { FailureError, OUT_OF_TIME } from '../engine/failure.ts';
import type { Books, Result } from '../engine/flow/books.ts';
import { runWaves } from '../engine/flow/waves.ts';
import { Controls } from '../engine/ledger/controls.ts';
import { labelOf } from '../engine/renames.ts';
import { lookupRoles, ROLES } from '../engine/settings.ts';
import type { KeyPage } from '../engine/source.ts';
import { type Hint, rootOf } from '../engine/stack/hint.ts';
import type { Table } from '../engine/stack/table.ts';
import type { Write } from '../engine/target.ts';
import type { Decided } from '../engine/turn/decide.ts';
import type { Passage } from '../engine/turn/passage.ts';
import { splitPullKey } from '../engine/two-way/routing.ts';
import { Cost } from './plan-cost.ts';
import { actionOf, type Prediction, type Sighting, sight } from './prediction.ts';
import type { Rehearsal } from './rehearsal.ts';
import { ScratchTable } from './scratch-table.ts';
import { changesTo, type Effect, type FieldChange, isInvented, StandIn } from './stand-in.ts';

export interface Manner {
  /** The target's records are read, and the ledger's hashes are not trusted. */
  readonly audits: boolean;
  /** The parents' own sync would have run before. */
  readonly followsParents: boolean;
}

interface Opened {
  readonly passage: Passage;
  readonly standIn: StandIn;
  readonly disarmed: Passage;
}

/**
 * What one invocation of a worker would do with a page of keys. Parents and the ends of relations that have
 * yet to be delivered are rehearsed too, but only the sync's own records and calls are counted.
 */
export class DryTurn {
  readonly cost = new Cost();
  readonly #rehearsal: Rehearsal;
  readonly #sync: CompiledSync;
  readonly #manner: Manner;
  readonly #table: Table;
  readonly #books: Books;
  readonly #referents: readonly string[];
  readonly #opened = new Map<string, Promise<Opened>>();
  readonly #sightings = new Map<string, Sighting>();

  constructor(rehearsal: Rehearsal, sync: CompiledSync, manner: Manner, table: Table) {
    this.#rehearsal = rehearsal;
    this.#sync = sync;
    this.#manner = manner;
    this.#table = table;
    this.#books = rehearsal.newBooks(table);
    this.#referents = ROLES.flatMap((role) => sync[role]?.sync ?? []);
  }

  async run(records: KeyPage['records']): Promise<Prediction[]> {
    const { name, parent, isPull } = this.#sync;
    const { audits, followsParents } = this.#manner;
    const { catalog, deadline } = this.#rehearsal;
    const keys = new Set(records.map(({ key }) => key));
    const task = { inputs: 1, audit: audits || undefined, group: '', messageId: '' };
    const syncs = parent && followsParents && !isPull ? [parent.sync, name] : [name];
    const tasks = syncs.flatMap((sync) => records.map(({ key, row }) => ({ ...task, sync, key, row })));
    const isFollowed = ({ sync, key }: Hint) =>
      sync === name ? keys.has(isPull ? splitPullKey(key).id : rootOf(key)) : this.#referents.includes(sync);

    const own = await this.#open(name);
    const setting = {
      catalog,
      table: this.#table,
      books: this.#books,
      // A pause only puts the work off.
      controls: await Controls.read(new ScratchTable()),
      traffic: { writes: 0, batches: 0 },
      openPassage: async (sync: string) => (await this.#open(sync)).disarmed,
      onDecided: (decided: Decided) => this.#note(decided),
      lanes: 1,
      lastStart: deadline,
      deadline,
    };
    await runWaves(setting, tasks, isFollowed);
    const { results } = this.#books;
    const isCutShort = results.some(({ parked }) => parked?.reason.code === OUT_OF_TIME.code);
    const trouble = results.find((result) => result.trouble)?.trouble ?? (isCutShort && OUT_OF_TIME);
    if (trouble) throw new FailureError(trouble);
    return this.#predict(
      own,
      results.filter(({ sync }) => sync === name),
    );
  }

  #open(name: string): Promise<Opened> {
    const open = async () => {
      const passage = await this.#rehearsal.open(name, this.#books);
      const standIn = new StandIn(passage, {
        triesOut: !this.#manner.audits,
        deadline: this.#rehearsal.deadline,
        lastFiltered: (key) => this.#sightings.get(key)?.lastFiltered,
      });
      return { passage, standIn, disarmed: this.#disarmed(passage, standIn) };
    };
    const opened = this.#opened.get(name) ?? open();
    this.#opened.set(name, opened);
    return opened;
  }

  /** The passage with nothing that writes, and with its reads counted. */
  #disarmed(passage: Passage, standIn: StandIn): Passage {
    const { sync, reader, destination, target } = passage;
    const [from, to] = [sync.from.connection, sync.to.connection];
    const cost = this.#referents.includes(sync.name) ? new Cost() : this.cost;
    const on = <Answer>(connection: string, work: () => Answer) =>
      metering(() => cost.spend(connection), work);
    const withoutInvented = (record: Write['fields']) =>
      Object.fromEntries(
        Object.entries(record).map(([name, value]) => [name, isInvented(value) ? null : value]),
      );
    return {
      ...passage,
      lookUp: (scopes) => on('lookups', () => passage.lookUp(scopes)),
      reader: {
        ...reader,
        read: (requests) =>
          metering(
            () => cost.spendOnRead(from),
            () => reader.read(requests),
          ),
        ownerOf: async (id) => (isInvented(id) ? undefined : on(from, () => reader.ownerOf(id))),
        async callBack(callbacks) {
          cost.spend(from, reader.callsFor?.(callbacks) ?? 0);
          return callbacks.map(() => undefined);
        },
      },
      destination: {
        ...destination,
        find: (keys) => on(to, () => destination.find(keys)),
        match: (records) => on(to, () => destination.match(records.map(withoutInvented))),
        read: (ids, names) => on(to, () => standIn.read(ids, names)),
      },
      target: {
        longestRequestMs: target.longestRequestMs,
        open: async () => destination,
        fetchSchemas: async () => ({}),
        pack: (writes) => (writes.length > 0 ? [[...writes]] : []),
        write: async (writes) => {
          cost.spendOnWrites(await this.#rehearsal.openShadow(sync.name), writes, true);
          return standIn.write(writes);
        },
      },
    };
  }

  #note(decided: Decided): void {
    const { sync, key } = decided.job;
    if (sync !== this.#sync.name) return;
    const now = sight(decided);
    this.#sightings.set(key, { ...(this.#sightings.get(key) ?? now), decided, wanted: now.wanted });
  }

  async #predict({ passage, standIn }: Opened, results: readonly Result[]): Promise<Prediction[]> {
    const { isPull, kind } = this.#sync;
    const effects =
      kind === 'lookup' && !isPull ? await this.#lookupEffects(passage, results) : standIn.effects;
    const drifts = await this.#findDrift(passage, standIn);
    return results.flatMap((result): Prediction[] => {
      const { key, before } = result;
      const effect = effects.get(isPull ? splitPullKey(key).id : key);
      const sighting = this.#sightings.get(key);
      const fate = actionOf(result, effect, sighting);
      if (!fate) return [];
      const isLeaving =
        fate.action === 'delete' ? effect?.isMet : fate.action === 'hold' && fate.cause === 'DELETE';
      const id = sighting?.decided.plan.write?.ids[0] ?? sighting?.decided.job.entry.ids?.[0];
      return [
        {
          sync: labelOf(this.#sync),
          key,
          ...fate,
          id: effect?.isCreated || isInvented(id) ? undefined : id,
          changes: [...(effect?.changes.values() ?? [])],
          drift: drifts.get(key) ?? [],
          parked: before,
          isOrphan: Boolean(isLeaving || sighting?.isMergeNew),
          isInFlight: sighting?.isInFlight === true,
        },
      ];
    });
  }

  /** A lookup's write is its holder's. */
  async #lookupEffects({ destination }: Passage, results: readonly Result[]): Promise<Map<string, Effect>> {
    const [role, holderRole] = lookupRoles(this.#sync);
    const field = destination.referenceFields[role] ?? '';
    const holders = this.#sync[holderRole]?.sync ?? '';
    const [{ standIn }, shadow] = [await this.#open(holders), await this.#rehearsal.openShadow(holders)];
    for (const writes of standIn.rounds)
      this.cost.spendOnWrites(
        shadow,
        writes.filter(({ fields }) => field in fields),
        false,
      );
    const entries = await this.#books.ledger.read(
      this.#sync.name,
      results.map(({ key }) => key),
    );
    const effects = [...entries].map(([key, { ends }]): [string, Effect] => {
      const change = standIn.effects.get(ends?.[holderRole] ?? '')?.changes.get(field);
      const changes = new Map(change && [[field, change]]);
      return [key, { operations: ['update'], changes, isCreated: false, isMet: true }];
    });
    return new Map(effects);
  }

  /** After an audit, only what is held can still differ. */
  async #findDrift({ destination }: Passage, standIn: StandIn): Promise<Map<string, FieldChange[]>> {
    const due = [...this.#sightings].flatMap(([key, { decided, wanted, isInFlight }]) => {
      const { ids: [id] = [], hold } = decided.job.entry;
      const isSettled = isInFlight || standIn.effects.get(key)?.isCreated || (this.#manner.audits && !hold);
      return id === undefined || isSettled || decided.goal.is !== 'present' ? [] : [{ key, id, wanted }];
    });
    const names = new Set(due.flatMap(({ wanted }) => Object.keys(wanted)));
    const records = await standIn.read(
      due.map(({ id }) => id),
      [...names],
    );
    return new Map(due.map(({ key, id, wanted }) => [key, changesTo(destination, wanted, records.get(id))]));
  }
}
