import { Alarm, ComparisonOperator, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Aws, Stack } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { METRICS_NAMESPACE } from '../shared/engine/resources.ts';

export interface AlarmProps {
  /** Its heading in docs/runbook.md. */
  readonly heading: string;
  /** Who is hurt, and how. */
  readonly harm: string;
  readonly metric: Metric;
  /** A value to stay at or under, or `silent` for a metric that must keep arriving. */
  readonly when: { readonly above: number } | 'silent';
}

/** The one topic that every alarm tells. */
export class Alarms extends Construct {
  readonly topic: Topic;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    // Not encrypted at rest: CloudWatch cannot use the AWS-managed key, and an alarm holds no record data.
    this.topic = new Topic(this, 'Topic', { enforceSSL: true });
    // The TLS rule replaces the topic's default policy, which is what lets CloudWatch publish.
    this.topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
        actions: ['sns:Publish'],
        resources: [this.topic.topicArn],
        conditions: { StringEquals: { 'aws:SourceAccount': Aws.ACCOUNT_ID } },
      }),
    );
  }

  /** By the name of a metric that the handlers emit. One count sets each off. */
  addForCounts(owner: Construct, alarms: Record<string, Pick<AlarmProps, 'heading' | 'harm'>>): void {
    const dimensionsMap = { service: Stack.of(this).stackName };
    for (const [metricName, words] of Object.entries(alarms)) {
      const metric = new Metric({
        namespace: METRICS_NAMESPACE,
        metricName,
        dimensionsMap,
        statistic: 'Sum',
      });
      this.add(owner, { ...words, metric, when: { above: 0 } });
    }
  }

  add(owner: Construct, { heading, harm, metric, when }: AlarmProps): void {
    const condition =
      when === 'silent'
        ? {
            threshold: 0,
            comparisonOperator: ComparisonOperator.LESS_THAN_OR_EQUAL_TO_THRESHOLD,
            treatMissingData: TreatMissingData.BREACHING,
          }
        : {
            threshold: when.above,
            comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
            treatMissingData: TreatMissingData.NOT_BREACHING,
          };
    const alarm = new Alarm(owner, heading, {
      alarmDescription: `${harm} See "${heading}" in docs/runbook.md.`,
      metric,
      evaluationPeriods: 1,
      ...condition,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
  }
}
