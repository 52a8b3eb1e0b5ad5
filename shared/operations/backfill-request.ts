import { FILES } from '../connectors/files/settings.ts';
import type { CompiledSync } from '../engine/connector.ts';
import { labelOf } from '../engine/renames.ts';
import { chooseSyncs, keyNamedBy, RequestError, type Site } from './site.ts';

export interface BackfillRequest {
  /** With none, every sync whose source can be listed. */
  readonly syncs?: readonly string[] | undefined;
  /** In the source's own filter language. */
  readonly where?: string | undefined;
  /** Keys, ids or URIs. */
  readonly keys?: readonly string[] | undefined;
  /** Clears the targets first. The caller has had `clears` confirmed. */
  readonly recreate?: boolean | undefined;
}

export interface CheckedRequest {
  /** In the order of loading. */
  readonly syncs: readonly CompiledSync[];
  readonly keys: readonly string[] | undefined;
  /** What `recreate` would clear, in words. */
  readonly clears: readonly string[];
}

const MOST_KEYS = 500_000;
const LONGEST_FILTER = 4000;
const KINDS = ['record', 'child'];

/** Records, their children, then relations. Edits come after all that, when every record has its link. */
function rankOf({ kind, isPull }: CompiledSync): number {
  return (KINDS.includes(kind) ? KINDS.indexOf(kind) : KINDS.length) + (isPull ? KINDS.length + 1 : 0);
}

/** Makes no call. Throws a `RequestError` that says what is wrong. */
export function checkRequest(
  site: Site,
  { syncs: names, where, keys, recreate }: BackfillRequest,
): CheckedRequest {
  const isOfFiles = ({ from }: CompiledSync) => site.catalog.connection(from.connection).type === FILES;
  const chosen = names
    ? [...new Set(names.flatMap((name) => chooseSyncs(site, name)))]
    : chooseSyncs(site, undefined).filter((sync) => !isOfFiles(sync));
  const [first, ...others] = chosen.sort((a, b) => rankOf(a) - rankOf(b));
  if (!first || chosen.some(isOfFiles)) {
    const subject = chosen.filter(isOfFiles).map(labelOf).join(', ') || 'Every sync';
    throw new RequestError(
      `${subject} reads files, which cannot be read again. Send a file with every row, with \`goldline drop\`.`,
    );
  }
  const familyOf = ({ from }: CompiledSync) =>
    `${from.connection} ${site.catalog.sourceConnector(from.connection).family(from)}`;
  const stranger = others.find((sync) => familyOf(sync) !== familyOf(first));
  const isNarrowed = where !== undefined || keys !== undefined;
  if (isNarrowed && stranger) {
    const pair = `${labelOf(first)} and ${labelOf(stranger)}`;
    throw new RequestError(
      `${pair} read different records, so one filter or list of keys cannot serve both.`,
    );
  }
  if (where !== undefined && keys) throw new RequestError('Give a filter or keys, not both.');
  if (where !== undefined && (where.trim() === '' || where.length > LONGEST_FILTER))
    throw new RequestError(`A filter must have 1 to ${LONGEST_FILTER.toLocaleString('en')} characters.`);
  if (isNarrowed && recreate)
    throw new RequestError('What is cleared has to be loaded whole, so it takes no filter and no keys.');
  return {
    syncs: chosen,
    keys: keys && checkKeys(site, first, keys),
    clears: recreate ? checkClears(site, chosen) : [],
  };
}

function checkKeys(site: Site, sync: CompiledSync, texts: readonly string[]): string[] {
  if (texts.length === 0 || texts.length > MOST_KEYS)
    throw new RequestError(`Give 1 to ${MOST_KEYS.toLocaleString('en')} keys. For more, use a filter.`);
  if (!site.catalog.sourceConnector(sync.from.connection).keyOf) return [...new Set(texts)];
  const keys = texts.map((text) => {
    const key = keyNamedBy(site, sync, text);
    if (key !== undefined) return key;
    throw new RequestError(`"${text.slice(0, 100)}" is not the id of a record that ${labelOf(sync)} reads.`);
  });
  return [...new Set(keys)];
}

function checkClears({ catalog }: Site, chosen: readonly CompiledSync[]): string[] {
  const clearedBy = ({ to }: CompiledSync) => {
    const name = catalog.targetConnector(to.connection).clearedName?.(to);
    return name && `${name} in ${to.connection}`;
  };
  const names = chosen.map((sync) => {
    const name = clearedBy(sync);
    if (!name)
      throw new RequestError(
        `${labelOf(sync)} writes to neither Data 360 nor PostgreSQL, so it cannot be cleared.`,
      );
    if (sync.mode !== 'live')
      throw new RequestError(
        `${labelOf(sync)} has \`mode: ${sync.mode}\`, so nothing would be loaded again.`,
      );
    const sharer = [...catalog.syncs.values()].find(
      (other) => clearedBy(other) === name && !chosen.includes(other),
    );
    if (sharer)
      throw new RequestError(
        `${labelOf(sharer)} also writes to ${name}, and would lose its rows. Load it too.`,
      );
    return name;
  });
  return [...new Set(names)];
}
