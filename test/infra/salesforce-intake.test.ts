import { describe, expect, it } from 'vitest';
import { CONTACTS, configWith, RELAY } from '../connectors/salesforce/source/org.ts';
import { stackOf, textOf } from './stacks.ts';

const stackWith = (changeEvents, checks = false) =>
  stackOf(configWith({ contacts: CONTACTS }, { changeEvents }), { checks });

describe('the stack for Change Data Capture', () => {
  it('associates the partner source with a bus, and lets only its rule fill the queue', () => {
    const { all, template } = stackWith({ eventSource: RELAY }, true);
    const [bus] = all('Events::EventBus');
    const rule = all('Events::Rule').find(({ EventPattern }) => EventPattern);
    expect(bus).toMatchObject({ Name: RELAY, EventSourceName: RELAY });
    expect([rule.EventBusName, template.Resources[rule.id].DependsOn]).toEqual([RELAY, [bus.id]]);
    const statements = all('SQS::QueuePolicy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
    const allowed = statements.filter(({ Effect }) => Effect === 'Allow');
    expect(allowed.map(({ Resource }) => textOf(Resource))).toEqual([textOf(rule.Targets[0].Arn)]);
    expect(allowed[0].Condition.ArnEquals['aws:SourceArn']).toEqual({ 'Fn::GetAtt': [rule.id, 'Arn'] });
  });

  it.each([
    [{ eventSource: RELAY, createBus: false }, [RELAY]],
    [undefined, []],
  ])('makes no bus for %j', (changeEvents, buses) => {
    const { all } = stackWith(changeEvents);
    expect(all('Events::EventBus')).toEqual([]);
    expect(all('Events::Rule').flatMap(({ EventBusName }) => EventBusName ?? [])).toEqual(buses);
  });
});
