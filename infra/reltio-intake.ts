import { ArnPrincipal, CompositePrincipal, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { Construct } from 'constructs';
import { type ReltioConnection, reltioConnection } from '../shared/connectors/reltio/settings.ts';
import { admitToKey, allowKey } from './encryption.ts';
import type { EntranceProps } from './entrances.ts';
import { Intake } from './intake.ts';

function addReltioRole(
  intake: Intake,
  name: string,
  { principals, externalIds }: NonNullable<ReltioConnection['events']['role']>,
): void {
  // Reltio cannot assume a role whose ARN has a path, so none is set.
  const role = new Role(intake, 'ReltioRole', {
    description: `Lets Reltio send the events of ${name} to Goldline.`,
    assumedBy: new CompositePrincipal(...principals.map((arn) => new ArnPrincipal(arn))),
    externalIds,
  });
  role.addToPolicy(
    new PolicyStatement({
      actions: ['sqs:SendMessage', 'sqs:GetQueueUrl', 'sqs:GetQueueAttributes'],
      resources: [intake.queue.queueArn],
    }),
  );
  allowKey(role);
  intake.output('ReltioRoleArn', role.roleArn);
}

/** A Reltio connection's intake, with Reltio's access to its queue. */
export function reltioIntake(scope: Construct, props: EntranceProps): Intake {
  const { queueArn, role, topicArn } = reltioConnection.parse(props.connection).events;
  const intake = new Intake(scope, props, queueArn);
  if (role) addReltioRole(intake, props.connection.name, role);
  if (topicArn) {
    const subscription = new SqsSubscription(intake.queue, { rawMessageDelivery: true });
    Topic.fromTopicArn(intake, 'Topic', topicArn).addSubscription(subscription);
    admitToKey(intake, 'sns.amazonaws.com', { ArnEquals: { 'aws:SourceArn': topicArn } });
  }
  return intake;
}
