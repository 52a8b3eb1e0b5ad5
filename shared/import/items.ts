import { isSameName } from '../connectors/salesforce/describe.ts';
import { fullId } from '../connectors/salesforce/ids.ts';
import { type DraftSync, SYNC_ACTION } from './draft.ts';
import { Drafter } from './drafter.ts';
import { type EditItem, type Item, readObject, readTypeName, type Tenant } from './item.ts';
import type { Part } from './json-file.ts';
import type { Profile } from './profile.ts';
import type { Report } from './report.ts';
import { SyncWriter } from './syncs.ts';
import { EditWriter } from './to-reltio/syncs.ts';

const MAX_ITEMS = 500;

export interface ImportedMapping {
  readonly syncs: DraftSync[];
  readonly crosswalkSource: string;
}

/** Finds the items that the connector uses in each direction, and reports the others. */
class ItemChooser {
  source: string | undefined;
  readonly toSalesforce: Item[] = [];
  readonly toReltio: EditItem[] = [];
  readonly #firsts = new Map<string, Part>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  choose(part: Part): undefined {
    if (part.get('salesforceCrosswalkType'))
      throw part.error("This item is in the connector's older, XPath-like format, which cannot be imported.");
    if (part.get('isActive')?.flag() === false)
      return this.#skip(part, 'The item is not active.', 'Nothing.');
    if (part.get('sbcOnly')?.flag())
      return this.#skip(
        part,
        'The item serves search before create, which Goldline does not have.',
        "Keep the connector's package if you use that.",
      );

    const type = part.need('reltioObjectType');
    const saysRelation = part.get('relation')?.flag();
    const isRelation = type.text().includes('Types/')
      ? type.text().includes('relationTypes/')
      : saysRelation === true;
    const typeName = readTypeName(type, isRelation ? 'relationTypes' : 'entityTypes');
    this.#takeSource(part.get('sfdcSource'));

    const { object, recordType } = readObject(part.need('sobject'));
    const item = { part, isRelation, typeName, object };
    const [outward, inward] = [part.get('to_salesforce'), part.get('to_reltio')];
    // A junction record needs no field but its two ends.
    const isBare = isRelation && [outward, inward].every((section) => section?.isBlank ?? true);
    const isUsed = (section: Part | undefined): section is Part =>
      section !== undefined && (isBare || !section.isBlank);
    if (!isUsed(outward) && !isUsed(inward)) this.#skip(part, 'The item maps nothing.', 'Nothing.');

    const first = this.#earlier(`${isRelation} ${typeName}`, part);
    if (isUsed(outward) && first)
      this.#skip(
        outward,
        `The connector sends ${typeName} by its first item alone, on line ${first.place.line}.`,
        'Nothing.',
      );
    else if (isUsed(outward)) this.toSalesforce.push({ ...item, section: outward });

    if (isUsed(inward)) this.#chooseEdits({ ...item, section: inward }, recordType);
  }

  #chooseEdits(item: Item, recordType: Part | undefined): undefined {
    const { part, object, typeName, section } = item;
    const typeId = recordType && (fullId(recordType.text()) ?? recordType.text());
    const rival = this.#earlier(JSON.stringify([object.toLowerCase(), typeId]), part);
    if (rival)
      return this.#skip(
        section,
        `The item on line ${rival.place.line} sends the same ${object} records to Reltio, and was taken.`,
        'Give each item a recordTypeId of its own, and import again.',
      );

    // Only one sync can write an object's crosswalks on entities of one type.
    const fellow = this.toReltio.find(
      (other) => other.typeName === typeName && isSameName(other.object, object),
    );
    if (!fellow) return void this.toReltio.push({ ...item, recordTypes: [typeId] });
    const { line } = fellow.part.place;
    if (item.isRelation || !section.isSameAs(fellow.section))
      return this.#skip(
        section,
        `The item on line ${line} sends other ${object} records to ${typeName} in another way, and there can be only one such sync.`,
        "Give both the same to_reltio and import again, or tell them apart by RecordTypeId in that sync's hooks.",
      );
    fellow.recordTypes.push(typeId);
    this.#report.add(
      'changed',
      part,
      `Its records go to Reltio by the sync of the item on line ${line}.`,
      'Nothing.',
    );
  }

  #earlier(key: string, part: Part): Part | undefined {
    const first = this.#firsts.get(key);
    if (!first) this.#firsts.set(key, part);
    return first;
  }

  #takeSource(part: Part | undefined): void {
    if (!part) return;
    const source = readTypeName(part, 'sources');
    this.source ??= source;
    if (source !== this.source)
      throw part.error(`An earlier item has the source ${this.source}, and an org has only one.`);
  }

  #skip(part: Part, message: string, action: string): undefined {
    this.#report.add('left-out', part, message, action);
  }
}

