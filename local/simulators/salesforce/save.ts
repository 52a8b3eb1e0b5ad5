import {
  type Call,
  draftRow,
  idNotAllowed,
  onlyMatch,
  readRecord,
  rowById,
  type SentRecord,
} from './draft.ts';
import { checkDuplicateRule } from './duplicates.ts';
import { RecordRefusal, resultOrRefusal } from './errors.ts';
import type { Operation, Org, TriggerChunk } from './org.ts';
import { comparable, type Field, type Row, type Value, type Values } from './schema.ts';
import type { Table } from './table.ts';

/** Records of one object that are saved together. A record to update or delete carries its `Id`. */
export interface Chunk {
  readonly operation: Operation;
  readonly table: Table;
  readonly records: readonly SentRecord[];
  /** The field that an upsert matches on. */
  readonly key?: Field;
}

/** What a request's headers ask of the org's rules. */
export interface Automation {
  readonly assigns: boolean;
  readonly savesDespiteAlert: boolean;
}

export type SaveResult = { readonly id: string; readonly created: boolean } | RecordRefusal;

export interface Pending {
  readonly old: Row | undefined;
  readonly sent: Values;
  readonly row: Values;
}

const ASSIGNABLE = new Set(['Account', 'Case', 'Lead']);
const MOST_UPDATES_OF_ONE_ROW = 12;
const PERMISSIONS = { create: 'createable', update: 'updateable', delete: 'deletable' } as const;

function effectOf(operation: Operation, old: Row | undefined): keyof typeof PERMISSIONS {
  if (operation === 'delete') return operation;
  return old ? 'update' : 'create';
}

function matchByKey(org: Org, table: Table, key: Field, value: Value | undefined): Row | undefined {
  if (comparable(key, value) === null)
    throw new RecordRefusal('MISSING_ARGUMENT', `${key.name} not specified`);
  const match = onlyMatch(key, table.findLive(key, value));
  if (!match && org.switches.upsertSeesRecycleBin && table.find(key, value).length > 0)
    throw new RecordRefusal('ENTITY_IS_DELETED', 'entity is deleted');
  return match;
}

function existingRow(
  org: Org,
  { operation, table, key }: Omit<Chunk, 'records'>,
  values: Values,
): Row | undefined {
  if (operation === 'update' || operation === 'delete' || key?.type === 'id') {
    if (values.Id) return rowById(org, table, values.Id);
    if (key) return undefined;
    throw new RecordRefusal('MISSING_ARGUMENT', `Id not specified in an ${operation} call`);
  }
  if (values.Id) throw idNotAllowed();
  return key && matchByKey(org, table, key, values[key.name]);
}

export function prepare(call: Call, chunk: Omit<Chunk, 'records'>, values: Values): Pending {
  const { operation, table } = chunk;
  const old = existingRow(call.org, chunk, values);
  const permission = PERMISSIONS[effectOf(operation, old)];
  if (!table.schema[permission])
    throw new RecordRefusal('INSUFFICIENT_ACCESS_OR_READONLY', `${table.name} is not ${permission}`);
  if (old?.IsConverted && operation !== 'delete')
    throw new RecordRefusal('CANNOT_UPDATE_CONVERTED_LEAD', 'cannot reference converted lead');
  const { Id: _, ...sent } = values;
  return { old, sent, row: draftRow(call, table, sent, old) };
}

/** Refuses every record of a repeated external id, and each update of one row past the twelfth. */
function repeatCheck({ operation, key }: Chunk, records: readonly (Values | RecordRefusal)[]) {
  const readable = records.filter((values): values is Values => !(values instanceof RecordRefusal));
  const byKey = key && Map.groupBy(readable, (values) => comparable(key, values[key.name]));
  const byId = operation === 'update' ? Map.groupBy(readable, ({ Id }) => Id) : undefined;
  return (values: Values): void => {
    const keyValue = key ? comparable(key, values[key.name]) : null;
    if (key && keyValue !== null && byKey?.get(keyValue)?.length !== 1)
      throw new RecordRefusal('DUPLICATE_VALUE', `Duplicate external id specified: ${keyValue}`, [key.name]);
    if (values.Id && (byId?.get(values.Id)?.indexOf(values) ?? 0) >= MOST_UPDATES_OF_ONE_ROW)
      throw new RecordRefusal(
        'DUPLICATE_VALUE',
        'Maximum number of duplicate updates in one batch (12 allowed).',
      );
  };
}

