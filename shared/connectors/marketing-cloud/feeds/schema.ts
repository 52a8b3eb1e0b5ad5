import type { Schemas } from '../../../engine/connector.ts';
import type { TargetSchema } from '../../../engine/target.ts';
import { type Feed, SUBSCRIBER_LIST } from '../../../feeds/settings.ts';
import type { List } from '../columns.ts';
import { savedListsOf, savedSubscriberOf } from '../saved-schemas.ts';
import { chooseList } from '../subjects.ts';

export interface FeedSchema extends TargetSchema {
  readonly listId: number | undefined;
}

export function chooseFedList(
  lists: readonly List[],
  wanted: string | number,
): ReturnType<typeof chooseList> {
  const chosen = chooseList(lists, wanted);
  if (lists.find(({ id }) => id === chosen.listId)?.classification !== 'SuppressionList') return chosen;
  const message = `${wanted} is a suppression list. Send opt-outs as a global-unsubscribe file.`;
  return { problems: [{ field: 'list', message }] };
}

/** Undefined when `schemas` does not cover the feed. */
export function feedSchemaFor({ kind, list }: Feed, schemas: Schemas): FeedSchema | undefined {
  const lists = savedListsOf(schemas);
  if (!lists) return undefined;
  const { listId, problems = [] } = kind === SUBSCRIBER_LIST ? chooseFedList(lists, list) : {};
  const { attributes = [] } = savedSubscriberOf(schemas) ?? {};
  const warnings = attributes
    .filter(({ required, defaultValue }) => required && !defaultValue && kind === SUBSCRIBER_LIST)
    .map(
      ({ name }) =>
        `The attribute ${name} is required, so a feed cannot create subscribers. Give it a default.`,
    );
  return { listId, problems, warnings, convert: (fields) => ({ status: 'converted', fields }) };
}