interface Writer<One> {
  addEntity(item: One): void;
  addLookups(item: One, entities: readonly Item[]): void;
  addJunction(item: One): void;
}

/** Gives the items that became syncs. */
function write<One extends Item>(writer: Writer<One>, items: One[], all: Item[], report: Report): Item[] {
  const passing = (isRelation: boolean, add: (item: One) => void) =>
    items
      .filter((item) => item.isRelation === isRelation)
      .filter((item) =>
        report.attempt(item.part, SYNC_ACTION, () => {
          add(item);
          return true;
        }),
      );
  const entities = passing(false, (item) => writer.addEntity(item));
  const ends = all.filter(({ isRelation }) => !isRelation);
  for (const item of entities) writer.addLookups(item, ends);
  return [...entities, ...passing(true, (item) => writer.addJunction(item))];
}

export function readMapping(file: Part, profile: Profile, tenant: Tenant, report: Report): ImportedMapping {
  const parts = file.items();
  if (parts.length > MAX_ITEMS) throw file.error(`The mapping has more than ${MAX_ITEMS} items.`);
  const isItem = (part: Part) =>
    part.type === 'object' && (part.get('reltioObjectType') ?? part.get('salesforceCrosswalkType'));
  if (!parts.some(isItem))
    throw file.error('This is not a mapping, which is a list of items with reltioObjectType and sobject.');

  const chooser = new ItemChooser(report);
  for (const part of parts) report.attempt(part, SYNC_ACTION, () => chooser.choose(part));
  const { toSalesforce, toReltio } = chooser;
  const all = [...toSalesforce, ...toReltio];
  const drafter = new Drafter(report);
  const outward = new SyncWriter(drafter, profile, tenant, report);
  const inward = new EditWriter(toReltio, drafter, profile, tenant, report);
  const written = [...write(outward, toSalesforce, all, report), ...write(inward, toReltio, all, report)];

  for (const { part, section } of written) {
    // These act only on what goes to Salesforce.
    if (!toSalesforce.some((item) => item.part === part))
      for (const key of ['processMerge', 'customMerge', 'deleteRelatedObjects']) part.get(key);
    const spread = part.get('processAllRelationCrosswalks');
    if (spread && !spread.isBlank)
      report.add(
        'left-out',
        spread,
        'Goldline has no such setting. A relation points to one record of each entity.',
        'Merge the records of entities that have several.',
      );
    report.addUnreadKeys(part);
    report.addUnreadKeys(section);
  }
  for (const { settings, origins, typeName, object } of outward.syncs) {
    const hasOthers = toReltio.some(
      (item) =>
        item.typeName === typeName &&
        isSameName(item.object, object) &&
        item.recordTypes.some((id) => id !== fullId(String(settings.to.recordType))),
    );
    const fixed = settings.to.recordType !== undefined && hasOthers && origins.get('to.recordType');
    if (fixed)
      report.add(
        'check',
        fixed,
        `${object} records of other types go to ${typeName} too, and would get this record type when they are written.`,
        'Remove to.recordType, and compute RecordTypeId for new records.',
      );
  }
  if (!chooser.source)
    report.add(
      'check',
      file,
      'No item has an sfdcSource, so Salesforce was taken. With the wrong source, every record is created again.',
      'Set crosswalkSource to the source of your Salesforce crosswalks.',
    );
  report.add(
    'check',
    file,
    "The connector's JavaScript hooks are in a third file, which is not read.",
    'If you have any, rewrite them: docs/migrating.md.',
  );
  return { syncs: [...outward.syncs, ...inward.syncs], crosswalkSource: chooser.source ?? 'Salesforce' };
}
