import { randomUUID } from 'node:crypto';
import { ACCOUNT, REGION } from '../../aws/account.ts';
import type { Org } from './org.ts';
import { isPersonField } from './person-accounts.ts';
import type { Field, Row, Value } from './schema.ts';
import type { Table, User } from './table.ts';

export interface Relay {
  /** The partner event source's name. */
  readonly source: string;
  emit(envelope: string): void;
}

interface Touched {
  readonly table: Table;
  readonly id: string;
  readonly old: Row | undefined;
  readonly user: User;
}

interface Change {
  readonly entityName: string;
  readonly changeType: string;
  readonly user: User;
  /** By the name that `changedFields` gives. */
  readonly values: readonly (readonly [string, Value])[];
}

const NEVER_SENT = new Set(['Id', 'IsDeleted', 'SystemModstamp', 'MasterRecordId']);
const MOST_IDS = 1000;

function eventName({ name, compoundFieldName }: Field): string {
  if (!compoundFieldName) return name;
  return `${compoundFieldName}.${name.replace(/^(Billing|Shipping|Mailing|Other)/, '')}`;
}

function isSent({ name, calculated, compoundFieldName }: Field, table: Table, row: Row): boolean {
  const isDerivedName = name === 'Name' && row.LastName;
  const isOnContact = table.name === 'Account' && isPersonField(name) && compoundFieldName !== 'Name';
  return !(NEVER_SENT.has(name) || calculated || isDerivedName || isOnContact);
}

function changeOf({ table, id, old, user }: Touched): Change[] {
  const row = table.rows.get(id);
  const before = old?.IsDeleted ? undefined : old;
  const base = { entityName: table.name, user };
  if (!row || row.IsDeleted) return before ? [{ ...base, changeType: 'DELETE', values: [] }] : [];
  if (row === old) return [];
  const isNews = ({ name }: Field) =>
    name === 'LastModifiedDate' || (row[name] ?? null) !== (before?.[name] ?? null);
  const values = table.schema.fields
    .filter((field) => isNews(field) && isSent(field, table, row))
    .map((field) => [eventName(field), row[field.name] ?? null] as const);
  const otherwise = old ? 'UNDELETE' : 'CREATE';
  return [{ ...base, changeType: before ? 'UPDATE' : otherwise, values }];
}

function bodyOf(values: Change['values']): Record<string, unknown> {
  const body: Record<string, unknown> = {};
  for (const [path, stored] of values) {
    const [name = '', part] = path.split('.');
    const value = typeof stored === 'string' ? stored.replace(/(?<=:\d\d\.000)\+0000$/, 'Z') : stored;
    body[name] = part ? Object.assign({}, body[name], { [part]: value }) : value;
  }
  return body;
}

/** Change Data Capture through Event Relay. All that is saved with no `await` between is one transaction. */
export class ChangeFeed {
  /** Unset, the org publishes nothing. */
  relay: Relay | undefined;
  /** Events come as gaps, with a header alone. */
  hasGaps = false;
  /** A transaction's further changes come as one overflow event an object. */
  overflowsAfter = 100_000;

  readonly #org: Org;
  readonly #touched = new Map<string, Touched>();

  constructor(org: Org) {
    this.#org = org;
  }

  note(touched: Touched): void {
    if (!this.relay || this.#touched.has(touched.id)) return;
    if (this.#touched.size === 0) queueMicrotask(() => this.#commit());
    this.#touched.set(touched.id, touched);
  }

  #commit(): void {
    const changes = [...this.#touched.values()].flatMap((touched) =>
      changeOf(touched).map((change) => ({ id: touched.id, change })),
    );
    this.#touched.clear();
    const overflows = changes.splice(this.overflowsAfter).map(({ change }) => ({
      id: '000000000000000AAA',
      change: { ...change, changeType: 'GAP_OVERFLOW', values: [] },
    }));
    const asGap = (change: Change) => ({ ...change, changeType: `GAP_${change.changeType}`, values: [] });
    const sent = this.hasGaps ? changes.map(({ id, change }) => ({ id, change: asGap(change) })) : changes;
    const transactionKey = randomUUID();
    let sequenceNumber = 0;
    for (const alike of Map.groupBy([...sent, ...overflows], ({ change }) =>
      JSON.stringify(change),
    ).values()) {
      const ids = [...new Set(alike.map(({ id }) => id))];
      while (alike[0] && ids.length > 0) {
        const recordIds = ids.splice(0, MOST_IDS);
        this.#publish(alike[0].change, { recordIds, transactionKey, sequenceNumber: ++sequenceNumber });
      }
    }
  }

  #publish({ entityName, changeType, user, values }: Change, more: object): void {
    const now = this.#org.now();
    const ChangeEventHeader = {
      entityName,
      changeType,
      changedFields: changeType === 'UPDATE' ? values.map(([name]) => name) : [],
      changeOrigin: user === 'service' ? 'com/salesforce/api/rest/67.0' : '',
      commitTimestamp: now,
      commitNumber: now * 1_000_000,
      commitUser: this.#org.userIds[user],
      ...more,
    };
    const envelope = {
      version: '0',
      id: randomUUID(),
      'detail-type': `${entityName.replace(/__c$/, '__')}ChangeEvent`,
      source: this.relay?.source,
      account: ACCOUNT,
      time: `${new Date(now).toISOString().slice(0, 19)}Z`,
      region: REGION,
      resources: [],
      detail: { payload: { ...bodyOf(values), ChangeEventHeader }, schemaId: 'simulated', id: randomUUID() },
    };
    this.relay?.emit(JSON.stringify(envelope));
  }
}
