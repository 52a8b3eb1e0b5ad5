import type { Failure } from '../../engine/failure.ts';
import type { Fault } from './soap.ts';

export const VENDOR = 'Marketing Cloud';

const THROTTLED_CODE = 17;
const MAINTENANCE_CODES = new Set([1, 8, 9, 10, 13]);

const THROTTLED: Failure = {
  kind: 'outage',
  code: 'THROTTLED',
  message: 'Marketing Cloud is throttling calls.',
};

export function timedOut(writes: boolean): Failure {
  const message = 'Marketing Cloud did not finish the call in time.';
  return { kind: 'outage', code: 'TIMEOUT', message, uncertain: writes };
}

function forbidden(why: string): Failure {
  const remedy = "Check the package's scopes or the user's permissions, and the connection's accountId.";
  return {
    kind: 'blocked',
    code: 'FORBIDDEN',
    message: `Marketing Cloud refused the call (${why}). ${remedy}`,
  };
}

export function faultFailure({ party, message, code }: Fault, writes: boolean): Failure {
  if (code === THROTTLED_CODE) return THROTTLED;
  const isMaintenance = MAINTENANCE_CODES.has(code ?? 0);
  if (party === 'Client' && !isMaintenance) return forbidden(message);
  return {
    kind: 'outage',
    code: 'UNAVAILABLE',
    message: `Marketing Cloud is unavailable (${message}).`,
    uncertain: writes && !isMaintenance,
  };
}

/** For an answer with no whole envelope in it. */
export function statusFailure(status: number, writes: boolean): Failure {
  if (status === 429) return THROTTLED;
  if (status === 408 || status === 504) return timedOut(writes);
  if (status === 400 || status === 413) {
    const message = `Marketing Cloud could not read the request (HTTP ${status}).`;
    return { kind: 'permanent', code: 'BAD_REQUEST', message, shared: true };
  }
  if (status >= 300 && status < 500) return forbidden(`HTTP ${status}`);
  const message = `Marketing Cloud's answer was cut off or was not SOAP (HTTP ${status}).`;
  const code = status === 200 ? 'BAD_ANSWER' : 'UNAVAILABLE';
  return { kind: 'outage', code, message, uncertain: writes && status !== 503 };
}

/** A Retrieve that fails answers 200, with its error where the status should be. */
export function retrieveFailure(objectType: string, status: string): Failure {
  const message = `Marketing Cloud could not read ${objectType}. ${status}`;
  if (/permission/i.test(status)) return forbidden(status);
  if (/time(d )?out/i.test(status)) return { ...timedOut(false), message };
  return /handler for object|do not match|invalid column|filter|operator/i.test(status)
    ? { kind: 'blocked', code: 'BAD_QUERY', message }
    : { kind: 'outage', code: 'RETRIEVE_FAILED', message };
}
