import { counted } from '../terminal.ts';
import { differingFields, type Holding, nameOf, type Row } from './holdings.ts';

const MOST_NAMED = 4;

/** What was seen, and where: in a vendor, or by a command. */
export type Fact = readonly [place: string, text: string];

function changeOf(old: Row | undefined, row: Row | undefined): string {
  if (!old) return 'added';
  if (!row) return 'removed';
  return differingFields(row, old)
    .map((field) => `${field} = ${row[field]}`)
    .join(', ');
}

/** A line for each object that changed. Rows that changed alike are named together. */
export function listChanges(before: readonly Holding[], after: readonly Holding[]): Fact[] {
  return after.flatMap(({ vendor, object, rows }, at): Fact[] => {
    const earlier = before[at]?.rows ?? rows;
    const changes = [...new Map([...earlier, ...rows])]
      .map(([id, row]) => ({ name: nameOf(row), change: changeOf(earlier.get(id), rows.get(id)) }))
      .filter(({ change }) => change !== '')
      .sort((a, b) => a.name.localeCompare(b.name, 'en'));
    const parts = [...Map.groupBy(changes, ({ change }) => change)].map(([change, own]) => {
      const names = own.map(({ name }) => name);
      const who = names.length > MOST_NAMED ? counted(names.length, 'record') : names.join(', ');
      return change.includes('=') ? `${who}: ${change}` : `${who} ${change}`;
    });
    return parts.length > 0 ? [[vendor, `${object} ${parts.join('; ')}`]] : [];
  });
}
