import { Cached } from '../../engine/cached.ts';
import { attempt, FailureError, isFailed } from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import type { SalesforceClient } from './client.ts';
import { type Describe, describeSchema } from './describe.ts';

/** An org's describes, each kept for as long as its caller allows. */
export class DescribeCache {
  readonly #client: SalesforceClient;
  readonly #kept = new Map<string, Cached<Describe>>();

  constructor(client: SalesforceClient) {
    this.#client = client;
  }

  get(object: string, deadline: number, maxAgeMs: number): Promise<Describe> {
    const kept =
      this.#kept.get(object) ??
      new Cached(async (by) => parseAnswer('Salesforce', describeSchema, await this.fetch(object, by)));
    this.#kept.set(object, kept);
    return kept.get(deadline, maxAgeMs);
  }

  /** The whole body, as Salesforce gives it. */
  async fetch(object: string, deadline: number): Promise<unknown> {
    const path = `/sobjects/${object}/describe`;
    const answer = await attempt(() => this.#client.plain({ method: 'GET', path }, deadline, false));
    if (!isFailed(answer)) return answer;
    if (!['NOT_FOUND', 'INVALID_TYPE'].includes(answer.failure.code)) throw new FailureError(answer.failure);
    const message = `Salesforce has no object ${object}, or it is hidden from the integration user.`;
    throw new FailureError({ kind: 'blocked', code: 'MAPPING', message });
  }
}
