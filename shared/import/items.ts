import { type DraftSync, SYNC_ACTION } from './draft.ts';
import type { Part } from './json-file.ts';
import type { Profile } from './profile.ts';
import type { Report } from './report.ts';
import { type Item, readTypeName, SyncWriter, type Tenant } from './syncs.ts';

const MAX_ITEMS = 500;

export interface ImportedMapping {
  readonly syncs: DraftSync[];
  readonly crosswalkSource: string;
}

/** Finds the items that the connector uses towards Salesforce, and reports the others. */
class ItemChooser {
  source: string | undefined;
  readonly #firstOfType = new Map<string, Part>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  choose(part: Part): Item | undefined {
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

    const toReltio = part.get('to_reltio');
    if (toReltio && !toReltio.isBlank)
      this.#skip(
        toReltio,
        'Goldline does not sync from Salesforce to Reltio.',
        'Keep that direction on in the connector: docs/migrating.md.',
      );

    const type = part.need('reltioObjectType');
    const saysRelation = part.get('relation')?.flag();
    const isRelation = type.text().includes('Types/')
      ? type.text().includes('relationTypes/')
      : saysRelation === true;
    const typeName = readTypeName(type, isRelation ? 'relationTypes' : 'entityTypes');
    this.#takeSource(part.get('sfdcSource'));

    const typeKey = `${isRelation} ${typeName}`;
    const first = this.#firstOfType.get(typeKey);
    if (first)
      return this.#skip(
        part,
        `The connector sends ${typeName} by its first item alone, on line ${first.place.line}.`,
        'Nothing.',
      );
    this.#firstOfType.set(typeKey, part);

    // A junction record needs no field but its two ends.
    const toSalesforce = part.get('to_salesforce');
    const isOneWay = toSalesforce?.isBlank && !(isRelation && (toReltio?.isBlank ?? true));
    if (!toSalesforce || isOneWay)
      return this.#skip(part, 'The item maps nothing to Salesforce.', 'Nothing.');
    return { part, isRelation, typeName, toSalesforce };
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

export function readMapping(file: Part, profile: Profile, tenant: Tenant, report: Report): ImportedMapping {
  const parts = file.items();
  if (parts.length > MAX_ITEMS) throw file.error(`The mapping has more than ${MAX_ITEMS} items.`);
  const isItem = (part: Part) =>
    part.type === 'object' && (part.get('reltioObjectType') ?? part.get('salesforceCrosswalkType'));
  if (!parts.some(isItem))
    throw file.error('This is not a mapping, which is a list of items with reltioObjectType and sobject.');

  const chooser = new ItemChooser(report);
  const items = parts.flatMap((part) => report.attempt(part, SYNC_ACTION, () => chooser.choose(part)) ?? []);
  const writer = new SyncWriter(profile, tenant, report);
  const passing = (chosen: readonly Item[], add: (item: Item) => void) =>
    chosen.filter((item) =>
      report.attempt(item.part, SYNC_ACTION, () => {
        add(item);
        return true;
      }),
    );
  const entities = passing(
    items.filter(({ isRelation }) => !isRelation),
    (item) => writer.addEntity(item),
  );
  for (const item of entities) writer.addLookups(item);
  const junctions = passing(
    items.filter(({ isRelation }) => isRelation),
    (item) => writer.addJunction(item),
  );

  for (const { part, toSalesforce } of [...entities, ...junctions]) {
    const spread = part.get('processAllRelationCrosswalks');
    if (spread && !spread.isBlank)
      report.add(
        'left-out',
        spread,
        'Goldline has no such setting. A relation points to one record of each entity.',
        'Merge the records of entities that have several.',
      );
    report.addUnreadKeys(part);
    report.addUnreadKeys(toSalesforce);
  }
  if (!chooser.source)
    report.add(
      'check',
      file,
      'No item has an sfdcSource, so Salesforce was taken. With the wrong source, every record is created again.',
      'Set crosswalkSource to the source of your Salesforce crosswalks.',
    );
  return { syncs: writer.syncs, crosswalkSource: chooser.source ?? 'Salesforce' };
}
