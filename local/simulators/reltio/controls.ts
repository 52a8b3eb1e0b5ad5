import type { Clock } from '../../clock.ts';
import { type Entity, textOf, type Value } from './entity.ts';
import { type EntityJson, EntityRenderer } from './entity-json.ts';
import {
  type Author,
  ordinaryUser,
  type PlainAttributes,
  type PlainObject,
  postedJson,
  withOwnValues,
} from './plain.ts';
import type { Override } from './posted.ts';
import type { Relations, RelationsParts } from './relations.ts';
import { entityTypePrefix, lastSegment } from './schema.ts';
import { viewOf } from './view.ts';

export type { PlainAttributes };

export interface PlainEntity extends PlainObject {
  readonly attributes: PlainAttributes;
}

export interface Ignoring {
  /** Picks the nested or reference values that have these members, such as `{Number: '1'}`. */
  readonly where?: Readonly<Record<string, string>>;
  readonly user?: string;
}

/** Changes and reads entities in process, with plain values. None of it counts as a call. */
export interface Controls {
  /** Creates an entity, or overrides all that the source gave it. Gives the entity's id. */
  put(entity: PlainEntity): string;
  /** Overrides only these attributes of the source. Null withdraws one. */
  patch(id: string, attributes: PlainAttributes, author?: Author): void;
  remove(id: string, user?: string): void;
  /** A privacy erasure. */
  erase(id: string, user?: string): void;
  merge(winnerId: string, loserId: string, user?: string): void;
  /** Detaches a merge loser under its old id, with the losers that it had itself. */
  unmerge(loserId: string, user?: string): void;
  /** Ignores the attribute's operational values. */
  ignore(id: string, attribute: string, options?: Ignoring): void;
  /** End-dates the source's crosswalks now. */
  endDate(id: string, author?: Author): void;
  /** Sets the entity's own `endDate`, past or future, in epoch milliseconds. Null takes it away. */
  setEndDate(id: string, endDate: number | null, user?: string): void;
  /** With hidden attributes. A merge loser gives its winner, and a deleted entity nothing. */
  entity(id: string): EntityJson | undefined;
  /** End-dated entities are among them; merge losers are not. */
  ids(type: string): string[];
}

export function controlsOf(relations: Relations, parts: RelationsParts, clock: Clock): Controls {
  const { tenant, parser, switches } = parts;

  function write(id: string, plain: PlainEntity, override: Override): Entity {
    const old = tenant.find(id);
    const json = {
      ...postedJson(id, plain, old),
      type: entityTypePrefix + lastSegment(plain.type),
      uri: old && `entities/${old.id}`,
    };
    const posted = withOwnValues(parser.parse(json, override), plain, parser);
    return tenant.upsert(posted, { user: plain.user ?? ordinaryUser, newId: id, preserveUris: true });
  }

  return {
    put: (entity) => write(entity.id ?? tenant.unusedId(), entity, 'full').id,
    patch: (id, attributes, author) =>
      void write(id, { ...author, type: tenant.get(id).type.name, attributes }, 'exact'),
    remove: (id, user = ordinaryUser) => relations.removeEntity(id, user),
    erase: (id, user = ordinaryUser) => relations.removeEntity(id, user, 'erased'),
    merge: (winnerId, loserId, user = ordinaryUser) => void tenant.merge(winnerId, loserId, user),
    unmerge: (loserId, user = ordinaryUser) => void tenant.unmerge(loserId, true, user),
    ignore: (id, attribute, { where = {}, user = ordinaryUser } = {}) =>
      tenant.ignore(id, attribute, (value) => hasMembers(value, where), user),
    endDate: (id, { source = 'ERP', user = ordinaryUser } = {}) =>
      void tenant.endDate(id, (crosswalk) => crosswalk.source === source, clock.now(), user),
    setEndDate: (id, endDate, user = ordinaryUser) =>
      void tenant.edit(id, { endDate: endDate ?? undefined }, user),
    entity(id) {
      const entity = tenant.find(id);
      const view = viewOf(undefined, ['sendHidden']);
      return entity && JSON.parse(new EntityRenderer(tenant.golden(entity), view, switches).text());
    },
    ids: (type) => tenant.ids(type),
  };
}

function hasMembers({ members }: Value, wanted: Readonly<Record<string, string>>): boolean {
  return Object.entries(wanted).every(([name, text]) =>
    members?.some((member) => member.attribute.name === name && textOf(member) === text),
  );
}
