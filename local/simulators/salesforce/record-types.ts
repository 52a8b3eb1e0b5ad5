import { RecordRefusal } from './errors.ts';
import { longId, makeId } from './ids.ts';
import type { NamedRecordType } from './named-object.ts';
import type { RecordType, Values } from './schema.ts';
import type { Table } from './table.ts';

const KEY_PREFIX = '012';
const MASTER_ID = '012000000000000AAA';
const IDS_FOR_EACH_OBJECT = 1000;

function recordType(recordTypeId: string, developerName: string, isDefault: boolean): RecordType {
  return {
    recordTypeId,
    developerName,
    name: developerName,
    active: true,
    available: true,
    master: recordTypeId === MASTER_ID,
    defaultRecordTypeMapping: isDefault,
  };
}

/** An empty list gives two stock types. With no list the object has Master alone. */
export function provideRecordTypes(
  object: string,
  objectNumber: number,
  listed: readonly NamedRecordType[] | undefined,
): RecordType[] {
  const stock = object === 'Account' ? ['Business', 'Person'] : ['Standard', 'Other'];
  const wanted: readonly NamedRecordType[] =
    listed?.length === 0 ? stock.map((developerName) => ({ developerName })) : (listed ?? []);
  const types: RecordType[] = [];
  // Those with both an id and a name go first, so that a mention of either finds them.
  const detail = ({ id, developerName }: NamedRecordType) => Number(Boolean(id && developerName));
  for (const { id, developerName } of wanted.toSorted((a, b) => detail(b) - detail(a))) {
    const serial = types.length + 1;
    const typeId = longId(id ?? makeId(KEY_PREFIX, objectNumber * IDS_FOR_EACH_OBJECT + serial));
    const isRepeat = types.some(
      (type) => type.recordTypeId === typeId || type.developerName === developerName,
    );
    if (isRepeat || !typeId?.startsWith(KEY_PREFIX) || typeId === MASTER_ID) continue;
    types.push(recordType(typeId, developerName ?? `Type_${serial}`, serial === 1));
  }
  return [...types, recordType(MASTER_ID, 'Master', types.length === 0)];
}

export function recordTypeOf(table: Table, id: unknown): RecordType | undefined {
  return table.schema.recordTypeInfos.find(({ recordTypeId }) => recordTypeId === id);
}

/** Describe does not say which types are for persons, so only the usual names tell. */
export function isPersonType(type: RecordType | undefined): boolean | undefined {
  const kind = /^(person|business)_?(account)?$/i.exec(type?.developerName ?? '')?.[1];
  return kind === undefined ? undefined : kind.toLowerCase() === 'person';
}

export function checkRecordType(table: Table, id: string): void {
  const fields = ['RecordTypeId'];
  if (!id.startsWith(KEY_PREFIX))
    throw new RecordRefusal('MALFORMED_ID', `Record Type ID: id value of incorrect type: ${id}`, fields);
  const type = recordTypeOf(table, id);
  if (type ? type.active && type.available : !table.listsEveryRecordType) return;
  const message = `Record Type ID: this ID value isn't valid for the user: ${id}`;
  throw new RecordRefusal('INVALID_CROSS_REFERENCE_KEY', message, fields);
}

/** A new record that names no type gets the default one of its kind. */
export function fillRecordType(table: Table, row: Values): void {
  if (row.Id !== null || row.RecordTypeId !== null) return;
  const isPerson = row.IsPersonAccount === true;
  const fitting = table.schema.recordTypeInfos.filter(
    (type) =>
      !type.master &&
      type.available &&
      (!('IsPersonAccount' in row) || (isPersonType(type) ?? false) === isPerson),
  );
  const type = isPerson
    ? fitting[0]
    : fitting.find(({ defaultRecordTypeMapping }) => defaultRecordTypeMapping);
  row.RecordTypeId = type?.recordTypeId ?? null;
}
