import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { type Call, jsonBody, ok, queryList } from './call.ts';
import type { Entity } from './entity.ts';
import { crosswalkAsked, type ReadApi } from './read-api.ts';
import { notFound, parseOrRefuse } from './refusal.ts';
import type { Relations } from './relations.ts';
import { lastSegment } from './schema.ts';
import type { Switches } from './settings.ts';
import type { Tenant } from './tenant.ts';

const byObjectUrisBody = z.object({
  objectUris: z.array(z.string().startsWith('entities/')),
  relationTypes: z.array(z.string()).optional(),
});

interface Parts {
  readonly tenant: Tenant;
  readonly relations: Relations;
  readonly reads: ReadApi;
  readonly switches: Switches;
}

export function getRelation(parts: Parts, call: Call, id: string): VendorResponse {
  return ok(serializer(parts, call)(parts.relations.get(id)), 1);
}

/** Unlike an entity, it comes bare, and its ends are never resolved. */
export function getRelationByCrosswalk(
  { relations, reads }: Parts,
  call: Call,
  value: string,
): VendorResponse {
  const relation = relations.ownerOf(crosswalkAsked(call, value));
  if (relation === undefined) throw notFound('with this crosswalk');
  return ok(reads.serializer(undefined, queryList(call, 'options'))(relation), 1);
}

export function getRelationsByObjectUris(parts: Parts, call: Call): VendorResponse {
  const { tenant, relations, switches } = parts;
  const { objectUris, relationTypes } = parseOrRefuse(byObjectUrisBody, jsonBody(call));
  const typeNames = relationTypes?.map(lastSegment);
  const entities = new Set(objectUris.flatMap((uri) => tenant.find(lastSegment(uri)) ?? []));
  const isAsked = ({ id }: { id: string }): boolean => entities.has(tenant.get(id));
  const found = [...new Set([...entities].flatMap((entity) => relations.of(entity)))].filter(
    ({ type, ends }) =>
      (typeNames?.includes(type.name) ?? true) &&
      (switches.byObjectUrisNeeds === 'either-end' || (ends && isAsked(ends.start) && isAsked(ends.end))),
  );
  return ok(`[${found.map(serializer(parts, call)).join()}]`, found.length);
}

function serializer({ relations, reads }: Parts, call: Call): (relation: Entity) => string {
  const options = queryList(call, 'options');
  const serialize = reads.serializer(queryList(call, 'select'), options);
  if (!options?.includes('resolveMergedEntities')) return serialize;
  return (relation) => serialize(relations.resolved(relation));
}
