export const REGION = 'us-east-1';
export const ACCOUNT = '000000000000';

export function arnOf(service: string, resource: string): string {
  return `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;
}

/** A client with this key is held to the stack's policy for operators. */
export const OPERATOR_ACCESS_KEY = 'operator';
