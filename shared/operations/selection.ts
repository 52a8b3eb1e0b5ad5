import type { CompiledSync } from '../engine/connector.ts';
import type { KeyPage, ListRequest } from '../engine/source.ts';
import type { BackfillRequest } from './backfill-request.ts';
import { KEYS_PER_TURN } from './dry-run.ts';
import { Rehearsal } from './rehearsal.ts';
import type { Site } from './site.ts';

/** The records that `plan` or `verify` looks at, named as for a backfill. */
export type Selection = Omit<BackfillRequest, 'recreate'>;

/** A command has no time limit. Timers can count to 24 days. */
export function farDeadline(): number {
  return Date.now() + 20 * 24 * 3_600_000;
}

export function isReadByKey({ catalog }: Site, { from }: CompiledSync): boolean {
  return catalog.sourceConnector(from.connection).keyOf !== undefined;
}

/** The selection's records, in pages that fill a turn. Those that cannot be read by key are picked from the list. */
export async function* listSelection(
  site: Site,
  sync: CompiledSync,
  { where, keys: checked }: Selection,
  deadline: number,
  resumption: Pick<ListRequest, 'cursor' | 'isInterrupted'> = {},
): AsyncGenerator<KeyPage> {
  const keys = checked && new Set(checked);
  if (keys && isReadByKey(site, sync))
    return yield { records: [...keys].map((key) => ({ key })), cursor: undefined };

  const source = new Rehearsal(site, deadline).source(sync);
  const gathered = new Map<string, KeyPage['records'][number]>();
  let isRestart = false;
  for await (const page of source.list?.({ sync, where, ...resumption }, deadline) ?? []) {
    isRestart ||= page.isRestart === true;
    for (const record of page.records) if (keys?.has(record.key) ?? true) gathered.set(record.key, record);
    if (page.cursor !== undefined && gathered.size < KEYS_PER_TURN) continue;
    yield { records: [...gathered.values()], cursor: page.cursor, isRestart };
    gathered.clear();
    isRestart = false;
  }
}
