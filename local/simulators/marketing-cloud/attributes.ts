import type { Account } from './account.ts';
import { isSameText } from './caseless-index.ts';
import { parseCell } from './columns.ts';
import type { Pair } from './elements.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Subscriber } from './subscribers.ts';

const COLUMN_TYPES = { text: 'Text', number: 'Decimal', date: 'Date', boolean: 'Boolean' } as const;

/** A subscriber's attributes once `sent` is applied. One that the account lacks is dropped without a word. */
export function mergeAttributes(
  account: Account,
  old: Subscriber | undefined,
  sent: readonly Pair[],
): Subscriber['attributes'] {
  const { attributes: definitions, switches } = account;
  const merged = { ...old?.attributes };
  for (const [sentName, text] of sent) {
    const definition = definitions.find(({ name }) => isSameText(name, sentName, switches.namesIgnoreCase));
    if (!definition) continue;
    const { name, type = 'text', maxLength = 2000, required } = definition;
    if (text) {
      if (
        text.length > maxLength ||
        parseCell({ name, type: COLUMN_TYPES[type] }, text, switches) === undefined
      )
        throw new ObjectRefusal(12004, 'InvalidAttributeValue');
      merged[name] = text;
    } else if (required) throw new ObjectRefusal(12006, 'RequiredAttributeMissing');
    else if (switches.emptyAttributeClears) delete merged[name];
  }
  if (!old && definitions.some(({ name, required }) => required && !merged[name]))
    throw new ObjectRefusal(12006, 'RequiredAttributeMissing');
  return Object.keys(merged).length > 0 ? merged : undefined;
}
