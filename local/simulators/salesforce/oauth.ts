import { createHmac, generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import * as z from 'zod';
import type { VendorRequest, VendorResponse } from '../server.ts';
import { makeId } from './ids.ts';
import type { Org } from './org.ts';
import type { User } from './table.ts';

const ORG_ID = makeId('00D', 1);
const CLIENT_ID = '3MVG9SimulatedExternalClientApp';
const USERNAME = 'service@example.com';
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';

const jwtHeaderSchema = z.object({ alg: z.literal('RS256') });
const claimsSchema = z.object({ iss: z.string(), sub: z.string(), aud: z.string(), exp: z.coerce.number() });

const randomText = () => randomBytes(24).toString('base64url');
const newToken = () => `${ORG_ID.slice(0, 15)}!${randomText()}`;

function refusal(error: string, description: string): VendorResponse {
  return { status: 400, body: { error, error_description: description } };
}

function jwtPart<Part>(encoded: string, schema: z.ZodType<Part>): Part | undefined {
  try {
    return schema.parse(JSON.parse(Buffer.from(encoded, 'base64url').toString()));
  } catch {
    return undefined;
  }
}

/** The org's one client app, and the sessions that it has opened. */
export class OAuth {
  readonly ordinaryToken = newToken();
  secret = { clientId: CLIENT_ID, clientSecret: randomText() };
  tokenRequests = 0;

  readonly #org: Org;
  readonly #issuedAt = new Map<string, number>();
  #hour = { startedAt: 0, logins: 0 };
  #keys: { publicKey: string; privateKey: string } | undefined;

  constructor(org: Org) {
    this.#org = org;
  }

  /** The key pair is made on first use, because that is slow. */
  get jwtSecret() {
    this.#keys ??= generateKeyPairSync('rsa', {
      modulusLength: 2048,
      publicKeyEncoding: { type: 'spki', format: 'pem' },
      privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    });
    return { clientId: CLIENT_ID, username: USERNAME, privateKey: this.#keys.privateKey };
  }

  expireTokens(): void {
    this.#issuedAt.clear();
  }

  rotateSecret() {
    this.expireTokens();
    this.secret = { clientId: CLIENT_ID, clientSecret: randomText() };
    return this.secret;
  }

  userOf({ headers }: VendorRequest): User | undefined {
    return this.userOfToken(/^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1] ?? '');
  }

  userOfToken(token: string): User | undefined {
    if (token === this.ordinaryToken) return 'ordinary';
    const age = this.#org.clock.now() - (this.#issuedAt.get(token) ?? -Infinity);
    return age < this.#org.switches.sessionTimeoutMs ? 'service' : undefined;
  }

  serveToken({ method, url, headers, body }: VendorRequest): VendorResponse {
    this.tokenRequests++;
    if (method !== 'POST') return refusal('invalid_request', 'must use HTTP POST');
    const now = this.#org.clock.now();
    if (now - this.#hour.startedAt >= 3_600_000) this.#hour = { startedAt: now, logins: 0 };
    if (++this.#hour.logins > this.#org.switches.loginsPerHour)
      return refusal('invalid_grant', 'login rate exceeded');
    const isForm = headers['content-type']?.startsWith('application/x-www-form-urlencoded');
    const form = new URLSearchParams(isForm ? body.toString() : '');
    const grant = form.get('grant_type');
    if (grant === 'client_credentials') return this.#grantForSecret(form, url.origin);
    if (grant === JWT_BEARER) return this.#grantForAssertion(form.get('assertion') ?? '', url.origin);
    return refusal('unsupported_grant_type', 'grant type not supported');
  }

  #grantForSecret(form: URLSearchParams, origin: string): VendorResponse {
    const { clientSecret } = this.secret;
    if (form.get('client_id') !== CLIENT_ID) return refusal('invalid_client_id', 'client identifier invalid');
    if (form.get('client_secret') !== clientSecret)
      return refusal('invalid_client', 'invalid client credentials');
    const session = this.#openSession(origin);
    const issuedAt = String(this.#org.clock.now());
    const signature = createHmac('sha256', clientSecret)
      .update(session.id + issuedAt)
      .digest('base64');
    return { status: 200, body: { ...session, issued_at: issuedAt, signature } };
  }

  #grantForAssertion(assertion: string, origin: string): VendorResponse {
    const [, header = '', payload = '', signature = ''] =
      /^([\w-]+)\.([\w-]+)\.([\w-]+)$/.exec(assertion) ?? [];
    const claims = jwtPart(payload, claimsSchema);
    if (!claims || !jwtPart(header, jwtHeaderSchema)) return refusal('invalid_grant', 'invalid assertion');
    if (claims.iss !== CLIENT_ID) return refusal('invalid_client_id', 'client identifier invalid');
    const signed = Buffer.from(`${header}.${payload}`);
    if (!this.#keys || !verify('sha256', signed, this.#keys.publicKey, Buffer.from(signature, 'base64url')))
      return refusal('invalid_client', 'invalid client credentials');
    const loginHost = `https://${this.#org.switches.sandbox ? 'test' : 'login'}.salesforce.com`;
    if (claims.aud !== loginHost && claims.aud !== origin)
      return refusal('invalid_grant', 'audience is invalid');
    if (claims.sub !== USERNAME) return refusal('invalid_grant', "user hasn't approved this consumer");
    // An upper bound too, so that milliseconds in place of seconds are caught.
    const secondsLeft = claims.exp - this.#org.clock.now() / 1000;
    if (secondsLeft <= 0 || secondsLeft > 86_400)
      return refusal('invalid_grant', 'expired authorization code');
    return { status: 200, body: this.#openSession(origin) };
  }

  #openSession(origin: string) {
    const token = newToken();
    this.#issuedAt.set(token, this.#org.clock.now());
    return {
      access_token: token,
      instance_url: origin,
      id: `${origin}/id/${ORG_ID}/${this.#org.userIds.service}`,
      token_type: 'Bearer',
      scope: 'api',
    };
  }
}
