import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import type { Call, Operation, Saved } from './call.ts';
import type { ColumnDefinition } from './columns.ts';
import { booleanOf, childOf, childrenOf, choiceOf, numberOf, pairsOf, textOf } from './elements.ts';
import { FIELD_TYPES } from './message-schema.ts';
import { ObjectRefusal } from './refusals.ts';
import { saveRow } from './save-row.ts';
import { invalidTable, type Table, type TableDefinition } from './table.ts';

function readColumn(field: XmlElement, old?: ColumnDefinition): ColumnDefinition {
  return {
    name: textOf(field, 'Name') ?? '',
    type: choiceOf(field, 'FieldType', FIELD_TYPES) ?? old?.type,
    maxLength: numberOf(field, 'MaxLength') ?? old?.maxLength,
    scale: numberOf(field, 'Scale') ?? old?.scale,
    primaryKey: booleanOf(field, 'IsPrimaryKey') ?? old?.primaryKey,
    required: booleanOf(field, 'IsRequired') ?? old?.required,
    defaultValue: textOf(field, 'DefaultValue') ?? old?.defaultValue,
  };
}

function readTable(object: XmlElement, fields: readonly XmlElement[]): TableDefinition {
  const sendable = {
    field: textOf(childOf(object, 'SendableDataExtensionField'), 'Name') ?? '',
    subscriberField: textOf(childOf(object, 'SendableSubscriberField'), 'Name') ?? '',
  };
  return {
    name: textOf(object, 'Name') ?? '',
    customerKey: textOf(object, 'CustomerKey'),
    description: textOf(object, 'Description'),
    categoryId: numberOf(object, 'CategoryID'),
    sendable: booleanOf(object, 'IsSendable') ? sendable : undefined,
    fields: fields.map((field) => readColumn(field)),
  };
}

function changeColumns(table: Table, fields: readonly XmlElement[]): void {
  const columns: ColumnDefinition[] = [...table.columns];
  for (const field of fields) {
    const old = table.column(textOf(field, 'Name') ?? '');
    const column = readColumn(field, old);
    if (Boolean(column.primaryKey) !== Boolean(old?.primaryKey))
      throw invalidTable('its primary key cannot change');
    if (old && (column.type !== old.type || (column.maxLength ?? Infinity) < (old.maxLength ?? Infinity)))
      throw invalidTable(`${old.name} cannot change its type or shrink`);
    columns[old?.ordinal ?? columns.length] = column;
  }
  table.setColumns(columns);
}

function tableNamedBy({ tables }: BusinessUnit, object: XmlElement): Table | undefined {
  const key = textOf(object, 'CustomerKey');
  return key ? tables.withKey(key) : tables.withName(textOf(object, 'Name') ?? '');
}

export function writeTable(_call: Call, unit: BusinessUnit, operation: Operation, object: XmlElement): Saved {
  const objectId = textOf(object, 'ObjectID');
  if (!objectId && !textOf(object, 'CustomerKey') && !textOf(object, 'Name'))
    throw new ObjectRefusal(310001, 'An ObjectID, CustomerKey or Name is required');
  if (objectId && operation === 'create') throw new ObjectRefusal(310005, 'ObjectID cannot be given on add');
  const fields = childrenOf(childOf(object, 'Fields'), 'Field');
  const saved = (done: Saved['operation'], table: Table): Saved => ({
    operation: done,
    object: 'DataExtension',
    key: table.name,
    fields: fields.map((field) => textOf(field, 'Name') ?? ''),
    objectId: table.objectId,
  });
  const table = objectId
    ? unit.tables.all.values().find((one) => one.objectId === objectId)
    : tableNamedBy(unit, object);
  if (operation === 'create' || (operation === 'upsert' && !table))
    return saved('create', unit.tables.add(readTable(object, fields)));
  if (!table)
    throw new ObjectRefusal(operation === 'delete' ? 310002 : 310004, 'The data extension was not found');
  if (operation === 'delete') unit.tables.delete(table);
  else changeColumns(table, fields);
  return saved(operation === 'delete' ? operation : 'update', table);
}

export function writeRow(call: Call, unit: BusinessUnit, operation: Operation, object: XmlElement): Saved {
  const table = tableNamedBy(unit, object);
  if (!table) throw new ObjectRefusal(70003, 'The data extension key is not valid');
  call.lock(table);
  const keys = operation === 'create' ? [] : pairsOf(childOf(object, 'Keys'), 'Key');
  const properties = operation === 'delete' ? [] : pairsOf(childOf(object, 'Properties'), 'Property');
  const pairs = [...properties, ...keys];
  return {
    ...saveRow(table, operation, pairs, call.account.switches),
    object: `DataExtensionObject[${table.name}]`,
    fields: pairs.map(([name]) => name),
  };
}
