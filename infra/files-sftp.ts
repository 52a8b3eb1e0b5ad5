import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Bucket } from 'aws-cdk-lib/aws-s3';
import { CfnServer, CfnUser } from 'aws-cdk-lib/aws-transfer';
import { Aws, CfnOutput } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import type { FilesConnection } from '../shared/connectors/files/settings.ts';
import { FOLDERS } from '../shared/files/names.ts';
import { allowKey, logGroupOf } from './encryption.ts';
import { acknowledgeObjects } from './storage.ts';

export interface SftpDoorProps {
  readonly bucket: Bucket;
  readonly users: FilesConnection['sftp'];
}

/** An AWS Transfer Family server whose users see one folder under inbound/ as their root. */
export class SftpDoor extends Construct {
  constructor(scope: Construct, { bucket, users }: SftpDoorProps) {
    super(scope, 'Sftp');
    const logs = logGroupOf(this);
    const server = new CfnServer(this, 'Server', {
      protocols: ['SFTP'],
      identityProviderType: 'SERVICE_MANAGED',
      securityPolicyName: 'TransferSecurityPolicy-2024-01',
      // Clients that set a file's time after the upload would otherwise report a failure.
      protocolDetails: { setStatOption: 'ENABLE_NO_OP' },
      structuredLogDestinations: [logs.logGroupArn],
    });
    const value = `${server.attrServerId}.server.transfer.${Aws.REGION}.${Aws.URL_SUFFIX}`;
    new CfnOutput(this, 'SftpHost', { key: 'SftpHost', value });

    for (const [userName, { publicKeys, folder = '' }] of Object.entries(users)) {
      const user = new Construct(this, `User-${userName}`);
      const home = `${FOLDERS.inbound}${folder}`.replace(/\/$/, '');
      new CfnUser(user, 'Default', {
        serverId: server.attrServerId,
        userName,
        role: roleFor(user, bucket, home).roleArn,
        sshPublicKeys: publicKeys,
        homeDirectoryType: 'LOGICAL',
        homeDirectoryMappings: [{ entry: '/', target: `/${bucket.bucketName}/${home}` }],
      });
    }
  }
}

function roleFor(user: Construct, bucket: Bucket, home: string): Role {
  const conditions = { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } };
  const role = new Role(user, 'Role', {
    assumedBy: new ServicePrincipal('transfer.amazonaws.com', { conditions }),
  });
  allowKey(role);
  role.addToPolicy(
    new PolicyStatement({
      actions: ['s3:ListBucket'],
      resources: [bucket.bucketArn],
      conditions: { StringLike: { 's3:prefix': [home, `${home}/*`] } },
    }),
  );
  // Clients upload under a temporary name, and a rename is a read, a write and a delete.
  const actions = ['s3:PutObject', 's3:GetObject', 's3:DeleteObject'];
  role.addToPolicy(new PolicyStatement({ actions, resources: [bucket.arnForObjects(`${home}/*`)] }));
  acknowledgeObjects(role, bucket, `${home}/*`, 'The user names the files in this one folder.');
  return role;
}
