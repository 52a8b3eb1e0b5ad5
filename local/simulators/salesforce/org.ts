import type { Clock } from '../../clock.ts';
import { ChangeFeed } from './change-feed.ts';
import type { RecordError } from './errors.ts';
import { type Field, formatDatetime, type ProvidedObject, type Row, type Values } from './schema.ts';
import { defaultSwitches } from './switches.ts';
import { Table, type User } from './table.ts';

export type Operation = 'create' | 'update' | 'upsert' | 'delete';

export interface LoggedWrite {
  /** What happened to the row: an upsert shows as a create or an update. */
  readonly operation: Exclude<Operation, 'upsert'> | 'merge';
  readonly object: string;
  readonly id: string;
  /** The fields that were sent, changed or not. */
  readonly fields: readonly string[];
  readonly user: User;
  /** The losers of a merge, whose winner is `id`. They and the moved children get no entry of their own. */
  readonly mergedIds?: readonly string[];
}

export interface TriggerChunk {
  readonly object: string;
  readonly operation: Operation | 'merge';
  /** As they would be saved. A new record's Id is null. A merge shows its winner. */
  readonly records: readonly Readonly<Values>[];
  /** The losers of a merge. */
  readonly mergedIds?: readonly string[];
  /** Records that earlier chunks of this call showed the trigger: for limits that span a Composite call. */
  readonly earlierInCall: number;
}

/** Gives one error for the whole chunk, or an error or undefined for each record. */
export type Trigger = (chunk: TriggerChunk) => RecordError | (RecordError | undefined)[] | undefined;

export interface DuplicateRule {
  readonly object: string;
  /** Two records are duplicates when all of these are filled and equal. */
  readonly fields: readonly string[];
  readonly action: 'alert' | 'block';
}

const RECYCLE_BIN_MS = 15 * 86_400_000;

function cascades(parent: Table, child: Table, lookup: Field): boolean {
  // An account takes its contacts along, although the lookup is optional: only the parent's describe says so.
  const relationship = parent.schema.childRelationships.find(
    ({ childSObject, field }) => childSObject === child.name && field === lookup.name,
  );
  return lookup.cascadeDelete || Boolean(relationship?.cascadeDelete);
}

/** An org's data and automation, with no knowledge of HTTP. */
export class Org {
  readonly switches = defaultSwitches();
  /** Writes that took effect, oldest first. */
  readonly log: LoggedWrite[] = [];
  readonly changeFeed: ChangeFeed = new ChangeFeed(this);
  logging = true;
  trigger: Trigger | undefined;
  /** A trigger or flow that changes fields as a record is saved, by anyone. It gives the new values. */
  beforeSave: ((object: string, record: Readonly<Values>) => Values | undefined) | undefined;
  /** Records that sharing keeps out of the service user's queries and retrieves. */
  readonly unshared = new Set<string>();
  /** How far the org's clock is ahead of everyone else's. */
  clockAheadMs = 0;
  duplicateRule: DuplicateRule | undefined;
  /** The owner that assignment rules give an Account, Case or Lead. Unset, the org has no such rules. */
  assignmentOwnerId: string | undefined;

  readonly clock: Clock;
  readonly userIds: Readonly<Record<User, string>>;
  readonly #tables: readonly Table[];
  readonly #binnedAt = new Map<string, number>();
  /** By the id of a row in the bin: what puts back the rows that its deletion changed. */
  readonly #mends = new Map<string, ((user: User) => void)[]>();
  #undoSteps: (() => void)[] | undefined;
  #stamp = { second: 0, text: '' };

