import * as z from 'zod';
import { Cached } from '../../engine/calls/cached.ts';
import {
  type HttpRequest,
  type HttpResponse,
  parseAnswer,
  refusePage,
  sendRequest,
  withSession,
} from '../../engine/calls/http.ts';
import type { SecretReader } from '../../engine/calls/secrets.ts';
import { attempt, type Failed, FailureError, failed, isFailed } from '../../engine/failure.ts';
import { logIn, type Session } from '../../salesforce-login/login.ts';
import { blameContent, classifyRequestError } from './errors.ts';
import { Quota } from './quota.ts';
import type { SalesforceConnection } from './settings.ts';
import { envelope, readSoapResponse } from './soap.ts';

export interface Subrequest {
  readonly method: HttpRequest['method'];
  /** What follows `/services/data/vNN.N`. */
  readonly path: string;
  readonly body?: object;
}

type Exchange = (session: Session) => Promise<HttpResponse>;

export type SubResult =
  { readonly status: 'answered'; readonly body: unknown } | (Failed & { readonly body?: unknown });

/** Collections and queries, together, in one composite call. */
export const MOST_SUBREQUESTS = 5;

const TIMEOUT_MS = 60_000;

const partSchema = z.object({
  referenceId: z.string().nullable(),
  httpStatusCode: z.number(),
  body: z.unknown(),
});
const compositeSchema = z.object({ compositeResponse: z.array(z.unknown()) });

/** Salesforce's APIs for one org: the session, the quota and the classes of errors. */
export class SalesforceClient {
  readonly quota: Quota;
  readonly #sessions: Cached<Session>;
  readonly #version: string;
  readonly #base: string;
  readonly #allowsDuplicates: boolean;
  readonly #saveHeaders: Readonly<Record<string, string>>;
  #orgAheadMs = 0;

