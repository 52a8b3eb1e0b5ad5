import { ArnFormat, Stack } from 'aws-cdk-lib/core';
import type { Catalog } from '../shared/engine/catalog.ts';
import type { Grantee, Storage } from './storage.ts';

/** Lets a function or a person work with the ledger, and with these connections: their secrets and what they store. */
export function allowConnections(
  grantee: Grantee,
  storage: Storage,
  catalog: Catalog,
  names: Iterable<string>,
): void {
  storage.allowOnTable(grantee, [
    'dynamodb:GetItem',
    'dynamodb:BatchGetItem',
    'dynamodb:BatchWriteItem',
    'dynamodb:PutItem',
    'dynamodb:UpdateItem',
    'dynamodb:Query',
  ]);
  const secrets = [storage.hashKey.secretArn];
  for (const name of new Set(names)) {
    const { secret } = catalog.connection(name);
    const { objects = [], savesSecret } = catalog.accessTo(name);
    const arns = secret === undefined ? [] : [arnOfSecret(Stack.of(grantee), secret)];
    secrets.push(...arns);
    if (savesSecret) grantee.allow(['secretsmanager:PutSecretValue'], arns);
    for (const { bucket, prefix } of objects) storage.allowFolder(grantee, prefix, bucket);
  }
  grantee.allow(['secretsmanager:GetSecretValue'], secrets);
}

/** Secrets Manager ends each ARN with six random characters. A `*` would also match longer names. */
function arnOfSecret(stack: Stack, name: string): string {
  return stack.formatArn({
    service: 'secretsmanager',
    resource: 'secret',
    resourceName: `${name}-??????`,
    arnFormat: ArnFormat.COLON_RESOURCE_NAME,
  });
}
