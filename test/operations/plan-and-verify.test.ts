import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { plan as planCommand } from '../../cli/plan.ts';
import { status as statusCommand } from '../../cli/status.ts';
import { verify as verifyCommand } from '../../cli/verify.ts';
import { summarize } from '../../shared/engine/outcome.ts';
import { decideOn, findHolds } from '../../shared/operations/holds.ts';
import { plan } from '../../shared/operations/plan.ts';
import { verify } from '../../shared/operations/verify.ts';
import { project } from '../cli/run.ts';
import { withBackfills } from '../engine/backfill/loads.ts';
import { companySyncs } from '../engine/companies.ts';
import { faultOn } from '../world.ts';
import { openDesk } from './desk.ts';

const PARTS = {
  sync: {
    matchOn: ['Email'],
    brake: { deletesPerHour: 25, clearsPerHour: 1 },
    verify: { everyHours: 2, repair: true },
  },
  syncs: companySyncs(),
};
const desk = await openDesk(PARTS);
const { pipeline, reltio, salesforce, put, contact } = desk;
const site = desk.site();
const range = (from, to) => Array.from({ length: to - from }, (_, index) => `c${from + index}`);
const some = (counts) => Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));
const bySync = (all, pick) => Object.fromEntries(all.map((one) => [one.sync, pick(one)]));
const account = (key) => salesforce.records('Account').find((record) => record.Reltio_Id__c === key);

/** Reltio sends no event for these changes. */
function unheard(change) {
  withBackfills({ pipeline, reltio }).quietly(change);
}

function company(id, ...numbers) {
  const Phone = numbers.map((number) => ({ Type: 'Work', Number: number }));
  reltio.put({ id, type: 'Organization', attributes: { Name: id, Phone } });
}

async function verified(request = {}) {
  const findings = [];
  const verdicts = await verify(site, request, (page) => void findings.push(...page));
  await pipeline.idle();
  return { findings, ...bySync(verdicts, ({ counts, problem }) => problem ?? counts) };
}

function writesSoFar() {
  const aws = Object.entries(pipeline.calls).filter(([name]) => /Put|Write|Update|Send/.test(name));
  return { aws, salesforce: salesforce.log.length, reltio: reltio.writes };
}

