import { randomUUID } from 'node:crypto';
import type { VendorResponse } from '../server.ts';
import { textElement, XSI } from '../xml.ts';
import { textElements, wrap } from './elements.ts';
import { PARTNER } from './message-schema.ts';
import { FAULTS, type SoapFault } from './refusals.ts';

export const SOAP = 'http://schemas.xmlsoap.org/soap/envelope/';
export const SECURITY = 'http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd';
const UTILITY = 'http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd';
const ADDRESSING = 'http://schemas.xmlsoap.org/ws/2004/08/addressing';
const NAMESPACES = `xmlns:soap="${SOAP}" xmlns:xsi="${XSI}" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:wsa="${ADDRESSING}" xmlns:wsse="${SECURITY}" xmlns:wsu="${UTILITY}"`;
const headers = { 'content-type': 'text/xml; charset=utf-8' };

/** What an action answers: the content of its response element, and how many records it handled. */
export interface Answer {
  readonly xml: string;
  readonly records: number;
}

const wholeSeconds = (instant: number) => `${new Date(instant).toISOString().slice(0, 19)}Z`;

function envelope(action: string, content: string, now: number): string {
  const addressing = textElements({
    'wsa:Action': action,
    'wsa:MessageID': `urn:uuid:${randomUUID()}`,
    'wsa:RelatesTo': `urn:uuid:${randomUUID()}`,
    'wsa:To': `${ADDRESSING}/role/anonymous`,
  });
  const times = textElements({
    'wsu:Created': wholeSeconds(now),
    'wsu:Expires': wholeSeconds(now + 300_000),
  });
  const timestamp = `<wsu:Timestamp wsu:Id="Timestamp-${randomUUID()}">${times}</wsu:Timestamp>`;
  const parts =
    wrap('soap:Header', addressing + wrap('wsse:Security', timestamp)) + wrap('soap:Body', content);
  return `<?xml version="1.0" encoding="utf-8"?><soap:Envelope ${NAMESPACES}>${parts}</soap:Envelope>`;
}

export function answerResponse(action: string, element: string, answer: Answer, now: number): VendorResponse {
  const content = `<${element} xmlns="${PARTNER}">${answer.xml}</${element}>`;
  return { status: 200, headers, body: envelope(`${action}Response`, content, now), records: answer.records };
}

function faultDetail({ party, code, message }: SoapFault): string {
  if (code === undefined) return party === 'Security' ? '' : '<detail />';
  const content = textElements({ Code: code, Message: message });
  return wrap('detail', `<apifault xmlns="urn:fault.partner.exacttarget.com">${content}</apifault>`);
}

export function faultResponse(
  fault: SoapFault,
  actor: string,
  now: number,
  usualStatus: number,
): VendorResponse {
  const code =
    fault.party === 'Security'
      ? `<faultcode xmlns:q0="${SECURITY}">q0:Security</faultcode>`
      : textElement('faultcode', `soap:${fault.party}`);
  const content = code + textElements({ faultstring: fault.message, faultactor: actor }) + faultDetail(fault);
  const status = fault === FAULTS.throttled || fault === FAULTS['token-expired'] ? 500 : usualStatus;
  return { status, headers, body: envelope(`${ADDRESSING}/fault`, wrap('soap:Fault', content), now) };
}
