import type { Operation } from './call.ts';
import { isTooLong, parseCell } from './columns.ts';
import type { Pair } from './elements.ts';
import { type ColumnError, RowRefusal } from './refusals.ts';
import type { Switches } from './switches.ts';
import type { Column, Row, Table } from './table.ts';

function columnError(
  { name, primaryKey = false }: Pick<Column, 'name' | 'primaryKey'>,
  code: number,
  message: string,
) {
  return { name, code, message, isKey: primaryKey };
}

function refuseFor(errors: readonly ColumnError[]): void {
  if (errors.length === 0) return;
  throw new RowRefusal(errors.map(({ name, message }) => `${name}: ${message}`).join(' '), errors);
}

/** The row has a hole for each column that was not sent. */
function readRow(table: Table, pairs: readonly Pair[], switches: Switches): Row {
  const row: Row = [];
  const errors: ColumnError[] = [];
  for (const [name, text] of pairs) {
    const column = table.column(name);
    if (!column) {
      if (switches.unknownColumnFails) errors.push(columnError({ name }, 70000, 'There is no such field.'));
      continue;
    }
    const cell = text === null ? null : parseCell(column, text, switches);
    if (column.required && !text)
      errors.push(columnError(column, text === null ? 70001 : 70004, 'A value is required.'));
    else if (text && isTooLong(column, text, switches))
      errors.push(columnError(column, 70002, 'The value is too long.'));
    else if (cell === undefined) errors.push(columnError(column, 70000, `Not a valid ${column.type}.`));
    else row[column.ordinal] = cell;
  }
  refuseFor(errors);
  return row;
}

function requireColumns(columns: readonly Column[], row: Row): void {
  const missing = columns.filter(({ ordinal }) => row[ordinal] === undefined);
  refuseFor(missing.map((column) => columnError(column, 70001, 'A value is required.')));
}

function withDefaults(table: Table, sent: Row, switches: Switches): Row {
  return table.columns.map((column) => {
    const cell = sent[column.ordinal];
    if (cell !== undefined) return cell;
    return column.defaultValue ? (parseCell(column, column.defaultValue, switches) ?? null) : null;
  });
}

/** Gives what was done, and the row's key values. */
export function saveRow(table: Table, operation: Operation, pairs: readonly Pair[], switches: Switches) {
  const { keyColumns, columns, name } = table;
  if (keyColumns.length === 0 && operation !== 'create')
    throw new RowRefusal(`${name} has no primary key, so its rows can only be added.`);
  const sent = readRow(table, pairs, switches);
  requireColumns(keyColumns, sent);
  const key = keyColumns.map(({ ordinal }) => sent[ordinal]).join('|');
  const stored = table.match(sent);
  if (stored && operation === 'create')
    throw new RowRefusal(`Violation of PRIMARY KEY constraint. The duplicate key value is (${key}).`);
  if (!stored && (operation === 'update' || (operation === 'delete' && switches.deletingMissingRowFails)))
    throw new RowRefusal('Concurrency violation: the command affected 0 of the expected 1 records.');
  if (operation === 'delete') {
    if (stored) table.delete(stored);
    return { operation, key };
  }
  if (!stored || (operation === 'upsert' && switches.upsertNeedsRequiredColumns))
    requireColumns(
      columns.filter(({ required, defaultValue }) => required && !defaultValue),
      sent,
    );
  if (stored) table.change(stored, sent);
  else table.add(withDefaults(table, sent, switches));
  return { operation: stored ? 'update' : 'create', key } as const;
}
