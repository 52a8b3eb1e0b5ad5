import * as z from 'zod';
import { readSavedSchemas } from '../shared/config/saved-schemas.ts';
import { reltioFrom } from '../shared/connectors/reltio/settings.ts';
import { salesforceTo } from '../shared/connectors/salesforce/settings.ts';
import type { Config, Sync } from '../shared/engine/settings.ts';
import { compileMapping, type FieldRule } from '../shared/mapping/mapping.ts';
import type { ScalarKind } from '../shared/mapping/shape.ts';
import { type ModelOptions, tenantModel, typesOfKind } from './simulators/reltio/model.ts';
import type { SalesforceOptions } from './simulators/salesforce/simulator.ts';

const attribute = z.object({
  name: z.string().optional(),
  type: z.string().optional(),
  get attributes() {
    return z.array(attribute).optional();
  },
});
const model = z.object({ entityTypes: z.array(attribute.extend({ uri: z.string().optional() })) });

/** What a simulated Reltio tenant must have for this config. */
export function tenantFor(config: Config, connectionName: string): ModelOptions {
  const syncs = Object.values(config.syncs).filter(({ from }) => from.connection === connectionName);
  return {
    entityTypes: syncs.map((sync) => ({
      name: reltioFrom.parse(sync.from).entityType,
      reads: compileMapping(sync).reads,
    })),
    sources: syncs.flatMap(({ to }) => {
      const source = config.connections[to.connection]?.crosswalkSource;
      return typeof source === 'string' ? [source] : [];
    }),
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

/** What a simulated Salesforce org must have for this config. */
export function orgFor(config: Config, connectionName: string): SalesforceOptions {
  const syncs = Object.values(config.syncs).filter(({ to }) => to.connection === connectionName);
  return {
    objects: syncs.map((sync) => {
      const { object, externalId } = salesforceTo.parse(sync.to);
      const source = entityTypeOf(config, sync);
      const setByPolicy = [sync.onDelete, sync.onFilterExit]
        .flatMap((policy) => (typeof policy === 'string' ? [] : Object.entries(policy.set)))
        .map(([field, value]): [string, FieldRule] => [field, { value }]);
      const fields: Record<string, ScalarKind | undefined> = {};
      for (const [field, rule] of [...Object.entries(sync.fields), ...setByPolicy]) {
        fields[field] ??= kindOf(rule, source);
      }
      return { name: object, externalId, fields };
    }),
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

function entityTypeOf(config: Config, { from }: Sync): z.output<typeof attribute> | undefined {
  const { entityTypes = [] } = model.safeParse(tenantModel(tenantFor(config, from.connection))).data ?? {};
  return entityTypes.find(({ uri }) => uri?.endsWith(`/${from.entityType}`));
}

/** Only a constant or a bare path shows its kind. */
function kindOf(rule: FieldRule, source: z.output<typeof attribute> | undefined): ScalarKind | undefined {
  if (typeof rule !== 'string') {
    const kind = typeof rule.value;
    if (kind === 'string') return 'text';
    return kind === 'number' || kind === 'boolean' ? kind : undefined;
  }
  const found = rule
    .trim()
    .split('.')
    .reduce((parent, step) => parent?.attributes?.find(({ name }) => name === step), source);
  const kinds = Object.keys(typesOfKind) as ScalarKind[];
  return kinds.find((kind) => typesOfKind[kind].some((type) => type === found?.type));
}
