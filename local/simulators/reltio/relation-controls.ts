import { EntityRenderer, type RelationJson } from './entity-json.ts';
import {
  type Author,
  ordinaryUser,
  type PlainAttributes,
  type PlainObject,
  postedJson,
  withOwnValues,
} from './plain.ts';
import type { Override } from './posted.ts';
import { notFound } from './refusal.ts';
import type { Relations, RelationsParts } from './relations.ts';
import { lastSegment, relationTypePrefix } from './schema.ts';
import { viewOf } from './view.ts';

/** `start` and `end` are ids of entities. */
export interface PlainRelation extends PlainObject {
  readonly start: string;
  readonly end: string;
}

export interface RelationControls {
  /** Creates a relation, or overrides all that the source gave it. Gives the relation's id. */
  relate(relation: PlainRelation): string;
  /** Overrides only these attributes of the source. Null withdraws one, or the end date. */
  patchRelation(
    id: string,
    attributes: PlainAttributes,
    options?: Author & Pick<PlainObject, 'endDate'>,
  ): void;
  unrelate(id: string, user?: string): void;
  eraseRelation(id: string, user?: string): void;
  /** With hidden attributes, and with winners at its ends. It takes a reference value's id too. */
  relation(id: string): RelationJson | undefined;
  /** End-dated relations are among them; those behind reference values are not. */
  relationIds(type: string): string[];
}

export function relationControlsOf(relations: Relations, parts: RelationsParts): RelationControls {
  const { store, parser, switches } = parts;

  function write(id: string, plain: PlainRelation, override: Override): string {
    const old = store.find(id);
    const json = {
      ...postedJson(id, plain, old),
      type: relationTypePrefix + lastSegment(plain.type),
      uri: old && `relations/${old.id}`,
      startObject: { objectURI: `entities/${plain.start}` },
      endObject: { objectURI: `entities/${plain.end}` },
    };
    const posted = withOwnValues(parser.parse(json, override, 'relations'), plain, parser);
    return relations.upsert(posted, json, { user: plain.user ?? ordinaryUser, newId: id, preserveUris: true })
      .id;
  }

  return {
    relate: (relation) => write(relation.id ?? store.unusedId(), relation, 'full'),
    patchRelation(id, attributes, options) {
      const { type, ends } = store.get(id);
      if (ends === undefined) throw notFound(`relations/${id}`);
      write(id, { ...options, type: type.name, start: ends.start.id, end: ends.end.id, attributes }, 'exact');
    },
    unrelate: (id, user = ordinaryUser) => relations.remove(id, user),
    eraseRelation: (id, user = ordinaryUser) => relations.remove(id, user, 'erased'),
    relation(id) {
      const relation = relations.find(id);
      const golden = relation && store.golden(relations.resolved(relation));
      return (
        golden && JSON.parse(new EntityRenderer(golden, viewOf(undefined, ['sendHidden']), switches).text())
      );
    },
    relationIds: (type) => store.ids(type),
  };
}