describe('plan, on a source that was never loaded', () => {
  let [plans, predictions] = [undefined, []];
  const of = (key, sync = 'contacts') => predictions.find((one) => one.key === key && one.sync === sync);

  it('counts each kind of change, children and relations too, and writes nothing', async () => {
    unheard(() => {
      for (const id of range(0, 110)) put(id, { Title: 'Buyer' });
      put('keyed', { Title: 'Chief' });
      put('matched', { Email: { Email: 'ada@example.com' } });
      put('twice', { Email: { Email: 'two@example.com' } });
      put('long', { Title: 'x'.repeat(200) });
      put('inactive', { Status: 'Inactive' });
      company('a', '1', '2');
      company('b', '3');
      reltio.put({
        id: 'shut',
        type: 'Organization',
        attributes: { Name: 'x', Status: 'Inactive', Phone: { Number: '4' } },
      });
      reltio.relate({ id: 'owns', type: 'Subsidiary', start: 'a', end: 'b' });
      reltio.relate({ id: 'knows', type: 'Partner', start: 'a', end: 'b', attributes: { Tier: 'Gold' } });
    });
    salesforce.insert('Contact', { LastName: 'keyed', Title: 'Clerk', Phone: '555', Reltio_Id__c: 'keyed' });
    for (const Email of ['ada@example.com', 'two@example.com', 'two@example.com'])
      salesforce.insert('Contact', { LastName: 'Old', Email });

    const before = writesSoFar();
    plans = await plan(site, {}, (page) => void predictions.push(...page));
    expect(writesSoFar()).toEqual(before);
    expect(bySync(plans, ({ counts, problem }) => problem ?? some(counts))).toEqual({
      contacts: { create: 110, adopt: 2, filter: 1, hold: 1, fail: 1 },
      accounts: { create: 2, filter: 1 },
      phones: { create: 3, filter: 1 },
      owners: { update: 1 },
      partners: { create: 1 },
    });
  });

  it('shows each field against what the target holds, and the reason for a rejection', () => {
    expect(of('keyed').changes).toEqual([
      { field: 'Title', from: 'Clerk', to: 'Chief' },
      { field: 'Phone', from: '555', to: null },
    ]);
    expect(of('long')).toMatchObject({ action: 'fail', reason: { field: 'Title' } });
    expect(of('twice')).toMatchObject({ action: 'hold', cause: 'MATCH' });
    expect(of('owns', 'owners').changes).toMatchObject([{ field: 'Owner_Account__c' }]);
  });

  it('takes keys or a filter, needs no stack, and writes every record to a file', async () => {
    const out = join(project(), 'plan.jsonl');
    const before = pipeline.calls;
    const options = { key: ['entities/keyed', 'c1'], undeployed: true, out };
    const text = await desk.printed((more) => planCommand(['contacts'], { ...more, ...options }));
    expect(text).toMatch(/adopt keyed \(003\w+\)\n +Title: "Clerk" → "Chief".*API calls, about: \d+ to/s);
    expect(readFileSync(out, 'utf8').trim().split('\n')).toHaveLength(2);
    expect(
      Object.keys(pipeline.calls).filter(
        (name) => pipeline.calls[name] !== before[name] && !/Secret/.test(name),
      ),
    ).toEqual([]);
    const [{ counts }] = await plan(site, { syncs: ['contacts'], where: "equals(attributes.Title,'Chief')" });
    expect(some(counts)).toEqual({ adopt: 1 });
  });

  it('has the counts of the backfill that follows, and about its calls', async () => {
    const calls = { crm: salesforce.calls, mdm: reltio.calls };
    const { syncs } = await withBackfills({ pipeline, reltio }).backfill({});
    const planned = ({ counts: { create, adopt, update, unchanged, filter, hold, fail } }) => [
      create + adopt + update,
      unchanged,
      filter,
      hold,
      fail,
    ];
    const done = ({ counts }) => {
      const { delivered, accepted, unchanged, filtered, held, failed } = summarize(counts);
      return [delivered + accepted, unchanged, filtered, held, failed];
    };
    expect(bySync(syncs, done)).toEqual(bySync(plans, planned));
    // Logins, schemas and the echoes of callbacks are not the same from one run to the next.
    for (const [name, { calls: after }] of Object.entries({ crm: salesforce, mdm: reltio })) {
      const predicted = plans.reduce((sum, one) => sum + one.calls[name], 0);
      expect(Math.abs(after - calls[name] - predicted)).toBeLessThan(10);
    }
    expect(
      salesforce.log.filter(({ user, operation }) => user === 'service' && operation === 'create'),
    ).toHaveLength(116);
    const again = await plan(site, {});
    expect(
      again
        .flatMap(({ counts, drifted }) => [counts.create, counts.adopt, counts.update, drifted])
        .filter(Boolean),
    ).toEqual([]);
  });
});

