import { gunzipSync } from 'node:zlib';
import type { VendorRequest, VendorResponse } from '../server.ts';
import { Refusal } from './refusal.ts';

const maxBodyBytes = 50 * 1024 * 1024;

/** An authenticated request to the tenant. */
export interface Call extends VendorRequest {
  readonly user: string;
}

export function jsonBody({ body, headers }: Call): unknown {
  const tooLarge = (): Refusal => new Refusal('other', 'The request is over 50 MB.', 413);
  if (body.length > maxBodyBytes) throw tooLarge();
  if (!headers['content-type']?.startsWith('application/json'))
    throw new Refusal('other', 'The content type must be application/json.', 415);
  try {
    const isGzip = headers['content-encoding'] === 'gzip';
    return JSON.parse((isGzip ? gunzipSync(body, { maxOutputLength: maxBodyBytes }) : body).toString());
  } catch (error) {
    throw error instanceof RangeError ? tooLarge() : new Refusal('notJson', 'The body is not JSON.');
  }
}

export function queryList({ url }: Call, name: string): string[] | undefined {
  return url.searchParams.get(name)?.split(',');
}

/** Answers with JSON that is serialized already. */
export function ok(json: string, records = 0): VendorResponse {
  return { status: 200, headers: { 'content-type': 'application/json;charset=UTF-8' }, body: json, records };
}
