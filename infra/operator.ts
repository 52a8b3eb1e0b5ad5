import { ManagedPolicy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Aws } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { FILES } from '../shared/connectors/files/settings.ts';
import { FOLDERS } from '../shared/files/names.ts';
import { allowConnections } from './connection-access.ts';
import { keyStatementsOf } from './encryption.ts';
import type { Foundation } from './handler.ts';
import type { Grantee } from './storage.ts';

export interface OperatorProps extends Foundation {
  readonly workQueues: IQueue[];
  /** The rest, whose depth `status` shows too. */
  readonly otherQueues: IQueue[];
}

/** What the `goldline` commands may do. It is attached to nobody. Local mode holds the commands to it. */
export class Operator extends Construct implements Grantee {
  readonly policy: ManagedPolicy;

  constructor(scope: Construct, { catalog, storage, workQueues, otherQueues }: OperatorProps) {
    super(scope, 'Operator');
    this.policy = new ManagedPolicy(this, 'Policy', {
      description: 'Lets a person run the goldline commands on this stack.',
      statements: keyStatementsOf(this),
    });
    const arnsOf = (some: IQueue[]) => some.map(({ queueArn }) => queueArn);
    this.allow(['cloudformation:DescribeStacks'], [Aws.STACK_ID]);
    this.allow(['sqs:GetQueueAttributes'], arnsOf(otherQueues));
    this.allow(['sqs:GetQueueAttributes', 'sqs:SendMessage'], arnsOf(workQueues));
    storage.allowQueries(this);

    const connections = Object.values(catalog.config.connections);
    const names = connections.map(({ name }) => name);
    allowConnections(this, storage, catalog, names);
    if (connections.some(({ type }) => type === FILES)) {
      storage.allowUploads(this, FOLDERS.inbound);
      storage.allowReading(this, FOLDERS.reports);
    }
  }

  allow(actions: string[], resources: string[], conditions?: Record<string, unknown>): void {
    this.policy.addStatements(new PolicyStatement({ actions, resources, conditions }));
  }
}
