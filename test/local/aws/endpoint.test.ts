import { DynamoDBClient, PutItemCommand, QueryCommand } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import {
  GetSecretValueCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { describe, expect, it } from 'vitest';
import { OPERATOR_ACCESS_KEY } from '../../../local/aws/account.ts';
import { AwsError, BrokenConnection } from '../../../local/aws/call.ts';
import { allow, arn, startStack } from './stack.ts';

const within = (id, suffix) => ({ 'Fn::Join': ['', [arn(id), suffix]] });
const secretArn = (name) => `arn:aws:secretsmanager:us-east-1:000000000000:secret:${name}`;

describe('a client outside the stack', () => {
  it('uses the table and its index, the bucket and the secrets at one address', async () => {
    const { aws } = await startStack('');
    const dynamodb = new DynamoDBClient(aws.clientOptions);
    const put = { TableName: 'Table', Item: { pk: { S: 'a' }, lane: { S: 'slow' }, more: { N: '1' } } };
    await dynamodb.send(new PutItemCommand(put));
    const again = new PutItemCommand({ ...put, ConditionExpression: 'attribute_not_exists(pk)' });
    await expect(dynamodb.send(again)).rejects.toMatchObject({ name: 'ConditionalCheckFailedException' });
    const query = new QueryCommand({
      TableName: 'Table',
      IndexName: 'lanes',
      KeyConditionExpression: 'lane = :lane',
      ExpressionAttributeValues: { ':lane': { S: 'slow' } },
    });
    expect((await dynamodb.send(query)).Items).toEqual([{ pk: { S: 'a' }, lane: { S: 'slow' } }]);

    const s3 = new S3Client(aws.clientOptions);
    const object = { Bucket: 'bucket', Key: 'a folder/é.json' };
    await s3.send(new PutObjectCommand({ ...object, Body: 'kept' }));
    expect(await (await s3.send(new GetObjectCommand(object))).Body.transformToString()).toBe('kept');

    const secrets = new SecretsManagerClient(aws.clientOptions);
    const read = async (SecretId) =>
      (await secrets.send(new GetSecretValueCommand({ SecretId }))).SecretString;
    expect(await read('Key')).toHaveLength(20);
    await secrets.send(new PutSecretValueCommand({ SecretId: 'Key', SecretString: 'rotated' }));
    expect(await read(secretArn('Key-a1B2c3'))).toBe('rotated');
    aws.deleteSecret('Key');
    await expect(read('Key')).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
  });
});

describe('a command', () => {
  it("is refused what the stack's policies for people do not allow", async () => {
    const { aws } = await startStack('');
    const credentials = { accessKeyId: OPERATOR_ACCESS_KEY, secretAccessKey: 'local' };
    const secrets = new SecretsManagerClient({ ...aws.clientOptions, credentials });
    await expect(secrets.send(new GetSecretValueCommand({ SecretId: 'Key' }))).rejects.toThrow(
      'the operator is not authorized to perform secretsmanager:GetSecretValue',
    );
  });
});

describe("a function's calls", () => {
  it('are held to the actions and resources of its policy', async () => {
    const grants = [
      allow('dynamodb:Scan', arn('Table')),
      allow('s3:Put*', within('Bucket', '/open/*')),
      allow('secretsmanager:GetSecretValue', [secretArn('right-??????'), secretArn('bare')]),
      allow('sqs:SendMessage', arn('Queue')),
      { ...allow('sqs:SendMessage', '*'), Effect: 'Deny' },
    ];
    const { aws, errors } = await startStack(
      `const secret = (SecretId) => call('secretsmanager.GetSecretValue', { SecretId });
      const outcome = async (answer) => (await answer).__type ?? (await answer).status ?? 'allowed';
      return {
        table: await outcome(dynamodb('Scan')),
        index: await outcome(dynamodb('Scan', { IndexName: 'lanes' })),
        otherAction: await outcome(dynamodb('BatchGetItem', { RequestItems: { Table: {} } })),
        prefix: await outcome(send('PUT', '/bucket/open/a', {}, 'x')),
        otherPrefix: await outcome(send('PUT', '/bucket/shut/a', {}, 'x')),
        secret: await outcome(secret('right')),
        secretWithoutSuffix: await outcome(secret('bare')),
        denied: await outcome(sqs('SendMessageBatch')),
      };`,
      { grants },
    );
    aws.setSecret('right', 'x');
    aws.setSecret('bare', 'x');
    expect(await aws.invoke('worker')).toEqual({
      table: 'allowed',
      index: 'AccessDeniedException',
      otherAction: 'AccessDeniedException',
      prefix: 200,
      otherPrefix: 403,
      secret: 'allowed',
      secretWithoutSuffix: 'AccessDeniedException',
      denied: 'AccessDenied',
    });
    expect(errors()[0]).toMatch(/worker is not authorized to perform dynamodb:Scan on .*index\/lanes/);
  });

  it('are counted, and can be refused, left unanswered or rewritten', async () => {
    const { aws } = await startStack(
      `const put = (S) => dynamodb('PutItem', { Item: { pk: { S } } }).catch((error) => error.code);
      return [await put('refused'), await put('unanswered'), await put('rewritten'), await dynamodb('Scan')];`,
      { grants: [allow('dynamodb:*', arn('Table'))] },
    );
    aws.intercept = async ({ functionName, service, input }, proceed) => {
      const key = input.Item?.pk.S;
      if (key === 'refused') throw new AwsError('ThrottlingException');
      const answer = await proceed();
      if (key === 'unanswered') throw new BrokenConnection();
      return key ? { functionName, service } : answer;
    };
    expect(await aws.invoke('worker')).toMatchObject([
      { __type: 'ThrottlingException' },
      'ECONNRESET',
      { functionName: 'worker', service: 'dynamodb' },
      { Count: 2 },
    ]);
    expect(aws.calls).toEqual({ 'dynamodb:PutItem': 3, 'dynamodb:Scan': 1 });
  });
});
