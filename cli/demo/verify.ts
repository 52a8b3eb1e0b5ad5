import { differingFields, type Holding, nameOf } from './holdings.ts';

/** Each way in which a vendor's rows are not those that were written down. */
export function verify({ vendor, object, rows, wanted }: Holding): string[] {
  const surplus = new Set(rows.values());
  const differences = wanted.flatMap((row) => {
    const name = nameOf(row);
    const found = surplus.values().find((own) => nameOf(own) === name);
    if (!found) return [`${name} is missing.`];
    surplus.delete(found);
    return differingFields(row, found).map(
      (field) => `${name} has ${field} ${JSON.stringify(found[field])}, not ${JSON.stringify(row[field])}.`,
    );
  });
  for (const row of surplus) differences.push(`${nameOf(row)} should not be there.`);
  return differences.map((difference) => `${vendor} ${object}: ${difference}`);
}
