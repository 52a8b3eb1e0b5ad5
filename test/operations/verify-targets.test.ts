import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { plan } from '../../shared/operations/plan.ts';
import { verify } from '../../shared/operations/verify.ts';
import { EMAIL } from '../connectors/marketing-cloud/account.ts';
import { contactEdits } from '../engine/two-way/both-ways.ts';
import { openDesk } from './desk.ts';

const from = { connection: 'mdm', entityType: 'Contact' };
const EmailAddress = 'Email.Email';
const desk = await openDesk({
  connections: {
    email: { ...EMAIL, shards: 1 },
    lake: {
      type: 'data360',
      loginUrl: 'https://crm.example.com',
      secret: 'lake',
      connector: 'Mdm',
      shards: 1,
    },
  },
  syncs: {
    edits: contactEdits,
    scores: {
      from: { connection: 'email', dataExtension: 'Scores', key: 'Id' },
      to: { connection: 'mdm', entityType: 'Organization', source: 'ERP' },
      fields: { Name: 'Name', 'Phone.Number': 'Phone', 'Phone.Type': { value: 'Work' } },
    },
    guests: {
      from,
      to: { connection: 'email', dataExtension: 'Guests', key: 'Id' },
      fields: { Title: 'Title', Since: { value: '2020-03-04T15:00:00Z' }, Spent: { value: 1.5 } },
    },
    members: {
      from,
      to: { connection: 'email', object: 'ListSubscriber', list: 'News' },
      fields: { EmailAddress, Status: { value: 'Active' } },
    },
    log: { from, to: { connection: 'email', dataExtension: 'Log' }, fields: { Title: 'Title' } },
    people: {
      from,
      to: { connection: 'lake', object: 'person', key: 'id' },
      fields: { id: 'meta.id', title: 'Title' },
    },
  },
});
const { pipeline, reltio, salesforce, contact } = desk;
const [account, lake] = [pipeline.simulator('marketing-cloud'), pipeline.simulator('data360')];
account.setField('Guests', { name: 'Since', type: 'Date' });
account.setField('Guests', { name: 'Spent', type: 'Decimal', maxLength: 10, scale: 2 });
const site = desk.site();

async function verified(sync, repair = false) {
  const [{ counts, skipped, problem }] = await verify(site, { syncs: [sync], repair });
  await pipeline.idle();
  return skipped ?? problem ?? counts;
}

describe('every kind of target', () => {
  it('has a plan that creates nothing, not even a data stream', async () => {
    reltio.streaming.enabled = false;
    for (const id of ['a', 'b', 'C']) desk.put(id, { Title: 'Buyer', Email: { Email: `${id}@example.com` } });
    const syncs = ['contacts', 'guests', 'members', 'log', 'people'];
    const plans = await plan(desk.site(), { syncs });
    expect(plans.map(({ counts, problem }) => problem ?? counts.create)).toEqual([3, 3, 3, 3, 3]);
    expect(plans.map(({ calls }) => calls.lake ?? calls.email ?? calls.crm)).not.toContain(undefined);
    expect([lake.callsByKind.provision, account.rows('Log'), account.subscribers()]).toEqual([0, [], []]);
    reltio.streaming.enabled = true;
    for (const id of ['a', 'b', 'C']) reltio.patch(id, { Title: 'Chief' });
    await pipeline.idle();
  });

  it('says that a table with no key cannot be verified', async () => {
    expect(await verified('log')).toMatch(/only adds rows/);
  });

  it("repairs a data extension, and takes the server's spelling of a date or a decimal for no difference", async () => {
    expect(await verified('guests')).toEqual({ same: 3 });
    account.putRows('Guests', [{ Id: 'a', Title: 'Typo' }, { Id: 'stranger' }]);
    account.deleteRow('Guests', { Id: 'b' });
    expect(await verified('guests', true)).toEqual({
      same: 1,
      different: 1,
      missing: 1,
      unlinked: 1,
      repairs: 2,
    });
    expect(await verified('guests')).toEqual({ same: 3, unlinked: 1 });
  });

  it('puts a member back on a list, but never one who has opted out', async () => {
    account.unsubscribe('a', { list: 'News' });
    account.removeFromList('b', 'News');
    expect(await verified('members', true)).toEqual({ same: 2, missing: 1, repairs: 1 });
    expect(
      account
        .members('News')
        .map(({ status }) => status)
        .sort(),
    ).toEqual(['Active', 'Active', 'Unsubscribed']);
    expect(await verified('members')).toEqual({ same: 3 });
  });

  it('never loses an edit that has yet to be pulled', async () => {
    await desk.run('poll');
    pipeline.clock.advance(2000);
    salesforce.update(contact('a').Id, { Title: 'Edited' });
    salesforce.update(contact('b').Id, { Email: 'typo@example.com' });
    expect(await verified('contacts', true)).toEqual({ same: 1, different: 2, repairs: 2 });
    expect(reltio.entity('a').attributes.Title.map(({ value }) => value)).toContain('Edited');
    expect([contact('a').Title, contact('b').Email]).toEqual(['Edited', 'b@example.com']);
    expect(await verified('contacts')).toEqual({ same: 3 });
  });

  it('plans and finds a record and an edit that no poll has pulled', async () => {
    pipeline.clock.advance(2000);
    salesforce.update(contact('b').Id, { Title: 'Missed' });
    salesforce.insert('Contact', { LastName: 'New' });
    expect(await plan(site, { syncs: ['edits'] })).toMatchObject([
      { counts: { create: 1, update: 1 }, fields: { Title: 1 } },
    ]);
    expect(await verified('edits', true)).toEqual({ same: 2, different: 1, missing: 1, repairs: 2 });
    expect(await verified('edits')).toEqual({ same: 4 });
  });

  it('repairs Reltio from a source whose rows travel with their hints', async () => {
    account.putRows('Scores', [
      { Id: '1', Name: 'One', Phone: '5' },
      { Id: '2', Name: 'Two' },
    ]);
    expect(await verified('scores', true)).toEqual({ missing: 2, repairs: 2 });
    reltio.remove(reltio.ids('Organization')[0]);
    expect(await verified('scores', true)).toEqual({ same: 1, missing: 1, repairs: 1 });
    expect(await verified('scores')).toEqual({ same: 2 });
  });

  it('gives Data 360 time to show a write, and then repairs it', async () => {
    expect(await verified('people', true)).toEqual({ unchecked: 4 });
    lake.settle();
    lake.remove(lake.stream('person').table.spec.name, { id__c: 'b' });
    pipeline.clock.advance(60 * 60_000);
    const now = Date.now;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + pipeline.clock.offsetMs);
    onTestFinished(() => clock.mockRestore());
    expect(await verified('people', true)).toEqual({ same: 3, missing: 1, repairs: 1 });
    lake.settle();
    expect(lake.records('person')).toHaveLength(4);
  });
});
