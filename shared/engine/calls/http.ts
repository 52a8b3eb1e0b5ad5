import axios from 'axios';
import type * as z from 'zod';
import { FailureError, OUT_OF_TIME } from '../failure.ts';
import type { Cached } from './cached.ts';
import { noteCall } from './meter.ts';

export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** A form is sent as one, a Buffer as it is, anything else as JSON. */
  readonly body?: URLSearchParams | object;
  /** It changes something, so a lost answer leaves its result unknown. */
  readonly writes?: boolean;
  /** The answer comes as `text`, even if it is JSON. */
  readonly wantsText?: boolean;
  readonly deadline: number;
  readonly timeoutMs: number;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, unknown>>;
  /** Undefined when it is not JSON, as from a gateway. */
  readonly body: unknown;
  /** The body, when it is not JSON. */
  readonly text?: string;
}

const LEAST_TIME_MS = 2000;
const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);

/** Once unpacked. The largest real answer is a bulk job's results. */
const MOST_ANSWER_MIB = 128;

// A redirect would carry the token to a host that the user never named.
const client = axios.create({
  maxRedirects: 0,
  maxContentLength: MOST_ANSWER_MIB * 2 ** 20,
  validateStatus: null,
});

/** Fewer records in a call may give an answer that fits. */
function tooLarge(vendor: string, uncertain: boolean | undefined): FailureError {
  const message = `${vendor} sent an answer of more than ${MOST_ANSWER_MIB} MiB. Look for oversized records.`;
  return new FailureError({ kind: 'transient', code: 'ANSWER_TOO_LARGE', message, shared: true, uncertain });
}

/** Gives any status as a response. Throws an `outage` when there is no whole answer. */
export async function sendRequest(vendor: string, request: HttpRequest): Promise<HttpResponse> {
  const { method, url, headers, body, deadline, timeoutMs } = request;
  const remainingMs = Math.floor(deadline - Date.now());
  if (remainingMs < LEAST_TIME_MS) throw new FailureError(OUT_OF_TIME);
  noteCall();
  const signal = AbortSignal.timeout(Math.min(timeoutMs, remainingMs));
  try {
    const responseType = request.wantsText ? 'text' : undefined;
    const response = await client.request<unknown>({
      method,
      url,
      headers,
      data: body,
      signal,
      responseType,
      // A proxy tunnels https, but would read plain http, which only ever goes to this machine.
      proxy: /^https:/i.test(url) ? undefined : false,
    });
    const { status, data } = response;
    const content = typeof data === 'string' ? { body: undefined, text: data } : { body: data };
    return { status, headers: response.headers, ...content };
  } catch (error) {
    if (axios.isAxiosError(error) && error.message.startsWith('maxContentLength'))
      throw tooLarge(vendor, request.writes);
    // The error is not kept as a cause: it holds the request, with its token and its values.
    const why = signal.aborted ? 'timeout' : (axios.isAxiosError(error) && error.code) || 'network error';
    throw new FailureError({
      kind: 'outage',
      code: signal.aborted ? 'TIMEOUT' : 'UNREACHABLE',
      message: `${vendor} gave no answer (${why}).`,
      uncertain: request.writes && !NEVER_CONNECTED.has(why),
    });
  }
}

/** Sends with the cached session. On a 401, logs in again and sends once more. */
export async function withSession<Session>(
  sessions: Cached<Session>,
  deadline: number,
  send: (session: Session) => Promise<HttpResponse>,
): Promise<HttpResponse> {
  const session = await sessions.get(deadline);
  const response = await send(session);
  if (response.status !== 401) return response;
  sessions.discard(session);
  return send(await sessions.get(deadline));
}

/** Some successes have no body or no JSON, so the status alone would let a gateway's page pass for one. */
export function refusePage(vendor: string, { status, text }: HttpResponse, writes?: boolean): void {
  if (status >= 300 || !text?.trimStart().startsWith('<')) return;
  const message = `${vendor} sent a page in place of its answer.`;
  throw new FailureError({ kind: 'outage', code: 'BAD_ANSWER', message, uncertain: writes });
}

export function nestedTooDeep(vendor: string): FailureError {
  const message = `${vendor} sent an answer that is nested too deep to read.`;
  return new FailureError({ kind: 'outage', code: 'BAD_ANSWER', message });
}

/** A success that is not in the documented shape proves nothing, and counts as an outage. */
export function parseAnswer<Schema extends z.ZodType>(
  vendor: string,
  schema: Schema,
  body: unknown,
  writes = false,
): z.output<Schema> {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const place = parsed.error.issues[0]?.path.join('.') || 'the top level';
  const message = `${vendor} sent an answer that is not in its documented form, at ${place}.`;
  throw new FailureError({ kind: 'outage', code: 'BAD_ANSWER', message, uncertain: writes });
}