  constructor(clock: Clock, objects: readonly ProvidedObject[]) {
    this.clock = clock;
    this.#tables = objects.map((object) => new Table(object));
    this.userIds = { service: this.#addUser('service'), ordinary: this.#addUser('ordinary') };
  }

  now(): number {
    return this.clock.now() + this.clockAheadMs;
  }

  isShared(row: Row, user: User): boolean {
    return user !== 'service' || !this.unshared.has(row.Id);
  }

  table(name: string): Table | undefined {
    const lowerCase = name.toLowerCase();
    return this.#tables.find((table) => table.name.toLowerCase() === lowerCase);
  }

  tableOfId(id: string): Table | undefined {
    return this.#tables.find(({ schema }) => schema.keyPrefix === id.slice(0, 3));
  }

  /** Undoes `work` if it throws, or if `keep` rejects its result. Transactions nest. */
  transaction<Result>(work: () => Result, keep: (result: Result) => boolean): Result {
    const outer = this.#undoSteps;
    const steps = outer ?? [];
    const savepoint = { steps: steps.length, log: this.log.length };
    let kept = false;
    this.#undoSteps = steps;
    try {
      const result = work();
      kept = keep(result);
      return result;
    } finally {
      this.#undoSteps = outer;
      if (!kept) {
        for (const undo of steps.splice(savepoint.steps).reverse()) undo();
        this.log.length = savepoint.log;
      }
    }
  }

  /** Saves values that have been checked, with the audit fields. An Id of null makes a new row. */
  store(table: Table, values: Readonly<Values>, user: User): Row {
    const now = this.#timestamp();
    const row: Values & { Id: string } = { ...values, Id: String(values.Id ?? table.nextId()) };
    row.CreatedDate ??= now;
    row.CreatedById ??= this.userIds[user];
    row.LastModifiedDate = now;
    row.LastModifiedById = this.userIds[user];
    row.SystemModstamp = now;
    const old = table.rows.get(row.Id);
    this.#undoSteps?.push(() => table.put(row.Id, old));
    table.put(row.Id, row);
    this.changeFeed.note({ table, id: row.Id, old, user });
    return row;
  }

  noteWrite(write: LoggedWrite): void {
    if (this.logging) this.log.push(write);
  }

  /** Moves a row to the recycle bin, with its details. Plain lookups to it are cleared. */
  discard(table: Table, row: Row, user: User): void {
    this.#moveToBin(table, row, user);
    this.noteWrite({ operation: 'delete', object: table.name, id: row.Id, fields: [], user });
    const mends = Array.from(this.#children(table, row.Id), ({ childTable, lookup, child }) => {
      if (cascades(table, childTable, lookup)) this.discard(childTable, child, user);
      else this.store(childTable, { ...child, [lookup.name]: null }, user);
      return (by: User) => {
        const now = childTable.rows.get(child.Id);
        if (now?.IsDeleted && now[lookup.name] === row.Id) this.restore(childTable, now, by);
        else if (now && !now.IsDeleted && now[lookup.name] === null)
          this.store(childTable, { ...now, [lookup.name]: row.Id }, by);
      };
    });
    this.#mends.set(row.Id, mends);
  }

  /** Takes a row out of the bin, with its details. Lookups to it return, unless they were filled since. */
  restore(table: Table, row: Row, user: User): void {
    this.store(
      table,
      { ...row, IsDeleted: false, ...('MasterRecordId' in row && { MasterRecordId: null }) },
      user,
    );
    this.#binnedAt.delete(row.Id);
    for (const mend of this.#mends.get(row.Id) ?? []) mend(user);
    this.#mends.delete(row.Id);
  }

  /** Moves the loser of a merge to the recycle bin and its children to the winner. Gives the children's ids. */
  absorb(table: Table, loser: Row, winnerId: string, user: User): string[] {
    this.#moveToBin(table, 'MasterRecordId' in loser ? { ...loser, MasterRecordId: winnerId } : loser, user);
    return Array.from(this.#children(table, loser.Id), ({ childTable, lookup, child }) => {
      const parentId = child.Id === winnerId ? null : winnerId;
      return this.store(childTable, { ...child, [lookup.name]: parentId }, user).Id;
    });
  }

  /** Removes a row for good, as emptying the recycle bin does. */
  purge(id: string): void {
    this.tableOfId(id)?.put(id, undefined);
    this.#binnedAt.delete(id);
    this.#mends.delete(id);
  }

  purgeExpired(): void {
    for (const [id, binnedAt] of this.#binnedAt) {
      if (binnedAt > this.clock.now() - RECYCLE_BIN_MS) return;
      this.purge(id);
    }
  }

  #moveToBin(table: Table, row: Row, user: User): void {
    this.store(table, { ...row, IsDeleted: true }, user);
    this.#binnedAt.set(row.Id, this.clock.now());
    this.#undoSteps?.push(() => this.#binnedAt.delete(row.Id));
  }

  /** Each child is read as its turn comes, since the caller's work on one may change the next. */
  *#children(parent: Table, parentId: string) {
    for (const childTable of this.#tables) {
      const lookups = childTable.schema.fields.filter(
        ({ createable, referenceTo }) => createable && referenceTo.includes(parent.name),
      );
      for (const lookup of lookups) {
        for (const { Id } of childTable.find(lookup, parentId)) {
          const child = childTable.rows.get(Id);
          if (child && !child.IsDeleted) yield { childTable, lookup, child };
        }
      }
    }
  }

  /** Rows of the same second share one string. */
  #timestamp(): string {
    const second = Math.floor(this.now() / 1000);
    if (second !== this.#stamp.second) this.#stamp = { second, text: formatDatetime(second * 1000) };
    return this.#stamp.text;
  }

  #addUser(user: User): string {
    const users = this.table('User');
    if (!users) throw new Error('An org needs a User object.');
    const Id = users.nextId();
    users.put(Id, { ...users.defaults, Id, Username: `${user}@example.com`, LastName: user, Name: user });
    return Id;
  }
}
