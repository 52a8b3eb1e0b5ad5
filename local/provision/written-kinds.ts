import * as z from 'zod';
import { EXIT_POLICIES } from '../../shared/config/conflicts.ts';
import type { Config, Sync } from '../../shared/engine/settings.ts';
import type { FieldRule } from '../../shared/mapping/mapping.ts';
import type { ScalarKind } from '../../shared/mapping/shape.ts';
import { settingOf, tenantFor } from '../provision.ts';
import { tenantModel, typesOfKind } from '../simulators/reltio/model.ts';

const attribute = z.object({
  name: z.string().optional(),
  type: z.string().optional(),
  get attributes() {
    return z.array(attribute).optional();
  },
});
const types = z.array(attribute.extend({ uri: z.string().optional() }));
const model = z.object({ entityTypes: types, relationTypes: types.optional() });

type Attribute = z.output<typeof attribute>;

/** Every field that a sync writes, with its kind where the config shows it. */
export function writtenKinds(config: Config, sync: Sync): Record<string, ScalarKind | undefined> {
  const source = scopeOf(config, sync);
  const setByPolicy = EXIT_POLICIES.map((policy) => sync[policy])
    .flatMap((policy) => (typeof policy === 'string' ? [] : Object.entries(policy.set)))
    .map(([field, value]): [string, FieldRule] => [field, { value }]);
  const fields: Record<string, ScalarKind | undefined> = {};
  for (const [field, rule] of [...Object.entries(sync.fields), ...setByPolicy]) {
    fields[field] ??= kindOfRule(rule, source);
  }
  return fields;
}

function attributeAt(root: Attribute | undefined, path: string | undefined): Attribute | undefined {
  const steps = path?.trim().split('.') ?? [];
  return steps.reduce((parent, step) => parent?.attributes?.find(({ name }) => name === step), root);
}

/** The attributes that a sync's expressions can name. */
function scopeOf(config: Config, { from, parent }: Sync): Attribute | undefined {
  const { entityTypes = [], relationTypes = [] } =
    model.safeParse(tenantModel(tenantFor(config, from.connection))).data ?? {};
  const candidates = from.relationType ? relationTypes : entityTypes;
  const type = candidates.find(({ uri }) => uri?.endsWith(`/${from.relationType ?? from.entityType}`));
  if (!parent) return type;
  const members = attributeAt(type, settingOf(from, 'each'))?.attributes ?? [];
  return { attributes: [{ name: 'parent', attributes: type?.attributes }, ...members] };
}

/** Only a constant or a bare path shows its kind. */
function kindOfRule(rule: FieldRule, source: Attribute | undefined): ScalarKind | undefined {
  if (typeof rule !== 'string') {
    const kind = typeof rule.value;
    if (kind === 'string') return 'text';
    return kind === 'number' || kind === 'boolean' ? kind : undefined;
  }
  const found = attributeAt(source, rule);
  const kinds = Object.keys(typesOfKind) as ScalarKind[];
  return kinds.find((kind) => typesOfKind[kind].some((type) => type === found?.type));
}
