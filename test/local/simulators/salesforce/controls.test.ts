import { describe, expect, it, onTestFinished } from 'vitest';
import { startSalesforce } from '../../../../local/simulators/salesforce/simulator.ts';

async function startOrg() {
  const org = await startSalesforce({ objects: [] });
  onTestFinished(() => org.server.close());
  return org;
}

describe("an ordinary user's controls", () => {
  it('undelete a record with its details and the lookups to it', async () => {
    const org = await startOrg();
    const parent = org.insert('Account', { Name: 'Parent' });
    org.insert('Account', { Name: 'Branch', ParentId: parent });
    org.insert('Contact', { LastName: 'Okafor', AccountId: parent });
    org.delete(parent);
    expect([org.records('Account')[0].ParentId, org.records('Contact')]).toEqual([null, []]);
    org.undelete(parent);
    expect([org.records('Account')[1].ParentId, org.records('Contact')[0].AccountId]).toEqual([
      parent,
      parent,
    ]);
  });

  it('commit late, and reshape a field on save', async () => {
    const org = await startOrg();
    org.beforeSave = (_, { LastName }) => ({ Title: LastName.toUpperCase() });
    org.commitLate(300_000, () => org.insert('Contact', { LastName: 'late' }));
    org.insert('Contact', { LastName: 'prompt' });
    const [late, prompt] = org.records('Contact');
    expect(Date.parse(prompt.SystemModstamp) - Date.parse(late.SystemModstamp)).toBeGreaterThanOrEqual(
      300_000,
    );
    expect([late.Title, prompt.Title]).toEqual(['LATE', 'PROMPT']);
  });
});
