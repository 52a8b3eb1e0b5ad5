import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { VendorRequest, VendorResponse } from '../server.ts';
import type { Tenant } from './tenant.ts';

export const TENANT_ID = 'a360/prod/simulated';
const EXCHANGE_GRANT = 'urn:salesforce:grant-type:external:cdp';
const ACCESS_TOKEN_TYPE = 'urn:ietf:params:oauth:token-type:access_token';
const TENANT_TOKEN_SECONDS = 7190;
/** Real time, so that refreshes which are sent together do overlap. */
const REFRESH_TAKES_MS = 20;

const randomText = () => randomBytes(24).toString('base64url');
// The + catches a client that does not encode its form.
const newCoreToken = () => `00Dxx0000000001!${randomText()}+`;
const jwtPart = (part: object) => Buffer.from(JSON.stringify(part)).toString('base64url');

function refusal(error: string, description: string, status = 400): VendorResponse {
  return { status, body: { error, error_description: description } };
}

function formOf({ method, headers, body }: VendorRequest): URLSearchParams {
  const isForm =
    method === 'POST' && headers['content-type']?.startsWith('application/x-www-form-urlencoded');
  return new URLSearchParams(isForm ? body.toString() : '');
}

/** The org's one client app, its core tokens, and the Data 360 tokens that they are exchanged for. */
export class Tokens {
  readonly ordinaryToken = newCoreToken();
  readonly secret = { clientId: '3MVG9SimulatedData360App', clientSecret: randomText() };
  /** The app's. They are checked on each call. */
  readonly scopes = new Set(['api', 'refresh_token', 'cdp_ingest_api', 'cdp_query_api']);
  refreshToken = randomText();

  readonly #tenant: Tenant;
  readonly #coreExpiry = new Map<string, number>();
  readonly #exchanged = new Map<string, { expiresAt: number; dataSpace: string }>();
  readonly #spentRefreshTokens = new Set<string>();
  #isRefreshing = false;

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  expire(which: 'core' | 'tenant' | 'both'): void {
    if (which !== 'tenant') this.#coreExpiry.clear();
    if (which !== 'core') this.#exchanged.clear();
  }

  isCoreToken(token: string): boolean {
    return token === this.ordinaryToken || this.#tenant.clock.now() < (this.#coreExpiry.get(token) ?? 0);
  }

  /** Undefined for anything but a live Data 360 token. */
  dataSpaceOf(token: string): string | undefined {
    const grant = this.#exchanged.get(token);
    return grant && this.#tenant.clock.now() < grant.expiresAt ? grant.dataSpace : undefined;
  }

  async grant(request: VendorRequest): Promise<VendorResponse> {
    const form = formOf(request);
    const grant = form.get('grant_type');
    if (grant !== 'client_credentials' && grant !== 'refresh_token')
      return refusal('unsupported_grant_type', 'grant type not supported');
    if (form.get('client_id') !== this.secret.clientId)
      return refusal('invalid_client_id', 'client identifier invalid');
    if (form.get('client_secret') !== this.secret.clientSecret)
      return refusal('invalid_client', 'invalid client credentials');
    if (grant === 'refresh_token') return this.#refresh(form.get('refresh_token') ?? '', request.url.origin);
    return { status: 200, body: this.#openSession(request.url.origin) };
  }

  exchange(request: VendorRequest, tenantOrigin: string): VendorResponse {
    const { clock, switches, dataSpaces } = this.#tenant;
    const form = formOf(request);
    const dataSpace = form.get('dataspace') ?? 'default';
    const refuse = (error: string, text: string) => refusal(error, text, switches.exchangeFailureStatus);
    if (form.get('grant_type') !== EXCHANGE_GRANT || form.get('subject_token_type') !== ACCESS_TOKEN_TYPE)
      return refuse('unsupported_grant_type', 'grant type not supported');
    if (!this.isCoreToken(form.get('subject_token') ?? ''))
      return refuse('invalid_request', 'invalid subject token');
    if (![...this.scopes].some((scope) => scope.startsWith('cdp_')))
      return refuse('invalid_scope', 'the requested scope is not allowed');
    if (!dataSpaces.has(dataSpace)) return refuse('invalid_request', 'invalid dataspace');

    const expiresAt = clock.now() + TENANT_TOKEN_SECONDS * 1000;
    const claims = { audienceTenantId: TENANT_ID, exp: Math.floor(expiresAt / 1000) };
    const token = `${jwtPart({ alg: 'ES256', typ: 'JWT' })}.${jwtPart(claims)}.${randomText()}`;
    this.#exchanged.set(token, { expiresAt, dataSpace });
    const body = {
      access_token: token,
      instance_url: switches.tenantUrlHasScheme ? tenantOrigin : new URL(tenantOrigin).host,
      token_type: 'Bearer',
      issued_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      expires_in: TENANT_TOKEN_SECONDS,
    };
    return { status: 200, body };
  }

  async #refresh(token: string, origin: string): Promise<VendorResponse> {
    if (this.#spentRefreshTokens.has(token)) {
      this.#spentRefreshTokens.add(this.refreshToken);
      this.expire('core');
    }
    if (token !== this.refreshToken || this.#spentRefreshTokens.has(token))
      return refusal('invalid_grant', 'expired access/refresh token');
    if (!this.#tenant.switches.rotatesRefreshTokens) return { status: 200, body: this.#openSession(origin) };
    if (this.#isRefreshing) return refusal('invalid_grant', 'token request is already being processed');
    this.#isRefreshing = true;
    await sleep(REFRESH_TAKES_MS);
    this.#isRefreshing = false;
    this.#spentRefreshTokens.add(token);
    this.refreshToken = randomText();
    return { status: 200, body: { ...this.#openSession(origin), refresh_token: this.refreshToken } };
  }

  #openSession(origin: string) {
    const { clock, switches } = this.#tenant;
    const token = newCoreToken();
    this.#coreExpiry.set(token, clock.now() + switches.sessionTimeoutMs);
    return {
      access_token: token,
      instance_url: origin,
      id: `${origin}/id/00Dxx0000000001EAA/005xx0000000001AAA`,
      token_type: 'Bearer',
      scope: [...this.scopes].join(' '),
      issued_at: String(clock.now()),
    };
  }
}
