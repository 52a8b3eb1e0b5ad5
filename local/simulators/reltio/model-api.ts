import type { VendorResponse } from '../server.ts';
import { type Call, ok, queryList } from './call.ts';
import { spellUris } from './entity-json.ts';
import { Refusal } from './refusal.ts';
import { entityTypePrefix, type Holder, type Schema } from './schema.ts';
import type { Switches } from './settings.ts';

/** Serves the whole model or, given its path under `configuration`, one type. */
export function getModel(call: Call, schema: Schema, switches: Switches, typePath?: string): VendorResponse {
  if (switches.modelForbidden)
    throw new Refusal('forbidden', 'This endpoint is forbidden for the user.', 403);
  const select = queryList(call, 'select');
  const sections = Object.entries(schema.configuration).filter(([name]) => select?.includes(name) ?? true);
  const uri = `configuration/${typePath}`;
  const typeOf = (): Holder =>
    uri.startsWith(entityTypePrefix) ? schema.entityType(uri, 404) : schema.relationType(uri, 404);
  const model = typePath === undefined ? Object.fromEntries(sections) : typeOf().definition;
  const json = JSON.stringify(model, function (this: { type?: unknown }, key: string, value: unknown) {
    if (key === 'hidden' && !switches.modelMarksHidden) return undefined;
    if (key === 'attributes' && this.type === 'Nested' && !switches.modelListsNestedMembers) return undefined;
    return value;
  });
  return ok(spellUris(json, switches.modelUriKey));
}
