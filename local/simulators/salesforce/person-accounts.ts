import { RecordRefusal } from './errors.ts';
import { isPersonType, recordTypeOf } from './record-types.ts';
import type { Values } from './schema.ts';
import type { Table } from './table.ts';

export function isPersonField(name: string): boolean {
  return /^(LastName|FirstName|Salutation|Person\w+(?<!__c)|\w+__pc)$/i.test(name);
}

function isPerson(table: Table, row: Values, sent: Values): boolean {
  const old = table.rows.get(String(row.Id));
  if (old && (sent.RecordTypeId ?? old.RecordTypeId) === old.RecordTypeId)
    return old.IsPersonAccount === true;
  if (!row.RecordTypeId) return Boolean(row.IsPersonAccount || row.LastName || row.FirstName);
  return isPersonType(recordTypeOf(table, row.RecordTypeId)) ?? Boolean(row.LastName);
}

function switchKind(table: Table, row: Values, sent: Values): void {
  if (Object.keys(sent).length > 1) {
    const message = 'A change between a business and a person account cannot change any other field.';
    throw new RecordRefusal('INVALID_PERSON_ACCOUNT_OPERATION', message);
  }
  for (const name of Object.keys(row).filter(isPersonField)) row[name] = table.defaults[name] ?? null;
  if (row.IsPersonAccount) row.LastName = row.Name ?? null;
}

/** Sets IsPersonAccount, and refuses the fields of the other kind of account. */
export function settleAccountKind(table: Table, row: Values, sent: Values): void {
  const wasPerson = row.IsPersonAccount;
  row.IsPersonAccount = isPerson(table, row, sent);
  if (row.Id !== null && row.IsPersonAccount !== wasPerson) switchKind(table, row, sent);
  const isForeign = (name: string) =>
    row.IsPersonAccount
      ? name === 'Name' || (name === 'ParentId' && sent[name])
      : isPersonField(name) && sent[name];
  const foreign = Object.keys(sent).filter(isForeign);
  if (foreign.length === 0) return;
  const message = `Unable to create/update fields: ${foreign.join(', ')}.`;
  throw new RecordRefusal('INVALID_FIELD_FOR_INSERT_UPDATE', message, foreign);
}
