import { randomUUID } from 'node:crypto';
import { arnOf } from './account.ts';
import { AwsError, type Json, type JsonService, notEmulated, type Permission } from './call.ts';

/** AWS ends a secret's ARN with six random characters, which a policy must allow for. */
const SUFFIX = '-a1B2c3';

export function secretArnOf(name: string): string {
  return arnOf('secretsmanager', `secret:${name}${SUFFIX}`);
}

function nameOf({ SecretId }: Json): string {
  const id = String(SecretId);
  return id.startsWith('arn:') ? id.replace(/.*:secret:/, '').replace(SUFFIX, '') : id;
}

export class SecretsManager implements JsonService {
  /** By name. */
  readonly secrets = new Map<string, { value: string; versionId: string }>();

  set(name: string, value: string): void {
    this.secrets.set(name, { value, versionId: randomUUID() });
  }

  permissions(action: string, input: Json): Permission[] {
    return [{ action: `secretsmanager:${action}`, resource: secretArnOf(nameOf(input)) }];
  }

  perform(action: string, input: Json): Json {
    const isPut = action === 'PutSecretValue';
    if (!isPut && action !== 'GetSecretValue') throw notEmulated(`secretsmanager:${action}`);
    const name = nameOf(input);
    if (isPut && this.secrets.has(name)) this.set(name, String(input.SecretString));
    const secret = this.secrets.get(name);
    if (!secret) {
      throw new AwsError('ResourceNotFoundException', "Secrets Manager can't find the specified secret.");
    }
    return {
      ARN: secretArnOf(name),
      Name: name,
      VersionId: secret.versionId,
      VersionStages: ['AWSCURRENT'],
      SecretString: isPut ? undefined : secret.value,
    };
  }
}
