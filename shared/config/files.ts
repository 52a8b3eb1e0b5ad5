import { FILES } from '../connectors/files/settings.ts';
import { FEEDS } from '../feeds/settings.ts';
import { entriesOf, type Finding, isSection, valueAt } from './problems.ts';

/** A stack has one landing bucket, so a sync of files need not name its connection, nor the config declare it. */
export function withFilesConnection(data: unknown, findings: Finding[]): unknown {
  const connections = entriesOf(valueAt(data, ['connections']));
  const [declared, ...others] = connections.filter(([, settings]) => valueAt(settings, ['type']) === FILES);
  const name = declared?.[0] ?? FILES;
  for (const [other] of others) {
    const message = `is a second files connection, and the stack has one bucket. Put its settings in ${name}.`;
    findings.push({ path: ['connections', other], message });
  }

  const syncs = entriesOf(valueAt(data, ['syncs']));
  const isImplicit = (sync: unknown) =>
    valueAt(sync, ['from', 'file']) !== undefined && valueAt(sync, ['from', 'connection']) === undefined;
  const isWanted = valueAt(data, [FEEDS]) !== undefined || syncs.some(([, sync]) => isImplicit(sync));
  if (!isSection(data) || !isWanted) return data;
  if (!declared && connections.some(([taken]) => taken === FILES)) {
    const message = 'is the name of the landing bucket. Rename this, or declare a connection of type files.';
    findings.push({ path: ['connections', FILES], message });
  }
  const named = (sync: unknown) =>
    isSection(sync) && isSection(sync.from) && isImplicit(sync)
      ? { ...sync, from: { ...sync.from, connection: name } }
      : sync;
  return {
    ...data,
    connections: Object.fromEntries(declared ? connections : [...connections, [FILES, { type: FILES }]]),
    syncs: isSection(data.syncs)
      ? Object.fromEntries(syncs.map(([syncName, sync]) => [syncName, named(sync)]))
      : data.syncs,
  };
}
