import { type Hold, holdSchema } from '../stack/hint.ts';
import type { Stack } from '../stack/stack.ts';
import { holdReason } from '../turn/job.ts';
import type { ParkedKey } from './ledger.ts';

/** The records of one sync that wait for one kind of decision. */
export interface Held {
  readonly sync: string;
  readonly hold: Hold;
  readonly reason: string;
  readonly keys: readonly string[];
}

export function groupHolds(sync: string, parked: readonly Pick<ParkedKey, 'key' | 'cause'>[]): Held[] {
  return [...Map.groupBy(parked, ({ cause }) => holdSchema.parse(cause))].map(([hold, own]) => ({
    sync,
    hold,
    reason: holdReason(hold).message,
    keys: own.map(({ key }) => key),
  }));
}

/** Hands the decision to each key's worker, which reads the record again and acts only if the hold stands. */
export function decideHolds(
  { dispatcher }: Stack,
  { sync, hold, keys }: Held,
  approve: boolean,
): Promise<void> {
  return dispatcher.send(
    keys.map((key) => ({ sync, key, inputs: 0, decision: { hold, approve } })),
    { hops: 0 },
  );
}
