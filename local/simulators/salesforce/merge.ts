import { type Call, readRecord, rowById, type SentRecord } from './draft.ts';
import { RecordRefusal } from './errors.ts';
import type { Org } from './org.ts';
import { checkUnique, prepare, runTrigger } from './save.ts';
import type { Row, Value, Values } from './schema.ts';
import type { Table } from './table.ts';

export interface Merge {
  readonly table: Table;
  /** The winner's Id, and any values that it is to take. */
  readonly master: SentRecord;
  readonly loserIds: readonly string[];
}

export interface Merged {
  readonly id: string;
  readonly mergedIds: readonly string[];
  readonly movedIds: readonly string[];
}

const HIERARCHY_FIELDS = new Map([
  ['Account', 'ParentId'],
  ['Contact', 'ReportsToId'],
]);

export function mergeFailed(message: string): RecordRefusal {
  return new RecordRefusal('MERGE_FAILED', message);
}

/** A loser's children become the winner's, so a loser above the winner would close a loop. */
function checkHierarchy(table: Table, winner: Values, loserIds: readonly string[]): void {
  const field = HIERARCHY_FIELDS.get(table.name);
  if (!field) return;
  const ancestors = new Set<Value>();
  for (let id = winner[field]; id && !ancestors.has(id); id = table.rows.get(String(id))?.[field])
    ancestors.add(id);
  if (loserIds.some((id) => ancestors.has(id)))
    throw new RecordRefusal('CIRCULAR_DEPENDENCY', 'The merge would make a record its own ancestor.', [
      field,
    ]);
}

function checkSharedContacts(org: Org, accountIds: readonly string[]): void {
  const relations = org.table('AccountContactRelation');
  const account = relations?.field('AccountId');
  if (!relations || !account) return;
  const contactIds = accountIds.flatMap((id) => [
    ...new Set(relations.findLive(account, id).map(({ ContactId }) => ContactId)),
  ]);
  if (new Set(contactIds).size < contactIds.length)
    throw mergeFailed('These accounts have the same related contact.');
}

function checkLoser(winner: Values, loser: Row): void {
  if (loser.IsPersonAccount !== winner.IsPersonAccount)
    throw mergeFailed('A person account cannot be merged with a business account.');
  if (loser.IsConverted)
    throw new RecordRefusal('CANNOT_UPDATE_CONVERTED_LEAD', 'cannot reference converted lead');
}

/** Merges records of any one object, or throws the refusal. Every check comes before the first change. */
export function mergeRecords(
  call: Call,
  { table, master, loserIds }: Merge,
  { triggers = true } = {},
): Merged {
  const { org, user } = call;
  const pending = prepare(call, { operation: 'update', table }, readRecord(call, table, master));
  const id = String(pending.row.Id);
  const losers = loserIds.map((loserId) => rowById(org, table, loserId));
  const mergedIds = losers.map(({ Id }) => Id);
  const allIds = [id, ...mergedIds];
  if (new Set(allIds).size < allIds.length) throw mergeFailed('A record cannot be merged with itself.');
  if (!table.schema.deletable)
    throw new RecordRefusal('INSUFFICIENT_ACCESS_OR_READONLY', `${table.name} is not deletable`);
  for (const loser of losers) checkLoser(pending.row, loser);
  checkHierarchy(table, pending.row, mergedIds);
  checkSharedContacts(org, allIds);
  checkUnique(table, pending.sent, org.switches.mergeFreesUniqueValues ? allIds : [id]);
  const [verdict] = triggers ? runTrigger(call, table, { operation: 'merge', mergedIds }, [pending]) : [];
  if (verdict instanceof RecordRefusal) throw verdict;

  org.store(table, pending.row, user);
  // Read again, because one loser may be another's child.
  const moved = mergedIds.flatMap((loserId) => org.absorb(table, rowById(org, table, loserId), id, user));
  org.noteWrite({
    operation: 'merge',
    object: table.name,
    id,
    fields: Object.keys(pending.sent),
    user,
    mergedIds,
  });
  return { id, mergedIds, movedIds: [...new Set(moved).difference(new Set(allIds))] };
}
