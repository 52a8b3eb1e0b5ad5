import type { Invocation } from './instance.ts';

export type Json = Record<string, unknown>;

export type ServiceName = 'sqs' | 'dynamodb' | 'secretsmanager' | 's3';

/** A request that a function makes to AWS. */
export interface AwsCall {
  /** The handler's file name without its ending, such as `deliver`. */
  readonly functionName: string;
  readonly service: ServiceName;
  /** Such as `BatchWriteItem`. For S3 it is the IAM action, such as `PutObject`. */
  readonly action: string;
  /** The request's JSON. For S3, `Bucket` and `Key`. */
  readonly input: Json;
}

/**
 * Stands between functions and AWS. `proceed` makes the call, with another input if given, and its answer can
 * be returned or rewritten. Throw `AwsError` to refuse the call, or `BrokenConnection` to give no answer.
 */
export type AwsInterceptor = (call: AwsCall, proceed: (input?: Json) => Promise<Json>) => Promise<Json>;

export interface Permission {
  readonly action: string;
  readonly resource: string;
}

export interface Caller {
  /** Absent for a client outside the stack. */
  readonly invocation: Invocation | undefined;
  hasHungUp(): boolean;
}

/** A service of the AWS JSON protocol. */
export interface JsonService {
  permissions(action: string, input: Json): Permission[];
  perform(action: string, input: Json, caller: Caller): Json | Promise<Json>;
}

/** An error answer, such as `new AwsError('ThrottlingException')`. */
export class AwsError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message = code, status = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export class BrokenConnection extends Error {}

export function notEmulated(action: string): AwsError {
  return new AwsError('UnknownOperationException', `Local mode does not emulate ${action}.`);
}

/** The JSON text of answers that a service has made from parts that were encoded already. */
export const encodings = new WeakMap<Json, readonly (string | Buffer)[]>();
