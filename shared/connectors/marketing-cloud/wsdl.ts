export const PARTNER_NAMESPACE = 'http://exacttarget.com/wsdl/partnerAPI';

/** Each action's request and response element. */
export const MESSAGES = {
  Create: ['CreateRequest', 'CreateResponse'],
  Update: ['UpdateRequest', 'UpdateResponse'],
  Delete: ['DeleteRequest', 'DeleteResponse'],
  Retrieve: ['RetrieveRequestMsg', 'RetrieveResponseMsg'],
  Describe: ['DefinitionRequestMsg', 'DefinitionResponseMsg'],
} as const;
export type Action = keyof typeof MESSAGES;

/**
 * Each type's children in the order that the service wants, as `name`, `name:Type` and with `*` if repeated.
 * Every leaf is text, so `soap` turns no key into a number and reads no date in the machine's zone.
 */
const TYPES = {
  Pair: 'Name Value',
  Row: 'Property*:Pair',
  // One type serves for subscribers, lists, tables and rows, whose orders agree. `xsi:type` tells them apart.
  APIObject: `Client:Client PartnerProperties*:Pair ID CustomerKey EmailAddress Attributes*:Pair SubscriberKey
    Status EmailTypePreference Lists*:Membership ListName Category Type Properties:Row Name Description
    ListClassification Keys:Keys IsSendable SendableDataExtensionField:Pair SendableSubscriberField:Pair
    Fields:Fields CategoryID`,
  Client: 'ID',
  Keys: 'Key*:Pair',
  Membership: 'ID Status Action',
  Fields: 'Field*:Field',
  Field: 'Name Scale DefaultValue MaxLength IsRequired IsPrimaryKey FieldType',
  Options: 'SaveOptions:SaveOptions BatchSize',
  SaveOptions: 'SaveOption:SaveOption',
  SaveOption: 'PropertyName SaveAction',
  Write: 'Options:Options Objects*:APIObject',
  Written: 'Results*:Result RequestID OverallStatus',
  Result: `StatusCode StatusMessage OrdinalID ErrorCode NewID ErrorMessage
    KeyErrors:KeyErrors ValueErrors:ValueErrors`,
  KeyErrors: 'KeyError*:ColumnError',
  ValueErrors: 'ValueError*:ColumnError',
  ColumnError: 'Name ErrorCode ErrorMessage',
  Retrieve: 'RetrieveRequest:Query',
  Query: 'ClientIDs:Client ObjectType Properties* Filter:FilterPart ContinueRequest Options:Options',
  FilterPart: `Property SimpleOperator Value* DateValue*
    LeftOperand:FilterPart LogicalOperator RightOperand:FilterPart`,
  Retrieved: 'OverallStatus RequestID Results*:APIObject',
  Describe: 'DescribeRequests:Subjects',
  Subjects: 'ObjectDefinitionRequest:Subject',
  Subject: 'Client:Client ObjectType',
  Described: 'ObjectDefinition:Definition RequestID',
  Definition: 'ObjectType Properties*:PropertyDefinition ExtendedProperties:ExtendedProperties',
  ExtendedProperties: 'ExtendedProperty*:PropertyDefinition',
  PropertyDefinition: 'Name DataType IsRetrievable DefaultValue MaxLength IsRequired',
};

function complexType([name, children]: [string, string]): string {
  const elements = children.split(/\s+/).map((child) => {
    const [head = '', type] = child.split(':');
    const occurs = `minOccurs="0" maxOccurs="${head.endsWith('*') ? 'unbounded' : 1}"`;
    return `<xsd:element name="${head.replace('*', '')}" type="${type ? `tns:${type}` : 'xsd:string'}" ${occurs}/>`;
  });
  return `<xsd:complexType name="${name}"><xsd:sequence>${elements.join('')}</xsd:sequence></xsd:complexType>`;
}

export function requestTypeOf(action: Action): string {
  return action === 'Retrieve' || action === 'Describe' ? action : 'Write';
}

function forEachAction(text: (action: Action, request: string, response: string) => string): string {
  const actions = Object.keys(MESSAGES) as Action[];
  return actions.map((action) => text(action, MESSAGES[action][0], MESSAGES[action][1])).join('');
}

/** The part of the API that Goldline uses. It imports nothing and names no server, so loading it calls no one. */
export function wsdlText(): string {
  const elements = forEachAction((action, request, response) => {
    const type = requestTypeOf(action);
    return `<xsd:element name="${request}" type="tns:${type}"/>
      <xsd:element name="${response}" type="tns:${type === 'Write' ? 'Written' : `${type}d`}"/>`;
  });
  const message = (name: string) =>
    `<message name="${name}"><part name="parameters" element="tns:${name}"/></message>`;
  const operations = forEachAction(
    (action, request, response) =>
      `<operation name="${action}"><input message="tns:${request}"/><output message="tns:${response}"/></operation>`,
  );
  return `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:xsd="http://www.w3.org/2001/XMLSchema"
      xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/" xmlns:tns="${PARTNER_NAMESPACE}"
      targetNamespace="${PARTNER_NAMESPACE}">
    <types><xsd:schema elementFormDefault="qualified" targetNamespace="${PARTNER_NAMESPACE}">
      ${Object.entries(TYPES).map(complexType).join('')}${elements}
    </xsd:schema></types>
    ${forEachAction((_, request, response) => message(request) + message(response))}
    <portType name="Soap">${operations}</portType>
    <binding name="Soap" type="tns:Soap">
      <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
      ${forEachAction((action) => `<operation name="${action}"><soap:operation soapAction="${action}"/></operation>`)}
    </binding>
    <service name="PartnerAPI"><port name="Soap" binding="tns:Soap"/></service>
  </definitions>`;
}
