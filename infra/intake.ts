import { ArnPrincipal, CompositePrincipal, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { CfnOutput } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { type ReltioConnection, reltioConnection } from '../shared/connectors/reltio/settings.ts';
import { type Resources, TIMEOUT_SECONDS } from '../shared/engine/resources.ts';
import type { EntranceProps } from './entrances.ts';
import { Handler } from './handler.ts';
import { RedrivenQueue, watchAge } from './redriven-queue.ts';

/** One Reltio connection's way in: its event queue, Reltio's access to it, and the function that reads it. */
export class Intake extends Construct {
  readonly handler: Handler;
  readonly queue: IQueue;
  /** Absent when the user brought the queue. */
  readonly ownQueue?: RedrivenQueue;
  readonly #name: string;

  constructor(scope: Construct, props: EntranceProps) {
    const { name } = props.connection;
    super(scope, `${name}Source`);
    this.#name = name;
    const { events } = reltioConnection.parse(props.connection);

    const watched = { alarms: props.alarms, carries: `Events from ${name}` };
    if (events.queueArn) {
      this.queue = Queue.fromQueueArn(this, 'Events', events.queueArn);
      watchAge(this, this.queue, watched);
    } else {
      this.ownQueue = new RedrivenQueue(this, 'Events', {
        ...watched,
        fifo: false,
        // AWS advises six timeouts, so that throttling does not use up a message's receives.
        visibilitySeconds: 6 * TIMEOUT_SECONDS.intake,
        maxReceiveCount: 5,
      });
      this.queue = this.ownQueue.queue;
    }
    if (events.role) this.#addReltioRole(events.role);
    if (events.topicArn) {
      const subscription = new SqsSubscription(this.queue, { rawMessageDelivery: true });
      Topic.fromTopicArn(this, 'Topic', events.topicArn).addSubscription(subscription);
    }

    this.handler = new Handler(this, {
      ...props,
      name: 'intake',
      job: `reads events from ${name}`,
      memoryMb: 1024,
      connection: name,
    });
    // The fewest that Lambda allows. Each one drains the queue itself, so fewer make fuller work messages.
    this.handler.consume(this.queue, 2);
    this.handler.allowSending(props.workQueues);
    props.storage.allowOnTable(this.handler, ['dynamodb:PutItem', 'dynamodb:UpdateItem']);
    props.storage.allowDeadLetters(this.handler);
    props.storage.allowPurging(this.handler, name);

    this.#output('EventQueueName', this.queue.queueName);
    this.#output('EventQueueUrl', this.queue.queueUrl);
    this.#output('EventQueueArn', this.queue.queueArn);
  }

  get urls(): Resources['eventQueues'][string] {
    return this.ownQueue?.urls ?? { url: this.queue.queueUrl };
  }

  #addReltioRole({ principals, externalIds }: NonNullable<ReltioConnection['events']['role']>): void {
    // Reltio cannot assume a role whose ARN has a path, so none is set.
    const role = new Role(this, 'ReltioRole', {
      description: `Lets Reltio send the events of ${this.#name} to Goldline.`,
      assumedBy: new CompositePrincipal(...principals.map((arn) => new ArnPrincipal(arn))),
      externalIds,
    });
    role.addToPolicy(
      new PolicyStatement({
        actions: ['sqs:SendMessage', 'sqs:GetQueueUrl', 'sqs:GetQueueAttributes'],
        resources: [this.queue.queueArn],
      }),
    );
    this.#output('ReltioRoleArn', role.roleArn);
  }

  #output(what: string, value: string): void {
    // An output's key takes only letters and digits: `mdm-test` gives `mdmTestEventQueueUrl`.
    const prefix = this.#name.replace(/[^a-z\d]+(.?)/gi, (_, next: string) => next.toUpperCase());
    new CfnOutput(this, what, { key: prefix + what, value });
  }
}
