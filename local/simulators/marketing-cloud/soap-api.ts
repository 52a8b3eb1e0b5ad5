import type { Latency, VendorRequest, VendorResponse } from '../server.ts';
import { parseXml, type XmlElement } from '../xml.ts';
import type { Account } from './account.ts';
import type { Call } from './call.ts';
import { describe } from './describe.ts';
import { childOf } from './elements.ts';
import { type Answer, answerResponse, faultResponse, SOAP } from './envelope.ts';
import { execute } from './execute.ts';
import type { Logins } from './logins.ts';
import { checkAgainstSchema, PARTNER } from './message-schema.ts';
import { SoapFault } from './refusals.ts';
import { Retriever } from './retrieve.ts';
import type { Traffic } from './traffic.ts';
import { GatewayTimeout, write } from './write.ts';

export const SOAP_PATH = '/Service.asmx';

/** The server's timer can fire early, and a call that follows its answer must not seem to overlap. */
const TIMER_SLACK_MS = 5;

const MESSAGES = {
  Create: ['CreateRequest', 'CreateResponse'],
  Update: ['UpdateRequest', 'UpdateResponse'],
  Delete: ['DeleteRequest', 'DeleteResponse'],
  Retrieve: ['RetrieveRequestMsg', 'RetrieveResponseMsg'],
  Describe: ['DefinitionRequestMsg', 'DefinitionResponseMsg'],
  Execute: ['ExecuteRequestMsg', 'ExecuteResponseMsg'],
} as const;

export type Action = keyof typeof MESSAGES;

const isAction = (text: string): text is Action => Object.hasOwn(MESSAGES, text);

function readEnvelope(body: Buffer): XmlElement | undefined {
  try {
    const root = parseXml(body.toString());
    return root.namespace === SOAP && root.name === 'Envelope' ? root : undefined;
  } catch {
    return undefined;
  }
}

export class SoapApi {
  calls = 0;
  readonly callsByAction: Record<Action, number> = {
    Create: 0,
    Update: 0,
    Delete: 0,
    Retrieve: 0,
    Describe: 0,
    Execute: 0,
  };

  readonly #account: Account;
  readonly #logins: Logins;
  readonly #traffic: Traffic;
  readonly #retriever = new Retriever();

  constructor(account: Account, logins: Logins, traffic: Traffic) {
    this.#account = account;
    this.#logins = logins;
    this.#traffic = traffic;
  }

  serve(request: VendorRequest, latency: Latency): VendorResponse {
    const { method, url, headers, body } = request;
    const arrivedAt = performance.now();
    if (url.pathname === '/v2/token') return this.#logins.serveToken(request);
    if (url.pathname !== SOAP_PATH || method !== 'POST') return { status: 404, body: 'Not Found' };
    const action = String(headers.soapaction ?? '').replace(/^"(.*)"$/, '$1');
    this.calls++;
    if (isAction(action)) this.callsByAction[action]++;
    if (!headers['content-type']?.startsWith('text/xml'))
      return { status: 415, body: 'Unsupported Media Type' };
    const envelope = readEnvelope(body);
    if (!envelope) return { status: 400, body: 'Bad Request' };
    try {
      return this.#answer(action, envelope, latency, arrivedAt);
    } catch (error) {
      if (error instanceof GatewayTimeout) return { status: 504, body: 'Gateway Timeout' };
      if (error instanceof SoapFault) return this.fault(error, url.origin);
      throw error;
    }
  }

  fault(fault: SoapFault, origin: string): VendorResponse {
    const { clock, switches } = this.#account;
    return faultResponse(fault, origin + SOAP_PATH, clock.now(), switches.faultStatus);
  }

  #answer(
    action: string,
    envelope: XmlElement,
    { perCallMs, perRecordMs }: Latency,
    arrivedAt: number,
  ): VendorResponse {
    if (!isAction(action))
      throw new SoapFault(
        'Client',
        `Server did not recognize the value of HTTP Header SOAPAction: ${action}.`,
      );
    const session = this.#logins.sessionOf(childOf(envelope, 'Header'));
    const [requestName, responseName] = MESSAGES[action];
    const message = childOf(childOf(envelope, 'Body'), requestName);
    if (message?.namespace !== PARTNER)
      throw new SoapFault('Client', `The Body must hold {${PARTNER}}${requestName}.`);
    checkAgainstSchema(message, requestName);
    const open = this.#traffic.admit();
    const lock = (resource: object) => this.#traffic.lock(open, resource);
    const answer = this.#act({ ...session, account: this.#account, lock }, action, message);
    open.endsAt = arrivedAt + perCallMs + perRecordMs * answer.records - TIMER_SLACK_MS;
    return answerResponse(action, responseName, answer, this.#account.clock.now());
  }

  #act(call: Call, action: Action, message: XmlElement): Answer {
    if (action === 'Retrieve') return this.#retriever.retrieve(call, message);
    if (action === 'Describe') return describe(call, message);
    return action === 'Execute' ? execute(call, message) : write(call, action, message);
  }
}
