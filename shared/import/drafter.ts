import { type DraftSync, RELTIO, SALESFORCE } from './draft.ts';
import { readObject } from './item.ts';
import type { Part } from './json-file.ts';
import type { Report } from './report.ts';

const MAX_NAME_LENGTH = 30;

/** A sync's end in Reltio. */
export interface Typed {
  readonly entityType?: string;
  readonly relationType?: string;
  readonly each?: string | undefined;
}

interface Lookup {
  readonly relationType: string;
  readonly field: string;
  readonly holder: DraftSync;
  readonly start: DraftSync;
  readonly isGuess: boolean;
}

/** The end of a sync at which Salesforce is. */
type Side = 'from' | 'to';

const EDITS = '-edits';

/** Begins the syncs of both directions, each with a name of its own. */
export class Drafter {
  readonly #takenNames = new Set<string>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  sync(side: Side, origin: Part, typed: Typed, sobject: Part, parentName?: string): DraftSync {
    const { object, recordType } = readObject(sobject);
    const words = parentName ? `${parentName.replace(EDITS, '')}-${object}` : object;
    const sync = this.#begin(side, words, origin, typed, object);
    sync.origins.set(`${side}.object`, sobject);
    if (recordType) {
      sync.settings[side].recordType = recordType.text();
      sync.origins.set(`${side}.recordType`, recordType);
    }
    const description = this.#report.setting(origin.get('description'), (part) => part.text());
    const ends = [[sync.typeName, typed.each].filter(Boolean).join('.'), object];
    const route = (side === 'to' ? ends : ends.reverse()).join(' to ');
    if (sobject.type === 'object') this.#report.addUnreadKeys(sobject);
    return { ...sync, comment: description || route };
  }

  /** It goes the way of its `holder`. */
  lookup(relation: Part, { relationType, field, holder, start, isGuess }: Lookup): DraftSync {
    const side = holder.settings.to.connection === SALESFORCE ? 'to' : 'from';
    const words = `${holder.name.replace(EDITS, '')}-${relationType}`;
    const sync = this.#begin(side, words, relation, { relationType }, holder.object);
    Object.assign(sync.settings, { start: { sync: start.name, field }, end: { sync: holder.name } });
    this.#report.addUnreadKeys(relation);
    if (isGuess)
      this.#report.add(
        'check',
        relation,
        `The mapping does not say where ${relationType} starts. It was taken to start at ${start.typeName}.`,
        `Check start in ${sync.name}, or import again with --schemas.`,
      );
    return {
      ...sync,
      comment: `${holder.object}.${field} points to the start of each ${relationType} relation`,
    };
  }

  #begin(side: Side, words: string, origin: Part, typed: Typed, object: string): Omit<DraftSync, 'comment'> {
    const reltio = { connection: RELTIO, ...typed };
    const salesforce = { connection: SALESFORCE, object };
    const [from, to] = side === 'to' ? [reltio, salesforce] : [salesforce, reltio];
    return {
      name: this.#uniqueName(words, side === 'to' ? '' : EDITS),
      object,
      typeName: typed.entityType ?? typed.relationType ?? '',
      origin,
      origins: new Map(),
      leftOut: [],
      settings: { from, to, mode: 'shadow' },
    };
  }

  #uniqueName(words: string, ending: string): string {
    const stem = words
      .replace(/__c$/i, '')
      .replace(/([a-z])([A-Z])/g, '$1-$2')
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, MAX_NAME_LENGTH);
    // The config tells names apart without their hyphens.
    const folded = (name: string) => name.replaceAll('-', '');
    let name = stem + ending;
    for (let count = 2; this.#takenNames.has(folded(name)) || name in Object.prototype; count++)
      name = `${stem}-${count}${ending}`;
    this.#takenNames.add(folded(name));
    return name;
  }
}