export function runTrigger(
  call: Call,
  table: Table,
  cause: Pick<TriggerChunk, 'operation' | 'mergedIds'>,
  drafts: readonly (Pending | RecordRefusal)[],
) {
  const valid = drafts.filter((draft): draft is Pending => !(draft instanceof RecordRefusal));
  if (!call.org.trigger || valid.length === 0) return drafts;
  const records = valid.map(({ row }) => row);
  const verdict = call.org.trigger({
    object: table.name,
    ...cause,
    records,
    earlierInCall: call.triggeredRecords,
  });
  call.triggeredRecords += records.length;
  let position = 0;
  return drafts.map((draft) => {
    if (draft instanceof RecordRefusal) return draft;
    const error = Array.isArray(verdict) ? verdict[position++] : verdict;
    return error ? new RecordRefusal(error.statusCode, error.message, error.fields) : draft;
  });
}

export function checkUnique(table: Table, sent: Values, ownIds: readonly string[]): void {
  for (const field of table.uniqueFields) {
    const other = table.findLive(field, sent[field.name]).find(({ Id }) => !ownIds.includes(Id));
    if (!other) continue;
    const message = `duplicate value found: ${field.name} duplicates value on record with id: ${other.Id}`;
    throw new RecordRefusal('DUPLICATE_VALUE', message);
  }
}

function commit(call: Call, { table, operation }: Chunk, pending: Pending, assigns: boolean): SaveResult {
  const { org, user } = call;
  const { old, sent } = pending;
  // An earlier record of the chunk may have changed or deleted this row.
  const current = old && rowById(org, table, old.Id);
  if (current && operation === 'delete') {
    org.discard(table, current, user);
    return { id: current.Id, created: false };
  }
  checkUnique(table, sent, old ? [old.Id] : []);
  const row = current === old ? pending.row : draftRow(call, table, sent, current);
  if (assigns && org.assignmentOwnerId && ASSIGNABLE.has(table.name)) row.OwnerId = org.assignmentOwnerId;
  Object.assign(row, org.beforeSave?.(table.name, row));
  const id = org.store(table, row, user).Id;
  if (!old) call.createdIds.add(id);
  org.noteWrite({
    operation: effectOf(operation, old),
    object: table.name,
    id,
    fields: Object.keys(sent),
    user,
  });
  return { id, created: !old };
}

function forSurvivors<From, To>(items: readonly (From | RecordRefusal)[], step: (item: From) => To) {
  return items.map((item) => (item instanceof RecordRefusal ? item : resultOrRefusal(() => step(item))));
}

/** Gives one result a record. Without `automation`, no trigger or rule runs. */
export function saveChunk(call: Call, chunk: Chunk, automation?: Automation): SaveResult[] {
  const records = forSurvivors(chunk.records, (record: SentRecord) => readRecord(call, chunk.table, record));
  const checkRepeats = repeatCheck(chunk, records);
  const drafts = forSurvivors(records, (values: Values) => {
    checkRepeats(values);
    const pending = prepare(call, chunk, values);
    if (automation) checkDuplicateRule(call.org, chunk.table, pending, automation.savesDespiteAlert);
    return pending;
  });
  const accepted = automation
    ? runTrigger(call, chunk.table, { operation: chunk.operation }, drafts)
    : drafts;
  return forSurvivors(accepted, (pending: Pending) =>
    commit(call, chunk, pending, automation?.assigns ?? false),
  );
}

/** Saves one record, or throws its refusal. */
export function saveOne(
  call: Call,
  chunk: Omit<Chunk, 'records'>,
  record: SentRecord,
  automation?: Automation,
) {
  const [result] = saveChunk(call, { ...chunk, records: [record] }, automation);
  if (result === undefined || result instanceof RecordRefusal) throw result;
  return result;
}
