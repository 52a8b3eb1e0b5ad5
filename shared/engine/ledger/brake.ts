import * as z from 'zod';
import { parseDoc, type Table } from '../stack/table.ts';
import { sum } from '../sum.ts';

/** How many records' worth of changes were let through in each recent minute. */
export const windowSchema = z.object({ v: z.literal(1), minutes: z.array(z.tuple([z.int(), z.int()])) });

/** Gives the changes that fit, each whole, in what is left of a sliding hour's allowance. All workers share it. */
export async function takeAllowance<Change extends { readonly cost: number }>(
  table: Table,
  name: string,
  perHour: number,
  changes: readonly Change[],
): Promise<Change[]> {
  const key = { pk: 'brake', sk: name };
  for (;;) {
    const row = await table.get(key);
    const now = Math.floor(Date.now() / 60_000);
    const recent = (row ? parseDoc(row, windowSchema).minutes : []).filter(([minute]) => minute >= now - 60);
    const left = perHour - sum(recent.map(([, count]) => count));
    const granted: Change[] = [];
    let taken = 0;
    for (const change of changes) {
      if (taken + change.cost > left) continue;
      taken += change.cost;
      granted.push(change);
    }
    if (granted.length === 0) return [];

    const minutes = new Map(recent);
    minutes.set(now, (minutes.get(now) ?? 0) + taken);
    const doc = JSON.stringify({ v: 1, minutes: [...minutes] });
    if (await table.putIfUnchanged({ ...key, doc }, Number(row?.revision ?? 0))) return granted;
  }
}
