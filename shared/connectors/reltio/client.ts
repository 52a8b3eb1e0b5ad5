import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import * as z from 'zod';
import { backoffMs } from '../../engine/calls/backoff.ts';
import { Cached } from '../../engine/calls/cached.ts';
import {
  type HttpRequest,
  type HttpResponse,
  parseAnswer,
  refusePage,
  sendRequest,
  withSession,
} from '../../engine/calls/http.ts';
import { readCredentials, type SecretReader } from '../../engine/calls/secrets.ts';
import { attempt, type Failure, FailureError, isFailed } from '../../engine/failure.ts';
import { idOf } from './entity.ts';
import type { ReltioConnection } from './settings.ts';

/** `path` follows the tenant's URL. */
type Request = Pick<HttpRequest, 'method' | 'body' | 'writes' | 'deadline'> & { readonly path: string };

const TIMEOUT_MS = 30_000;
const BATCHES_AT_ONCE = 4;
export const SINGLE_CALLS_AT_ONCE = 16;

const credentialsSchema = z.object({ clientId: z.string(), clientSecret: z.string() });
const tokenSchema = z.object({ access_token: z.string() });

export const errorSchema = z.object({
  // A code is logged, so nothing else may pass for one.
  errorCode: z
    .union([z.number(), z.string().regex(/^\w{1,80}$/)])
    .transform(String)
    .optional()
    .catch(undefined),
  errorMessage: z.string().optional(),
});

/** Reltio's own word that an entity does not exist. A gateway's 404 proves nothing. */
export const NOT_FOUND = 'RELTIO_101';

/** Reltio gave up on a write that kept meeting others. Its status is not documented. */
const CONTENDED = '2008';

/** A redirect from one entity or relation to another, as a merge loser may give. It is never followed. */
export class Moved {
  readonly to: string;

  constructor(to: string) {
    this.to = to;
  }
}

export function refusal(error: z.output<typeof errorSchema> | undefined, otherwise: string): Failure {
  const code = error?.errorCode ? `RELTIO_${error.errorCode}` : otherwise;
  return { kind: 'permanent', code, message: `Reltio said "${error?.errorMessage?.slice(0, 500) ?? code}".` };
}

function classify({ status, body }: HttpResponse, writes: boolean): Failure {
  const code = `HTTP_${status}`;
  const said = `Reltio answered HTTP ${status}.`;
  if (status < 500 && errorSchema.safeParse(body).data?.errorCode === CONTENDED) {
    const message = 'Others kept writing the same object in Reltio.';
    return { kind: 'transient', code: `RELTIO_${CONTENDED}`, message, shared: true };
  }
  if (status === 429 || status >= 500) {
    return { kind: 'outage', code, message: said, uncertain: writes && status !== 429 && status !== 503 };
  }
  // A 401 repeats the token in its body, so only the bodies of these statuses are read.
  const error = [400, 404, 413].includes(status) ? errorSchema.safeParse(body).data : undefined;
  if (status === 400 || status === 413) return { ...refusal(error, code), shared: true };
  const remedy = "Check tenantUrl, the client's roles and the tenant's IP allow-list.";
  return { kind: 'blocked', code: refusal(error, code).code, message: `${said} ${remedy}` };
}

/** Reltio's REST API for one tenant: the token, retries and the classes of errors. */
export class ReltioClient {
  readonly #settings: ReltioConnection;
  /** Kept until a 401: asking early gives the same token back, with the same expiry. */
  readonly #tokens: Cached<string>;
  readonly #batches = pLimit(BATCHES_AT_ONCE);
  /** Answers are large, so more reads at once would cost memory. A write's body is in memory already. */
  readonly #batchedReads = pLimit(BATCHES_AT_ONCE);
  readonly #singles = pLimit(SINGLE_CALLS_AT_ONCE);

  constructor(settings: ReltioConnection, secrets: SecretReader) {
    this.#settings = settings;
    this.#tokens = new Cached((deadline) => this.#logIn(secrets, deadline));
  }

  /** Each group brings its own share of batched calls, so the tenant's load does not depend on who holds it. */
  serveGroups(groups: number): void {
    this.#batches.concurrency = BATCHES_AT_ONCE * groups;
  }

