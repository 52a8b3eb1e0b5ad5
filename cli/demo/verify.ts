import expected from '../../examples/demo/salesforce.json' with { type: 'json' };

type Row = Readonly<Record<string, unknown>>;

/** Its first field tells it from the others. `idOf` stands for the id of the record of that entity. */
type WantedRow = Readonly<Record<string, string | number | null | { readonly idOf: string }>>;

/** Compares an org with rows that were written down as data, so that no mapping code vouches for itself. */
export function verify(org: { records(object: string): readonly Row[] }): {
  records: number;
  differences: string[];
} {
  const objects = Object.entries<readonly WantedRow[]>(expected);
  const all = objects.flatMap(([object]) => org.records(object));
  const ids = new Map(all.map((row) => [row.Reltio_Id__c, row.Id]));
  const withIds = (row: WantedRow): Row =>
    Object.fromEntries(
      Object.entries(row).map(([field, value]) => [
        field,
        value && typeof value === 'object' ? ids.get(value.idOf) : value,
      ]),
    );
  return {
    records: objects.flatMap(([, rows]) => rows).length,
    differences: objects.flatMap(([object, rows]) =>
      compare(rows.map(withIds), org.records(object)).map((difference) => `${object} ${difference}`),
    ),
  };
}

function compare(wanted: readonly Row[], actual: readonly Row[]): string[] {
  const [key = 'Id'] = Object.keys(wanted[0] ?? {});
  const surplus = new Set(actual);
  const differences = wanted.flatMap((row) => {
    const found = actual.find((own) => own[key] === row[key]);
    if (!found) return [`${row[key]} is missing.`];
    surplus.delete(found);
    return Object.entries(row)
      .filter(([field, value]) => found[field] !== value)
      .map(
        ([field, value]) =>
          `${row[key]} has ${field} ${JSON.stringify(found[field])}, not ${JSON.stringify(value)}.`,
      );
  });
  return [...differences, ...[...surplus].map((row) => `${row[key]} should not be there.`)];
}
