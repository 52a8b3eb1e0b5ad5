import { CfnEventBus, EventBus, Match, Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import type { Construct } from 'constructs';
import { salesforceConnection } from '../shared/connectors/salesforce/settings.ts';
import { admitToKey } from './encryption.ts';
import type { EntranceProps } from './entrances.ts';
import { Intake } from './intake.ts';

/** Change Data Capture: Event Relay's partner bus, and the rule that brings its events to an intake. */
export function salesforceIntake(scope: Construct, props: EntranceProps): Intake | undefined {
  const { changeEvents } = salesforceConnection.parse(props.connection);
  if (!changeEvents) return undefined;
  const { eventSource, createBus } = changeEvents;
  const intake = new Intake(scope, props);
  const rule = new Rule(intake, 'Relay', {
    description: `Passes the change events of ${props.connection.name} to Goldline.`,
    // A partner bus has the name of its event source.
    eventBus: EventBus.fromEventBusName(intake, 'PartnerBus', eventSource),
    eventPattern: { source: Match.prefix('aws.partner/salesforce.com') },
    targets: [new SqsQueue(intake.queue)],
  });
  admitToKey(intake, 'events.amazonaws.com');
  if (createBus) {
    rule.node.addDependency(
      new CfnEventBus(intake, 'Bus', { name: eventSource, eventSourceName: eventSource }),
    );
  }
  return intake;
}
