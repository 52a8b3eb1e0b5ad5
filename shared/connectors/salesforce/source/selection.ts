import type { CompiledSync } from '../../../engine/connector.ts';
import type { Edit, SourceSchema } from '../../../engine/source.ts';
import type { MappingProblem } from '../../../mapping/mapping.ts';
import type { Fields, Scope, Value } from '../../../mapping/shape.ts';
import { didYouMean } from '../../../mapping/suggest.ts';
import { type Describe, type Field, isSameName } from '../describe.ts';
import { ObjectFields } from '../fields.ts';
import { fullId, idOfObject } from '../ids.ts';
import { asSent, type Readable, type Row } from '../lookups.ts';
import { salesforceFrom, salesforceTo } from '../settings.ts';
import { scopeOf } from './hooks.ts';
import { findRoles } from './roles.ts';
import { namesRead, readableFields, recordOf, shapeOf } from './view.ts';

/** These change with every write or view, so two-way syncs that compared them would never rest. */
const RESTLESS = new Set([
  'SystemModstamp',
  'LastModifiedDate',
  'LastModifiedById',
  'LastViewedDate',
  'LastReferencedDate',
]);
/** An entity's or a relation's id, and a child's name after it. */
const TWIN_KEY = /^[\w-]+(:|$)/;
const AUDIT = ['SystemModstamp', 'LastModifiedDate', 'LastModifiedById', 'CreatedById'];

/** What one sync reads of an sObject, and what it makes of a row. */
export interface Selection extends SourceSchema, Readable {
  readonly sync: CompiledSync;
  /** The fields that `isOtherType` needs, with those that tell a row in the recycle bin. */
  readonly standing: readonly string[];
  /** Those, and the fields that `valuesOf` needs. */
  readonly compared: readonly string[];
  /** Those, and the fields that `scopeOf` and `editOf` need. */
  readonly all: readonly string[];
  isOtherType(row: Row): boolean;
  scopeOf(row: Row): Scope;
  valuesOf(row: Row): Fields;
  editOf(row: Row, userId: string): Edit;
}

function textOf(stored: unknown): string | null {
  return typeof stored === 'string' && stored !== '' ? stored : null;
}

function findRecordType({ name, recordTypeInfos }: Describe, text: string): { id: string } | MappingProblem {
  const id = fullId(text);
  const type = recordTypeInfos.find((one) => one.recordTypeId === id || isSameName(one.developerName, text));
  if (type) return { id: type.recordTypeId };
  const names = recordTypeInfos.flatMap((one) => one.developerName ?? []);
  return { field: 'recordType', message: `${name} has no record type ${text}.${didYouMean(text, names)}` };
}

/** Holds a sync against an sObject's describe. `parent` is the describe that `parentToRead` names. */
export function selectionFor(sync: CompiledSync, describe: Describe, parent?: Describe): Selection {
  const fields = new ObjectFields(describe);
  const readable = readableFields(describe);
  const { roles, problems } = findRoles({ sync, describe, fields, parent });
  const need = (field: string, name: string, found: Field | undefined) => {
    if (!found) problems.push({ field, message: `${name} ${fields.unknown(name).message}` });
    return found;
  };
  problems.push(...sync.mapping.check(shapeOf(readable)));
  for (const name of sync.hooks?.reads ?? []) need('reads', name, readable.get(name));
  if (!describe.queryable || !fields.named('SystemModstamp')) {
    const message = `${describe.name} cannot be queried by SystemModstamp, so its changes cannot be found.`;
    problems.push({ field: 'object', message });
  }

  const { recordType } = salesforceFrom.parse(sync.from);
  const type = recordType ? findRecordType(describe, recordType) : undefined;
  if (type && 'message' in type) problems.push(type);
  else if (type) need('recordType', 'RecordTypeId', fields.named('RecordTypeId'));
  const typeId = type && 'id' in type ? type.id : undefined;
  // A person account's contact would be a second entity for the same person.
  const skipsPersons = sync.isPull && describe.name === 'Contact';
  const keyName = sync.twin && salesforceTo.parse(sync.twin.to).externalId;
  const keyField = keyName ? need('externalId', keyName, fields.named(keyName)) : undefined;

  const read = (namesRead(sync) ?? [...readable.keys()]).flatMap((name) => readable.get(name) ?? []);
  const compared = [...new Set([...read, ...roles.values()])].filter(({ name }) => !RESTLESS.has(name));
  const standing = ['IsDeleted', 'MasterRecordId', 'RecordTypeId', 'IsPersonAccount'];
  const columns = (names: readonly string[], more: readonly Field[] = []) =>
    [...new Set([...names, ...more.map(({ name }) => name)])].filter(
      (name) => name !== 'Id' && readable.has(name),
    );

  function valuesOf(row: Row): Fields {
    const values: Record<string, Value> = {};
    for (const field of compared) values[field.name] = asSent(field, row[field.name]);
    return values;
  }

  /** A person who clones a record copies its key too, unless the field is unique. */
  function twinKeyOf(row: Row, userId: string): string | null {
    const key = keyField && (keyField.unique || row.CreatedById === userId) && textOf(row[keyField.name]);
    return key && TWIN_KEY.test(key) ? key : null;
  }

  const isReshaped = Boolean(sync.hooks?.beforeMapping ?? sync.hooks?.afterMapping);
  return {
    sync,
    problems,
    object: describe.name,
    field: (name) => fields.named(name),
    recordId: (text) => idOfObject(describe, text),
    standing: columns(standing),
    compared: columns(standing, compared),
    all: columns([...standing, ...AUDIT], [...read, ...compared, ...(keyField ? [keyField] : [])]),
    isOtherType: (row) =>
      (typeId !== undefined && row.RecordTypeId !== typeId) || (skipsPersons && row.IsPersonAccount === true),
    scopeOf: (row) => scopeOf(row.Id, recordOf(read, row), sync.hooks),
    valuesOf,
    editOf: (row, userId) => ({
      values: valuesOf(row),
      references: Object.fromEntries(
        [...roles].map(([role, { name }]) => [role, { field: name, id: textOf(row[name]) }]),
      ),
      editedAt: Date.parse(String(row.LastModifiedDate ?? row.SystemModstamp)),
      isEditedByUs: row.LastModifiedById === userId,
      isCreatedByUs: row.CreatedById === userId,
      twinKey: twinKeyOf(row, userId),
      unhooked: isReshaped ? scopeOf(row.Id, recordOf(read, row), undefined) : undefined,
    }),
  };
}