describe('verify', () => {
  it('finds 100 records changed, deleted or added behind its back, and writes nothing', async () => {
    unheard(() => {
      reltio.remove('twice');
      put('long', { Title: 'Short' });
    });
    await verified({ syncs: ['contacts'], keys: ['twice', 'long'], repair: true });
    unheard(() => {
      for (const id of range(0, 20)) put(id, { Title: 'Manager' });
      for (const id of range(20, 40)) reltio.remove(id);
      for (const id of range(200, 220)) put(id);
    });
    for (const id of range(40, 60)) salesforce.update(contact(id).Id, { Title: 'Typo' });
    for (const id of range(60, 80)) salesforce.delete(contact(id).Id);
    salesforce.insert('Contact', { LastName: 'Stranger', Reltio_Id__c: 'nobody' });

    const before = { ...writesSoFar(), calls: salesforce.calls };
    const { contacts, findings } = await verified({ syncs: ['contacts'] });
    expect(contacts).toEqual({ same: 34, different: 40, missing: 40, orphaned: 20, unlinked: 1 });
    expect(findings.find(({ key }) => key === 'c40').changes).toEqual([
      { field: 'Title', from: 'Typo', to: 'Buyer' },
    ]);
    expect(before).toMatchObject(writesSoFar());
    expect(salesforce.calls - before.calls).toBeLessThan(10);
    expect(await plan(site, { syncs: ['contacts'] })).toMatchObject([{ drifted: 40 }]);
  });

  it('repairs them with only the fields that differ, spares the stranger, and is then clean', async () => {
    salesforce.log.length = 0;
    expect((await verified({ syncs: ['contacts'], repair: true })).contacts).toMatchObject({ repairs: 100 });
    expect(['c0', 'c20', 'c40', 'c60', 'c200'].map((id) => contact(id)?.Title)).toEqual([
      'Manager',
      undefined,
      'Buyer',
      'Buyer',
      null,
    ]);
    expect(salesforce.log.find(({ id }) => id === contact('c40').Id).fields).toEqual(['Title']);
    expect(contact('nobody').LastName).toBe('Stranger');
    expect(await desk.printed((options) => verifyCommand([], options))).toMatch(
      /contacts +114 +0 +0 +0 +0 +0 +1\n.*Source and target agree/s,
    );
  });

  it('leaves a wave of deletes or clears to the brake, as plan and verify say', async () => {
    unheard(() => range(80, 90).map((id) => reltio.remove(id)));
    for (const id of range(90, 93)) salesforce.update(contact(id).Id, { Phone: '555' });
    const keys = range(80, 90);
    expect(await plan(site, { syncs: ['contacts'], keys })).toMatchObject([
      { counts: { delete: 5, hold: 5 } },
    ]);
    expect((await verified({ syncs: ['contacts'], repair: true })).contacts).toMatchObject({
      orphaned: 10,
      different: 3,
      held: 8,
    });
    expect([keys.filter(contact).length, contact('c90').Phone, (await desk.counts('contacts')).held]).toEqual(
      [5, '555', 8],
    );
    await decideOn(site, await findHolds(site, { sync: 'contacts' }), true);
    await pipeline.idle();
    expect([keys.filter(contact), contact('c90').Phone]).toEqual([[], null]);
  });

  it('takes neither a list nor a read that leaves a record out for proof that it is gone', async () => {
    const isRead = ({ url }) => /_byUris|_scan/.test(url.pathname);
    const empty = ({ url }) => ({
      status: 200,
      body: url.pathname.endsWith('_scan') ? { cursor: { value: 'x' } } : [],
    });
    reltio.server.intercept = faultOn(isRead, empty, Infinity);
    const { contacts } = await verified({ syncs: ['contacts'], keys: ['c1'], repair: true });
    reltio.server.intercept = undefined;
    expect(contacts).toEqual({ same: 1 });
  });

  it('repairs children, relations, lookups and a merge', async () => {
    const [phone] = salesforce.records('Phone__c');
    salesforce.update(phone.Id, { Number__c: '0' });
    salesforce.update(account('b').Id, { Owner_Account__c: null });
    unheard(() => {
      company('b');
      reltio.unrelate('knows');
      reltio.merge('c1', 'c2');
    });
    expect(await verified({ repair: true })).toMatchObject({
      contacts: { different: 1, orphaned: 1 },
      accounts: { different: 1 },
      phones: { different: 1, orphaned: 1 },
      partners: { orphaned: 1 },
    });
    expect(
      salesforce
        .records('Phone__c')
        .map(({ Number__c }) => Number__c)
        .sort(),
    ).toEqual(['1', '2']);
    expect([salesforce.records('Partnership__c'), account('b').Owner_Account__c, contact('c2')]).toEqual([
      [],
      account('a').Id,
      undefined,
    ]);
    expect((await verified()).findings.map(({ key }) => key)).toEqual(['nobody']);
  });
});

describe('verify on a schedule', () => {
  const verification = async () => (await desk.counts('contacts')).verification;

  it('keeps its place through a problem, and then reports in status', async () => {
    salesforce.update(contact('c3').Id, { Title: 'Typo' });
    reltio.server.intercept = faultOn(
      ({ url }) => url.pathname.endsWith('_scan'),
      { status: 403, body: {} },
      Infinity,
    );
    await desk.run('verify');
    reltio.server.intercept = undefined;
    expect(await verification()).toMatchObject({
      running: { pass: 'source', earlier: { repairs: 1 } },
      problem: {},
    });
    expect(contact('c3').Title).toBe('Manager');

    await desk.run('verify', 11);
    expect(await verification()).toEqual({
      v: 1,
      last: expect.objectContaining({ counts: { same: 102, different: 1, repairs: 1, unlinked: 1 } }),
    });
    expect(await desk.printed((options) => statusCommand({ ...options, failures: 0 }))).toMatch(
      /Verified at .*1 different.*\n +different: c3/,
    );
  });

  it('asks no vendor until the next run is due', async () => {
    const calls = reltio.calls;
    await desk.run('verify', 60);
    expect(reltio.calls).toBe(calls);
    await desk.run('verify', 60);
    expect((await verification()).last.counts).toEqual({ same: 103, unlinked: 1 });
  });
});
