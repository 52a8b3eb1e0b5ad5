import type { CompiledSync } from '../connector.ts';
import { FailureError } from '../failure.ts';
import { targetSettingsOf } from '../settings.ts';
import type { KeyPage } from '../source.ts';
import { GIVEN_KEYS, type Item } from './folder.ts';
import type { Run } from './run.ts';
import type { Step } from './state.ts';

const KEYS_A_SHARD = 1250;
const MOST_PAGE_BYTES = 4_000_000;

export function keyPageName({ sync }: Step, page: number): string {
  return `keys/${sync}/${page}`;
}

/** Puts the sync's keys in the bucket, ahead of the rounds, so that no vendor's cursor has to outlast a pause. */
export async function listKeys(
  run: Run,
  sync: CompiledSync,
  step: Step,
  goesOn: () => boolean,
): Promise<void> {
  const most = KEYS_A_SHARD * targetSettingsOf(run.services.catalog.connection(sync.runsOn)).shards;
  const isInterrupted = step.listing === 'reading';
  step.listing = 'reading';
  await run.save();

  const items: Item[] = [];
  let bytes = 0;
  for await (const { records, cursor } of pagesOf(run, sync, step.cursor, isInterrupted)) {
    for (const { key, row } of records) {
      items.push({ key, row });
      bytes += row ? JSON.stringify(row).length : 0;
    }
    const isLast = cursor === undefined || !goesOn();
    if (!isLast && items.length < most && bytes < MOST_PAGE_BYTES) continue;
    if (items.length > 0) await run.folder.writePage(keyPageName(step, step.keys.pages), items);
    step.keys.pages += Math.sign(items.length);
    step.listed += items.length;
    step.cursor = cursor;
    if (isLast) step.listing = cursor === undefined ? 'done' : 'resting';
    await run.save();
    if (isLast) return;
    items.length = bytes = 0;
  }
}

/** Records that cannot be read by key are picked from the whole list. */
async function* pagesOf(
  { order, folder, services, connections, deadline }: Run,
  sync: CompiledSync,
  cursor: string | undefined,
  isInterrupted: boolean,
): AsyncGenerator<KeyPage> {
  const given = order.hasKeys ? await folder.readPage(GIVEN_KEYS) : undefined;
  if (given && services.catalog.sourceConnector(sync.from.connection).keyOf)
    return yield { records: given, cursor: undefined };
  const source = connections.source(sync.from.connection);
  if (!source.list) {
    const message = `The source of ${sync.name} cannot be listed.`;
    throw new FailureError({ kind: 'permanent', code: 'NO_LIST', message });
  }
  const wanted = given && new Set(given.map(({ key }) => key));
  for await (const page of source.list({ sync, where: order.where, cursor, isInterrupted }, deadline))
    yield wanted ? { ...page, records: page.records.filter(({ key }) => wanted.has(key)) } : page;
}
