import { RecordRefusal } from './errors.ts';
import { settleAccountKind } from './person-accounts.ts';
import { fillRecordType } from './record-types.ts';
import type { Field, Values } from './schema.ts';
import type { Table } from './table.ts';

type Choice = Field['picklistValues'][number];

/** `validFor` is a bitmap over the controlling field's values, leftmost bit first. */
function isValidFor({ validFor }: Choice, countryIndex: number): boolean {
  if (!validFor) return true;
  const byte = Buffer.from(validFor, 'base64')[countryIndex >> 3] ?? 0;
  return countryIndex >= 0 && (byte & (0x80 >> (countryIndex & 7))) !== 0;
}

/** Fills a code from its text, or the text from its code, whichever was sent. */
function pairCodeWithText(code: Field, choices: readonly Choice[], row: Values, sent: Values): void {
  const textName = code.name.slice(0, -'Code'.length);
  const byText = textName in sent && !(code.name in sent);
  const given = byText ? row[textName] : row[code.name];
  const choice = choices.find(({ label, value }) => given === (byText ? label : value));
  if (given && !choice) {
    const message = "There's a problem with this value. Please select one from the list of valid values.";
    throw new RecordRefusal('FIELD_INTEGRITY_EXCEPTION', message, [textName]);
  }
  row[code.name] = choice?.value ?? null;
  row[textName] = choice?.label ?? null;
}

function fillStateAndCountry(table: Table, countryCode: Field, row: Values, sent: Values): void {
  const prefix = countryCode.name.slice(0, -'CountryCode'.length);
  const wasSent = (part: string) => prefix + part in sent || `${prefix}${part}Code` in sent;
  if (!wasSent('Country') && !wasSent('State')) return;
  pairCodeWithText(countryCode, countryCode.picklistValues, row, sent);
  const stateCode = table.field(`${prefix}StateCode`);
  if (!stateCode) return;
  const countryIndex = countryCode.picklistValues.findIndex(({ value }) => value === row[countryCode.name]);
  if (countryIndex < 0 && !wasSent('State')) row[stateCode.name] = null;
  const states = stateCode.picklistValues.filter((state) => isValidFor(state, countryIndex));
  pairCodeWithText(stateCode, states, row, sent);
}

function fillName(table: Table, row: Values): void {
  if (!('LastName' in row && 'Name' in row)) return;
  if ('IsPersonAccount' in row ? !row.IsPersonAccount : table.field('Name')?.createable) return;
  row.Name = [row.FirstName, row.LastName].filter(Boolean).join(' ');
}

/** Sets what Salesforce works out from other fields: the record type, a person's Name, and state and country picklists. */
export function fillDerivedFields(table: Table, row: Values, sent: Values): void {
  if ('IsPersonAccount' in row) settleAccountKind(table, row, sent);
  fillRecordType(table, row);
  fillName(table, row);
  for (const countryCode of table.countryCodeFields) fillStateAndCountry(table, countryCode, row, sent);
}
