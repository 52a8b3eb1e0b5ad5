import type { Clock } from '../../clock.ts';
import type { Entity } from './entity.ts';
import { type EntityJson, EntityRenderer } from './entity-json.ts';
import type { Override, PostedEntityParser } from './posted.ts';
import { entityTypePrefix, lastSegment } from './schema.ts';
import type { Switches } from './settings.ts';
import type { Tenant } from './tenant.ts';
import { viewOf } from './view.ts';

export const ordinaryUser = 'steward@example.com';

type PlainValue = string | number | boolean | PlainAttributes;

/** `{LastName: 'Okafor', Phone: [{Type: 'Work', Number: '1'}]}`. Null is no value. */
export interface PlainAttributes {
  readonly [name: string]: PlainValue | readonly PlainValue[] | null | undefined;
}

export interface Author {
  /** ERP by default. */
  readonly source?: string;
  readonly user?: string;
}

export interface PlainEntity extends Author {
  readonly id?: string;
  readonly type: string;
  readonly attributes: PlainAttributes;
  /** Links that carry no values. `type` is a source's name or URI. */
  readonly crosswalks?: readonly { type: string; value: string; sourceTable?: string }[];
}

/** Changes and reads entities in process, with plain values. None of it counts as a call. */
export interface Controls {
  /** Creates an entity, or overrides all that the source gave it. Gives the entity's id. */
  put(entity: PlainEntity): string;
  /** Overrides only these attributes of the source. Null withdraws one. */
  patch(id: string, attributes: PlainAttributes, author?: Author): void;
  remove(id: string, user?: string): void;
  merge(winnerId: string, loserId: string, user?: string): void;
  /** Detaches a merge loser under its old id, with the losers that it had itself. */
  unmerge(loserId: string, user?: string): void;
  /** Ignores the attribute's operational values. */
  ignore(id: string, attribute: string, user?: string): void;
  /** End-dates the source's crosswalks now. */
  endDate(id: string, author?: Author): void;
  /** With hidden attributes. A merge loser gives its winner, and a deleted entity nothing. */
  entity(id: string): EntityJson | undefined;
  /** End-dated entities are among them; merge losers are not. */
  ids(type: string): string[];
}

export function controlsOf(
  tenant: Tenant,
  parser: PostedEntityParser,
  switches: Switches,
  clock: Clock,
): Controls {
  function write(id: string, plain: PlainEntity, override: Override): Entity {
    const { type, source = 'ERP', user = ordinaryUser, attributes, crosswalks = [] } = plain;
    const old = tenant.find(id);
    const ofSource = old?.crosswalks.filter((crosswalk) => crosswalk.source === source) ?? [];
    const usualValue = `${source}-${id}`;
    const own = ofSource.find(({ value }) => value === usualValue) ?? ofSource[0];
    const json = {
      type: entityTypePrefix + lastSegment(type),
      uri: old && `entities/${old.id}`,
      attributes: postedAttributes(attributes),
      crosswalks: [
        { type: source, value: own?.value ?? usualValue, sourceTable: own?.sourceTable },
        ...crosswalks.map((link) => ({ ...link, dataProvider: false })),
      ],
    };
    return tenant.upsert(parser.parse(json, override), { user, newId: id, preserveUris: true });
  }

  return {
    put: (entity) => write(entity.id ?? tenant.unusedId(), entity, 'full').id,
    patch: (id, attributes, author) =>
      void write(id, { ...author, type: tenant.get(id).type.name, attributes }, 'exact'),
    remove: (id, user = ordinaryUser) => tenant.remove(id, user),
    merge: (winnerId, loserId, user = ordinaryUser) => void tenant.merge(winnerId, loserId, user),
    unmerge: (loserId, user = ordinaryUser) => void tenant.unmerge(loserId, true, user),
    ignore: (id, attribute, user = ordinaryUser) => tenant.ignore(id, attribute, user),
    endDate: (id, { source = 'ERP', user = ordinaryUser } = {}) =>
      void tenant.endDate(id, (crosswalk) => crosswalk.source === source, clock.now(), user),
    entity(id) {
      const entity = tenant.find(id);
      const view = viewOf(undefined, ['sendHidden']);
      return entity && JSON.parse(new EntityRenderer(tenant.golden(entity), view, switches).text());
    },
    ids: (type) => [...tenant.all().flatMap((entity) => (entity.type.name === type ? [entity.id] : []))],
  };
}

function postedAttributes(plain: PlainAttributes): Record<string, unknown> {
  const posted: Record<string, unknown> = {};
  for (const name in plain) {
    const given = plain[name];
    if (given !== undefined)
      posted[name] = Array.isArray(given) ? given.map(postedValue) : [postedValue(given)];
  }
  return posted;
}

function postedValue(plain: unknown): object {
  const isNested = typeof plain === 'object' && plain !== null;
  return { value: isNested ? postedAttributes({ ...plain }) : plain };
}
