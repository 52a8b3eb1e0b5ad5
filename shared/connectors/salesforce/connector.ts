import type { CompiledSync, Connector, Link, Schemas } from '../../engine/connector.ts';
import type { Connection, Sync } from '../../engine/settings.ts';
import { type Describe, describeSchema, isSameName } from './describe.ts';
import { salesforceLookup } from './finder.ts';
import { fullId } from './ids.ts';
import { orgOf } from './org.ts';
import { parentToDescribe } from './references.ts';
import { schemaFor } from './schema.ts';
import { salesforceConnection, salesforceFrom, salesforceTo } from './settings.ts';
import { eventReader } from './source/events.ts';
import { parentToRead } from './source/roles.ts';
import { sampleReader } from './source/samples.ts';
import { type Selection, selectionFor } from './source/selection.ts';
import { SalesforceSource } from './source/source.ts';
import { SalesforceTarget } from './target.ts';

function linkTo(connection: Connection, object: string): Link {
  return { system: salesforceConnection.parse(connection).crosswalkSource, table: object, shortIdLength: 15 };
}

/** An object's saved describe, and its parent's if one is named. Undefined when either is missing. */
function saved(schemas: Schemas, object: string, parentObject?: string): [Describe, Describe?] | undefined {
  const find = (wanted: string) => {
    const entry = Object.entries(schemas).find(([name]) => isSameName(name, wanted));
    return entry && describeSchema.parse(entry[1]);
  };
  const describe = find(object);
  const parent = parentObject ? find(parentObject) : undefined;
  return describe && (parent || !parentObject) ? [describe, parent] : undefined;
}

function savedSelection(sync: CompiledSync, schemas: Schemas): Selection | undefined {
  const describes = saved(schemas, salesforceFrom.parse(sync.from).object, parentToRead(sync));
  return describes && selectionFor(sync, ...describes);
}

export const salesforce: Connector = {
  type: 'salesforce',
  connection: salesforceConnection,
  lookup: salesforceLookup,
  source: {
    from: salesforceFrom,
    family: (from) => salesforceFrom.parse(from).object.toLowerCase(),
    link: (connection, from) => linkTo(connection, salesforceFrom.parse(from).object),
    hasOpaqueKeys: true,
    keyOf: (_from, text) => fullId(text),
    pollMinutes(connection) {
      const { pollMinutes, changeEvents } = salesforceConnection.parse(connection);
      return pollMinutes ?? (changeEvents ? 15 : 1);
    },
    events: (_connection, syncs) => eventReader(syncs),
    connect: (connection, syncs, secrets) => new SalesforceSource(orgOf(connection, secrets), syncs),
    schema: savedSelection,
    samples: (_connection, sync, schemas) => sampleReader(sync, savedSelection(sync, schemas)),
  },
  target: {
    to: salesforceTo,
    link: (connection, to) => linkTo(connection, salesforceTo.parse(to).object),
    keyField: (to) => salesforceTo.parse(to).externalId,
    impliedFields(to): Sync['fields'] {
      const { recordType } = salesforceTo.parse(to);
      return recordType ? { RecordTypeId: { value: recordType } } : {};
    },
    connect: (connection, secrets) => new SalesforceTarget(orgOf(connection, secrets)),
    schema(sync, schemas) {
      const describes = saved(schemas, sync.link.table, parentToDescribe(sync));
      return describes && schemaFor(sync, ...describes);
    },
  },
};
