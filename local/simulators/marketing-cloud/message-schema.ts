import type { XmlElement } from '../xml.ts';
import { SoapFault } from './refusals.ts';
import { parseIsoTime } from './time.ts';

export const PARTNER = 'http://exacttarget.com/wsdl/partnerAPI';

const OBJECT = `Client:ClientID PartnerKey PartnerProperties*:APIProperty CreatedDate:dateTime
  ModifiedDate:dateTime ID:int ObjectID CustomerKey CorrelationID ObjectState`;
const WRITE = 'Options!:Options Objects*!:APIObject';

/** The simulated part of the WSDL: each type's children in order. `*` may repeat, `!` is required. */
const SEQUENCES = {
  CreateRequest: WRITE,
  UpdateRequest: WRITE,
  DeleteRequest: WRITE,
  Options: 'Client:ClientID SaveOptions:SaveOptions',
  SaveOptions: 'SaveOption*:SaveOption',
  SaveOption: 'PropertyName! SaveAction!:SaveAction',
  ClientID: 'ClientID:int ID:int',
  APIProperty: 'Name! Value!',
  NullAPIProperty: 'Name! Value',
  Attribute: 'Name! Value!',
  Subscriber: `${OBJECT} EmailAddress Attributes*:Attribute SubscriberKey UnsubscribedDate:dateTime
    Status:Status EmailTypePreference:EmailType Lists*:SubscriberList`,
  SubscriberList: `${OBJECT} Status:Status Action`,
  List: `${OBJECT} ListName Category:int Type:ListType Description ListClassification:ListClassification`,
  DataExtension: `${OBJECT} Name Description IsSendable:boolean IsTestable:boolean
    SendableDataExtensionField:DataExtensionField SendableSubscriberField:NullAPIProperty
    Fields:Fields CategoryID:int`,
  Fields: 'Field*:DataExtensionField',
  DataExtensionField: `${OBJECT} Name Scale:int Description DefaultValue MaxLength:int IsRequired:boolean
    Ordinal:int IsPrimaryKey:boolean FieldType:FieldType`,
  DataExtensionObject: `${OBJECT} Type Properties:Properties Name Keys:Keys`,
  Properties: 'Property*:APIProperty',
  Keys: 'Key*:APIProperty',
  RetrieveRequestMsg: 'RetrieveRequest!:RetrieveRequest',
  RetrieveRequest: `ClientIDs*:ClientID ObjectType Properties* Filter:FilterPart ContinueRequest
    QueryAllAccounts:boolean Options:RetrieveOptions`,
  RetrieveOptions: 'BatchSize:int',
  SimpleFilterPart: 'Property! SimpleOperator! Value* DateValue*:dateTime',
  ComplexFilterPart: 'LeftOperand!:FilterPart LogicalOperator!:LogicalOperator RightOperand!:FilterPart',
  DefinitionRequestMsg: 'DescribeRequests!:DescribeRequests',
  DescribeRequests: 'ObjectDefinitionRequest*:ObjectDefinitionRequest',
  ObjectDefinitionRequest: 'Client:ClientID ObjectType!',
  ExecuteRequestMsg: 'Requests*!:ExecuteRequest',
  ExecuteRequest: 'Client:ClientID Name! Parameters*:APIProperty',
};

export const STATUSES = ['Active', 'Bounced', 'Held', 'Unsubscribed', 'Deleted'] as const;
export const LIST_CLASSIFICATIONS = ['ExactTargetList', 'PublicationList', 'SuppressionList'] as const;
export const FIELD_TYPES = [
  'Text',
  'Number',
  'Date',
  'Boolean',
  'EmailAddress',
  'Phone',
  'Decimal',
  'Locale',
] as const;

function oneOf(...values: string[]) {
  return (text: string) => values.includes(text);
}

const SIMPLE_TYPES: Readonly<Record<string, (text: string) => boolean>> = {
  string: () => true,
  int: (text) => /^[+-]?\d+$/.test(text) && Math.abs(Number(text)) < 2 ** 31,
  dateTime: (text) => /T\d\d:\d\d:\d\d/.test(text) && parseIsoTime(text, true) !== undefined,
  boolean: oneOf('true', 'false', '1', '0'),
  SaveAction: oneOf('UpdateAdd', 'AddOnly', 'UpdateOnly', 'Default', 'Nothing', 'Delete'),
  Status: oneOf(...STATUSES),
  EmailType: oneOf('HTML', 'Text'),
  ListType: oneOf('Public', 'Private', 'SalesForce', 'GlobalUnsubscribe', 'Master'),
  ListClassification: oneOf(...LIST_CLASSIFICATIONS),
  FieldType: oneOf(...FIELD_TYPES),
  LogicalOperator: oneOf('AND', 'OR'),
};

function parseSlot(slot: string) {
  const [head = '', type = 'string'] = slot.split(':');
  return { name: head.replace(/\W/g, ''), type, repeats: head.includes('*'), isRequired: head.includes('!') };
}

/** The children that every object starts with, in order. */
export const COMMON_CHILDREN = OBJECT.split(/\s+/).map((slot) => parseSlot(slot).name);

const COMPLEX_TYPES = new Map(
  Object.entries(SEQUENCES).map(([type, slots]) => [type, slots.split(/\s+/).map(parseSlot)]),
);

function unreadable(reason: string): SoapFault {
  return new SoapFault('Client', `Server was unable to read request. ---> ${reason}`);
}

/** Stricter than the service, which forgives children that are unknown or out of order. */
export function checkAgainstSchema(element: XmlElement, declaredType: string): void {
  if (element.isNil) return;
  const isValid = SIMPLE_TYPES[declaredType];
  if (isValid) {
    if (element.children.length === 0 && isValid(element.text)) return;
    throw unreadable(`${element.name} is not a valid ${declaredType}.`);
  }
  if (element.type && element.type.namespace !== PARTNER)
    throw unreadable(`The type {${element.type.namespace}}${element.type.name} was not recognized.`);
  // An object or filter of an unknown type is refused by its handler, in the service's own words.
  const slots = COMPLEX_TYPES.get(element.type?.name ?? declaredType);
  if (!slots) return;
  let position = 0;
  for (const slot of slots) {
    const start = position;
    for (let next = element.children[position]; next?.name === slot.name; next = element.children[position]) {
      if (next.namespace !== PARTNER || (position > start && !slot.repeats)) break;
      checkAgainstSchema(next, slot.type);
      position++;
    }
    if (slot.isRequired && position === start)
      throw unreadable(`${element.name} lacks ${slot.name} in its place.`);
  }
  const stray = element.children[position];
  if (stray) throw unreadable(`{${stray.namespace}}${stray.name} was not expected here in ${element.name}.`);
}
