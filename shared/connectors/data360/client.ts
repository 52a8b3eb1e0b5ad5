import * as z from 'zod';
import { Cached } from '../../engine/calls/cached.ts';
import {
  type HttpRequest,
  type HttpResponse,
  refusePage,
  sendRequest,
  withSession,
} from '../../engine/calls/http.ts';
import { checkNamedHost } from '../../engine/calls/named-host.ts';
import type { SecretReader } from '../../engine/calls/secrets.ts';
import { FailureError } from '../../engine/failure.ts';
import { vendorUrl } from '../../engine/settings.ts';
import type { Stores } from '../../engine/stores.ts';
import { SALESFORCE_DOMAINS, type Session } from '../../salesforce-login/login.ts';
import { classifyRefusal, VENDOR } from './errors.ts';
import { Login } from './login.ts';
import { parseLosslessly } from './lossless-json.ts';
import type { Data360Connection } from './settings.ts';

export interface Call extends Pick<HttpRequest, 'method' | 'body' | 'headers' | 'writes' | 'deadline'> {
  /** What follows `/ssot` on the org's host, or `/api/v1` on the tenant's. */
  readonly path: string;
  readonly parameters?: Readonly<Record<string, string | number>>;
  readonly timeoutMs?: number;
}

type Grant = Pick<Session, 'token' | 'instanceUrl'>;

const TIMEOUT_MS = 60_000;
/** Without it, the Connect API gives `O&#39;Neil` for `O'Neil`. */
const PLAIN_TEXT = { 'X-Chatter-Entity-Encoding': 'false' };

const exchangeSchema = z.object({
  access_token: z.string(),
  // It comes without a scheme, although the documentation shows one.
  instance_url: z
    .string()
    .transform((url) => (url.includes('://') ? url : `https://${url}`))
    .pipe(vendorUrl),
});
const exchangeErrorSchema = z.object({ error: z.string(), error_description: z.string().optional() });

/** The two hosts of one data space, each with its own token. Answers are parsed with no lost digit. */
export class Data360Client {
  readonly settings: Data360Connection;
  readonly #coreSessions: Cached<Session>;
  readonly #tenantGrants = new Cached((deadline) => this.#exchange(deadline));

  constructor(settings: Data360Connection, secrets: SecretReader, stores?: Pick<Stores, 'table'>) {
    const login = new Login(settings, secrets, stores?.table);
    this.settings = settings;
    this.#coreSessions = new Cached((deadline) => login.next(deadline));
  }

  async orgId(deadline: number): Promise<string> {
    return (await this.#coreSessions.get(deadline)).orgId;
  }

  /** Calls the Connect API, which counts towards the org's daily quota. Gives the body of a success. */
  async connect(call: Omit<Call, 'headers'>): Promise<unknown> {
    const base = `/services/data/v${Number(this.settings.apiVersion).toFixed(1)}/ssot`;
    const plain = { ...call, headers: PLAIN_TEXT };
    const response = await withSession(this.#coreSessions, call.deadline, (core) => send(core, base, plain));
    return bodyOf(response, call.writes);
  }

  /** Calls the tenant's host, where ingestion is. Gives any status as a response. */
  direct(call: Call): Promise<HttpResponse> {
    return withSession(this.#tenantGrants, call.deadline, (grant) => send(grant, '/api/v1', call));
  }

  /** No status tells a dead core token from any other refusal, so a refusal gets one new login. */
  async #exchange(deadline: number, isLastTry = false): Promise<Grant> {
    const { dataSpace } = this.settings;
    const core = await this.#coreSessions.get(deadline);
    const response = await sendRequest(VENDOR, {
      method: 'POST',
      url: `${core.instanceUrl}/services/a360/token`,
      body: new URLSearchParams({
        grant_type: 'urn:salesforce:grant-type:external:cdp',
        subject_token: core.token,
        subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
        dataspace: dataSpace,
      }),
      deadline,
      timeoutMs: TIMEOUT_MS,
    });
    const granted = exchangeSchema.safeParse(response.body).data;
    if (granted) {
      checkNamedHost(granted.instance_url, core.instanceUrl, SALESFORCE_DOMAINS);
      return { token: granted.access_token, instanceUrl: granted.instance_url };
    }
    const refusal = exchangeErrorSchema.safeParse(response.body).data;
    const failure = classifyRefusal(response);
    if (!refusal && failure.kind === 'outage') throw new FailureError(failure);
    if (!isLastTry) {
      this.#coreSessions.discard(core);
      return this.#exchange(deadline, true);
    }
    const why = refusal?.error_description ?? refusal?.error ?? `HTTP ${response.status}`;
    const message =
      `Salesforce gave no ${VENDOR} token (${why.replaceAll(core.token, 'the token')}). Check that the app ` +
      `has the scope cdp_ingest_api, and that its user may use the data space ${dataSpace}.`;
    throw new FailureError({ kind: 'blocked', code: 'LOGIN', message });
  }
}

async function send({ token, instanceUrl }: Grant, base: string, call: Call): Promise<HttpResponse> {
  const { path, parameters = {}, headers, timeoutMs = TIMEOUT_MS, ...request } = call;
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) search.set(name, String(value));
  const response = await sendRequest(VENDOR, {
    ...request,
    url: `${instanceUrl}${base}${path}${search.size > 0 ? `?${search}` : ''}`,
    headers: { Authorization: `Bearer ${token}`, ...headers },
    wantsText: true,
    timeoutMs,
  });
  refusePage(VENDOR, response, request.writes);
  const { status, text = '' } = response;
  return { status, headers: response.headers, body: parseLosslessly(text) };
}

/** Throws a `FailureError` unless the response is a success. */
export function bodyOf(response: HttpResponse, writes = false): unknown {
  if (response.status >= 300) throw new FailureError(classifyRefusal(response, writes));
  return response.body;
}
