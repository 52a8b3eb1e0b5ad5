import { type Describe, isSameName } from '../../connectors/salesforce/describe.ts';
import { resolveAttribute } from '../attributes.ts';
import { quote } from '../cel.ts';
import { CLOSED_FILTER, type DraftSync, FILTER_ACTION, SYNC_ACTION } from '../draft.ts';
import type { Drafter } from '../drafter.ts';
import { type EditItem, readEnds, readTypeName, scopeOf, type Tenant } from '../item.ts';
import type { Part } from '../json-file.ts';
import { namedBy, type Paired, startOfLookup } from '../lookups.ts';
import type { Profile } from '../profile.ts';
import type { Report } from '../report.ts';
import { readFieldName, readFilter } from '../rules.ts';
import { Contribution, noteReferenceMerge } from './contribution.ts';
import { fieldVocabulary } from './fields.ts';

const INACTIVE = 'IsInactive__c';
const COMPARE = 'Compare a preview with what the connector wrote to Reltio.';

const entriesIn = (section: Part) => section.get('attributeMapping')?.items() ?? [];
const isOfChildren = (entry: Part) => entry.type === 'object' && entry.get('sobject') !== undefined;

/** Turns `to_reltio` into syncs. Entities go first, since the others refer to their syncs. */
export class EditWriter {
  readonly syncs: DraftSync[] = [];
  readonly #records = new Map<EditItem, DraftSync>();
  readonly #items: readonly EditItem[];
  readonly #drafter: Drafter;
  readonly #profile: Profile;
  readonly #tenant: Tenant;
  readonly #report: Report;

  constructor(
    items: readonly EditItem[],
    drafter: Drafter,
    profile: Profile,
    tenant: Tenant,
    report: Report,
  ) {
    this.#items = items;
    this.#drafter = drafter;
    this.#profile = profile;
    this.#tenant = tenant;
    this.#report = report;
  }

