import { randomUUID } from 'node:crypto';
import { textElement, type XmlElement } from '../xml.ts';
import { type Call, unitToActIn } from './call.ts';
import { childOf, childrenOf, nil, textElements, textOf, wrap } from './elements.ts';
import { entityNamed } from './entities.ts';
import type { Answer } from './envelope.ts';
import type { AttributeDefinition } from './subscribers.ts';

const PROPERTY_TYPES = { text: 'string', number: 'double', date: 'datetime', boolean: 'boolean' };

const LENGTHS: Readonly<Record<string, number>> = { EmailAddress: 254, SubscriberKey: 254, ListName: 50 };

const UPDATABLE: Readonly<Record<string, readonly string[]>> = {
  Subscriber: ['EmailAddress', 'SubscriberKey', 'Status', 'EmailTypePreference', 'Attributes', 'Lists'],
  List: ['CustomerKey', 'ListName', 'Category', 'Type', 'Description', 'ListClassification'],
  DataExtension: ['Fields'],
};

function propertyXml(type: string, name: string, dataType: string, isRetrievable: boolean): string {
  const content = textElements({
    Name: name,
    DataType: dataType,
    IsUpdatable: UPDATABLE[type]?.includes(name) ?? false,
    IsRetrievable: isRetrievable,
    MaxLength: LENGTHS[name],
    IsRequired: name === 'EmailAddress' || name === 'ListName',
  });
  return wrap('Properties', nil('PartnerKey') + nil('ObjectID') + content);
}

function attributeXml(
  { name, type = 'text', maxLength, required = false }: AttributeDefinition,
  index: number,
): string {
  const content = textElements({
    Name: name,
    DataType: type,
    PropertyType: PROPERTY_TYPES[type],
    MaxLength: maxLength,
    IsRequired: required,
  });
  return wrap(
    'ExtendedProperty',
    nil('PartnerKey') + textElement('ID', 101 + index) + nil('ObjectID') + content,
  );
}

/** An unknown type, and a table's rows, get a definition with no properties. */
function definitionXml(call: Call, request: XmlElement): string {
  const type = textOf(request, 'ObjectType') ?? '';
  const entity = entityNamed(unitToActIn(call, childOf(request, 'Client')), type);
  const parts = [
    textElement('ObjectType', type),
    ...(entity?.properties ?? []).map(({ name, kind }) => propertyXml(type, name, kind, true)),
    ...(entity?.unretrievable ?? []).map((name) => propertyXml(type, name, 'Object', false)),
  ];
  if (type === 'Subscriber')
    parts.push(wrap('ExtendedProperties', call.account.attributes.map(attributeXml).join('')));
  return wrap('ObjectDefinition', parts.join(''));
}

export function describe(call: Call, message: XmlElement): Answer {
  const requests = childrenOf(childOf(message, 'DescribeRequests'), 'ObjectDefinitionRequest');
  const definitions = requests.map((request) => definitionXml(call, request));
  return { xml: definitions.join('') + textElement('RequestID', randomUUID()), records: requests.length };
}
