import * as z from 'zod';
import { connectors } from '../connectors/registry.ts';
import { type Connector, isPull } from '../engine/connector.ts';
import type { Config, Connection, Endpoint, LookupSettings, Sync } from '../engine/settings.ts';
import { findSyntaxProblems } from '../mapping/mapping.ts';
import { nearestName } from '../mapping/suggest.ts';
import {
  findCrosswalkConflicts,
  findFieldConflicts,
  findLedgerConflicts,
  findNameConflicts,
  findOwnerConflicts,
  findRenameConflicts,
  findRings,
  findTwoWayConflicts,
  type Route,
} from './conflicts.ts';
import { syncsOfFeeds } from './feeds.ts';
import { withFilesConnection } from './files.ts';
import { findGuestProblems } from './guests.ts';
import { choices, parseSection } from './issues.ts';
import { findKindProblems } from './kinds.ts';
import { entriesOf, type Finding, isSection, type Path, valueAt } from './problems.ts';
import { connectionSchema, endpointSchema, entryName, fileSchema, type Side, syncSchema } from './schema.ts';

/** A connection as far as it could be read. */
interface Declared {
  readonly connector?: Connector;
  readonly connection?: Connection;
}

// Each section is parsed apart from what it holds, so that one fault hides no other.
const section = z.looseObject({});
const outline = fileSchema(z.string(), section, section);
const lookupName = entryName.regex(/^\w+$/, 'must have no hyphen, since expressions name it');
const syncOutline = syncSchema(section, section, section);

function namedSections(data: unknown, key: string, findings: Finding[]): [string, unknown][] {
  const entries = entriesOf(valueAt(data, [key]));
  const names = entries.map(([name]) => name);
  for (const name of names) parseSection(entryName, name, [key, name], findings);
  findings.push(...findNameConflicts(key, names));
  return entries;
}

/** For the key that decides which other keys a section takes. */
function unknownChoice(settings: unknown, base: Path, key: string, known: string[]): Finding {
  const value = valueAt(settings, [key]);
  const misspelt = entriesOf(settings).find(([written]) => nearestName(written, [key]))?.[0];
  if (value === undefined && misspelt) {
    return { path: [...base, misspelt], message: `is not a known key. Did you mean ${key}?` };
  }
  const notText = value === undefined ? 'is missing.' : 'must be a name.';
  const fault = typeof value === 'string' ? `There is no ${key} ${value}.` : notText;
  return { path: [...base, key], message: fault + choices(value, known) };
}

function checkConnection(name: string, settings: unknown, findings: Finding[]): Declared {
  if (!isSection(settings)) return {};
  const base = ['connections', name];
  const connector = connectors.find(({ type }) => type === settings.type);
  if (!connector) {
    findings.push(
      unknownChoice(
        settings,
        base,
        'type',
        connectors.map(({ type }) => type),
      ),
    );
    return {};
  }
  const parsed = parseSection(connectionSchema(connector), settings, base, findings);
  return { connector, connection: parsed && ({ name, ...parsed } as Connection) };
}

function checkEndpoint(
  side: Side,
  settings: unknown,
  base: Path,
  declared: ReadonlyMap<string, Declared>,
  findings: Finding[],
): Endpoint | undefined {
  if (!isSection(settings)) return undefined;
  const found = typeof settings.connection === 'string' ? declared.get(settings.connection) : undefined;
  if (!found) findings.push(unknownChoice(settings, base, 'connection', [...declared.keys()]));
  if (!found?.connector) return undefined;
  const schema = endpointSchema(found.connector, side);
  if (schema) return parseSection(schema, settings, base, findings) as Endpoint | undefined;
  const able = [...declared].filter(([, { connector }]) => connector && endpointSchema(connector, side));
  const role = { from: 'source', to: 'target', lookups: "lookup's table" }[side];
  const advice = choices(
    undefined,
    able.map(([name]) => name),
  );
  findings.push({
    path: [...base, 'connection'],
    message: `A ${found.connector.type} connection cannot be a ${role}.${advice}`,
  });
  return undefined;
}

function checkLookups(
  settings: unknown,
  base: Path,
  declared: ReadonlyMap<string, Declared>,
  findings: Finding[],
): Sync['lookups'] {
  const checked = entriesOf(valueAt(settings, ['lookups'])).flatMap(([name, table]) => {
    const path = [...base, 'lookups', name];
    parseSection(lookupName, name, path, findings);
    const endpoint = checkEndpoint('lookups', table, path, declared, findings);
    return endpoint ? [[name, endpoint as LookupSettings] as const] : [];
  });
  return checked.length > 0 ? Object.fromEntries(checked) : undefined;
}

