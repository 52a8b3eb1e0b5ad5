import { randomBytes, randomUUID } from 'node:crypto';
import type { Clock } from '../../clock.ts';
import type { VendorRequest, VendorResponse } from '../server.ts';
import type { Switches } from './settings.ts';

const lifetimeMs = 3_600_000;
const requestsPerSecond = 10;

/** Reltio's authentication server, for one client. */
export class TokenService {
  secret = { clientId: 'goldline-local', clientSecret: randomUUID() };
  requests = 0;
  readonly #clock: Clock;
  readonly #switches: Switches;
  readonly #expiries = new Map<string, number>();
  #newest = '';
  #recentGrants: number[] = [];

  constructor(clock: Clock, switches: Switches) {
    this.#clock = clock;
    this.#switches = switches;
  }

  isValid(token: string): boolean {
    return (this.#expiries.get(token) ?? 0) > this.#clock.now();
  }

  expireAll(): void {
    this.#expiries.clear();
  }

  rotateSecret(): void {
    this.secret = { ...this.secret, clientSecret: randomUUID() };
  }

  grant({ headers, body }: VendorRequest): VendorResponse {
    const now = this.#clock.now();
    this.requests += 1;
    this.#recentGrants = this.#recentGrants.filter((time) => time > now - 1000);
    if (this.#recentGrants.length >= requestsPerSecond) return denial(429, 'too_many_requests');
    this.#recentGrants.push(now);

    const credentials = Buffer.from(`${this.secret.clientId}:${this.secret.clientSecret}`).toString('base64');
    if (headers.authorization !== `Basic ${credentials}`) return denial(401, 'unauthorized_client');
    const isForm = headers['content-type']?.startsWith('application/x-www-form-urlencoded');
    if (!isForm || new URLSearchParams(body.toString()).get('grant_type') !== 'client_credentials')
      return denial(400, 'unsupported_grant_type');

    if (this.#switches.multiToken || !this.isValid(this.#newest)) {
      // About as long as Reltio's own.
      this.#newest = randomBytes(2250).toString('base64url');
      this.#expiries.set(this.#newest, now + lifetimeMs);
    }
    const leftMs = (this.#expiries.get(this.#newest) ?? now) - now;
    const seconds = Math.floor((this.#switches.expiresInCountsDown ? leftMs : lifetimeMs) / 1000);
    return { status: 200, body: { access_token: this.#newest, token_type: 'bearer', expires_in: seconds } };
  }
}

export function denial(status: number, error: string, description = error): VendorResponse {
  return { status, body: { error, error_description: description } };
}
