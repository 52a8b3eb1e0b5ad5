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
  /** It reads something, such as `meta.updatedTime`, that a change to any attribute can alter. */
  readonly readsEverything: boolean;
  /** The crosswalk points at a record of this sync. */
  isOwn(crosswalk: Crosswalk): boolean;
  /** The crosswalk points at a record of any sync, and so may hold copies that a callback made. */
  isOurs(crosswalk: Crosswalk): boolean;
}

/** Names under which a group shows its attributes in another way. */
export const VIEWS: readonly string[] = ['all', 'codes'];

const UNCHANGING_META = ['id', 'uri', 'type', 'createdBy', 'createdTime'];

export function sourceUri(link: Link): string {
  return `configuration/sources/${link.system}`;
}

function pointsAt(link: Link): (crosswalk: Crosswalk) => boolean {
  const type = sourceUri(link);
  const table = link.table.toLowerCase();
  return (crosswalk) => crosswalk.type === type && crosswalk.sourceTable?.toLowerCase() === table;
}

function attributesRead({ members }: Reads): string[] {
  return [...members].flatMap(([name, inner]) => {
    if (name === 'meta') return [];
    return VIEWS.includes(name) ? [...inner.members.keys()] : [name];
  });
}

export function subscribe(sync: CompiledSync, syncs: readonly CompiledSync[]): Subscription {
  const entityTypeOf = ({ from }: CompiledSync) => reltioFrom.parse(from).entityType;
  const entityType = entityTypeOf(sync);
  const siblings = syncs
    .filter((other) => entityTypeOf(other) === entityType)
    .map(({ link }) => pointsAt(link));
  const meta = [...(sync.mapping.reads.members.get('meta')?.members.keys() ?? [])];
  return {
    sync,
    entityType,
    typeUri: `configuration/entityTypes/${entityType}`,
    attributes: new Set(attributesRead(sync.mapping.reads)),
    readsEverything: meta.some((name) => !UNCHANGING_META.includes(name)),
    isOwn: pointsAt(sync.link),
    isOurs: (crosswalk) => siblings.some((points) => points(crosswalk)),
  };
}
