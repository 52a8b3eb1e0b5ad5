import type { VendorResponse } from '../server.ts';

export interface RecordError {
  readonly statusCode: string;
  readonly message: string;
  readonly fields?: readonly string[];
}

/** Fails one record, and leaves its neighbours alone. */
export class RecordRefusal extends Error {
  readonly error: RecordError;

  constructor(statusCode: string, message: string, fields: readonly string[] = []) {
    super(`${statusCode}: ${message}`);
    this.error = { statusCode, message, fields };
  }
}

/** Fails a whole request, or a whole subrequest of a Composite call. */
export class RequestRefusal extends Error {
  readonly response: VendorResponse;
  readonly errorCode: string;

  constructor(status: number, errorCode: string, message: string, fields?: readonly string[]) {
    super(`${errorCode}: ${message}`);
    this.errorCode = errorCode;
    this.response = { status, body: [{ message, errorCode, fields }] };
  }
}

export function badRequest(errorCode: string, message: string, fields?: readonly string[]): RequestRefusal {
  return new RequestRefusal(400, errorCode, message, fields);
}

export function notFound(message = 'The requested resource does not exist'): RequestRefusal {
  return new RequestRefusal(404, 'NOT_FOUND', message);
}

export function responseOrRefusal(respond: () => VendorResponse): VendorResponse {
  try {
    return respond();
  } catch (error) {
    if (error instanceof RequestRefusal) return error.response;
    throw error;
  }
}

export function resultOrRefusal<Result>(attempt: () => Result): Result | RecordRefusal {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof RecordRefusal) return error;
    throw error;
  }
}
