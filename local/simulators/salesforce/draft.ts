import { fillDerivedFields } from './derived-fields.ts';
import { badRequest, RecordRefusal } from './errors.ts';
import { longId } from './ids.ts';
import type { Org } from './org.ts';
import { checkRecordType } from './record-types.ts';
import type { Field, Row, Value, Values } from './schema.ts';
import type { Table, User } from './table.ts';
import { storedValue, wrongType } from './values.ts';

export type SentRecord = Readonly<Record<string, unknown>>;

/** One counted call. The subrequests of a Composite call share it. */
export interface Call {
  readonly org: Org;
  readonly user: User;
  readonly createdIds: Set<string>;
  triggeredRecords: number;
}

export function startCall(org: Org, user: User): Call {
  return { org, user, createdIds: new Set(), triggeredRecords: 0 };
}

export function idNotAllowed(name = 'Id'): RecordRefusal {
  return new RecordRefusal('INVALID_FIELD', `The ${name} field should not be specified in the sobject data.`);
}

function noSuchColumn(table: Table, name: string): RecordRefusal {
  return new RecordRefusal('INVALID_FIELD', `No such column '${name}' on sobject of type ${table.name}`);
}

/** The live row that an id names. */
export function rowById(org: Org, table: Table | undefined, sentId: unknown, fields: string[] = []): Row {
  const id = longId(sentId);
  if (!id || org.tableOfId(id) !== table)
    throw new RecordRefusal('MALFORMED_ID', `id value of incorrect type: ${sentId}`, fields);
  const row = table?.rows.get(id);
  if (row && !row.IsDeleted) return row;
  if (row || org.switches.unknownIdIsDeleted)
    throw new RecordRefusal('ENTITY_IS_DELETED', 'entity is deleted', fields);
  throw new RecordRefusal('INVALID_CROSS_REFERENCE_KEY', 'invalid cross reference id', fields);
}

export function onlyMatch(key: Field, rows: readonly Row[]): Row | undefined {
  if (rows.length < 2) return rows[0];
  const message = `${key.name}: more than one record found for external id field: [${rows.map(({ Id }) => Id)}]`;
  throw new RecordRefusal('DUPLICATE_EXTERNAL_ID', message, [key.name]);
}

function checkReference(org: Org, lookup: Field, id: string): void {
  const parents = lookup.referenceTo.map((name) => org.table(name));
  const owner = org.tableOfId(id);
  // Nothing is known about an object that the org was not given, such as Group.
  if (!owner && parents.includes(undefined)) return;
  rowById(org, parents.includes(owner) ? owner : parents[0], id, [lookup.name]);
}

function parentIdByKey({ org, user, createdIds }: Call, lookup: Field, sent: unknown): string {
  const parentName = lookup.referenceTo[0] ?? '';
  if (typeof sent !== 'object' || sent === null) throw wrongType(lookup.name, parentName, sent, org.switches);
  const [entry, ...others] = Object.entries(sent).filter(([name]) => name !== 'attributes');
  if (!entry || others.length > 0)
    throw new RecordRefusal('INVALID_FIELD', `Exactly 1 field is needed in the reference to ${parentName}`);
  const [keyName, keyValue] = entry;
  const parents = org.table(parentName);
  const key = parents?.field(keyName, user);
  if (!parents || !(key?.externalId || key?.idLookup)) {
    const message = `Field name provided, ${keyName} is not an External ID or indexed field for ${parentName}`;
    throw new RecordRefusal('INVALID_FIELD', message);
  }
  const parent = onlyMatch(key, parents.findLive(key, storedValue(key, keyValue, org.switches)));
  if (parent && (org.switches.parentsVisibleWithinCall || !createdIds.has(parent.Id))) return parent.Id;
  const shown = org.switches.lowerCasesMissingParentKey ? String(keyValue).toLowerCase() : keyValue;
  const message = `Foreign key external ID: ${shown} not found for field ${key.name} in entity ${parentName}`;
  throw new RecordRefusal('INVALID_FIELD', message);
}

function checkWritable({ switches }: Org, table: Table, sent: Values, old: Row | undefined): void {
  const unwritable = Object.keys(sent).filter((name) => {
    const field = table.field(name);
    if (!old) return !field?.createable;
    const isTolerated = field?.createable && !switches.resentCreateOnlyFieldFails && old[name] === sent[name];
    return !field?.updateable && !isTolerated;
  });
  if (unwritable.length === 0) return;
  const message = `Unable to create/update fields: ${unwritable.join(', ')}. Please check the security settings.`;
  if (switches.unwritableFieldFailsRequest)
    throw badRequest('INVALID_FIELD_FOR_INSERT_UPDATE', message, unwritable);
  throw new RecordRefusal('INVALID_FIELD_FOR_INSERT_UPDATE', message, unwritable);
}

function checkRequired(table: Table, row: Values, sent: Values, isNew: boolean): void {
  const isEmpty = (value: Value | undefined) => value === null || value === '';
  const missing = table.requiredFields
    .filter(({ name, createable, defaultedOnCreate }) =>
      isNew ? createable && !defaultedOnCreate && isEmpty(row[name]) : isEmpty(sent[name]),
    )
    .map(({ name }) => name);
  const accountName = row.IsPersonAccount ? 'LastName' : 'Name';
  if ('IsPersonAccount' in row && isEmpty(row[accountName]) && !missing.includes(accountName))
    missing.push(accountName);
  if (missing.length > 0)
    throw new RecordRefusal(
      'REQUIRED_FIELD_MISSING',
      `Required fields are missing: [${missing.join(', ')}]`,
      missing,
    );
}

/** A record's JSON as stored values under their fields' own names. An id stays as it was sent. */
export function readRecord(call: Call, table: Table, record: SentRecord): Values {
  const { org, user } = call;
  const sent: Values = {};
  for (const name in record) {
    if (name === 'attributes') continue;
    const named = table.field(name, user);
    const field = named ?? table.relationship(name, user);
    if (!field) throw noSuchColumn(table, name);
    if (field.name in sent)
      throw new RecordRefusal('INVALID_FIELD', `${field.name} is specified more than once`, [field.name]);
    const value = named
      ? storedValue(field, record[name], org.switches)
      : parentIdByKey(call, field, record[name]);
    if (field.name === 'RecordTypeId' && typeof value === 'string') checkRecordType(table, value);
    else if (field.type === 'reference' && typeof value === 'string') checkReference(org, field, value);
    sent[field.name] = value;
  }
  return sent;
}

/** The row that writing `sent` over `old` would give, if the schema allows it. */
export function draftRow(call: Call, table: Table, sent: Values, old: Row | undefined): Values {
  checkWritable(call.org, table, sent, old);
  const row = Object.assign({ ...(old ?? table.defaults) }, sent);
  if (!old && 'OwnerId' in row) row.OwnerId ??= call.org.userIds[call.user];
  fillDerivedFields(table, row, sent);
  checkRequired(table, row, sent, !old);
  return row;
}
