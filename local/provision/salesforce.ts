import * as z from 'zod';
import { EXIT_POLICIES } from '../../shared/config/conflicts.ts';
import { readSavedSchemas } from '../../shared/config/saved-schemas.ts';
import { salesforceFrom, salesforceTo } from '../../shared/connectors/salesforce/settings.ts';
import type { HooksBySync } from '../../shared/engine/hooks.ts';
import type { Config, Endpoint, Role, Sync } from '../../shared/engine/settings.ts';
import { compileMapping, type FieldRule } from '../../shared/mapping/mapping.ts';
import type { ScalarKind } from '../../shared/mapping/shape.ts';
import { referredTo, settingOf, tenantFor } from '../provision.ts';
import { tenantModel, typesOfKind } from '../simulators/reltio/model.ts';
import type { NamedLookup, NamedObject, NamedRecordType } from '../simulators/salesforce/named-object.ts';
import type { SalesforceOptions } from '../simulators/salesforce/simulator.ts';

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

const RECORD_TYPE_ID = /^012\w{12}(\w{3})?$/;

/** What a simulated Salesforce org must have for this config. */
export function orgFor(config: Config, connectionName: string, hooks: HooksBySync = {}): SalesforceOptions {
  const syncs = Object.values(config.syncs).filter(({ to }) => to.connection === connectionName);
  const readers = Object.values(config.syncs).filter(({ from }) => from.connection === connectionName);
  const written = syncs.map((sync) => {
    const { object, externalId } = salesforceTo.parse(sync.to);
    const source = scopeOf(config, sync);
    const setByPolicy = EXIT_POLICIES.map((policy) => sync[policy])
      .flatMap((policy) => (typeof policy === 'string' ? [] : Object.entries(policy.set)))
      .map(([field, value]): [string, FieldRule] => [field, { value }]);
    const fields: Record<string, ScalarKind | undefined> = {};
    for (const [field, rule] of [...Object.entries(sync.fields), ...setByPolicy]) {
      fields[field] ??= kindOfRule(rule, source);
    }
    return {
      name: object,
      externalId,
      fields,
      lookups: lookupsOf(config, sync, 'to'),
      recordTypes: recordTypesOf(sync.to),
    };
  });
  return {
    objects: [...written, ...readers.map((sync) => objectRead(config, sync, hooks))],
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

function objectRead(config: Config, sync: Sync, hooks: HooksBySync): NamedObject {
  const named = (hooks[sync.name]?.reads ?? []).map((name) => [name, undefined]);
  const read = [...compileMapping(sync).reads.members].filter(([name]) => name !== 'meta');
  return {
    name: salesforceFrom.parse(sync.from).object,
    fields: Object.fromEntries([...named, ...read.map(([name, { usedAs }]) => [name, usedAs])]),
    lookups: lookupsOf(config, sync, 'from'),
    recordTypes: recordTypesOf(sync.from),
  };
}

function lookupsOf(config: Config, sync: Sync, side: 'from' | 'to'): NamedLookup[] {
  const objectAt = (role: Role) => salesforceTo.parse(referredTo(config, sync, role)?.[side]).object;
  const { parent, start, end } = sync;
  if (parent) {
    return [
      {
        field: parent.field,
        to: objectAt('parent'),
        relationshipName: settingOf(sync[side], 'relationshipName'),
      },
    ];
  }
  return [
    ...(start?.field ? [{ field: start.field, to: objectAt('start') }] : []),
    ...(end?.field ? [{ field: end.field, to: objectAt('end') }] : []),
  ];
}

function recordTypesOf(endpoint: Endpoint): NamedRecordType[] {
  const type = settingOf(endpoint, 'recordType');
  if (!type) return [];
  return [RECORD_TYPE_ID.test(type) ? { id: type } : { developerName: type }];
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
