import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseConfig } from '../../shared/config/load.ts';
import { stackOf } from './stacks.ts';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const page = read('../../docs/deploy.md');
const dollarsOf = (row) => Number(page.split(`\n| ${row} | $`)[1].split(' ')[0]);

const every = parse(read('every-connector.yaml'));
const { mdm, crm, 'marketing-cloud': email, 'data-cloud': lake } = every.connections;
const { contacts, profiles, guests, 'contact-edits': edits } = every.syncs;
const plainCrm = { ...crm, changeEvents: undefined };
const audience = { from: contacts.from, to: guests.to, fields: { Name: 'LastName' } };

function idleMonthOf(connections, syncs) {
  const { all } = stackOf(parseConfig(stringify({ name: 'test', connections, syncs })));
  const counts = {
    Dashboard: all('CloudWatch::Dashboard').length,
    Alarm: all('CloudWatch::Alarm').length,
    Secret: [...all('SecretsManager::Secret'), ...Object.values(connections).filter((one) => one.secret)]
      .length,
    'Queue that is read': all('Lambda::EventSourceMapping').length,
    Schedule: all('Events::Rule').filter((rule) => rule.ScheduleExpression).length,
    'Listing of the bucket': (connections.files ? 1 : 0) + (connections['data-cloud'] ? 3 : 0),
  };
  return Object.entries(counts).reduce((sum, [item, count]) => sum + count * dollarsOf(item), 0);
}

it.each([
  ['Reltio to Salesforce', { mdm, crm: plainCrm }, { contacts }],
  ['The same both ways, with Change Data Capture', { mdm, crm }, { contacts, edits }],
  [
    'Reltio to Salesforce, Marketing Cloud and Data 360',
    { mdm, crm: plainCrm, 'marketing-cloud': email, 'data-cloud': lake },
    { contacts, audience, profiles },
  ],
  ['Every connector in every role, without SFTP', every.connections, every.syncs],
])('an idle month costs what the manual says: %s', (row, connections, syncs) => {
  expect(idleMonthOf(connections, syncs)).toBeCloseTo(dollarsOf(row));
});
