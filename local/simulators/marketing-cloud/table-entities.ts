import { textElement, type XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import { cellText } from './columns.ts';
import { nil, wrap } from './elements.ts';
import { type Entity, entity, property, selection } from './entity.ts';
import { type Kind, readFilter } from './filter.ts';
import { RetrieveRefusal } from './refusals.ts';
import { type Column, cellOf, type Row, type Table } from './table.ts';

const scope = 'data_extensions_read';

const KINDS: Readonly<Record<string, Kind>> = {
  Number: 'Int32',
  Decimal: 'Double',
  Date: 'DateTime',
  Boolean: 'Boolean',
};

const kindOf = ({ type = 'Text' }: Column): Kind => KINDS[type] ?? 'String';

/** `Subscriber Key` reads back under another name, which a Create does not take. */
function subscriberFieldXml({ sendable }: Table, names: readonly string[]): string {
  if (!sendable || !names.includes('SendableSubscriberField.Name')) return '';
  const name = sendable.subscriberField === 'Subscriber Key' ? '_SubscriberKey' : sendable.subscriberField;
  return wrap('SendableSubscriberField', textElement('Name', name));
}

export function tableEntity(unit: BusinessUnit): Entity {
  const { tables } = unit;
  return entity<Table>(unit, {
    type: 'DataExtension',
    scope,
    unretrievable: ['Fields'],
    properties: [
      property('CreatedDate', 'DateTime', (one) => one.createdAt),
      property('ModifiedDate', 'DateTime', (one) => one.modifiedAt),
      property('ObjectID', 'String', (one) => one.objectId),
      property('CustomerKey', 'String', (one) => one.customerKey),
      property('Name', 'String', (one) => one.name),
      property('Description', 'String', (one) => one.description),
      property('IsSendable', 'Boolean', (one) => one.sendable !== undefined),
      property('IsTestable', 'Boolean', () => false),
      property('SendableDataExtensionField.Name', 'String', (one) => one.sendable?.field),
      { ...property('SendableSubscriberField.Name', 'String', () => null), xml: subscriberFieldXml },
      property('CategoryID', 'Int32', (one) => one.categoryId),
    ],
    candidates({ valuesOf }) {
      const [keys, names] = ['CustomerKey', 'Name'].map(valuesOf);
      if (keys) return tables.byKey.getAll(keys);
      return names ? tables.byName.getAll(names) : tables.all;
    },
  });
}

export function columnEntity(unit: BusinessUnit): Entity {
  return entity<Column & { table: Table }>(unit, {
    type: 'DataExtensionField',
    scope,
    properties: [
      property('ObjectID', 'String', (one) => one.objectId),
      property('CustomerKey', 'String', (one) => `[${one.table.customerKey}].[${one.name}]`),
      property('Name', 'String', (one) => one.name),
      property('Scale', 'Int32', (one) => one.scale ?? 0),
      property('DefaultValue', 'String', (one) => one.defaultValue ?? ''),
      property('MaxLength', 'Int32', (one) => one.maxLength),
      property('IsRequired', 'Boolean', (one) => one.required ?? false),
      property('Ordinal', 'Int32', (one) => one.ordinal),
      property('IsPrimaryKey', 'Boolean', (one) => one.primaryKey ?? false),
      property('FieldType', 'String', (one) => one.type),
      property('DataExtension.CustomerKey', 'String', (one) => one.table.customerKey),
    ],
    candidates({ valuesOf }) {
      const keys = valuesOf('DataExtension.CustomerKey');
      const tables = keys ? unit.tables.byKey.getAll(keys) : unit.tables.all;
      // The service does not give columns in their order.
      return tables
        .values()
        .flatMap((table) => table.columns.map((column) => ({ ...column, table })).reverse());
    },
  });
}

export function rowEntity({ account: { switches } }: BusinessUnit, table: Table): Entity {
  const head = nil('PartnerKey') + nil('ObjectID') + textElement('Type', 'DataExtensionObject');

  function columnNamed(name: string): Column {
    const column = table.column(name);
    if (!column) throw new RetrieveRefusal(`Invalid column name '${name}'.`);
    return column;
  }

  function filtered(name: string) {
    const column = columnNamed(name);
    return property<Row>(column.name, kindOf(column), (row) => cellOf(row, column));
  }

  function cellXml(row: Row, column: Column): string {
    const text = cellText(column, cellOf(row, column), switches);
    const empty = text === null && switches.nullReadsAsNil ? nil('Value') : '<Value />';
    return wrap('Property', textElement('Name', column.name) + (text ? textElement('Value', text) : empty));
  }

  function select(names: readonly string[], part: XmlElement | undefined) {
    const columns = names.map(columnNamed);
    const filter = readFilter(part, { switches, isForRows: true, property: filtered });
    const indexed = table.columns.find(
      (column) => ['String', 'Int32'].includes(kindOf(column)) && filter.valuesOf(column.name),
    );
    const candidates = indexed ? table.rowsWith(indexed, filter.valuesOf(indexed.name) ?? []) : table.rows;
    const xmlOf = (row: Row) => {
      const cells = columns.map((column) => cellXml(row, column));
      return wrap('Results', head + wrap('Properties', cells.join('')), 'DataExtensionObject');
    };
    return selection(candidates, filter, xmlOf, switches);
  }
  return { scope, properties: [], unretrievable: [], select };
}