  constructor(settings: SalesforceConnection, secrets: SecretReader) {
    this.quota = new Quota(settings.reservedApiPercent);
    this.#sessions = new Cached((deadline) => logIn(settings, secrets, deadline));
    this.#version = Number(settings.apiVersion).toFixed(1);
    this.#base = `/services/data/v${this.#version}`;
    this.#allowsDuplicates = settings.allowDuplicates;
    this.#saveHeaders = {
      // Salesforce's default is TRUE, which would hand records to new owners on every update.
      'Sforce-Auto-Assign': settings.assignmentRules ? 'TRUE' : 'FALSE',
      'Sforce-Duplicate-Rule-Header': `allowSave=${settings.allowDuplicates}`,
    };
  }

  /** How far the org's clock is ahead of ours, by its latest answer. It errs low, by about a second. */
  get orgAheadMs(): number {
    return this.#orgAheadMs;
  }

  async identity(deadline: number): Promise<Pick<Session, 'orgId' | 'userId'>> {
    const { orgId, userId } = await this.#sessions.get(deadline);
    return { orgId, userId };
  }

  /** One counted call, for one request. */
  async plain(request: Subrequest, deadline: number, writes: boolean): Promise<unknown> {
    return bodyOf(await this.single(request, deadline, writes));
  }

  /** The same, with a refusal as a result. */
  single(request: Subrequest, deadline: number, writes: boolean): Promise<SubResult> {
    return this.#call(this.#rest(this.#base, request, deadline, writes), deadline, writes);
  }

  /** One counted call that sends CSV or, with none to send, gets some. */
  async csv(path: string, deadline: number, body?: Buffer): Promise<string> {
    const exchange: Exchange = async ({ token, instanceUrl }) => {
      const response = await sendRequest('Salesforce', {
        method: body ? 'PUT' : 'GET',
        url: instanceUrl + this.#base + path,
        headers: { Authorization: `Bearer ${token}`, ...(body && { 'Content-Type': 'text/csv' }) },
        body,
        deadline,
        timeoutMs: 2 * TIMEOUT_MS,
      });
      refusePage('Salesforce', response);
      return { ...response, body: response.body ?? response.text };
    };
    return parseAnswer('Salesforce', z.string(), bodyOf(await this.#call(exchange, deadline, Boolean(body))));
  }

  /** Posts to a service that the org's own developers wrote. */
  async apex(path: string, body: object, deadline: number): Promise<unknown> {
    const exchange = this.#rest('', { method: 'POST', path, body }, deadline, true);
    return bodyOf(await this.#call(exchange, deadline, true));
  }

  /** One counted call to the Partner API. Gives the content of the answer's body. */
  async soap(operation: string, deadline: number): Promise<unknown> {
    const exchange: Exchange = async ({ token, instanceUrl }) =>
      readSoapResponse(
        await sendRequest('Salesforce', {
          method: 'POST',
          url: `${instanceUrl}/services/Soap/u/${this.#version}`,
          headers: { 'Content-Type': 'text/xml; charset=utf-8', SOAPAction: '""' },
          body: Buffer.from(envelope(token, this.#allowsDuplicates, operation)),
          writes: true,
          deadline,
          timeoutMs: TIMEOUT_MS,
        }),
      );
    return bodyOf(await this.#call(exchange, deadline, true));
  }

  /** One counted call. Results match the subrequests by position. */
  async composite(
    subrequests: readonly Subrequest[],
    deadline: number,
    writes: boolean,
  ): Promise<SubResult[]> {
    const compositeRequest = subrequests.map(({ method, path, body }, index) => ({
      method,
      url: this.#base + path,
      referenceId: `part${index}`,
      // Whether a subrequest inherits these from the call is not documented, so both carry them.
      httpHeaders: writes ? this.#saveHeaders : undefined,
      body,
    }));
    const body = { allOrNone: false, collateSubrequests: false, compositeRequest };
    const answer = await this.plain({ method: 'POST', path: '/composite', body }, deadline, writes);
    const parts = parseAnswer('Salesforce', compositeSchema, answer, writes).compositeResponse.map(
      (part) => partSchema.safeParse(part).data,
    );
    const results = compositeRequest.map(({ referenceId }) =>
      attempt(async () => {
        // A composite call that is refused whole has a lone part with no reference.
        const match = parts.find((part) => part?.referenceId === referenceId || part?.referenceId === null);
        return readPart(parseAnswer('Salesforce', partSchema, match, writes), writes);
      }),
    );
    return Promise.all(results);
  }

  #rest(base: string, { path, ...request }: Subrequest, deadline: number, writes: boolean): Exchange {
    return ({ token, instanceUrl }) =>
      sendRequest('Salesforce', {
        ...request,
        url: instanceUrl + base + path,
        headers: { Authorization: `Bearer ${token}`, ...this.#saveHeaders },
        writes,
        deadline,
        timeoutMs: TIMEOUT_MS,
      });
  }

  #call(exchange: Exchange, deadline: number, writes: boolean): Promise<SubResult> {
    return attempt<SubResult>(async () => {
      await this.quota.respect(() => this.#askLimits(deadline));
      const { status, body } = await this.#send(exchange, deadline);
      if (status < 300) return { status: 'answered', body };
      const failure = classifyRequestError(status, body, writes);
      const isContentAtFault = status === 500 && writes && (await this.#isUp(deadline));
      return { ...failed(isContentAtFault ? blameContent(failure) : failure), body };
    });
  }

  async #send(exchange: Exchange, deadline: number): Promise<HttpResponse> {
    const response = await withSession(this.#sessions, deadline, exchange);
    this.quota.note(response);
    const answeredAt = Date.parse(String(response.headers.date));
    if (response.status < 300 && answeredAt) this.#orgAheadMs = answeredAt - Date.now();
    return response;
  }

  /** Any answer will do: it needs no permission to show that the org is up and what quota it has left. */
  #askLimits(deadline: number): Promise<HttpResponse> {
    return this.#send(this.#rest(this.#base, { method: 'GET', path: '/limits' }, deadline, false), deadline);
  }

  async #isUp(deadline: number): Promise<boolean> {
    const response = await attempt(() => this.#askLimits(deadline));
    if (isFailed(response)) return false;
    const { kind, code } = classifyRequestError(response.status, response.body, false);
    return response.status < 300 || (kind !== 'outage' && code !== 'QUOTA');
  }
}

function readPart({ httpStatusCode: status, body }: z.output<typeof partSchema>, writes: boolean): SubResult {
  if (status < 300) return { status: 'answered', body };
  const failure = classifyRequestError(status, body, writes);
  return { ...failed(status === 500 && writes ? blameContent(failure) : failure), body };
}

export function bodyOf(result: SubResult): unknown {
  if (isFailed(result)) throw new FailureError(result.failure);
  return result.body;
}
