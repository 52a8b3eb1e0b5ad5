import type * as z from 'zod';
import type { VendorRequest, VendorResponse } from '../server.ts';

/** Fails a request. Each host wraps it in its own error body. */
export class Refusal extends Error {
  readonly status: number;
  readonly errorCode: string;
  readonly details: object;

  constructor(status: number, message: string, { errorCode = '', details = {} } = {}) {
    super(message);
    this.status = status;
    this.errorCode = errorCode || (status === 404 ? 'NOT_FOUND' : 'INVALID_INPUT');
    this.details = details;
  }
}

export function conflict(): Refusal {
  return new Refusal(409, 'The request conflicts with current state of the target resource.');
}

export const noCalls = () => ({
  token: 0,
  exchange: 0,
  upsert: 0,
  delete: 0,
  test: 0,
  createJob: 0,
  upload: 0,
  /** Closing, aborting, polling, listing and deleting jobs. */
  job: 0,
  /** Reading connectors, schemas and streams. */
  describe: 0,
  /** Creating, changing and deleting them. */
  provision: 0,
  metadata: 0,
  query: 0,
  /** Polling, paging and cancelling a query. */
  queryResult: 0,
});

export type CallKind = keyof ReturnType<typeof noCalls>;

export interface Call extends VendorRequest {
  /** What stood for each `*` of the route, as it was sent. */
  readonly parts: readonly string[];
  /** The token's on the tenant host, and the `dataspace` parameter's on the core host. */
  readonly dataSpace: string;
}

/** A method and path such as `GET /jobs/*`, how it is counted, and what answers it. */
export type Route = readonly [string, CallKind, (call: Call) => VendorResponse | Promise<VendorResponse>];

export function findRoute(routes: readonly Route[], method: string, path: string) {
  for (const [pattern, kind, serve] of routes) {
    const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(`${method} ${path}`);
    if (match) return { kind, serve, parts: match.slice(1) };
  }
  throw new Refusal(404, 'The requested resource does not exist');
}

export function requireContentType({ headers }: VendorRequest, type: string): void {
  if (!headers['content-type']?.startsWith(type) || headers['content-encoding'])
    throw new Refusal(415, `The body must be uncompressed ${type}`, { errorCode: 'UNSUPPORTED_MEDIA_TYPE' });
}

export function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new Refusal(400, faults.join('; '));
}

type Reviver = (key: string, value: unknown, context?: { source: string }) => unknown;

export function jsonBody<Body>(call: VendorRequest, schema: z.ZodType<Body>, reviver?: Reviver): Body {
  requireContentType(call, 'application/json');
  let json: unknown;
  try {
    json = JSON.parse(call.body.toString(), reviver);
  } catch {
    throw new Refusal(400, 'The body is not well-formed JSON', { errorCode: 'JSON_PARSER_ERROR' });
  }
  return checked(schema, json);
}

export function parameters<Value>({ url }: VendorRequest, schema: z.ZodType<Value>): Value {
  return checked(schema, Object.fromEntries(url.searchParams));
}

/** Counts events over a sliding span of time. */
export class RateWindow {
  readonly #spanMs: number;
  #times: number[] = [];

  constructor(spanMs: number) {
    this.#spanMs = spanMs;
  }

  take(now: number, limit: number): void {
    this.#times = this.#times.filter((time) => now - time < this.#spanMs);
    if (this.#times.length >= limit) throw new Refusal(429, 'Too many requests');
    this.#times.push(now);
  }
}
