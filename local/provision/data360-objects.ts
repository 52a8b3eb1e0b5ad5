import { readSavedSchemas } from '../../shared/config/saved-schemas.ts';
import { data360From } from '../../shared/connectors/data360/source/settings.ts';
import { type Column, descriptionSchema } from '../../shared/connectors/data360/source/subject.ts';
import type { Config, Connection } from '../../shared/engine/settings.ts';
import { compileMapping } from '../../shared/mapping/mapping.ts';
import type { ScalarKind } from '../../shared/mapping/shape.ts';
import { settingOf } from '../provision.ts';
import type { ObjectSpec } from '../simulators/data360/table.ts';

const TYPES: Readonly<Record<ScalarKind, string>> = {
  text: 'STRING',
  number: 'NUMBER',
  boolean: 'BOOLEAN',
  date: 'DATE',
  datetime: 'DATE_TIME',
};

/** The objects with a saved schema, and those that syncs read by API name, with the columns that they use. */
export function objectsFor(config: Config, connection: Connection): ObjectSpec[] {
  const objects = new Map<string, { primaryKey: string[]; columns: Column[] }>();
  for (const sync of Object.values(config.syncs).filter(({ from }) => from.connection === connection.name)) {
    const { object = '', key = 'Id__c', changedAt } = data360From.parse(sync.from);
    if (!/__(dll|dlm|cio)$/.test(object)) continue;
    const { members } = compileMapping(sync).reads;
    const read = [...members, ...(members.get('row')?.members ?? [])].filter(
      ([name]) => !/^(row|meta)$/.test(name),
    );
    const primaryKey = [key].flat();
    const columns: Column[] = [
      ...primaryKey.map((name) => ({ name, kind: 'text' as const })),
      ...read.map(([name, { usedAs: kind = 'text' }]) => ({ name, kind })),
      ...(changedAt ? [{ name: changedAt, kind: 'datetime' as const }] : []),
    ];
    objects.set(object, { primaryKey, columns: [...(objects.get(object)?.columns ?? []), ...columns] });
  }
  for (const schema of Object.values(readSavedSchemas(config, connection.name))) {
    const saved = descriptionSchema.safeParse(schema).data;
    if (saved?.object) objects.set(saved.object, saved);
  }
  return [...objects].map(([name, { primaryKey, columns }]) => ({
    name,
    dataSpaces: [settingOf(connection, 'dataSpace') ?? 'default'],
    primaryKeys: primaryKey,
    fields: [
      ...new Map(columns.map((one) => [one.name, { name: one.name, type: TYPES[one.kind] }])).values(),
    ],
  }));
}