  /** Gives the body of a success, or `Moved`. Throws a `FailureError`. */
  call(request: Request): Promise<unknown> {
    const isBatch = request.method === 'POST' && request.path.startsWith('/entities');
    const send = async () => {
      for (let retry = 1; ; retry++) {
        const answer = await attempt(() => this.#callOnce(request));
        if (!isFailed(answer)) return answer.body;
        const { kind, uncertain } = answer.failure;
        const waitMs = backoffMs(this.#settings.delayBetweenRetries, retry);
        const hasTime = Date.now() + waitMs + TIMEOUT_MS < request.deadline;
        // A write that may still land goes back to the engine, which rebuilds it and checks on it later.
        const canRetry = kind === 'outage' && !uncertain && retry <= this.#settings.maxRetries && hasTime;
        if (!canRetry) throw new FailureError(answer.failure);
        await sleep(waitMs);
      }
    };
    if (!isBatch) return this.#singles(send);
    return request.writes ? this.#batches(send) : this.#batchedReads(() => this.#batches(send));
  }

  async #callOnce(request: Request): Promise<HttpResponse> {
    const response = await this.#send(request);
    if (request.writes) refusePage('Reltio', response, true);
    if (response.status < 300) return response;
    const moved = this.#moveIn(response, request);
    if (moved) return { ...response, body: moved };
    const failure = classify(response, request.writes ?? false);
    // A page that is not Reltio's own says nothing of the request, which may still be running.
    const isOwn = response.body !== undefined || !request.writes;
    if (response.status !== 500 || !isOwn || request.path === '/configuration')
      throw new FailureError(failure);
    // A 500 from a tenant that is otherwise up was caused by something in the request.
    const probe = await attempt(() =>
      this.#send({ method: 'GET', path: '/entities/0', deadline: request.deadline }),
    );
    const isUp = !isFailed(probe) && [200, 400, 404].includes(probe.status);
    const message = "Reltio failed on this record with HTTP 500. Ask Reltio's support.";
    throw new FailureError(isUp ? { ...failure, kind: 'transient', message, shared: true } : failure);
  }

  #moveIn({ status, headers }: HttpResponse, { method, path }: Request): Moved | undefined {
    const collection = method === 'GET' ? /^\/(entities|relations)\/[^/]+$/.exec(path)?.[1] : undefined;
    if (!collection || status >= 400 || typeof headers.location !== 'string') return undefined;
    const from = new URL(this.#settings.tenantUrl + path);
    const to = URL.parse(headers.location, from.href);
    if (!to || to.pathname === from.pathname) return undefined;
    const id = idOf((to.origin + to.pathname).replace(new URL('.', from).href, 'entities/'));
    return id ? new Moved(id) : undefined;
  }

  #send({ path, ...request }: Request): Promise<HttpResponse> {
    return withSession(this.#tokens, request.deadline, (token) =>
      sendRequest('Reltio', {
        ...request,
        url: this.#settings.tenantUrl + path,
        headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
        timeoutMs: TIMEOUT_MS,
      }),
    );
  }

  async #logIn(secrets: SecretReader, deadline: number): Promise<string> {
    const { secret, authUrl } = this.#settings;
    const credentials = await readCredentials(
      secrets,
      secret,
      credentialsSchema,
      '{"clientId", "clientSecret"}',
    );
    const basic = Buffer.from(`${credentials.clientId}:${credentials.clientSecret}`).toString('base64');
    const response = await sendRequest('Reltio', {
      method: 'POST',
      url: `${authUrl.replace(/\/oauth\/token$/, '')}/oauth/token`,
      headers: { Authorization: `Basic ${basic}` },
      body: new URLSearchParams({ grant_type: 'client_credentials' }),
      deadline,
      timeoutMs: TIMEOUT_MS,
    });
    if (response.status === 200) return parseAnswer('Reltio', tokenSchema, response.body).access_token;
    const failure = classify(response, false);
    const message = `Cannot log in to Reltio (HTTP ${response.status}). Check authUrl and the secret ${secret}.`;
    throw new FailureError(failure.kind === 'outage' ? failure : { kind: 'blocked', code: 'LOGIN', message });
  }
}
