import type { VendorRequest } from '../server.ts';
import { parseXml, type XmlElement } from '../xml.ts';
import type { Call } from './draft.ts';
import { badRequest } from './errors.ts';
import type { Merge } from './merge.ts';
import { fieldToRead } from './request.ts';
import { type Field, familyOf } from './schema.ts';

export const ENVELOPE = 'http://schemas.xmlsoap.org/soap/envelope/';
export const PARTNER = 'urn:partner.soap.sforce.com';
const SOBJECT = 'urn:sobject.partner.soap.sforce.com';
const MOST_REQUESTS = 200;

/** The message breaks SOAP or the WSDL, so no Salesforce error code applies. */
export class ClientFault extends Error {}

function named(parent: XmlElement | undefined, namespace: string, name: string): XmlElement[] {
  return parent?.children.filter((child) => child.namespace === namespace && child.name === name) ?? [];
}

function only(parent: XmlElement, namespace: string, name: string): XmlElement {
  const [element, another] = named(parent, namespace, name);
  if (!element || another) throw new ClientFault(`${parent.name} must hold one {${namespace}}${name}`);
  return element;
}

/** `names` are what the parent may hold, in the WSDL's order. */
function checkSequence(parent: XmlElement, namespace: string, names: readonly string[]): void {
  let position = 0;
  for (const child of parent.children) {
    position = child.namespace === namespace ? names.indexOf(child.name, position) : -1;
    if (position < 0)
      throw new ClientFault(`Element {${child.namespace}}${child.name} invalid at this location`);
  }
}

function parseBody(body: Buffer): XmlElement {
  try {
    return parseXml(body.toString());
  } catch (cause) {
    throw new ClientFault(String(cause), { cause });
  }
}

export function readEnvelope({ headers, body }: VendorRequest): { sessionId: string; operation: XmlElement } {
  if (!headers['content-type']?.startsWith('text/xml'))
    throw new ClientFault(`content-type of the request should be text/xml, not ${headers['content-type']}`);
  if (headers.soapaction === undefined) throw new ClientFault('SOAPAction HTTP header missing');
  const envelope = parseBody(body);
  if (envelope.namespace !== ENVELOPE || envelope.name !== 'Envelope')
    throw new ClientFault('The message is not a SOAP 1.1 envelope');
  checkSequence(envelope, ENVELOPE, ['Header', 'Body']);
  const soapBody = only(envelope, ENVELOPE, 'Body');
  checkSequence(soapBody, PARTNER, ['merge']);
  const [header] = named(envelope, ENVELOPE, 'Header');
  const [session] = named(header, PARTNER, 'SessionHeader');
  const [sessionId] = named(session, PARTNER, 'sessionId');
  return { sessionId: sessionId?.text ?? '', operation: only(soapBody, PARTNER, 'merge') };
}

/** The JSON value for a field's text. Text that is not of the field's type stays, for the save to refuse. */
function typedValue(field: Field, text: string): unknown {
  if (familyOf(field) === 'boolean' && /^(true|false|1|0)$/.test(text))
    return text === 'true' || text === '1';
  return familyOf(field) === 'number' && /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
}

function readMaster(call: Call, record: XmlElement): Omit<Merge, 'loserIds'> {
  const type = only(record, SOBJECT, 'type');
  const table = call.org.table(type.text);
  if (!table) throw badRequest('INVALID_TYPE', `sObject type '${type.text}' is not supported.`);
  const master: Record<string, unknown> = {};
  for (const element of record.children.filter((child) => child !== type)) {
    const { name, text } = element;
    if (name === 'Id' || name === 'fieldsToNull')
      checkSequence({ ...record, children: [element] }, SOBJECT, [name]);
    const field = fieldToRead(call, table, name === 'fieldsToNull' ? text : name);
    // An empty element changes nothing: only fieldsToNull clears a field.
    if (text === '') continue;
    if (field.name in master) throw badRequest('INVALID_FIELD', `${field.name} is specified more than once`);
    master[field.name] = name === 'fieldsToNull' ? null : typedValue(field, text);
  }
  return { table, master };
}

export function readMerges(call: Call, operation: XmlElement): Merge[] {
  checkSequence(operation, PARTNER, ['request']);
  if (operation.children.length > MOST_REQUESTS)
    throw badRequest(
      'EXCEEDED_ID_LIMIT',
      `cannot submit more than ${MOST_REQUESTS} merge requests in this call`,
    );
  return operation.children.map((request) => {
    checkSequence(request, PARTNER, ['masterRecord', 'recordToMergeIds']);
    const loserIds = named(request, PARTNER, 'recordToMergeIds').map(({ text }) => text);
    return { ...readMaster(call, only(request, PARTNER, 'masterRecord')), loserIds };
  });
}
