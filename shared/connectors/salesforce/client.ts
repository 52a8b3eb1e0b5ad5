import * as z from 'zod';
import { Cached } from '../../engine/cached.ts';
import { attempt, type Failed, type Failure, FailureError, failed, isFailed } from '../../engine/failure.ts';
import {
  type HttpRequest,
  type HttpResponse,
  parseAnswer,
  sendRequest,
  withSession,
} from '../../engine/http.ts';
import type { SecretReader } from '../../engine/secrets.ts';
import { classifyRequestError } from './errors.ts';
import { logIn, type Session } from './login.ts';
import type { SalesforceConnection } from './settings.ts';

/** `path` follows `/services/data/vNN.N`. */
type Request = Pick<HttpRequest, 'method' | 'body' | 'writes' | 'deadline'> & { readonly path: string };

export interface Subrequest {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: object;
}

export type SubResult = { readonly status: 'answered'; readonly body: unknown } | Failed;

/** Collections and queries, together, in one composite call. */
export const MOST_SUBREQUESTS = 5;

const TIMEOUT_MS = 60_000;
/** Asking how much quota is left costs a call, so a worker that is waiting asks seldom. */
const QUOTA_READING_MS = 5 * 60_000;

const compositeSchema = z.object({
  compositeResponse: z.array(
    z.object({ referenceId: z.string().nullable(), httpStatusCode: z.number(), body: z.unknown() }),
  ),
});

/** Salesforce's REST API for one org: the session, the quota and the classes of errors. */
export class SalesforceClient {
  readonly #settings: SalesforceConnection;
  readonly #sessions: Cached<Session>;
  readonly #base: string;
  readonly #saveHeaders: Readonly<Record<string, string>>;
  #usage = { used: 0, allowed: Number.POSITIVE_INFINITY, at: 0 };

  constructor(settings: SalesforceConnection, secrets: SecretReader) {
    this.#settings = settings;
    this.#sessions = new Cached((deadline) => logIn(settings, secrets, deadline));
    this.#base = `/services/data/v${Number(settings.apiVersion).toFixed(1)}`;
    this.#saveHeaders = {
      // Salesforce's default is TRUE, which would hand records to new owners on every update.
      'Sforce-Auto-Assign': settings.assignmentRules ? 'TRUE' : 'FALSE',
      'Sforce-Duplicate-Rule-Header': `allowSave=${settings.allowDuplicates}`,
    };
  }

  async orgId(deadline: number): Promise<string> {
    return (await this.#sessions.get(deadline)).orgId;
  }

  get(path: string, deadline: number): Promise<unknown> {
    return this.#call({ method: 'GET', path, deadline });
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
    const answer = await this.#call({ method: 'POST', path: '/composite', body, writes, deadline });
    const parts = parseAnswer('Salesforce', compositeSchema, answer, writes).compositeResponse;
    return compositeRequest.map(({ referenceId }) => {
      // A composite call that is refused whole has a lone part with no reference.
      const match = parts.find((part) => part.referenceId === referenceId || part.referenceId === null);
      const part = parseAnswer('Salesforce', compositeSchema.shape.compositeResponse.element, match, writes);
      if (part.httpStatusCode < 300) return { status: 'answered', body: part.body };
      const failure = classifyRequestError(part.httpStatusCode, part.body, writes);
      return failed(part.httpStatusCode === 500 ? blameContent(failure) : failure);
    });
  }

  async #call(request: Request): Promise<unknown> {
    await this.#respectReserve(request.deadline);
    const { status, body } = await this.#send(request);
    if (status < 300) return body;
    const failure = classifyRequestError(status, body, request.writes ?? false);
    const isContentAtFault = status === 500 && request.writes && (await this.#isUp(request.deadline));
    throw new FailureError(isContentAtFault ? blameContent(failure) : failure);
  }

  async #send({ path, ...request }: Request): Promise<HttpResponse> {
    const response = await withSession(this.#sessions, request.deadline, ({ token, instanceUrl }) =>
      sendRequest('Salesforce', {
        ...request,
        url: instanceUrl + this.#base + path,
        headers: { Authorization: `Bearer ${token}`, ...this.#saveHeaders },
        timeoutMs: TIMEOUT_MS,
      }),
    );
    const [, used, allowed] =
      /(?<![\w-])api-usage=(\d+)\/(\d+)/.exec(String(response.headers['sforce-limit-info'])) ?? [];
    if (allowed) this.#usage = { used: Number(used), allowed: Number(allowed), at: Date.now() };
    return response;
  }

  /** Any answer will do: it needs no permission to show that the org is up and what quota it has left. */
  async #isUp(deadline: number): Promise<boolean> {
    const response = await attempt(() => this.#send({ method: 'GET', path: '/limits', deadline }));
    return !isFailed(response) && response.status < 500;
  }

  async #respectReserve(deadline: number): Promise<void> {
    const percent = this.#settings.reservedApiPercent;
    const isReserved = () => percent > 0 && this.#usage.used >= this.#usage.allowed * (1 - percent / 100);
    if (isReserved() && Date.now() - this.#usage.at > QUOTA_READING_MS) await this.#isUp(deadline);
    if (!isReserved()) return;
    const { used, allowed } = this.#usage;
    const message =
      `The org has used ${used} of its ${allowed} daily API calls, and the last ${percent}% are left to ` +
      'others (reservedApiPercent). Work waits for more.';
    throw new FailureError({ kind: 'blocked', code: 'QUOTA', message });
  }
}

/** A 500 from an org that is otherwise up was caused by something in the request. */
function blameContent(failure: Failure): Failure {
  const message = `Salesforce failed on this record with HTTP 500 (${failure.code}). Ask its support.`;
  return { ...failure, kind: 'transient', message, shared: true };
}
