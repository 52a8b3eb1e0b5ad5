import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { everyVariant, filesConfig, stackOf, textOf } from './stacks.ts';

const { template, all } = stackOf(everyVariant());
const alarms = all('CloudWatch::Alarm');
const watchedBy = (metric) =>
  alarms
    .filter(({ MetricName }) => MetricName === metric)
    .map(({ Dimensions }) => textOf(Dimensions[0].Value));
const namesOf = (resources) => resources.map(({ id }) => textOf({ Ref: id }));

describe('alarms', () => {
  it('each name a heading of the runbook, which has no others', () => {
    const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
    const headings = [...runbook.matchAll(/^## (.+)$/gm)].map(([, heading]) => heading);
    const named = [...alarms, ...stackOf(filesConfig()).all('CloudWatch::Alarm')].map(
      (alarm) => alarm.AlarmDescription.match(/.\. See "(.+)" in docs\/runbook/)[1],
    );
    expect(new Set(named)).toEqual(new Set(headings));
  });

  it('all tell the topic in the outputs', () => {
    for (const alarm of alarms) expect(alarm.AlarmActions).toEqual([template.Outputs.AlarmTopicArn.Value]);
  });

  it('watch every function for errors', () => {
    expect(watchedBy('Errors')).toEqual(namesOf(all('Lambda::Function')));
  });

  it("watch the age of every queue that is read, the user's own too", () => {
    const read = namesOf(all('SQS::Queue').filter((queue) => queue.RedrivePolicy));
    expect(watchedBy('ApproximateAgeOfOldestMessage').sort()).toEqual([...read, 'reltio-events'].sort());
  });

  it('count what the sweep takes from each dead-letter queue, whose depth may never show it', () => {
    const deadLetters = all('SQS::Queue').filter((queue) => !queue.RedrivePolicy);
    expect(watchedBy('NumberOfMessagesReceived')).toEqual(namesOf(deadLetters));
  });

  it('take silence as a fault for the sweep alone', () => {
    expect(alarms.filter((alarm) => alarm.TreatMissingData !== 'notBreaching')).toMatchObject([
      { MetricName: 'Invocations', TreatMissingData: 'breaching', Threshold: 0 },
    ]);
  });

  it.each(['failed', 'held', 'blocked'])('fire on one %s record, as the functions report it', (metric) => {
    for (const { Environment } of all('Lambda::Function')) {
      expect(alarms.find(({ MetricName }) => MetricName === metric)).toMatchObject({
        Namespace: Environment.Variables.POWERTOOLS_METRICS_NAMESPACE,
        Dimensions: [{ Name: 'service', Value: Environment.Variables.POWERTOOLS_SERVICE_NAME }],
        Statistic: 'Sum',
        ComparisonOperator: 'GreaterThanThreshold',
        Threshold: 0,
      });
    }
  });
});
