import type { CompiledSync } from '../engine/connector.ts';
import { labelOf } from '../engine/renames.ts';
import type { KeyPage, ListRequest } from '../engine/source.ts';
import { KEYS_PER_TURN } from './dry-run.ts';
import { Rehearsal } from './rehearsal.ts';
import { chooseSyncs, keyNamedBy, RequestError, type Site } from './site.ts';

/** The records that `plan` or `verify` looks at. With nothing given: all, of every sync. */
export interface Selection {
  readonly syncs?: readonly string[] | undefined;
  /** In the source's own filter language. */
  readonly where?: string | undefined;
  readonly keys?: readonly string[] | undefined;
}

/** A command has no time limit. Timers can count to 24 days. */
export function farDeadline(): number {
  return Date.now() + 20 * 24 * 3_600_000;
}

/** Records come before the children and relations that refer to them. */
export function selectSyncs(site: Site, { syncs, where, keys }: Selection): CompiledSync[] {
  if (!syncs && (where !== undefined || keys))
    throw new RequestError('Name the sync that the filter or the keys are for.');
  if (where !== undefined && keys) throw new RequestError('Give a filter or keys, not both.');
  const chosen = [...new Set((syncs ?? [undefined]).flatMap((name) => chooseSyncs(site, name)))];
  for (const one of chosen) keysIn(site, one, keys);
  return chosen.sort((a, b) => Number(a.kind !== 'record') - Number(b.kind !== 'record'));
}

export function isReadByKey({ catalog }: Site, { from }: CompiledSync): boolean {
  return catalog.sourceConnector(from.connection).keyOf !== undefined;
}

function keysIn(site: Site, sync: CompiledSync, texts: readonly string[] = []): Set<string> {
  const keys = texts.map((text) => {
    const key = isReadByKey(site, sync) ? keyNamedBy(site, sync, text) : text;
    if (key === undefined) throw new RequestError(`${text} cannot be a key of ${labelOf(sync)}.`);
    return key;
  });
  return new Set(keys);
}

/** Why the selection's records cannot be had from a sync's source, if they cannot. */
export function whyUnlisted(site: Site, sync: CompiledSync, { keys }: Selection): string | undefined {
  const source = new Rehearsal(site, farDeadline()).source(sync);
  if (source.list || (keys && isReadByKey(site, sync))) return undefined;
  return 'Its source cannot be read again: a row comes once, with its file or event. Try a file with `preview`.';
}

/** The selection's records, in pages that fill a turn. Those that cannot be read by key are picked from the list. */
export async function* listSelection(
  site: Site,
  sync: CompiledSync,
  { where, keys: texts }: Selection,
  deadline: number,
  resumption: Pick<ListRequest, 'cursor' | 'isInterrupted'> = {},
): AsyncGenerator<KeyPage> {
  const keys = texts && keysIn(site, sync, texts);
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
