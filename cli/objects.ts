import type { Data360Client } from '../shared/connectors/data360/client.ts';
import { listObjects, objectNamed } from '../shared/connectors/data360/source/objects.ts';
import type { RowPage } from '../shared/engine/export.ts';
import { type LakeOptions, withLake } from './lake.ts';
import { writeRows } from './row-output.ts';

const COLUMNS = ['object', 'field', 'type', 'key', 'refersTo', 'objectName', 'fieldName'];

async function* listing(client: Data360Client, wanted: string | undefined): AsyncGenerator<RowPage> {
  const all = await listObjects(client, Number.POSITIVE_INFINITY);
  const byName = new Map(all.map((object) => [object.name, object]));
  const labelOf = ({ object, field }: { object: string; field: string }) => {
    const { label = object, fields = [] } = byName.get(object) ?? {};
    return `${label}.${fields.find(({ name }) => name === field)?.label ?? field}`;
  };
  const shown =
    wanted === undefined
      ? all.toSorted((a, b) => a.label.localeCompare(b.label, 'en'))
      : [objectNamed(all, wanted)];
  const rows = shown.flatMap((object) =>
    object.fields.map(({ name, label, kind, refersTo }) => [
      object.label,
      label,
      kind,
      object.primaryKey.indexOf(name) + 1 || null,
      refersTo.map(labelOf).join(', ') || null,
      object.name,
      name,
    ]),
  );
  yield { columns: COLUMNS, rows };
}

export function objects(wanted: string | undefined, options: LakeOptions): Promise<void> {
  return withLake(options, (client) => writeRows(listing(client, wanted), options));
}
