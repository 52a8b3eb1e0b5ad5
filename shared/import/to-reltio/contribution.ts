import type { FieldRule } from '../../mapping/mapping.ts';
import { type Context, MAX_STEPS, relationDate, resolveAttribute, resolveSimple } from '../attributes.ts';
import { type DraftSync, FIELD_ACTION } from '../draft.ts';
import { ImportError, type Part } from '../json-file.ts';
import type { Report } from '../report.ts';
import { translateValue } from '../values.ts';
import type { Vocabulary } from '../vocabulary.ts';

/** As many as a field's path can number. */
const MOST_VALUES = 99;

/** One value of an attribute: a simple one has a `rule`, and a nested one `members`. */
interface Slot {
  readonly name: string;
  readonly origin: Part;
  readonly rule?: FieldRule;
  readonly members: Slot[];
  /** Made for entries that name a member by its whole path. They share it. */
  readonly isImplied?: boolean;
}

export interface Reading {
  readonly scope: Omit<Context, 'doubt' | 'each'>;
  readonly vocabularyAt: (part: Part) => Vocabulary;
  readonly skipsEmptyValues: boolean;
  readonly report: Report;
}

const rulesIn = ({ rule, members }: Slot): FieldRule[] => (rule ? [rule] : members.flatMap(rulesIn));
const isConstant = (rule: FieldRule) => typeof rule !== 'string';

/** Turns the `attributeMapping` of `to_reltio` into a sync's fields. */
export class Contribution {
  readonly #sync: DraftSync;
  readonly #reading: Reading;

  constructor(sync: DraftSync, reading: Reading) {
    this.#sync = sync;
    this.#reading = reading;
  }

  /** `each` is the attribute whose one value the entries fill, if they are a child's. */
  fill(entries: readonly Part[], each: readonly string[]): void {
    this.#sync.settings.fields = Object.fromEntries(this.#fieldsOf(this.#readAll(entries, each), ''));
  }

  #readAll(entries: readonly Part[], within: readonly string[]): Slot[] {
    const slots: Slot[] = [];
    for (const entry of entries) {
      const isRead = this.#reading.report.attempt(entry, FIELD_ACTION, () =>
        this.#read(entry, within, slots),
      );
      if (!isRead) this.#sync.leftOut.push(nameOfEntry(entry));
    }
    return slots;
  }

  #read(entry: Part, within: readonly string[], slots: Slot[]): true {
    const { scope, vocabularyAt, report } = this.#reading;
    const uri = entry.need('uri');
    const value = entry.need('value');
    const isSimple = value.type === 'string';
    const context = { ...scope, each: within, doubt: vocabularyAt(uri).doubt };
    const date = relationDate(uri.text(), context);
    const resolve = isSimple ? resolveSimple : resolveAttribute;
    const { root, path, kind } = date ? { path: [date] } : resolve(uri.text(), context);
    const whole = [...within, ...path];
    if (root) throw uri.error(`This is not a member of ${within.join('.')}.`);
    if (whole.length > MAX_STEPS) throw uri.error(`It nests more than ${MAX_STEPS} levels deep.`);
    if (!isSimple && kind && kind !== 'group')
      throw uri.error('This is not a nested or a reference attribute.');
    if (entry.get('sobject'))
      throw new ImportError("Child records can fill only an entity's own nested or reference attribute.");
    if (entry.get('filter')?.isBlank === false)
      throw new ImportError(
        'It has a filter and no sobject. What the connector does then is not documented.',
      );
    if (entry.get('compoundFieldName') && whole.length > 1)
      throw new ImportError('A reference within another value cannot be written.');

    const name = path.at(-1) ?? '';
    const added: Slot[] = isSimple
      ? [{ name, origin: value, members: [], rule: translateValue(value.text(), vocabularyAt(value)) }]
      : value.items().flatMap((element) => this.#readNested(element, name, whole));
    const siblings = path.slice(0, -1).reduce((level, step) => impliedIn(level, step, entry).members, slots);
    if (siblings.filter((slot) => slot.name === name).length + added.length > MOST_VALUES)
      throw value.error(`An attribute takes at most ${MOST_VALUES} values.`);
    siblings.push(...added);
    if (isSimple) entry.get('forceRefEntityMerge');
    else noteReferenceMerge(entry, report);
    report.addUnreadKeys(entry);
    return true;
  }

  #readNested(element: Part, name: string, path: readonly string[]): Slot[] {
    const { report, skipsEmptyValues } = this.#reading;
    const lostBefore = this.#sync.leftOut.length;
    const members = this.#readAll(element.need('attributeMapping').items(), path);
    report.addUnreadKeys(element);
    const slot = { name, origin: element, members };
    const rules = rulesIn(slot);
    // Without the field that was left out, its constants would make a value that says nothing.
    if (rules.every(isConstant)) return this.#sync.leftOut.length > lostBefore ? [] : [slot];
    if (rules.some(isConstant) && !skipsEmptyValues)
      report.add(
        'changed',
        element,
        'When its fields are empty, the connector posted its constants alone. Goldline posts no value.',
        'Nothing.',
      );
    return [slot];
  }

  #fieldsOf(slots: readonly Slot[], prefix: string): [string, FieldRule][] {
    return [...Map.groupBy(slots, ({ name }) => name).values()].flatMap((values) =>
      values.flatMap(({ name, origin, rule, members }, at): [string, FieldRule][] => {
        const field = prefix + (values.length > 1 ? `${name}[${at + 1}]` : name);
        if (!rule) return this.#fieldsOf(members, `${field}.`);
        this.#sync.origins.set(`fields.${field}`, origin);
        return [[field, rule]];
      }),
    );
  }
}

function impliedIn(slots: Slot[], name: string, origin: Part): Slot {
  const known = slots.find((slot) => slot.isImplied && slot.name === name);
  const slot = known ?? { name, origin, members: [], isImplied: true };
  if (!known) slots.push(slot);
  return slot;
}

function nameOfEntry(entry: Part): string {
  const uri = entry.type === 'object' ? entry.get('uri') : undefined;
  if (uri?.type !== 'string') return `line ${entry.place.line}`;
  return uri
    .text()
    .replace(/^.*?\/attributes\//, '')
    .replace(/\/(attributes\/)?/g, '.');
}

export function noteReferenceMerge(entry: Part, report: Report): void {
  const merge = entry.get('forceRefEntityMerge');
  if (merge && report.setting(merge, (part) => part.flag()) === false)
    report.add(
      'changed',
      merge,
      'For a reference, the connector made a new entity at each edit. Goldline changes the one that the record gave, for all that refer to it.',
      'If other entities share it, as after a merge of addresses, remove these fields or change it in Reltio.',
    );
}