function findExpressionProblems(settings: unknown, base: Path): Finding[] {
  const textAt = (...path: string[]) => z.string().safeParse(valueAt(settings, path)).data;
  const expressions = entriesOf(valueAt(settings, ['fields'])).flatMap(([field, rule]) =>
    typeof rule === 'string' ? [[field, rule] as const] : [],
  );
  const lookups = entriesOf(valueAt(settings, ['lookups'])).map(([name]) => [
    name,
    { key: textAt('lookups', name, 'key') ?? 'null', tableName: textAt('lookups', name, 'tableName') },
  ]);
  const rules = {
    filter: textAt('filter'),
    existingId: textAt('existingId'),
    fields: Object.fromEntries(expressions),
    lookups: Object.fromEntries(lookups),
  };
  return findSyntaxProblems(rules).map(({ field = 'filter', message }) => ({
    path: [...base, ...(Object.hasOwn(rules.fields, field) ? ['fields', field] : field.split('.'))],
    message,
  }));
}

/** The config is whole only when there are no findings. */
export function checkConfig(given: unknown): { config: Config | undefined; findings: Finding[] } {
  const findings: Finding[] = [];
  const data = withFilesConnection(given, findings);
  const file = parseSection(outline, data, [], findings);

  const declared = new Map<string, Declared>();
  const connections: Record<string, Connection> = {};
  for (const [name, settings] of namedSections(data, 'connections', findings)) {
    const checked = checkConnection(name, settings, findings);
    declared.set(name, checked);
    if (checked.connection) connections[name] = checked.connection;
  }

  const syncs: Record<string, Sync> = {};
  const routes: Route[] = [];
  const written = namedSections(data, 'syncs', findings);
  for (const [name, settings] of written) {
    if (!isSection(settings)) continue;
    const base = ['syncs', name];
    const parsed = parseSection(syncOutline, settings, base, findings);
    const from = checkEndpoint('from', settings.from, [...base, 'from'], declared, findings);
    const to = checkEndpoint('to', settings.to, [...base, 'to'], declared, findings);
    const lookups = checkLookups(settings, base, declared, findings);
    const { connector, connection } = (to && declared.get(to.connection)) ?? {};
    const target = connector?.target;
    findings.push(...findExpressionProblems(settings, base));
    const mapped = entriesOf(settings.fields).map(([field]) => field);
    const keyField = to && connection && target?.keyField(to, mapped, connection);
    findings.push(...findFieldConflicts(settings, base, keyField));
    // A lookup has no records, so it links none.
    const hasRecords =
      from?.relationType === undefined ||
      ['start', 'end'].every((role) => valueAt(settings, [role, 'field']));
    if (from && to && connection && target && hasRecords && !parsed?.existingId)
      routes.push({ sync: name, from, to, connection, target });
    if (!parsed || !from || !to) continue;
    const runsOn = (isPull(declared.get(from.connection)?.connector, connector) ? from : to).connection;
    const { lookups: _, ...own } = parsed;
    const sync = { name, ...own, from, to, runsOn, ...(lookups && { lookups }) };
    if (target) findings.push(...findGuestProblems(sync, target));
    const earlier = Object.values(syncs).filter((other) => other.to.connection === to.connection);
    const misuse = connection && target?.findMisuse?.(connection, sync, earlier);
    if (misuse) findings.push({ path: [...base, 'to'], message: misuse });
    syncs[name] = sync;
  }
  findings.push(...findRings(syncs, connections), ...findRenameConflicts(connections));
  findings.push(...findLedgerConflicts(syncs), ...findTwoWayConflicts(syncs));
  findings.push(...findOwnerConflicts(routes), ...findCrosswalkConflicts(syncs, connections));
  findings.push(
    ...findKindProblems(
      syncs,
      written.map(([name]) => name),
    ),
  );

  Object.assign(syncs, syncsOfFeeds(data, connections, findings));
  if (!file) return { config: undefined, findings };
  const { feeds, ...rest } = file;
  if (!feeds && !file.syncs)
    findings.push({ path: ['syncs'], message: 'is missing. The config needs syncs, feeds or both.' });
  return { config: { ...rest, connections, syncs }, findings };
}
