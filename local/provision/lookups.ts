import type { Config, LookupSettings } from '../../shared/engine/settings.ts';
import { compileMapping } from '../../shared/mapping/mapping.ts';
import type { FieldKinds, Reads } from '../../shared/mapping/shape.ts';

/** The fields that expressions name, each with the kind that its use implies. */
export function kindsRead({ members }: Reads): FieldKinds {
  const named = [...members].filter(([name]) => name !== 'meta');
  return Object.fromEntries(named.map(([name, { usedAs }]) => [name, usedAs]));
}

/** The tables of a connection that lookups read, with the fields that they need. */
export function tablesLookedUp(
  config: Config,
  connectionName: string,
): { table: LookupSettings; fields: FieldKinds }[] {
  return Object.values(config.syncs).flatMap((sync) =>
    [...compileMapping(sync).lookups].flatMap(([name, reads]) => {
      const table = sync.lookups?.[name];
      return table?.connection === connectionName
        ? [{ table, fields: { [table.by]: undefined, ...kindsRead(reads) } }]
        : [];
    }),
  );
}
