import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readHoldings } from '../../cli/demo/holdings.ts';
import { verify } from '../../cli/demo/verify.ts';
import { DEMO_CONFIG, play } from '../../cli/demo.ts';
import { startTestPipeline } from '../local/start.ts';

// The story runs on the suite's bundles. packaging/check.ts runs the command itself.

let pipeline: Awaited<ReturnType<typeof startTestPipeline>>;
let result: Awaited<ReturnType<typeof play>>;
const said = [];

beforeAll(async () => {
  pipeline = await startTestPipeline(readFileSync(DEMO_CONFIG, 'utf8'), { maxWorkers: 1 });
  result = await play(pipeline, (...lines) => said.push(...lines));
});
afterAll(() => pipeline.close());

it('leaves every vendor as written down, with nothing pending and no opt-out undone', () => {
  expect(result).toMatchObject({ verified: true, differences: [], status: { pending: 0 } });
  expect(said.at(-1).text).toMatch(/^Verified/);
  expect(pipeline.simulator('marketing-cloud').resubscribed).toEqual([]);
});

it.each([
  ['Three people', /Ada, Björn, Chen: crosswalks = ERP, Salesforce.*Goldline created \w+__dll/s, {}],
  ['promoted twice', /^Salesforce: Contact Ada: Title = Head of Purchasing\n/, { delivered: 1, stale: 2 }],
  ['middle name', /^$/, { 'filtered (unmapped)': 4 }],
  ['sales rep', /^Reltio: Contact Ada: LastName = Reyes\nMarketing Cloud: .*Reyes\nData 360: .*Reyes$/, {}],
  ['opts out', /Subscriber Björn: EmailAddress = bjorn@example.org.*status is Unsubscribed/s, {}],
  ['queries', /Lindqvist, Engineer \| Reyes, Head of Purchasing \| Wei, Analyst/, {}],
  ['merges', /Ada: Account = Harbour Tools Ltd.*Account Harbour Tools removed/s, {}],
  ['validation rule', /goldline failures: contacts 0Emi5bU: .*needs a title"\. /, { failed: 1 }],
  ['replay', /Salesforce: Contact Emil added/, { delivered: 1 }],
  ['purge', /Account 5 records removed/, { held: 195 }],
  ['approve accounts', /Account 195 records removed/, { delivered: 195 }],
  ['Merge', /Newsletter Ada, farid@example.com, greta@example.com added/, { delivered: 3 }],
  ['unsubscribe file', /Subscriber greta@example.com: Status = Unsubscribed/, { delivered: 1 }],
  ['who opted out', /Newsletter Chen added\n.*: bjorn@example.org, greta/, { 'filtered (suppressed)': 1 }],
  ['cut short', /Members Ada, Chen, Emil added\n.*Held: .*remove 2 of the 3/, {}],
])('shows what the scene with "%s" promises', (words, facts, outcomes) => {
  const step = result.steps.find(({ title }) => title.includes(words));
  expect(step.facts.map((fact) => fact.join(': ')).join('\n')).toMatch(facts);
  expect(step.outcomes).toMatchObject(outcomes);
});

it('notices a wrong value, a duplicate, an orphan and a missing record', () => {
  const org = pipeline.salesforce();
  const account = pipeline.simulator('marketing-cloud');
  const ada = org.records('Contact').find(({ FirstName }) => FirstName === 'Ada');
  org.update(ada.Id, { Title: 'Buyer', AccountId: null });
  org.insert('Contact', { FirstName: 'Chen', LastName: 'Wei' });
  const { SubscriberKey } = account.rows('GoldenContacts').find(({ FirstName }) => FirstName === 'Emil');
  account.deleteRow('GoldenContacts', { SubscriberKey });
  expect(readHoldings(pipeline).flatMap(verify)).toEqual([
    'Salesforce Contact: Ada has Title "Buyer", not "Head of Purchasing".',
    'Salesforce Contact: Ada has Account null, not "Harbour Tools Ltd".',
    'Salesforce Contact: Chen should not be there.',
    'Marketing Cloud GoldenContacts: Emil is missing.',
  ]);
});
