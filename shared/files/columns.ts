import { didYouMean } from '../mapping/suggest.ts';
import { FileRefusal } from './refusal.ts';

/** The columns that are wanted of a file. It may have others, in any order. */
export interface Columns {
  readonly required: readonly string[];
  readonly optional?: readonly string[];
  /** For JSON Lines: paths to members inside required columns, such as `['address', 'city']`. */
  readonly nested?: readonly (readonly string[])[];
}

/** From CSV, text with no space around it. JSON Lines can give any JSON. An empty cell is null. */
export type Cell = string | number | boolean | null | readonly Cell[] | { readonly [name: string]: Cell };

export interface FileRow {
  /** Where it starts, counted from 1. */
  readonly line: number;
  /** The required columns, then the optional ones. */
  readonly cells: readonly Cell[];
  /** The line is broken, so its cells may be missing or in the wrong columns. */
  readonly fault?: string;
}

export function namesOf({ required, optional = [] }: Columns): string[] {
  return [...required, ...optional];
}

/** `Email Address`, `email_address` and `emailAddress` are one name. */
export function foldName(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, '');
}

/** Where each wanted name is among a file's, or -1. An exact spelling wins over a folded one. */
export function placesOf(columns: Columns, given: readonly string[]): number[] {
  const places = Map.groupBy(given.keys(), (place) => foldName(given[place] ?? ''));
  return namesOf(columns).map((name) => {
    const alike = places.get(foldName(name)) ?? [];
    const exact = alike.filter((place) => given[place]?.trim() === name);
    const [place = -1, second] = exact.length > 0 ? exact : alike;
    if (second === undefined) return place;
    const fault = `Columns ${place + 1} and ${second + 1} are both named ${name}.`;
    throw new FileRefusal('HEADER', `${fault} Rename or remove one.`);
  });
}

/** `subject` begins the sentence: "The header has no column". */
export function missingColumns(subject: string, missing: string[], given: readonly string[]): FileRefusal {
  const sentences = missing.map((name) => `${subject} ${name}.${didYouMean(name, given)}`);
  return new FileRefusal('HEADER', sentences.join(' '));
}
