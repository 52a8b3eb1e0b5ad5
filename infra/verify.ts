import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { CompiledSync } from '../shared/engine/connector.ts';
import { allowConnections } from './connection-access.ts';
import { type Foundation, Handler } from './handler.ts';

export interface VerifyProps extends Foundation {
  readonly syncs: readonly CompiledSync[];
  readonly workQueues: IQueue[];
}

/** The schedule that compares sources with targets. A stack has it only if a sync has `verify`. */
export class Verify extends Construct {
  readonly handler: Handler;

  constructor(scope: Construct, props: VerifyProps) {
    const { catalog, storage, syncs, workQueues } = props;
    super(scope, 'Verify');
    this.handler = new Handler(this, { ...props, name: 'verify', job: 'verifies syncs', memoryMb: 1024 });
    this.handler.runEveryMinute();
    this.handler.allowSending(workQueues);
    this.handler.allow(
      ['sqs:GetQueueAttributes'],
      workQueues.map(({ queueArn }) => queueArn),
    );
    storage.allowOnTable(this.handler, ['dynamodb:Scan']);
    // Parents, the ends of relations and pulls are rehearsed too. They all run where the sync does.
    const related = [...catalog.syncs.values()].filter((one) =>
      syncs.some(({ runsOn }) => runsOn === one.runsOn),
    );
    const ends = related.flatMap(({ from, to, tables }) => [from, to, ...tables.map(({ table }) => table)]);
    allowConnections(
      this.handler,
      storage,
      catalog,
      ends.map(({ connection }) => connection),
    );
  }
}
