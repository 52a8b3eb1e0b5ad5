import type { Inventory } from '../../engine/target.ts';
import type { Value } from '../../mapping/shape.ts';
import type { Field } from './describe.ts';
import { type Lookups, MOST_RETRIEVED, quote } from './lookups.ts';

/** An unticked box is read as empty, and an email address is saved in lower case. */
export function isStoredAs(field: Field | undefined, wanted: Value, held: Value): boolean {
  if (field?.type === 'boolean') return Boolean(wanted) === Boolean(held);
  return field?.type === 'email' && String(wanted).toLowerCase() === String(held).toLowerCase();
}

/** The records whose key field is filled. Pages go by id, so no cursor can expire. */
export async function listKeyed(lookups: Lookups, keyField: string, after?: string): Promise<Inventory> {
  const rest = after === undefined ? '' : ` AND Id > ${quote(after)}`;
  const where = `${keyField} != null${rest} ORDER BY Id LIMIT ${MOST_RETRIEVED}`;
  const [rows = []] = await lookups.query([keyField], [where]);
  return {
    records: rows.map((row) => ({ id: row.Id, key: String(row[keyField]) })),
    cursor: rows.length < MOST_RETRIEVED ? undefined : rows.at(-1)?.Id,
  };
}
