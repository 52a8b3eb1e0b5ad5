import { didYouMean } from '../mapping/suggest.ts';
import { ImportError, type Part, type Place } from './json-file.ts';

/** `changed` works differently now, and `check` rests on a guess. */
export const NOTE_KINDS = ['left-out', 'changed', 'check'] as const;
export type NoteKind = (typeof NOTE_KINDS)[number];

export interface Note extends Place {
  readonly kind: NoteKind;
  readonly message: string;
  readonly action: string;
}

/** Everything that was not carried over exactly. */
export class Report {
  readonly #notes = new Map<string, Note>();

  /** By kind, and then in the order of the files. */
  get notes(): Note[] {
    const rank = ({ kind }: Note) => NOTE_KINDS.indexOf(kind);
    return [...this.#notes.values()].sort(
      (one, other) => rank(one) - rank(other) || one.file.localeCompare(other.file) || one.line - other.line,
    );
  }

  add(kind: NoteKind, { place }: { readonly place: Place }, message: string, action: string): void {
    const note = { kind, ...place, message, action };
    this.#notes.set(JSON.stringify(note), note);
  }

  /** What cannot be read costs only `part`. */
  attempt<Result>(part: Part, action: string, read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ImportError)) throw error;
      this.add('left-out', { place: error.place ?? part.place }, error.message, action);
      return undefined;
    }
  }

  /** A value that cannot be read counts as absent. */
  setting<Value>(part: Part | undefined, read: (part: Part) => Value): Value | undefined {
    return part && this.attempt(part, 'Mend it and import again.', () => read(part));
  }

  flag(section: Part, key: string, otherwise = false): boolean {
    return this.setting(section.get(key), (part) => part.flag()) ?? otherwise;
  }

  /** Call it once an object has been read. It never quotes a value, which may be a secret. */
  addUnreadKeys(section: Part): void {
    const last = new Map(section.entries());
    for (const [key, part] of section.entries()) {
      if (!section.asked.has(key)) {
        const message = `The key ${key} is not known.${didYouMean(key, section.asked)}`;
        this.add('left-out', part, message, 'Find out whether the connector acts on it.');
      } else if (last.get(key) !== part) {
        this.add('left-out', part, `The key ${key} is repeated, and the last was taken.`, 'Keep one.');
      }
    }
  }
}
