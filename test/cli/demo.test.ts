import { expect, it } from 'vitest';
import { verify } from '../../cli/demo/verify.ts';
import expected from '../../examples/demo/salesforce.json' with { type: 'json' };
import { goldline, project } from './run.ts';

it('tells its story and verifies Salesforce, whatever config lies in the working directory', async () => {
  const { code, stdout, stderr } = await goldline(['demo'], { cwd: project({ 'goldline.yaml': 'mine' }) });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/(?<==> ).*(?= {2}\()/g)).toEqual([
    '4 delivered, 4 filtered (echo)',
    '1 delivered, 1 filtered (echo)',
    '1 unchanged',
    '1 stale',
    '1 filtered (unmapped)',
    '1 filtered (filter)',
    '1 delivered, 1 filtered (echo)',
    '1 failed',
    '1 delivered',
    '200 delivered, 200 filtered (echo)',
    '4 delivered, 196 held',
    '196 delivered',
  ]);
  expect(stdout).toContain('sending only Title');
  expect(stdout).toContain('Try 1: UNABLE_TO_LOCK_ROW. Try 2: saved');
  expect(stdout).toContain('Verified');
});

it('notices a wrong value, a duplicate and a missing record', () => {
  const [ada, bjorn] = expected.Contact;
  const rows = { Contact: [{ ...ada, Title: 'Buyer' }, bjorn, { ...bjorn }], Account: [] };
  expect(verify({ records: (object) => rows[object] }).differences).toEqual([
    'Contact 0Ada1xQ has Title "Buyer", not "Head of Purchasing".',
    'Contact 0Bjo2yR should not be there.',
    'Account 0Har6cV is missing.',
  ]);
});
