import { describe, expect, it, vi } from 'vitest';
import { seededRandom } from '../../../../local/random.ts';
import { CONTACTS, connectSource, MINUTE, syncFrom } from './org.ts';

const PULL = { contacts: { isPull: true } };
const ACCOUNTS = syncFrom('Account', { Name: 'Name' });

describe('polling Salesforce', () => {
  it('starts shortly before its first try, even if that could not log in', async () => {
    const { org, secrets, poll, pollAfter } = await connectSource();
    org.commitLate(60 * MINUTE, () => org.insert('Contact', { LastName: 'Old' }));
    const recent = org.commitLate(5 * MINUTE, () => org.insert('Contact', { LastName: 'Recent' }));
    secrets.mockResolvedValueOnce('{}');
    await expect(poll()).rejects.toMatchObject({ failure: { kind: 'blocked' } });
    expect((await pollAfter(600 * MINUTE)).keys).toEqual([recent]);
  });

  it('shows deletes, undeletes and merges, and gives a pull the values of live records', async () => {
    const { org, addContacts, pollAfter } = await connectSource({ as: PULL });
    const [edited, deleted, back, winner, loser] = addContacts(6);
    org.delete(back);
    await pollAfter(20 * MINUTE);
    await pollAfter(MINUTE);
    org.update(edited, { Title: 'Chief' });
    org.delete(deleted);
    org.undelete(back);
    org.merge(winner, loser);
    expect((await pollAfter(MINUTE)).records).toEqual([
      { key: edited, values: { LastName: 'N0', Title: 'Chief' } },
      { key: deleted, gone: true },
      { key: back, values: { LastName: 'N2', Title: null } },
      { key: winner, values: { LastName: 'N3', Title: null } },
      { key: loser, gone: true },
    ]);
  });

  it('spends one call on an idle minute, for five objects and any number of syncs of each', async () => {
    const others = ['Lead', 'One__c', 'Two__c'].map((name) => [
      name.slice(0, 3).toLowerCase(),
      syncFrom(name, { Name: 'Name' }),
    ]);
    const again = { ...CONTACTS, to: { connection: 'copy', object: 'Person__c' } };
    const syncs = { contacts: CONTACTS, again, accounts: ACCOUNTS, ...Object.fromEntries(others) };
    const { poll, pollAfter } = await connectSource({ syncs });
    await poll();
    const { calls, pages } = await pollAfter(MINUTE);
    expect([calls, pages.filter(({ isLast }) => isLast).length]).toEqual([1, 6]);
  });

  it('reads many rows of one second twice in all, a full page to a call', async () => {
    const { addContacts, poll, pollAfter } = await connectSource();
    await poll();
    const ids = addContacts(4000);
    const busy = [];
    for (let minute = 1; minute <= 14; minute++) {
      const { keys, calls } = await pollAfter(MINUTE);
      if (keys.length > 0) busy.push([minute, calls, keys.join() === ids.join()]);
    }
    expect(busy).toEqual([
      [1, 2, true],
      [12, 2, true],
    ]);
  });

  it('finds an edit made in the very second of the last poll at the next one', async () => {
    const { org, addContacts, pollAfter } = await connectSource();
    const [first, second] = addContacts(2);
    await pollAfter(20 * MINUTE);
    org.update(second, { Title: 'Before' });
    await pollAfter(0);
    org.update(first, { Title: 'After' });
    expect((await pollAfter(MINUTE)).keys).toContain(first);
  });

  it('goes on after a crash from the last page, and reads a long outage once', async () => {
    const { org, addContacts, poll, pollAfter } = await connectSource();
    await poll();
    org.switches.queryPageSize = 3;
    const ids = addContacts(10);
    const before = await pollAfter(5000 * MINUTE, 2);
    const after = await pollAfter(5000 * MINUTE);
    expect([before.keys, after.keys]).toEqual([ids.slice(0, 6), ids.slice(6)]);
    expect((await pollAfter(MINUTE)).keys).toEqual([]);
  });

  it.each([-45, 0, 45])(
    'ends with the last state of every record, with the org %i minutes ahead',
    async (skew) => {
      const { org, addContacts, poll, pollAfter } = await connectSource({ as: PULL });
      const random = seededRandom(100 + skew);
      const below = (limit) => Math.floor(random() * limit);
      org.clockAheadMs = skew * MINUTE;
      org.switches.queryPageSize = 4;
      const seen = new Map();
      const note = ({ records }) => records.map(({ key, values }) => seen.set(key, values.Title));
      await poll();
      const ids = addContacts(60);
      for (const [step, id] of ids.entries()) {
        org.commitLate(below(2) * below(10 * MINUTE), () => org.update(id, { Title: `T${step}` }));
        if (step % 3 === 0) note(await pollAfter(below(3) * below(2 * MINUTE), 1 + below(3)));
      }
      note(await pollAfter(12 * MINUTE));
      note(await pollAfter(MINUTE));
      expect(seen).toEqual(new Map(org.records('Contact').map(({ Id, Title }) => [Id, Title])));
    },
  );

  it('misses nothing when our own clock jumps ahead between polls', async () => {
    const { org, poll, pollAfter } = await connectSource();
    await poll();
    org.clockAheadMs -= 20 * MINUTE;
    await pollAfter(20 * MINUTE);
    const id = org.insert('Contact', { LastName: 'Okafor' });
    expect((await pollAfter(MINUTE)).keys).toEqual([id]);
  });

  it.each([false, true])(
    'names a field that was hidden, and polls the other objects (halting: %s)',
    async (halts) => {
      const { org, poll, pollAfter } = await connectSource({
        syncs: { contacts: CONTACTS, accounts: ACCOUNTS },
        as: PULL,
      });
      await poll();
      org.switches.failureHaltsSiblings = halts;
      org.hideField('Contact', 'Title');
      const account = org.insert('Account', { Name: 'Example' });
      const contact = org.insert('Contact', { LastName: 'Okafor' });
      expect((await pollAfter(MINUTE)).keys).toEqual([account]);
      expect((await pollAfter(0)).pages[0].failure).toMatchObject({
        code: 'MAPPING',
        message: expect.stringContaining('Title'),
      });
      org.hideField('Contact', 'Title', false);
      expect((await pollAfter(MINUTE)).keys).toEqual([contact]);
    },
  );

  it('gives a pull its values when their names are too many for a query', async () => {
    const names = Array.from({ length: 400 }, (_, at) => `A_Field_With_A_Rather_Long_Name_${at}__c`);
    const hooks = { contacts: { reads: names, accept: () => true } };
    const { org, addContacts, pollAfter } = await connectSource({ hooks, as: PULL });
    const [live, deleted] = addContacts(2);
    org.update(live, { [names[399]]: 'Last' });
    org.delete(deleted);
    const { records } = await pollAfter(MINUTE);
    expect([records[0].values[names[399]], records[1]]).toEqual(['Last', { key: deleted }]);
  });

  it('leaves the reserved share of the quota alone', async () => {
    const { org, poll, pollAfter } = await connectSource();
    await poll();
    org.quota.used = org.quota.max * 0.9;
    await pollAfter(MINUTE);
    const { calls } = org;
    vi.setSystemTime(Date.now() + MINUTE);
    await expect(poll()).rejects.toMatchObject({ failure: { code: 'QUOTA' } });
    expect(org.calls).toBe(calls);
  });
});
