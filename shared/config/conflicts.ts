import type { Connector } from '../engine/connector.ts';
import { type Connection, type Endpoint, kindOf, type Sync } from '../engine/settings.ts';
import { entriesOf, type Finding, type Path, valueAt } from './problems.ts';

export const EXIT_POLICIES = ['onFilterExit', 'onDelete', 'onEnd', 'onErase'] as const;

/** Each name that `fold` makes equal to an earlier one, with that one. */
function lookalikes(names: readonly string[], fold: (name: string) => string): [string, string][] {
  return [...Map.groupBy(names, fold).values()].flatMap(([first = '', ...rest]) =>
    rest.map((name): [string, string] => [name, first]),
  );
}

/** An ended link is all that the other direction would see of a record that has left the filter. */
export function findTwoWayConflicts(syncs: Readonly<Record<string, Sync>>): Finding[] {
  const all = Object.values(syncs);
  const objectOf = ({ object }: Endpoint) => String(object).toLowerCase();
  const unlinking = all.filter(
    ({ runsOn, to, onFilterExit }) => runsOn !== to.connection && onFilterExit === 'delete',
  );
  return unlinking.flatMap(({ name, from, to }) => {
    const twin = all.find(
      (other) =>
        other.from.connection === to.connection &&
        other.to.connection === from.connection &&
        other.existingId === undefined &&
        objectOf(other.to) === objectOf(from),
    );
    if (!twin) return [];
    const message = `would unlink a record that still exists, so ${twin.name} could make it a second time. Use keep or set.`;
    return { path: ['syncs', name, 'onFilterExit'], message };
  });
}

function asInResourceNames(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

export function findRenameConflicts(connections: Readonly<Record<string, Connection>>): Finding[] {
  const storedName = (name: string) => asInResourceNames(connections[name]?.renamedFrom ?? name);
  return lookalikes(Object.keys(connections), storedName)
    .filter((pair) => pair.some((name) => connections[name]?.renamedFrom))
    .map(([name, first]) => ({
      path: ['connections', name],
      message: `would share its queues with the connection ${first}. Give the new one another name, or a renamedFrom that none has had.`,
    }));
}

export function findNameConflicts(section: string, names: readonly string[]): Finding[] {
  return lookalikes(names, asInResourceNames).map(([name, first]) => ({
    path: [section, name],
    message: `differs from ${first} only by case, - or _, which resource names do not keep. Rename one.`,
  }));
}

export function findLedgerConflicts(syncs: Readonly<Record<string, Sync>>): Finding[] {
  return lookalikes(Object.keys(syncs), (name) => syncs[name]?.ledger ?? name).map(([name, first]) => ({
    path: ['syncs', name],
    message: `would share its ledger with the sync ${first}. Give the new one another name, or a ledger of its own.`,
  }));
}

/** Targets ignore the case of field names. `keyField` is the one that is filled with the source key. */
export function findFieldConflicts(sync: unknown, base: Path, keyField: string | undefined): Finding[] {
  return [['fields'], ...EXIT_POLICIES.map((policy) => [policy, 'set'])].flatMap((place) => {
    const names = entriesOf(valueAt(sync, place)).map(([name]) => name);
    const at = (name: string, message: string) => ({ path: [...base, ...place, name], message });
    return [
      ...lookalikes(names, (name) => name.toLowerCase()).map(([name, first]) =>
        at(name, `is the same target field as ${first}. Keep one.`),
      ),
      ...names
        .filter((name) => name.toLowerCase() === keyField?.toLowerCase())
        .map((name) => at(name, 'identifies the record, and is filled with the source key. Remove it here.')),
    ];
  });
}

/** A sync whose two ends are valid. */
export interface Route {
  readonly sync: string;
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly connection: Connection;
  readonly target: NonNullable<Connector['target']>;
}

/** A source record has one link for each system and table, so only one sync can own it. */
export function findOwnerConflicts(routes: readonly Route[]): Finding[] {
  const owners = new Map<string, Route>();
  return routes.flatMap((route) => {
    if (!route.target.link) return [];
    const { system, table } = route.target.link(route.connection, route.to);
    // Children are linked on their entity, whichever attribute they come from.
    const { each, ...records } = route.from;
    const link = JSON.stringify([records, system.toLowerCase(), table.toLowerCase()]);
    const owner = owners.get(link);
    if (!owner) {
      owners.set(link, route);
      return [];
    }
    const overlap =
      each === owner.from.each
        ? `writes the same ${table} records as the sync ${owner.sync}, from the same source. Make them one sync.`
        : `links ${table} records to the same entities as the sync ${owner.sync}, and each would take the other's ids. Use one sync for ${table}.`;
    const message =
      owner.to.connection === route.to.connection
        ? overlap
        : `links its ${table} records under ${system}, as the sync ${owner.sync} does for ${owner.to.connection}. ` +
          `Each would take the other's ids: give ${route.to.connection} a crosswalkSource of its own.`;
    return [{ path: ['syncs', route.sync, 'to'], message }];
  });
}

/** A write to Reltio replaces all that its crosswalk holds, so only one sync can make it. */
export function findCrosswalkConflicts(
  syncs: Readonly<Record<string, Sync>>,
  connections: Readonly<Record<string, Connection>>,
): Finding[] {
  const all = Object.values(syncs);
  const sourceOf = (connection: string) => connections[connection]?.crosswalkSource;
  const writers = all.filter(
    (sync) => (sync.to.entityType ?? sync.to.relationType) && kindOf(sync) !== 'lookup',
  );
  const crosswalksOf = (name: string) => {
    const { from, to } = syncs[name] ?? {};
    const link = to?.source ? [to.source, to.sourceTable] : [sourceOf(from?.connection ?? ''), from?.object];
    return JSON.stringify([to?.connection, to?.entityType, to?.relationType, link]).toLowerCase();
  };
  const shared = lookalikes(
    writers.map(({ name }) => name),
    crosswalksOf,
  ).map(([name, first]) => ({
    path: ['syncs', name, 'to'],
    message: `writes the same crosswalks as the sync ${first}, and each would erase the other's values. Make them one sync, or give each a source of its own.`,
  }));
  const taken = writers.flatMap(({ name, to }) => {
    const org = Object.keys(connections).find(
      (one) => to.source !== undefined && sourceOf(one) === to.source,
    );
    const message = `is the crosswalkSource of ${org}, so its values would pass for that org's. Name another source.`;
    return org ? [{ path: ['syncs', name, 'to', 'source'], message }] : [];
  });
  return [...shared, ...taken];
}

/** Each record that such a ring of syncs makes would come round as a new one, for ever. */
export function findRings(
  syncs: Readonly<Record<string, Sync>>,
  connections: Readonly<Record<string, Connection>>,
): Finding[] {
  const placeOf = ({ connection, object, entityType }: Endpoint) => {
    const records = object ?? entityType;
    return records === undefined ? undefined : `${connection}/${records}`.toLowerCase();
  };
  const typeOf = ({ connection }: Endpoint) => connections[connection]?.type;
  const copying = Object.values(syncs).filter(({ from, to }) => typeOf(from) === typeOf(to) && placeOf(from));
  return copying.flatMap((sync) => {
    const reached = new Set([placeOf(sync.to)]);
    for (const place of reached)
      for (const next of copying) if (placeOf(next.from) === place) reached.add(placeOf(next.to));
    const message =
      'leads back to the records that this sync reads, so each record that it makes would be copied again. Sync both with Reltio instead.';
    return reached.has(placeOf(sync.from)) ? [{ path: ['syncs', sync.name, 'to'], message }] : [];
  });
}
