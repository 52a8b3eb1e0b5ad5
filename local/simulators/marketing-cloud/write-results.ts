import { textElement, type XmlElement } from '../xml.ts';
import type { Saved } from './call.ts';
import { childOf, nil, textElements, wrap } from './elements.ts';
import { COMMON_CHILDREN } from './message-schema.ts';
import { type ColumnError, ObjectRefusal, RowRefusal } from './refusals.ts';
import type { Switches } from './switches.ts';

export type Verb = 'Create' | 'Update' | 'Delete';

/** `message` is the StatusMessage. */
export type Success = Partial<Saved> & { readonly message: string };

function copy({ name, children, text, type, isNil }: XmlElement): string {
  if (isNil) return nil(name);
  return children.length > 0 ? wrap(name, children.map(copy).join(''), type?.name) : textElement(name, text);
}

/** The object as it was sent, personal data included, with the ids that it was given. */
function echo(object: XmlElement, success: Success | undefined): string {
  const sentOr = (name: string, otherwise: string) => {
    const child = childOf(object, name);
    return child ? copy(child) : otherwise;
  };
  const content =
    sentOr('Client', '') +
    sentOr('PartnerKey', nil('PartnerKey')) +
    sentOr('ID', textElements({ ID: success?.id })) +
    sentOr('ObjectID', textElements({ ObjectID: success?.objectId }) || nil('ObjectID')) +
    sentOr('CustomerKey', '') +
    sentOr('CorrelationID', '');
  const rest = object.children.filter(({ name }) => !COMMON_CHILDREN.includes(name));
  return object.type
    ? wrap('Object', content + rest.map(copy).join(''), object.type.name)
    : wrap('Object', content);
}

function columnErrors(name: 'KeyError' | 'ValueError', errors: readonly ColumnError[]): string {
  const items = errors.map((error) =>
    wrap(name, textElements({ Name: error.name, ErrorCode: error.code, ErrorMessage: error.message })),
  );
  return items.length > 0 ? wrap(`${name}s`, items.join('')) : '';
}

function rowDetails(verb: Verb, { columns, message }: RowRefusal, { rowErrorCodeIs }: Switches): string {
  if (rowErrorCodeIs === 'absent') return '';
  if (columns.length === 0 || rowErrorCodeIs === 'outer') return textElement('ErrorMessage', message);
  const isKey = (error: ColumnError) => error.isKey || verb === 'Delete';
  const values = columns.filter((error) => !isKey(error));
  return columnErrors('KeyError', columns.filter(isKey)) + columnErrors('ValueError', values);
}

export function resultXml(
  verb: Verb,
  object: XmlElement,
  ordinal: number,
  outcome: Success | ObjectRefusal,
  switches: Switches,
): string {
  const isRow = object.type?.name === 'DataExtensionObject';
  const [success, refusal] = outcome instanceof ObjectRefusal ? [undefined, outcome] : [outcome, undefined];
  const rowRefusal = refusal instanceof RowRefusal ? refusal : undefined;
  const outerCode = switches.rowErrorCodeIs === 'outer' ? rowRefusal?.columns[0]?.code : undefined;
  let content = textElements({
    StatusCode: success ? 'OK' : 'Error',
    StatusMessage: rowRefusal ? 'Errors Occurred' : outcome.message,
    OrdinalID: ordinal,
    ErrorCode: outerCode ?? refusal?.code,
  });
  if (verb === 'Create') content += textElements({ NewID: success?.id ?? 0, NewObjectID: success?.objectId });
  if (verb !== 'Delete') content += echo(object, success);
  if (isRow && rowRefusal) content += rowDetails(verb, rowRefusal, switches);
  return wrap('Results', content, isRow ? `DataExtension${verb}Result` : undefined);
}

export function overallStatus(successes: number, total: number, switches: Switches): string {
  if (successes === total) return 'OK';
  return successes === 0 ? 'Error' : switches.partialStatus;
}
