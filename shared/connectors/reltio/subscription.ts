import type { CompiledSync, Link } from '../../engine/connector.ts';
import type { Reads } from '../../mapping/shape.ts';
import type { Crosswalk } from './entity.ts';
import { reltioFrom } from './settings.ts';

/** What one sync takes from a tenant. */
export interface Subscription {
  readonly sync: CompiledSync;
  readonly entityType: string;
  readonly typeUri: string;
  /** The top-level attributes that its expressions read. */
  readonly attributes: ReadonlySet<string>;
  /** The same at every depth, such as `['Phone']` and `['Phone', 'Number']`. */
  readonly paths: readonly (readonly string[])[];
  /** It reads something, such as `meta.updatedTime`, that a change to any attribute can alter. */
  readonly readsEverything: boolean;
  /** It reads something, such as `meta.tags`, that can change while no attribute does. */
  readonly readsBeyondAttributes: boolean;
  /** Another sync puts copies on the same entities under the same Reltio source. */
  readonly sharesItsSource: boolean;
  /** The crosswalk points at a record of this sync. */
  isOwn(crosswalk: Crosswalk): boolean;
  /** The crosswalk points at a record of any sync, and so may hold copies that a callback made. */
  isOurs(crosswalk: Crosswalk): boolean;
}

/** Names under which a group shows its attributes in another way. */
export const VIEWS: readonly string[] = ['all', 'codes'];

const UNCHANGING_META = ['id', 'uri', 'type', 'createdBy', 'createdTime'];
/** Every write changes these, a callback too. */
const LAST_WRITE_META = ['updatedBy', 'updatedTime'];

export function sourceUri(link: Link): string {
  return `configuration/sources/${link.system}`;
}

function pointsAt(link: Link): (crosswalk: Crosswalk) => boolean {
  const type = sourceUri(link);
  const table = link.table.toLowerCase();
  return (crosswalk) => crosswalk.type === type && crosswalk.sourceTable?.toLowerCase() === table;
}

function pathsRead({ members }: Reads, parent: readonly string[] = []): string[][] {
  return [...members].flatMap(([name, inner]) => {
    if (name === 'meta' && parent.length === 0) return [];
    if (VIEWS.includes(name)) return pathsRead(inner, parent);
    return [[...parent, name], ...pathsRead(inner, [...parent, name])];
  });
}

export function subscribe(sync: CompiledSync, syncs: readonly CompiledSync[]): Subscription {
  const entityTypeOf = ({ from }: CompiledSync) => reltioFrom.parse(from).entityType ?? '';
  const entityType = entityTypeOf(sync);
  const links = syncs.filter((other) => entityTypeOf(other) === entityType).map(({ link }) => link);
  const tests = links.map(pointsAt);
  const paths = new Map(pathsRead(sync.mapping.reads).map((path) => [path.join('/'), path]));
  const meta = [...(sync.mapping.reads.members.get('meta')?.members.keys() ?? [])];
  const changingMeta = meta.filter((name) => !UNCHANGING_META.includes(name));
  return {
    sync,
    entityType,
    typeUri: `configuration/entityTypes/${entityType}`,
    attributes: new Set(paths.values().map(([name = '']) => name)),
    paths: [...paths.values()],
    readsEverything: changingMeta.length > 0,
    readsBeyondAttributes: changingMeta.some((name) => !LAST_WRITE_META.includes(name)),
    sharesItsSource: links.filter(({ system }) => system === sync.link.system).length > 1,
    isOwn: pointsAt(sync.link),
    isOurs: (crosswalk) => tests.some((points) => points(crosswalk)),
  };
}
