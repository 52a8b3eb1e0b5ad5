import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import type { Call, Operation, Saved } from './call.ts';
import { choiceOf, numberOf, textOf } from './elements.ts';
import type { List } from './lists.ts';
import { LIST_CLASSIFICATIONS } from './message-schema.ts';
import { ObjectRefusal } from './refusals.ts';

/** A list is known by its ID or CustomerKey, never by its name: an upsert by name alone makes another. */
export function writeList(
  _call: Call,
  { lists }: BusinessUnit,
  operation: Operation,
  object: XmlElement,
): Saved {
  const id = numberOf(object, 'ID');
  const sent = {
    name: textOf(object, 'ListName'),
    customerKey: textOf(object, 'CustomerKey'),
    classification: choiceOf(object, 'ListClassification', LIST_CLASSIFICATIONS),
    type: textOf(object, 'Type'),
    description: textOf(object, 'Description'),
    category: numberOf(object, 'Category'),
  };
  const saved = (done: Saved['operation'], { name, id, objectId }: List): Saved => {
    const fields = object.children.map((child) => child.name);
    return { operation: done, object: 'List', key: name, fields, id, objectId };
  };
  const list = id ? lists.byId.get(id) : lists.find(({ customerKey }) => customerKey === sent.customerKey);
  if (operation === 'create' || (operation === 'upsert' && !list && !id))
    return saved('create', lists.add({ ...sent, name: sent.name ?? '' }));
  if (!id && !sent.customerKey) throw new ObjectRefusal(13001, 'ListIDMissing');
  if (!list) throw new ObjectRefusal(13000, 'ListNotFound');
  if (operation === 'delete') lists.delete(list);
  else lists.change(list, sent);
  return saved(operation === 'delete' ? operation : 'update', list);
}
