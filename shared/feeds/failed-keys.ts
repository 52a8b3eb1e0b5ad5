import { Ledger } from '../engine/ledger.ts';
import type { Table } from '../engine/table.ts';
import { type SlotRange, slotOf } from '../files/staging.ts';

/** The addresses of one part whose last order failed. Any file that speaks of them is sent, even a repeat. */
export async function failedKeys(table: Table, sync: string, [from, to]: SlotRange): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const page of new Ledger(table).parked('failed', sync))
    for (const { key } of page) if (slotOf(key) >= from && slotOf(key) < to) keys.add(key);
  return keys;
}