  addEntity(item: EditItem): void {
    const { part, typeName, section } = item;
    const sync = this.#drafter.sync('from', part, { entityType: typeName }, part.need('sobject'));
    const { children = [], own = [] } = Object.groupBy(entriesIn(section), (entry) =>
      isOfChildren(entry) ? 'children' : 'own',
    );
    sync.settings.processMerge = false;
    this.#add(sync, item, section, own, this.#recordTypeTests(item, sync));
    this.#records.set(item, sync);
    this.#report.add(
      'check',
      section,
      'A record that is deleted or merged away in Salesforce has its crosswalk end-dated. No setting says whether the connector did more.',
      'To have merges made in Salesforce merge the entities, set processMerge on its sync to Reltio.',
    );
    for (const entry of children)
      this.#report.attempt(entry, SYNC_ACTION, () => this.#addChild(entry, item, sync));
  }

  addLookups(item: EditItem, entities: readonly Paired[]): void {
    const holder = this.#records.get(item);
    for (const relation of item.section.get('relations')?.items() ?? []) {
      const action = 'Mend it and import again with --schemas, or write the lookup sync yourself.';
      if (holder) this.#report.attempt(relation, action, () => this.#addLookup(relation, holder, entities));
    }
  }

  addJunction(item: EditItem): void {
    const { part, typeName, section } = item;
    const [start, end] = readEnds(part, (type, user, field) => this.#recordsOf(type, user, field));
    const sync = this.#drafter.sync('from', part, { relationType: typeName }, part.need('sobject'));
    Object.assign(sync.settings, { start, end });
    this.#add(sync, item, section, entriesIn(section), this.#recordTypeTests(item, sync));
    if (section.isBlank)
      this.#report.add(
        'check',
        section,
        'The item maps no attribute either way, so its relations were taken to go both ways.',
        `If they go only to Salesforce, remove ${sync.name}.`,
      );
  }

  #addChild(entry: Part, item: EditItem, parent: DraftSync): void {
    const uri = entry.need('uri');
    const doubt = (message: string) => this.#report.add('check', uri, message, 'Check to.each.');
    const { path, kind } = resolveAttribute(uri.text(), { ...scopeOf(item, this.#tenant), doubt });
    const values = entry.need('value');
    const [value, ...more] = values.type === 'string' ? [] : values.items();
    if (!value || path.length > 1 || (kind && kind !== 'group'))
      throw entry.error("Child records can fill only an entity's own nested or reference attribute.");

    const typed = { entityType: item.typeName, each: path[0] };
    const sync = this.#drafter.sync('from', entry, typed, entry.need('sobject'), parent.name);
    sync.settings.parent = { sync: parent.name };
    this.#add(sync, item, entry, value.need('attributeMapping').items(), []);
    for (const part of more)
      this.#report.add('left-out', part, 'A child record gives one value, and the first was taken.', COMPARE);
    if (parent.settings.filter === CLOSED_FILTER) {
      sync.settings.filter = CLOSED_FILTER;
      this.#report.add('left-out', entry, "Its parent's filter could not be carried over.", FILTER_ACTION);
    } else if (parent.settings.filter !== undefined) {
      this.#report.add(
        'changed',
        entry,
        'A child is sent whenever its parent is linked to an entity, even if the parent does not pass its filter.',
        "To hold it back, filter on a formula field that reads the parent's.",
      );
    }
    this.#report.add(
      'check',
      entry,
      "The child's parent is in the lookup that the sync the other way fills, or else in its first lookup to that object.",
      'If it has several, set parent.field.',
    );
    entry.get('compoundFieldName');
    noteReferenceMerge(entry, this.#report);
    for (const part of [entry, value]) this.#report.addUnreadKeys(part);
  }

  #addLookup(relation: Part, holder: DraftSync, entities: readonly Paired[]): void {
    const relationType = readTypeName(relation.need('relationType'), 'relationTypes');
    const field = readFieldName(relation.need('sfdcAttrName'));
    // The relation type may start at a type that the mapped ones inherit from.
    const declared = this.#tenant.startTypes.get(relationType);
    const known = entities.find(({ typeName }) => typeName === declared);
    const { typeName } = known ?? startOfLookup(field, holder, entities);
    const start = this.#recordsOf(typeName, relation, field, holder);
    const sync = this.#drafter.lookup(relation, { relationType, field, holder, start, isGuess: !known });
    const { from, syncBack, filter } = holder.settings;
    sync.settings.from.recordType = from.recordType;
    Object.assign(sync.settings, { syncBack, filter });
    this.syncs.push(sync);
  }

  /** `filtered` is the part that may have a filter, which `conditions` add to. */
  #add(sync: DraftSync, item: EditItem, filtered: Part, entries: Part[], conditions: string[]): void {
    const report = this.#report;
    const describe = this.#tenant.describes.find(({ name }) => isSameName(name, sync.object));
    const vocabularyAt = (part: Part) =>
      fieldVocabulary(describe, (message) => report.add('check', part, message, COMPARE));
    const own = readFilter(filtered, vocabularyAt, report);
    const built = [...conditions, ...this.#skippingInactive(sync, describe)];
    const all = [...(own ? [built.length > 0 && own.includes('||') ? `(${own})` : own] : []), ...built];
    Object.assign(sync.settings, {
      onDelete: 'delete',
      syncBack: report.flag(item.section, 'syncBackToSalesforce'),
      filter: own === CLOSED_FILTER ? own : all.join(' && ') || undefined,
    });
    sync.origins.set('filter', filtered.get('filter') ?? filtered);

    const { each } = sync.settings.to;
    const { skipsEmptyValues } = this.#profile;
    const reading = { scope: scopeOf(item, this.#tenant), vocabularyAt, skipsEmptyValues, report };
    new Contribution(sync, reading).fill(entries, typeof each === 'string' ? [each] : []);
    this.syncs.push(sync);
  }

  /** A filter on a field that the object lacks would stop the sync, so this one needs a sign of it. */
  #skippingInactive({ origin }: DraftSync, describe: Describe | undefined): string[] {
    if (describe) {
      const field = describe.fields.find(({ name }) => isSameName(name, INACTIVE));
      if (!field) return [];
      return [field.type === 'boolean' ? `!${field.name}` : `lower(string(${field.name})) != 'true'`];
    }
    this.#report.add(
      'check',
      origin,
      `The mapping does not say whether the object has ${INACTIVE}, on which the connector skipped a record, or which fields are multi-select picklists.`,
      'Run validate --save-schemas, and import again with --schemas. Until then, inactive records are sent.',
    );
    return [];
  }

  /** The conditions that `from.recordType` cannot say. An item with none takes what no other item takes. */
  #recordTypeTests(item: EditItem, sync: DraftSync): string[] {
    const isAmong = (ids: readonly (string | undefined)[]) =>
      `RecordTypeId in [${ids.flatMap((id) => (id ? quote(id) : [])).join(', ')}]`;
    const { recordTypes } = item;
    if (recordTypes.length > 1) sync.settings.from.recordType = undefined;
    if (!recordTypes.includes(undefined)) return recordTypes.length > 1 ? [isAmong(recordTypes)] : [];
    const others = this.#items.filter((other) => other !== item && isSameName(other.object, item.object));
    if (others.length === 0) return [];
    this.#report.add(
      'check',
      item.part,
      'An item with no record type was taken to have all that no other item of its object has.',
      COMPARE,
    );
    return [`!(${isAmong(others.flatMap((other) => other.recordTypes))})`];
  }

  #recordsOf(entityType: string, user: Part, field: string, holder?: DraftSync): DraftSync {
    const all = [...this.#records.values()].filter(({ typeName }) => typeName === entityType);
    const sync = namedBy(field, all)[0] ?? all.find((one) => one === holder) ?? all[0];
    if (!sync)
      throw user.error(
        `No item sends ${entityType} to Reltio, and a relation needs such a sync for each end.`,
      );
    if (all.length > 1)
      this.#report.add(
        'check',
        user,
        `Several items send ${entityType} to Reltio. ${field} was taken to point to the records of ${sync.name}.`,
        'Check the start and the end of its sync.',
      );
    return sync;
  }
}
