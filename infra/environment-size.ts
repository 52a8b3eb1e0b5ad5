import { Token } from 'aws-cdk-lib/core';
import type { Resources } from '../shared/engine/resources.ts';

const LAMBDA_ENVIRONMENT_BYTES = 4096;

/** A queue URL with an 80-character name in the longest region and domain. */
const LONGEST_QUEUE_URL = 140;
/** A table's name, a bucket's name or the hash key's ARN, as CloudFormation generates them. */
const LONGEST_OTHER_NAME = 200;

/** The real names exist only during a deployment, which is a late and obscure place to fail. */
export function checkEnvironmentSize(others: Record<string, string>, resources: Resources): void {
  const longest = JSON.stringify(resources, (key, value: unknown) => {
    if (typeof value !== 'string' || !Token.isUnresolved(value)) return value;
    return 'x'.repeat(/url$/i.test(key) ? LONGEST_QUEUE_URL : LONGEST_OTHER_NAME);
  });
  const bytes = Buffer.byteLength(JSON.stringify({ ...others, GOLDLINE_RESOURCES: longest }));
  if (bytes <= LAMBDA_ENVIRONMENT_BYTES) return;
  const connections = Object.keys(resources.eventQueues).length + Object.keys(resources.workQueues).length;
  throw new Error(
    `The queues of ${connections} connections could take ${bytes} bytes of a function's environment, ` +
      `and Lambda allows ${LAMBDA_ENVIRONMENT_BYTES}. Move some syncs to a second config with its own name.`,
  );
}
