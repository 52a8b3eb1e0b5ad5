import { expect, it } from 'vitest';
import { verify } from '../../cli/demo/verify.ts';
import expected from '../../examples/demo/salesforce.json' with { type: 'json' };
import { goldline, project } from './run.ts';

it('tells its story and verifies Salesforce, whatever config lies in the working directory', async () => {
  const { code, stdout, stderr } = await goldline(['demo'], { cwd: project({ 'goldline.yaml': 'mine' }) });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/(?<==> ).*(?= {2}\()/g)).toEqual([
    expect.stringMatching(/^5 delivered/),
    '1 delivered, 1 filtered (echo)',
    '1 unchanged',
    '1 stale',
    '1 filtered (unmapped)',
    '1 filtered (filter)',
    expect.stringMatching(/^3 delivered/),
    '1 accepted',
    expect.stringMatching(/^\d+ delivered/),
    expect.stringMatching(/^1 delivered/),
    '1 delivered, 1 filtered (echo)',
    '1 failed',
    '1 delivered',
    '200 delivered, 200 filtered (echo)',
    '4 delivered, 196 held',
    '196 delivered',
  ]);
  expect(stdout).toContain('sending only Title');
  expect(stdout).toMatch(/merges the two companies\n +Salesforce: .*merged/);
  expect(stdout.match(/(?<=Under the account ).*/g).slice(-3)).toEqual([
    'Harbour Tools Ltd: 555-0111, 555-0112, Ada',
    'Harbour Tools Ltd: 555-0110, 555-0111, 555-0112, Ada',
    'Harbour Tools Ltd: 555-0110, 555-0111, Ada',
  ]);
  expect(stdout).toContain('Try 1: UNABLE_TO_LOCK_ROW. Try 2: saved');
  expect(stdout).toContain('Verified');
});

it('notices a wrong value, a duplicate, an orphan and a missing record', () => {
  const [ada, bjorn] = expected.Contact;
  const rows = {
    Contact: [{ ...ada, Title: 'Buyer', AccountId: '001A' }, bjorn, { ...bjorn }],
    Account: [{ ...expected.Account[0], Id: '001A' }],
    Phone__c: [{ ...expected.Phone__c[0], Account__c: null }],
  };
  expect(verify({ records: (object) => rows[object] }).differences).toEqual([
    'Contact 0Ada1xQ has Title "Buyer", not "Head of Purchasing".',
    'Contact 0Bjo2yR should not be there.',
    'Phone__c 555-0110 has Account__c null, not "001A".',
    'Phone__c 555-0111 is missing.',
  ]);
});
