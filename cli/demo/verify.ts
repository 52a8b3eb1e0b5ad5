import expected from '../../examples/demo/salesforce.json' with { type: 'json' };

type Row = Readonly<Record<string, unknown>>;

const KEY = 'Reltio_Id__c';

/** Compares an org with rows that were written down as data, so that no mapping code vouches for itself. */
export function verify(org: { records(object: string): readonly Row[] }): {
  records: number;
  differences: string[];
} {
  const objects = Object.entries<readonly Row[]>(expected);
  return {
    records: objects.flatMap(([, rows]) => rows).length,
    differences: objects.flatMap(([object, rows]) =>
      compare(rows, org.records(object)).map((difference) => `${object} ${difference}`),
    ),
  };
}

function compare(wanted: readonly Row[], actual: readonly Row[]): string[] {
  const surplus = new Set(actual);
  const differences = wanted.flatMap((row) => {
    const found = actual.find((own) => own[KEY] === row[KEY]);
    if (!found) return [`${row[KEY]} is missing.`];
    surplus.delete(found);
    return Object.entries(row)
      .filter(([field, value]) => found[field] !== value)
      .map(
        ([field, value]) =>
          `${row[KEY]} has ${field} ${JSON.stringify(found[field])}, not ${JSON.stringify(value)}.`,
      );
  });
  return [...differences, ...[...surplus].map((row) => `${row[KEY]} should not be there.`)];
}
