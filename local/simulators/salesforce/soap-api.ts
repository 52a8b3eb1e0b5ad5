import type { VendorRequest, VendorResponse } from '../server.ts';
import { textElement } from '../xml.ts';
import type { Call } from './draft.ts';
import { badRequest, RecordRefusal, RequestRefusal, resultOrRefusal } from './errors.ts';
import { type Merge, type Merged, mergeFailed, mergeRecords } from './merge.ts';
import { API_VERSIONS } from './request.ts';
import { ClientFault, ENVELOPE, PARTNER, readEnvelope, readMerges } from './soap-request.ts';

const MOST_LOSERS = 2;
const NAMESPACES = [
  `xmlns:soapenv="${ENVELOPE}"`,
  'xmlns:sf="urn:fault.partner.soap.sforce.com"',
  'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"',
].join(' ');

function envelope(status: number, content: string): VendorResponse {
  const body = `<soapenv:Envelope ${NAMESPACES}><soapenv:Body>${content}</soapenv:Body></soapenv:Envelope>`;
  return {
    status,
    headers: { 'content-type': 'text/xml; charset=utf-8' },
    body: `<?xml version="1.0" encoding="UTF-8"?>${body}`,
  };
}

function fault(code: string, message: string): VendorResponse {
  const content = textElement('faultcode', code) + textElement('faultstring', message);
  return envelope(500, `<soapenv:Fault>${content}</soapenv:Fault>`);
}

function textElements(name: string, values: readonly string[]): string {
  return values.map((value) => textElement(name, value)).join('');
}

function resultContent(result: Merged | RecordRefusal): string[] {
  if (result instanceof RecordRefusal) {
    const { fields = [], message, statusCode } = result.error;
    const error =
      textElements('fields', fields) +
      textElement('message', message) +
      textElement('statusCode', statusCode);
    return [`<errors>${error}</errors>`, '<id xsi:nil="true"/>', textElement('success', false)];
  }
  return [
    textElement('id', result.id),
    textElements('mergedRecordIds', result.mergedIds),
    textElement('success', true),
    textElements('updatedRelatedIds', result.movedIds),
  ];
}

function standardMerge(call: Call, merge: Merge): Merged {
  const { table, loserIds } = merge;
  if (!table.schema.mergeable) throw new RecordRefusal('INVALID_TYPE', `${table.name} cannot be merged.`);
  if (loserIds.length === 0 || loserIds.length > MOST_LOSERS)
    throw mergeFailed(`A merge request takes 1 or ${MOST_LOSERS} records besides the master.`);
  return mergeRecords(call, merge);
}

function serveMerge(request: VendorRequest, openCall: (sessionId: string) => Call): VendorResponse {
  // The org's id may follow the version.
  const version = /^\/services\/Soap\/u\/([\d.]+)(\/00D\w+)?$/.exec(request.url.pathname)?.[1] ?? '';
  if (!API_VERSIONS.includes(version))
    throw badRequest('UNSUPPORTED_API_VERSION', 'Invalid Api version specified on URL');
  const { sessionId, operation } = readEnvelope(request);
  const call = openCall(sessionId);
  const merges = readMerges(call, operation);
  // A refused request leaves the others alone, but a fault undoes the whole call.
  const results = call.org.transaction(
    () => merges.map((merge) => resultOrRefusal(() => standardMerge(call, merge))),
    () => true,
  );
  const content = results.map((result) => `<result>${resultContent(result).join('')}</result>`).join('');
  return {
    ...envelope(200, `<mergeResponse xmlns="${PARTNER}">${content}</mergeResponse>`),
    records: merges.length,
  };
}

/** The Partner API's `merge`. `openCall` checks the session and the quota. */
export function serveSoap(request: VendorRequest, openCall: (sessionId: string) => Call): VendorResponse {
  if (request.method !== 'POST') return { status: 405, body: 'Only POST is allowed.' };
  try {
    return serveMerge(request, openCall);
  } catch (error) {
    if (error instanceof ClientFault) return fault('soapenv:Client', error.message);
    if (!(error instanceof RequestRefusal)) throw error;
    return fault(
      error.errorCode === 'JSON_PARSER_ERROR' ? 'soapenv:Client' : `sf:${error.errorCode}`,
      error.message,
    );
  }
}
