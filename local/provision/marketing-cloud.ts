import { readSavedSchemas } from '../../shared/config/saved-schemas.ts';
import {
  fold,
  isAllSubscribers,
  named,
  SCRIBE_NAME_FIELD,
} from '../../shared/connectors/marketing-cloud/columns.ts';
import {
  savedListsOf,
  savedSubscriberOf,
  savedTableNamed,
  savedTables,
} from '../../shared/connectors/marketing-cloud/saved-schemas.ts';
import {
  marketingCloudConnection,
  marketingCloudTo,
} from '../../shared/connectors/marketing-cloud/settings.ts';
import type { Schemas } from '../../shared/engine/connector.ts';
import type { Config, Connection, Sync } from '../../shared/engine/settings.ts';
import type { ScalarKind } from '../../shared/mapping/shape.ts';
import type { ColumnDefinition } from '../simulators/marketing-cloud/columns.ts';
import type { ListDefinition } from '../simulators/marketing-cloud/lists.ts';
import { LIST_CLASSIFICATIONS } from '../simulators/marketing-cloud/message-schema.ts';
import type { MarketingCloudOptions } from '../simulators/marketing-cloud/simulator.ts';
import type { AttributeDefinition } from '../simulators/marketing-cloud/subscribers.ts';
import type { TableDefinition } from '../simulators/marketing-cloud/table.ts';
import { type Read, readsFrom } from './marketing-cloud-reads.ts';
import { writtenKinds } from './written-kinds.ts';

const COLUMNS: Readonly<Record<ScalarKind, Omit<ColumnDefinition, 'name'>>> = {
  text: { type: 'Text', maxLength: 254 },
  number: { type: 'Decimal', maxLength: 18, scale: 2 },
  boolean: { type: 'Boolean' },
  date: { type: 'Date' },
  datetime: { type: 'Date' },
};
const ATTRIBUTE_TYPES: Readonly<Record<string, AttributeDefinition['type']>> = {
  Decimal: 'number',
  Date: 'date',
  Boolean: 'boolean',
};
/** Fields that are neither columns nor attributes. */
const NOT_COLUMNS = [SCRIBE_NAME_FIELD].map(fold);
const NOT_ATTRIBUTES = ['SubscriberKey', 'EmailAddress', 'Status', 'EmailTypePreference', 'ListID'].map(fold);
const READ_ONLY = ['ID', 'Client', 'PartnerKey', 'CreatedDate', 'UnsubscribedDate'].map(fold);

/** What a simulated account must have for this config. What has a saved schema follows that exactly. */
export function accountFor(config: Config, connection: Connection): MarketingCloudOptions {
  const { subscriberPrimaryKey, accountId } = marketingCloudConnection.parse(connection);
  const saved = readSavedSchemas(config, connection.name);
  const syncs = Object.values(config.syncs).filter(({ to }) => to.connection === connection.name);
  const reads = readsFrom(config, connection.name);
  return {
    subscriberPrimaryKey,
    accountId,
    attributes: attributesFor(config, syncs, reads, saved),
    lists: listsFor(syncs, saved),
    tables: [...savedTables(saved), ...tablesFor(config, syncs, reads, saved)],
  };
}

function uniqueByName<Item extends { readonly name: string }>(items: readonly Item[]): Item[] {
  return items.filter((item) => named(items, item.name) === item);
}

function columnsOf(config: Config, sync: Sync, except: readonly string[]): ColumnDefinition[] {
  return Object.entries(writtenKinds(config, sync))
    .filter(([name]) => !except.includes(fold(name)))
    .map(([name, kind = 'text']) => ({ name, ...COLUMNS[kind] }));
}

function columnsRead({ fields, key }: Read): ColumnDefinition[] {
  return Object.entries(fields).map(([name, kind = 'text']) => ({
    name,
    ...COLUMNS[kind],
    primaryKey: key.includes(name),
  }));
}

/** A table has a primary key if a sync names one. */
function tablesFor(
  config: Config,
  syncs: readonly Sync[],
  reads: readonly Read[],
  saved: Schemas,
): TableDefinition[] {
  const wanted = syncs.flatMap((sync) => {
    const { dataExtension, template, key } = marketingCloudTo.parse(sync.to);
    const name = template ?? dataExtension;
    if (name === undefined || savedTableNamed(saved, name)) return [];
    const columns = columnsOf(config, sync, NOT_COLUMNS);
    const keys = key
      ? [{ ...(named(columns, key) ?? { name: key, ...COLUMNS.text }), primaryKey: true }]
      : [];
    return [{ name, fields: [...keys, ...columns] }];
  });
  for (const read of reads)
    if (read.table && !savedTableNamed(saved, read.table))
      wanted.push({ name: read.table, fields: columnsRead(read) });
  return uniqueByName(wanted).map(({ name }) => ({
    name,
    fields: uniqueByName(wanted.flatMap((one) => (fold(one.name) === fold(name) ? one.fields : []))),
  }));
}

function attributesFor(
  config: Config,
  syncs: readonly Sync[],
  reads: readonly Read[],
  saved: Schemas,
): AttributeDefinition[] {
  const mapped = syncs
    .filter(({ to }) => to.object === 'Subscriber' || to.object === 'ListSubscriber')
    .flatMap((sync) => columnsOf(config, sync, NOT_ATTRIBUTES));
  const read = reads.filter(({ object }) => object === 'Subscriber').flatMap(columnsRead);
  mapped.push(...read.filter(({ name }) => ![...NOT_ATTRIBUTES, ...READ_ONLY].includes(fold(name))));
  const columns: readonly ColumnDefinition[] = savedSubscriberOf(saved)?.attributes ?? uniqueByName(mapped);
  return columns.map(({ name, type = 'Text', maxLength, required }) => ({
    name,
    type: ATTRIBUTE_TYPES[type] ?? 'text',
    maxLength: type === 'Text' ? maxLength : undefined,
    required,
  }));
}

function listsFor(syncs: readonly Sync[], saved: Schemas): ListDefinition[] {
  const lists = savedListsOf(saved)?.filter((list) => !isAllSubscribers(list));
  if (lists) {
    return lists.map((list) => ({
      ...list,
      classification: LIST_CLASSIFICATIONS.find((one) => one === list.classification),
    }));
  }
  const wanted = syncs.flatMap(({ to }) => marketingCloudTo.parse(to).list ?? []);
  return uniqueByName(
    wanted.map((list) => (typeof list === 'number' ? { id: list, name: `List ${list}` } : { name: list })),
  );
}
