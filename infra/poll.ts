import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { storedNameOf } from '../shared/engine/renames.ts';
import { allowConnections } from './connection-access.ts';
import { type Foundation, Handler } from './handler.ts';

export interface PollProps extends Foundation {
  readonly connection: string;
  readonly workQueues: IQueue[];
}

/** The schedule that reads a connection's changes, or looks after the writes that it has accepted. */
export class Poll extends Construct {
  readonly handler: Handler;

  constructor(scope: Construct, props: PollProps) {
    const { connection, catalog, storage, workQueues } = props;
    super(scope, `${storedNameOf(catalog.connection(connection))}Poll`);
    this.handler = new Handler(this, { ...props, name: 'poll', job: `polls ${connection}`, memoryMb: 1024 });
    this.handler.runEveryMinute();
    this.handler.allowSending(workQueues);
    this.handler.allow(
      ['sqs:GetQueueAttributes'],
      workQueues.map(({ queueArn }) => queueArn),
    );
    allowConnections(this.handler, storage, catalog, [connection]);
  }
}
