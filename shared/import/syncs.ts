import { resolveAttribute } from './attributes.ts';
import { type DraftSync, SYNC_ACTION } from './draft.ts';
import type { Drafter, Typed } from './drafter.ts';
import { type Item, readEnds, readTypeName, scopeOf, type Tenant } from './item.ts';
import type { Part } from './json-file.ts';
import { type Paired, startOfLookup } from './lookups.ts';
import type { Profile } from './profile.ts';
import type { Report } from './report.ts';
import { addRules, readFieldName } from './rules.ts';

const KEEP = { onDelete: 'keep', onErase: 'keep' };

/** Turns `to_salesforce` into syncs. Entities go first, since the others refer to their syncs. */
export class SyncWriter {
  readonly syncs: DraftSync[] = [];
  readonly #records = new Map<string, DraftSync>();
  readonly #drafter: Drafter;
  readonly #profile: Profile;
  readonly #tenant: Tenant;
  readonly #report: Report;

  constructor(drafter: Drafter, profile: Profile, tenant: Tenant, report: Report) {
    this.#drafter = drafter;
    this.#profile = profile;
    this.#tenant = tenant;
    this.#report = report;
  }

  addEntity(item: Item): void {
    const { part, typeName, section } = item;
    const sync = this.#draft(part, { entityType: typeName }, part.need('sobject'));
    const { to } = sync.settings;
    const processMerge = this.#report.flag(part, 'processMerge');
    Object.assign(sync.settings, { processMerge, ...KEEP });
    if (this.#profile.linkDuplicates) to.linkDuplicates = true;
    if (this.#report.flag(part, 'customMerge') && processMerge) {
      to.mergeService = this.#profile.mergeService;
      sync.origins.set('to.mergeService', part.need('customMerge'));
      if (!to.mergeService) {
        sync.settings.processMerge = false;
        this.#report.add(
          'left-out',
          part.need('customMerge'),
          'The profile names no customMergeService, so nothing is merged.',
          'Set to.mergeService and processMerge.',
        );
      }
    }
    addRules(sync, section, scopeOf(item, this.#tenant), this.#report);
    this.syncs.push(sync);
    this.#records.set(typeName, sync);
    this.#report.add(
      'check',
      part,
      `The mapping does not say what a delete does, so ${sync.name} keeps the Salesforce records of deleted and erased entities, and their children.`,
      'Choose onDelete and onErase. With keep, an erasure for privacy does not reach Salesforce.',
    );

    const deleting = [section, part].map((one) => this.#report.flag(one, 'deleteRelatedObjects'));
    for (const related of section.get('relatedObjects')?.items() ?? [])
      this.#report.attempt(related, SYNC_ACTION, () =>
        this.#addChild(related, item, sync, deleting.includes(true)),
      );
  }

  addLookups({ typeName, section }: Item, entities: readonly Paired[]): void {
    const holder = this.#records.get(typeName);
    const action = 'Import again with --schemas, or write the lookup sync yourself.';
    for (const relation of section.get('relations')?.items() ?? []) {
      if (holder) this.#report.attempt(relation, action, () => this.#addLookup(relation, holder, entities));
    }
  }

  addJunction(item: Item): void {
    const { part, typeName, section } = item;
    const [start, end] = readEnds(part, (type, user) => this.#recordsOf(type, user));
    const sync = this.#draft(part, { relationType: typeName }, part.need('sobject'));
    Object.assign(sync.settings, { start, end, processMerge: false, onDelete: 'delete', onErase: 'keep' });
    addRules(sync, section, scopeOf(item, this.#tenant), this.#report);
    this.syncs.push(sync);
    this.#report.add(
      'changed',
      part,
      `Once a relation's end date has passed, ${sync.name} leaves its record alone. The connector went on updating it.`,
      'To delete or mark such records, set onEnd.',
    );
  }

  #addChild(related: Part, item: Item, parent: DraftSync, isInherited: boolean): void {
    const scope = scopeOf(item, this.#tenant);
    const root = related.get('rootUri');
    const doubt = (message: string) =>
      this.#report.add('check', root ?? related, message, 'Check from.each.');
    const attribute = root?.text() ? resolveAttribute(root.text(), { ...scope, doubt }) : undefined;
    if (root && attribute?.kind && attribute.kind !== 'group')
      throw root.error('This is not a nested or a reference attribute.');
    const each = attribute?.path ?? [];
    const from = { entityType: item.typeName, each: each.join('.') || undefined };
    const sync = this.#draft(related, from, related.need('sobject'), parent.name);
    this.#carry(sync, 'recordType', related.get('recordTypeId'));
    this.#carry(sync, 'relationshipName', related.get('relationshipName'));
    const deleteRelatedObjects = this.#report.flag(related, 'deleteRelatedObjects', isInherited);
    const { processMerge } = parent.settings;
    Object.assign(sync.settings, {
      parent: { sync: parent.name },
      processMerge,
      deleteRelatedObjects,
      ...KEEP,
    });
    addRules(sync, related, { ...scope, each }, this.#report);
    this.syncs.push(sync);
    this.#report.addUnreadKeys(related);
    if (deleteRelatedObjects && this.#profile.reltio.settings.deltaFiltering !== true)
      this.#report.add(
        'check',
        related,
        'Without deltaFiltering the connector deleted no child of a reference attribute. Goldline does.',
        'If these children must stay, turn off deleteRelatedObjects.',
      );
  }

  #addLookup(relation: Part, holder: DraftSync, entities: readonly Paired[]): void {
    const relationType = readTypeName(relation.need('relationType'), 'relationTypes');
    const field = readFieldName(relation.need('sfdcAttrName'));
    const known = this.#tenant.startTypes.get(relationType);
    const start = this.#recordsOf(known ?? startOfLookup(field, holder, entities).typeName, relation);
    this.syncs.push(this.#drafter.lookup(relation, { relationType, field, holder, start, isGuess: !known }));
  }

  #draft(origin: Part, typed: Typed, sobject: Part, parentName?: string): DraftSync {
    return this.#drafter.sync('to', origin, typed, sobject, parentName);
  }

  #carry(sync: DraftSync, key: string, part: Part | undefined): void {
    if (!part?.text()) return;
    sync.settings.to[key] = part.text();
    sync.origins.set(`to.${key}`, part);
  }

  #recordsOf(entityType: string, user: Part): DraftSync {
    const sync = this.#records.get(entityType);
    if (!sync)
      throw user.error(`No item sends ${entityType} to Salesforce, so a relation has no record there.`);
    return sync;
  }
}
