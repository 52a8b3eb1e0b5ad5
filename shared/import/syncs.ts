import type { Model } from '../connectors/reltio/model.ts';
import { type Context, resolveAttribute } from './attributes.ts';
import { type DraftSync, RELTIO, SALESFORCE, SYNC_ACTION } from './draft.ts';
import type { Part } from './json-file.ts';
import { guessStart } from './lookups.ts';
import type { Profile } from './profile.ts';
import type { Report } from './report.ts';
import { addRules, readFieldName } from './rules.ts';

/** An active item of the mapping. */
export interface Item {
  readonly part: Part;
  readonly isRelation: boolean;
  /** The short name of its entity type or relation type. */
  readonly typeName: string;
  readonly toSalesforce: Part;
}

/** What the tenant's saved model tells. */
export interface Tenant {
  readonly model: Model | undefined;
  readonly startTypes: ReadonlyMap<string, string>;
}

const KEEP = { onDelete: 'keep', onErase: 'keep' };
const MAX_NAME_LENGTH = 36;

export function readTypeName(part: Part, collection: 'entityTypes' | 'relationTypes' | 'sources'): string {
  const name = new RegExp(`^(?:/?(?:configuration/)?${collection}/)?([\\w.-]+)/?$`).exec(part.text())?.[1];
  if (!name) throw part.error(`This must be a URI such as configuration/${collection}/NAME.`);
  return name;
}

/** Turns items into syncs. Entities go first, since the others refer to their syncs. */
export class SyncWriter {
  readonly syncs: DraftSync[] = [];
  readonly #records = new Map<string, DraftSync>();
  readonly #takenNames = new Set<string>();
  readonly #profile: Profile;
  readonly #tenant: Tenant;
  readonly #report: Report;

  constructor(profile: Profile, tenant: Tenant, report: Report) {
    this.#profile = profile;
    this.#tenant = tenant;
    this.#report = report;
  }

