import type { Schemas } from '../../engine/connector.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import {
  type Column,
  type DataExtension,
  findList,
  isAllSubscribers,
  type List,
  named,
  SCRIBE_NAME_FIELD,
  SCRIBE_PREFIX,
} from './columns.ts';
import { type SavedTable, savedListsOf, savedSubscriberOf, savedTableNamed } from './saved-schemas.ts';
import type { MarketingCloudTo } from './settings.ts';
import type { Field } from './values.ts';

/** What a sync writes to. */
export interface Subject {
  readonly title: string;
  /** Those with `primaryKey` address a record. With none, records can only be added. */
  readonly fields: readonly Field[];
  /** Tells it from whatever else the account holds, and from a table of the same name that was deleted. */
  readonly place: string;
  readonly table?: DataExtension;
  readonly isTemplate?: boolean;
  /** The list of a ListSubscriber sync, unless each record names its own. */
  readonly listId?: number | undefined;
  /** Those of `fields` that are profile attributes. */
  readonly attributes?: readonly Column[];
  readonly problems?: readonly MappingProblem[];
  readonly warnings?: readonly string[];
}

const LIST_FIELDS: readonly Field[] = [
  { name: 'CustomerKey', type: 'Text', maxLength: 36, primaryKey: true },
  { name: 'ListName', type: 'Text', maxLength: 50, required: true },
  { name: 'Description', type: 'Text' },
  { name: 'Category', type: 'Number', keepsValue: true },
  { name: 'Type', type: 'Text', keepsValue: true, choices: ['Public', 'Private'] },
  {
    name: 'ListClassification',
    type: 'Text',
    keepsValue: true,
    choices: ['ExactTargetList', 'PublicationList', 'SuppressionList'],
  },
];

export function templateNameOf({
  template,
  dataExtension,
}: Pick<MarketingCloudTo, 'template' | 'dataExtension'>): string | undefined {
  return template ?? (dataExtension?.startsWith(SCRIBE_PREFIX) ? dataExtension : undefined);
}

/** The fields that a table gets from its template. */
export function inheritedFields({ fields }: DataExtension): Column[] {
  return fields.filter((field) => field !== named(fields, SCRIBE_NAME_FIELD));
}

/** Undefined when `schemas` does not cover it. */
export function subjectOf(to: MarketingCloudTo, schemas: Schemas): Subject | undefined {
  if (to.object === 'List') return { title: 'List', place: 'List', fields: LIST_FIELDS };
  if (to.object) return subscribers(to, schemas);
  const table = savedTableNamed(schemas, to.template ?? to.dataExtension ?? '');
  if (!table) return undefined;
  if (templateNameOf(to)) return tablesOf(table);
  return { title: table.name, place: table.objectId, fields: table.fields, table };
}

function tablesOf(template: SavedTable): Subject {
  const { name, outdatedTables = [] } = template;
  const fields = inheritedFields(template);
  const primaryKey = fields.some((field) => field.primaryKey);
  const differences = `The template ${name} differs from tables that were made from it: ${outdatedTables.join(', ')}.`;
  return {
    title: name,
    place: `template/${name}`,
    fields: [
      { name: SCRIBE_NAME_FIELD, type: 'Text', maxLength: 128, required: true, primaryKey },
      ...fields,
    ],
    table: template,
    isTemplate: true,
    warnings: outdatedTables.length > 0 ? [`${differences} They are left as they are.`] : [],
  };
}

function subscribers(to: MarketingCloudTo, schemas: Schemas): Subject | undefined {
  const saved = savedSubscriberOf(schemas);
  const lists = to.list === undefined ? [] : savedListsOf(schemas);
  if (!saved || !lists) return undefined;
  const { isKeyedByAddress } = saved;
  const isMembership = to.object === 'ListSubscriber';
  const own: (Field | false)[] = [
    !isKeyedByAddress && { name: 'SubscriberKey', type: 'Text', maxLength: 254, primaryKey: true },
    isMembership && to.list === undefined && { name: 'ListID', type: 'Number', primaryKey: true },
    {
      name: 'EmailAddress',
      type: 'EmailAddress',
      primaryKey: isKeyedByAddress,
      required: !isMembership,
      keepsValue: true,
    },
    { name: 'Status', type: 'Text', keepsValue: true, choices: ['Active', 'Unsubscribed'] },
    { name: 'EmailTypePreference', type: 'Text', keepsValue: true, choices: ['HTML', 'Text'] },
  ];
  const properties = own.filter((field) => field !== false);
  const attributes = saved.attributes.filter(({ name }) => !named(properties, name));
  const { listId, problems } = to.list === undefined ? {} : chooseList(lists, to.list);
  return {
    title: isKeyedByAddress ? 'A subscriber in an account keyed by email address' : 'A subscriber',
    place: [to.object, listId].join('/'),
    fields: [...properties, ...attributes],
    attributes,
    listId,
    problems,
  };
}

export function chooseList(
  lists: readonly List[],
  wanted: string | number,
): Pick<Subject, 'listId' | 'problems'> {
  const [list, ...others] = findList(lists, wanted);
  if (list && isAllSubscribers(list))
    return {
      problems: [{ field: 'list', message: 'Everyone is on All Subscribers. Use object: Subscriber.' }],
    };
  if (list && others.length === 0) return { listId: list.id };
  const names = lists.map(({ name }) => name);
  const message = list
    ? `Several lists are named ${wanted}. Give the id of one: ${[list, ...others].map(({ id }) => id).join(', ')}.`
    : `Marketing Cloud has no list ${wanted}.${didYouMean(String(wanted), names)}`;
  return { problems: [{ field: 'list', message }] };
}
