import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import type { VendorRequest, VendorResponse } from '../server.ts';
import type { XmlElement } from '../xml.ts';
import type { Account } from './account.ts';
import type { Session } from './call.ts';
import { childOf, textOf } from './elements.ts';
import { SECURITY } from './envelope.ts';
import { FAULTS, SoapFault } from './refusals.ts';
import { RateWindow } from './traffic.ts';

const SCOPES = [
  'list_and_subscribers_read',
  'list_and_subscribers_write',
  'data_extensions_read',
  'data_extensions_write',
  'tracking_events_read',
];

const grantSchema = z.object({
  grant_type: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
  account_id: z.union([z.number(), z.string()]).optional(),
  scope: z.string().optional(),
});

const randomText = () => randomBytes(18).toString('base64url');

function refusal(status: number, error: string, description: string): VendorResponse {
  return {
    status,
    body: { error, error_description: description, error_uri: 'https://developer.salesforce.com/docs' },
  };
}

function readGrant({ method, headers, body }: VendorRequest): z.infer<typeof grantSchema> | undefined {
  if (method !== 'POST' || !headers['content-type']?.startsWith('application/json')) return undefined;
  try {
    return grantSchema.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}

/** The account's one integration and its tokens, and its one API user. */
export class Logins {
  readonly ordinaryToken = randomText();
  secret = { clientId: 'simulatedintegration0001', clientSecret: randomText() };
  /** The password holds characters that a client must escape. */
  readonly legacySecret = { username: 'api-user', password: `${randomText()}&<` };
  /** What the integration may do. A token keeps the scopes that it was issued with. */
  scopes = [...SCOPES];
  tokenRequests = 0;

  readonly #account: Account;
  readonly #tokens = new Map<string, Session & { issuedAt: number }>();
  readonly #rate = new RateWindow(20 * 60_000);

  constructor(account: Account) {
    this.#account = account;
  }

  expireTokens(): void {
    for (const token of this.#tokens.values()) token.issuedAt = -Infinity;
  }

  rotateSecret() {
    this.expireTokens();
    this.secret = { ...this.secret, clientSecret: randomText() };
    return this.secret;
  }

  serveToken(request: VendorRequest): VendorResponse {
    const { clock, switches, parent } = this.#account;
    this.tokenRequests++;
    if (this.#rate.count(clock.now()) > switches.tokensPer20Minutes)
      return { status: 429, body: { message: 'Too Many Requests', errorcode: 50200 } };
    const grant = readGrant(request);
    if (!grant)
      return refusal(400, 'invalid_request', 'POST grant_type, client_id and client_secret as JSON.');
    if (grant.grant_type !== 'client_credentials')
      return refusal(400, 'unsupported_grant_type', 'Use client_credentials.');
    if (grant.client_id !== this.secret.clientId || grant.client_secret !== this.secret.clientSecret)
      return refusal(401, 'invalid_client', 'Client authentication failed.');
    const home = this.#account.unit(Number(grant.account_id ?? parent.id));
    if (!home)
      return refusal(
        switches.wrongAccountStatus,
        'unauthorized_client',
        'The client cannot reach this account.',
      );
    const scopes = grant.scope?.split(' ').filter(Boolean) ?? [...this.scopes];
    if (!scopes.every((scope) => this.scopes.includes(scope)))
      return refusal(400, 'invalid_scope', 'The package lacks a scope.');
    const token = randomText();
    this.#tokens.set(token, { user: 'service', home, reach: [home], scopes, issuedAt: clock.now() });
    const base = `${request.url.origin}/`;
    const body = { access_token: token, token_type: 'Bearer', expires_in: 1079, scope: scopes.join(' ') };
    return { status: 200, body: { ...body, soap_instance_url: base, rest_instance_url: base } };
  }

  /** Throws the fault for a SOAP header that opens no session. */
  sessionOf(header: XmlElement | undefined): Session {
    const { clock, switches, parent, units } = this.#account;
    const everywhere = { home: parent, reach: units, scopes: SCOPES };
    const oauth = childOf(header, 'fueloauth');
    const token = oauth && ['', 'http://exacttarget.com'].includes(oauth.namespace) ? oauth.text : '';
    if (token === this.ordinaryToken) return { user: 'ordinary', ...everywhere };
    const session = this.#tokens.get(token);
    if (session && clock.now() - session.issuedAt >= switches.tokenLifetimeMs) throw FAULTS['token-expired'];
    if (session) return session;
    const login = childOf(childOf(header, 'Security'), 'UsernameToken');
    const { username, password } = this.legacySecret;
    if (
      login?.namespace === SECURITY &&
      textOf(login, 'Username') === username &&
      textOf(login, 'Password') === password
    )
      return { user: 'service', ...everywhere };
    throw new SoapFault('Security', switches.loginFailedText);
  }
}
