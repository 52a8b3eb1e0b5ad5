import type { VendorResponse } from '../server.ts';
import { type Call, ok, queryList } from './call.ts';
import { spellUris } from './entity-json.ts';
import { Refusal } from './refusal.ts';
import { entityTypePrefix, type Schema } from './schema.ts';
import type { Switches } from './settings.ts';

/** Serves the whole model or, given its name, one entity type. */
export function getModel(call: Call, schema: Schema, switches: Switches, typeName?: string): VendorResponse {
  if (switches.modelForbidden)
    throw new Refusal('forbidden', 'This endpoint is forbidden for the user.', 403);
  const select = queryList(call, 'select');
  const sections = Object.entries(schema.configuration).filter(([name]) => select?.includes(name) ?? true);
  const model =
    typeName === undefined
      ? Object.fromEntries(sections)
      : schema.entityType(entityTypePrefix + typeName, 404).definition;
  const json = JSON.stringify(model, function (this: { type?: unknown }, key: string, value: unknown) {
    if (key === 'hidden' && !switches.modelMarksHidden) return undefined;
    if (key === 'attributes' && this.type === 'Nested' && !switches.modelListsNestedMembers) return undefined;
    return value;
  });
  return ok(spellUris(json, switches.modelUriKey));
}
