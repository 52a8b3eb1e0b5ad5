import { readSavedSchemas } from '../../shared/config/saved-schemas.ts';
import { salesforceFrom, salesforceTo } from '../../shared/connectors/salesforce/settings.ts';
import type { HooksBySync } from '../../shared/engine/hooks.ts';
import type { Config, Endpoint, Role, Sync } from '../../shared/engine/settings.ts';
import { compileMapping } from '../../shared/mapping/mapping.ts';
import { referredTo, settingOf } from '../provision.ts';
import type { NamedLookup, NamedObject, NamedRecordType } from '../simulators/salesforce/named-object.ts';
import type { SalesforceOptions } from '../simulators/salesforce/simulator.ts';
import { kindsRead, tablesLookedUp } from './lookups.ts';
import { writtenKinds } from './written-kinds.ts';

const RECORD_TYPE_ID = /^012\w{12}(\w{3})?$/;

/** What a simulated Salesforce org must have for this config. */
export function orgFor(config: Config, connectionName: string, hooks: HooksBySync = {}): SalesforceOptions {
  const syncs = Object.values(config.syncs).filter(({ to }) => to.connection === connectionName);
  const readers = Object.values(config.syncs).filter(({ from }) => from.connection === connectionName);
  const written = syncs.map((sync) => {
    const { object, externalId } = salesforceTo.parse(sync.to);
    return {
      name: object,
      externalId,
      fields: writtenKinds(config, sync),
      lookups: lookupsOf(config, sync, 'to'),
      recordTypes: recordTypesOf(sync.to),
    };
  });
  return {
    objects: [
      ...written,
      ...readers.map((sync) => objectRead(config, sync, hooks)),
      ...tablesLookedUp(config, connectionName).map(({ table, fields }) => ({
        name: salesforceFrom.parse(table).object,
        fields,
      })),
    ],
    savedSchemas: readSavedSchemas(config, connectionName),
  };
}

function objectRead(config: Config, sync: Sync, hooks: HooksBySync): NamedObject {
  const named = (hooks[sync.name]?.reads ?? []).map((name) => [name, undefined]);
  return {
    name: salesforceFrom.parse(sync.from).object,
    fields: { ...Object.fromEntries(named), ...kindsRead(compileMapping(sync).reads) },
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