  addEntity(item: Item): void {
    const { part, typeName, toSalesforce } = item;
    const sync = this.#draft(part, { entityType: typeName }, part.need('sobject'));
    const { to } = sync.settings;
    const processMerge = this.#flag(part, 'processMerge');
    Object.assign(sync.settings, { processMerge, ...KEEP });
    if (this.#profile.linkDuplicates) to.linkDuplicates = true;
    if (this.#flag(part, 'customMerge') && processMerge) {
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
    addRules(sync, toSalesforce, this.#scope(item), this.#report);
    this.syncs.push(sync);
    this.#records.set(typeName, sync);
    this.#report.add(
      'check',
      part,
      `The mapping does not say what a delete does, so ${sync.name} keeps the Salesforce records of deleted and erased entities, and their children.`,
      'Choose onDelete and onErase. With keep, an erasure for privacy does not reach Salesforce.',
    );

    const deleting = [toSalesforce, part].map((section) => this.#flag(section, 'deleteRelatedObjects'));
    for (const related of toSalesforce.get('relatedObjects')?.items() ?? [])
      this.#report.attempt(related, SYNC_ACTION, () =>
        this.#addChild(related, item, sync, deleting.includes(true)),
      );
  }

  addLookups({ typeName, toSalesforce }: Item): void {
    const holder = this.#records.get(typeName);
    const action = 'Import again with --schemas, or write the lookup sync yourself.';
    for (const relation of toSalesforce.get('relations')?.items() ?? []) {
      if (holder) this.#report.attempt(relation, action, () => this.#addLookup(relation, holder));
    }
  }

  addJunction(item: Item): void {
    const { part, typeName, toSalesforce } = item;
    const sobject = part.need('sobject');
    if (sobject.type !== 'object') throw sobject.error('A relation needs { type, startField, endField }.');
    const [start, end] = ['start', 'end'].map((role) => {
      const type = part.need(`${role}ObjectType`);
      const { name } = this.#recordsOf(readTypeName(type, 'entityTypes'), type);
      return { sync: name, field: readFieldName(sobject.need(`${role}Field`)) };
    });
    const sync = this.#draft(part, { relationType: typeName }, sobject);
    Object.assign(sync.settings, { start, end, processMerge: false, onDelete: 'delete', onErase: 'keep' });
    addRules(sync, toSalesforce, this.#scope(item), this.#report);
    this.syncs.push(sync);
    this.#report.add(
      'changed',
      part,
      `Once a relation's end date has passed, ${sync.name} leaves its record alone. The connector went on updating it.`,
      'To delete or mark such records, set onEnd.',
    );
  }

  #addChild(related: Part, item: Item, parent: DraftSync, isInherited: boolean): void {
    const scope = this.#scope(item);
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
    const deleteRelatedObjects = this.#flag(related, 'deleteRelatedObjects', isInherited);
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

  #addLookup(relation: Part, holder: DraftSync): void {
    const relationType = readTypeName(relation.need('relationType'), 'relationTypes');
    const field = readFieldName(relation.need('sfdcAttrName'));
    const startType = this.#tenant.startTypes.get(relationType);
    const start = startType
      ? this.#recordsOf(startType, relation)
      : guessStart(field, holder, [...this.#records.values()]);
    const { object } = holder.settings.to;
    const name = this.#uniqueName(`${holder.name}-${relationType}`);
    this.syncs.push({
      name,
      comment: `${object}.${field} points to the start of each ${relationType} relation`,
      origin: relation,
      origins: new Map(),
      leftOut: [],
      settings: {
        from: { connection: RELTIO, relationType },
        to: { connection: SALESFORCE, object },
        mode: 'shadow',
        start: { sync: start.name, field },
        end: { sync: holder.name },
      },
    });
    this.#report.addUnreadKeys(relation);
    if (!startType)
      this.#report.add(
        'check',
        relation,
        `The mapping does not say where ${relationType} starts. It was taken to start at ${start.settings.from.entityType}.`,
        `Check start in ${name}, or import again with --schemas.`,
      );
  }

  #draft(origin: Part, from: DraftSync['settings']['from'], sobject: Part, parentName?: string): DraftSync {
    const details = sobject.type === 'object' ? sobject : undefined;
    const object = (details?.need('type') ?? sobject).text();
    const description = this.#report.setting(origin.get('description'), (part) => part.text());
    const source = [from.entityType ?? from.relationType, from.each].filter(Boolean).join('.');
    const sync: DraftSync = {
      name: this.#uniqueName(parentName ? `${parentName}-${object}` : object),
      comment: description || `${source} to ${object}`,
      origin,
      origins: new Map([['to.object', sobject]]),
      leftOut: [],
      settings: {
        from: { connection: RELTIO, ...from },
        to: { connection: SALESFORCE, object },
        mode: 'shadow',
      },
    };
    this.#carry(sync, 'recordType', details?.get('recordTypeId'));
    if (details) this.#report.addUnreadKeys(details);
    return sync;
  }

  #carry(sync: DraftSync, key: string, part: Part | undefined): void {
    if (!part?.text()) return;
    sync.settings.to[key] = part.text();
    sync.origins.set(`to.${key}`, part);
  }

  #flag(section: Part, key: string, otherwise = false): boolean {
    return this.#report.setting(section.get(key), (part) => part.flag()) ?? otherwise;
  }

  #scope({ isRelation, typeName }: Item): Omit<Context, 'doubt'> {
    const type = `${isRelation ? 'relation' : 'entity'}Types/${typeName}`;
    return {
      type,
      each: [],
      members: isRelation ? undefined : this.#tenant.model?.get(`configuration/${type}`)?.(),
    };
  }

  #recordsOf(entityType: string, user: Part): DraftSync {
    const sync = this.#records.get(entityType);
    if (!sync)
      throw user.error(`No item sends ${entityType} to Salesforce, so a relation has no record there.`);
    return sync;
  }

  #uniqueName(words: string): string {
    const stem = words
      .replace(/__c$/i, '')
      .replace(/([a-z])([A-Z])/g, '$1-$2')
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, MAX_NAME_LENGTH);
    // The config tells names apart without their hyphens.
    const folded = (name: string) => name.replaceAll('-', '');
    let name = stem;
    for (let count = 2; this.#takenNames.has(folded(name)) || name in Object.prototype; count++)
      name = `${stem}-${count}`;
    this.#takenNames.add(folded(name));
    return name;
  }
}
