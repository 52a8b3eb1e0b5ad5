import * as z from 'zod';
import type { Failure } from '../../engine/failure.ts';

/** A record's error names its code `statusCode`; a whole request's names it `errorCode`. */
export const errorSchema = z
  .object({
    statusCode: z.string().optional(),
    errorCode: z.string().optional(),
    message: z.string().default(''),
    fields: z.array(z.string()).nullish(),
  })
  .transform(({ statusCode, errorCode, message, fields }) => ({
    code: statusCode ?? errorCode ?? 'UNKNOWN',
    message,
    fields: fields ?? [],
  }));
export type SalesforceError = z.output<typeof errorSchema>;

const AWAY = 'Goldline sends the work when Salesforce is back.';
const ADMIN = "Ask the org's administrator.";
const AUTOMATION = "A trigger or flow refused the record. Ask the org's administrator.";
const SIBLING = 'Another record of the call failed.';
const TOO_SLOW = 'The call took too long.';
const ACCESS = 'Give the integration user access to the record and to those it refers to.';

const CLASSES: Readonly<Record<string, readonly [Failure['kind'], remedy: string]>> = {
  SERVER_UNAVAILABLE: ['outage', AWAY],
  API_CURRENTLY_DISABLED: ['outage', AWAY],
  INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE: ['outage', AWAY],
  QUERY_TIMEOUT: ['transient', TOO_SLOW],
  REQUEST_RUNNING_TOO_LONG: ['transient', TOO_SLOW],
  UNABLE_TO_LOCK_ROW: ['transient', 'Something else holds the record or its parent.'],
  ALL_OR_NONE_OPERATION_ROLLED_BACK: ['transient', SIBLING],
  PROCESSING_HALTED: ['transient', SIBLING],
  UNKNOWN_EXCEPTION: ['transient', 'Salesforce failed on this record. Give its support the error id.'],
  CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY: ['transient', AUTOMATION],
  CANNOT_EXECUTE_FLOW_TRIGGER: ['transient', AUTOMATION],
  DUPLICATE_VALUE: ['transient', 'Another record has this value in a unique field. Change one of them.'],
  DUPLICATE_EXTERNAL_ID: [
    'permanent',
    'Several records have this external id, and none was written. Merge or delete all but one.',
  ],
  DUPLICATES_DETECTED: [
    'permanent',
    'A duplicate rule matched an existing record. Link that record with a crosswalk, or set allowDuplicates.',
  ],
  INVALID_FIELD: ['permanent', 'Check the mapping, and that the integration user can see the field.'],
  INVALID_FIELD_FOR_INSERT_UPDATE: ['permanent', 'Let the integration user edit the field, or unmap it.'],
  INSUFFICIENT_ACCESS_OR_READONLY: ['permanent', ACCESS],
  INSUFFICIENT_ACCESS_ON_CROSS_REFERENCE_ENTITY: ['permanent', ACCESS],
  ENTITY_IS_LOCKED: ['permanent', ADMIN],
  DELETE_FAILED: ['permanent', ADMIN],
  CANNOT_UPDATE_CONVERTED_LEAD: ['permanent', ADMIN],
  STORAGE_LIMIT_EXCEEDED: ['permanent', ADMIN],
};

/** The id, or one that the record refers to, names no live record. */
export const MISSING_RECORD_CODES: ReadonlySet<string> = new Set([
  'ENTITY_IS_DELETED',
  'INVALID_CROSS_REFERENCE_KEY',
  'MALFORMED_ID',
  'NOT_FOUND',
]);

/** The object may have changed since it was described. */
export const SCHEMA_CODES: ReadonlySet<string> = new Set([
  'INVALID_FIELD',
  'INVALID_TYPE',
  'INVALID_FIELD_FOR_INSERT_UPDATE',
]);

/** An exception in a trigger or flow fails every record of its chunk. */
export const AUTOMATION_CODES: ReadonlySet<string> = new Set([
  'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
  'CANNOT_EXECUTE_FLOW_TRIGGER',
]);

/** Fewer records in a call would help. Only its text tells a governor limit from any other exception. */
export function isPushBack({ code, message }: Failure): boolean {
  if (AUTOMATION_CODES.has(code)) return /limit|too many/i.test(message);
  return ['TIMEOUT', 'QUERY_TIMEOUT', 'REQUEST_RUNNING_TOO_LONG', 'CONCURRENT_LIMIT'].includes(code);
}

export function classifyRecordError({ code, message, fields }: SalesforceError): Failure {
  const [kind, remedy] = CLASSES[code] ?? ['permanent', 'Correct the value in the source, or the mapping.'];
  const named = fields.length > 0 ? `${fields.join(', ')}: ` : '';
  return {
    kind,
    code,
    field: fields[0],
    message: `${named}Salesforce said "${message.slice(0, 500)}". ${remedy}`,
  };
}

/** For a call, or one part of a composite call, that failed as a whole. */
export function classifyRequestError(status: number, body: unknown, writes: boolean): Failure {
  const error = z.array(errorSchema).safeParse(body).data?.[0];
  const said = `Salesforce answered HTTP ${status}${error ? ` ${error.code}` : ''}.`;
  if (error?.code === 'REQUEST_LIMIT_EXCEEDED') {
    return error.message.startsWith('Concurrent')
      ? { kind: 'outage', code: 'CONCURRENT_LIMIT', message: 'The org has too many long requests running.' }
      : {
          kind: 'blocked',
          code: 'QUOTA',
          message: "The org's daily API quota is spent. Work waits for more.",
        };
  }
  const known = error && classifyRecordError(error);
  if (known?.kind === 'outage' || status === 420 || status === 429 || status >= 500) {
    const uncertain =
      writes && status !== 429 && error?.code !== 'INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE';
    return { kind: 'outage', code: error?.code ?? `HTTP_${status}`, message: `${said} ${AWAY}`, uncertain };
  }
  if (status === 413) return { kind: 'permanent', code: 'TOO_LARGE', message: said, shared: true };
  if (known && status === 400) return { ...known, shared: true };
  const remedy = 'Check the connection, and that the integration user has API access to the object.';
  return { kind: 'blocked', code: error?.code ?? `HTTP_${status}`, message: `${said} ${remedy}` };
}
