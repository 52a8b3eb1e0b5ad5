import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { untilNoneLeft } from '../../engine/backoff.ts';
import { attempt, FailureError, isFailed, OUT_OF_TIME } from '../../engine/failure.ts';
import { readCredentials, type SecretReader } from '../../engine/secrets.ts';
import { parseDoc, type Table } from '../../engine/table.ts';
import {
  credentialsSchema,
  logInWith,
  loginError,
  requestToken,
  SECRET_FORM,
  type Session,
  sessionSchema,
} from '../../salesforce-login/login.ts';
import type { Data360Connection } from './settings.ts';

const refreshSchema = z.looseObject({
  clientId: z.string(),
  clientSecret: z.string().optional(),
  refreshToken: z.string(),
  /** False for an app that keeps its refresh token. */
  rotates: z.boolean().optional(),
  /** What the last rotation gave. Functions share it, so that the token turns over once a session. */
  session: sessionSchema
    .extend({ v: z.literal(1) })
    .optional()
    .catch(undefined),
});
type RefreshCredentials = z.output<typeof refreshSchema>;

const secretSchema = z.union([refreshSchema, credentialsSchema]);
const FORM = `${SECRET_FORM} or {"clientId", "clientSecret", "refreshToken"}`;

/** `spent` is the digest of the last refresh token that was replaced. */
const lockSchema = z.object({ v: z.literal(1), until: z.number(), spent: z.string().optional() });

const LOCK_MS = 60_000;
const LOOK_AGAIN_MS = 250;
/** A refresh is never cut short: its answer holds the only copy of the next token. */
const REFRESH_MS = 20_000;

const digestOf = (token: string) => hash('sha256', token, 'base64url');

/** Logs in by the grant that the secret's form chooses. Replaying a rotated token would revoke them all. */
export class Login {
  readonly #settings: Data360Connection;
  readonly #secrets: SecretReader;
  readonly #table: Table | undefined;
  /** A login is asked for only when this has been refused. */
  #lastToken: string | undefined;

  constructor(settings: Data360Connection, secrets: SecretReader, table: Table | undefined) {
    this.#settings = settings;
    this.#secrets = secrets;
    this.#table = table;
  }

  async next(deadline: number): Promise<Session> {
    while (Date.now() < deadline) {
      const session = await this.#try(deadline);
      if (session) {
        this.#lastToken = session.token;
        return session;
      }
      await sleep(LOOK_AGAIN_MS);
    }
    throw new FailureError(OUT_OF_TIME);
  }

  /** Undefined while another function refreshes. */
  async #try(deadline: number): Promise<Session | undefined> {
    const credentials = await readCredentials(this.#secrets, this.#settings.secret, secretSchema, FORM);
    if (!('refreshToken' in credentials)) return logInWith(this.#settings, credentials, deadline);
    const { session, rotates } = credentials;
    if (session && session.token !== this.#lastToken) return session;
    if (deadline - Date.now() < REFRESH_MS) throw new FailureError(OUT_OF_TIME);
    if (this.#table) return this.#refreshAlone(this.#table, credentials);
    // Without the right to save the next token, this one must not be spent.
    if (rotates !== false) await this.#save(credentials);
    return (await this.#refresh(credentials)).session;
  }

  async #refreshAlone(table: Table, credentials: RefreshCredentials): Promise<Session | undefined> {
    const key = { pk: 'refresh', sk: this.#settings.secret };
    const row = await table.get(key);
    const revision = Number(row?.revision ?? 0);
    let { until, spent } = row ? parseDoc(row, lockSchema) : { until: 0, spent: undefined };
    const digest = digestOf(credentials.refreshToken);
    if (until > Date.now()) return undefined;
    if (spent === digest) {
      // Secrets Manager can give the old text for a moment after a write.
      if (Date.now() < until + LOCK_MS) return undefined;
      throw loginError(this.#settings, 'its refresh token has been used. Authorize the app again');
    }
    const lock = (at: number) => ({ ...key, doc: JSON.stringify({ v: 1, until: at, spent }) });
    if (!(await table.putIfUnchanged(lock(Date.now() + LOCK_MS), revision))) return undefined;
    try {
      const { session, isRotated } = await this.#refresh(credentials);
      if (isRotated) spent = digest;
      return session;
    } finally {
      await table.putIfUnchanged(lock(Date.now()), revision + 1);
    }
  }

  async #refresh(credentials: RefreshCredentials): Promise<{ session: Session; isRotated: boolean }> {
    const { clientId, clientSecret, refreshToken: used } = credentials;
    const form = {
      grant_type: 'refresh_token',
      refresh_token: used,
      client_id: clientId,
      ...(clientSecret && { client_secret: clientSecret }),
    };
    const { session, refreshToken = used } = await requestToken(
      this.#settings,
      form,
      Date.now() + REFRESH_MS,
    );
    if (refreshToken === used) return { session, isRotated: false };
    if (!this.#secrets.save)
      throw loginError(this.#settings, 'the app did rotate the token. Authorize it again');
    const next = { ...credentials, refreshToken, session: { v: 1, ...session } } as const;
    await untilNoneLeft('save the refresh token', [next], async () =>
      isFailed(await attempt(() => this.#save(next))) ? [next] : [],
    );
    return { session, isRotated: true };
  }

  async #save(credentials: RefreshCredentials): Promise<void> {
    if (this.#secrets.save) return this.#secrets.save(this.#settings.secret, JSON.stringify(credentials));
    const why =
      'a refresh token that rotates must be in Secrets Manager, where the next one can be saved. ' +
      'If the app does not rotate them, add "rotates": false';
    throw loginError(this.#settings, why);
  }
}
