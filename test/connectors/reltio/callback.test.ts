import { describe, expect, it } from 'vitest';
import { NEW_RECORD } from '../../../shared/engine/source.ts';
import { faultOn, isCallback } from '../../world.ts';
import { secondOrg, startTenant, titled, work } from './tenant.ts';

const rules = titled([
  'recency',
  'aggregation',
  { sourcePriority: ['ERP', 'HR'] },
  { sourcePriority: ['Salesforce', 'Partner', 'ERP'] },
]);
const under = (rule) => ({ survivorship: { simple: rule, nested: rule } });

async function callbacksFor(tenant, keys, links = {}) {
  const results = await tenant.read(keys);
  return results.map((found, at) => found.callback({ ids: [`id${at}`], retired: [], sent: true, ...links }));
}

describe('what a callback holds', () => {
  it('is the values that were read, untransformed, nested ones whole, and no reference', async () => {
    const fields = { LastName: 'LastName.upperAscii()', Email: 'Email.Email', MailingCity: 'Address.City' };
    const { put, deliver, held, crosswalk } = await startTenant({ sync: { fields } });
    put('a', {
      Status: 'Active',
      Title: 'Buyer',
      Email: { Type: 'Work', Email: 'a@example.com' },
      Address: { City: 'Lagos' },
    });
    expect(await deliver('a')).toEqual({ LastName: 'A', Email: 'a@example.com', MailingCity: 'Lagos' });
    expect(held('a')).toEqual(['Email=a@example.com', 'LastName=a', 'Status=Active', 'Type=Work']);
    expect(crosswalk('a')).toMatchObject({ sourceTable: 'Contact', value: 'contacts-a' });
  });

  it('is nothing when the crosswalk already has it', async () => {
    const tenant = await startTenant();
    tenant.put('a', { Phone: work('1') });
    await tenant.deliver('a');
    expect(await callbacksFor(tenant, ['a'], { ids: ['contacts-a'] })).toMatchObject([{ items: [] }]);
  });

  it.each([true, false])(
    'adds no second lookup value when lookupsResolveLabels is %s',
    async (lookupsResolveLabels) => {
      const { reltio, put, deliver } = await startTenant({
        sync: { fields: { Title: 'Gender' } },
        switches: { lookupsResolveLabels },
      });
      put('a', { Gender: 'F' });
      await deliver('a');
      expect(reltio.entity('a').attributes.Gender).toMatchObject([{ value: 'Female' }]);
    },
  );

  it('end-dates the crosswalk of a record that is gone, and gives its native values to the next', async () => {
    const tenant = await startTenant();
    tenant.put('a');
    tenant.putFromSalesforce('a', { Description: 'Met at the fair' });
    await (await tenant.open()).callBack(await callbacksFor(tenant, ['a'], { retired: ['contacts-a'] }));
    expect(await tenant.read(['a'])).toMatchObject([{ ids: ['id0'] }]);
    expect(tenant.reltio.entity('a').attributes.Description).toMatchObject([{ ov: true }]);
  });

  it("gives a merge's survivor the native values that were sent", async () => {
    const tenant = await startTenant();
    tenant.put('a');
    tenant.put('b');
    tenant.putFromSalesforce('b', { Title: 'Buyer' });
    for (const id of ['a', 'b']) await tenant.deliver(id);
    tenant.reltio.merge('a', 'b');
    const [found] = await tenant.read(['a']);
    await tenant.callBack('contacts', found, { ids: ['contacts-a'], retired: ['contacts-b'], sent: false });
    expect(await tenant.read(['a'])).toMatchObject([{ ids: ['contacts-a'], retired: ['contacts-b'] }]);
    expect(await tenant.deliver('a')).toMatchObject({ Title: 'Buyer' });
    expect(tenant.held('a')).toContain('Title=Buyer');
  });

  it('goes under each of several records', async () => {
    const tenant = await startTenant();
    await (await tenant.open()).callBack(await callbacksFor(tenant, tenant.putMany(1), { ids: ['x', 'y'] }));
    const held = tenant.reltio.entity('c0').crosswalks.map(({ attributes }) => attributes.length);
    expect(held).toEqual([1, 1, 1]);
  });

  it('takes the id of a new record, though a value looks like its place', async () => {
    const tenant = await startTenant();
    tenant.put('a', { Title: '"value":""' });
    await tenant.callBack('contacts', (await tenant.read(['a']))[0], { ids: [NEW_RECORD] }, 'made');
    expect(tenant.crosswalk('a').value).toBe('made');
    expect(tenant.held('a')).toEqual(['LastName=a', 'Title="value":""']);
  });

  it.each(
    titled([
      { id: 'contacts-a', switches: { writeRevivesCrosswalk: false } },
      { id: 'contacts-a', switches: { nullRevivesCrosswalk: false } },
      { id: NEW_RECORD, switches: { writeRevivesCrosswalk: false } },
      { id: NEW_RECORD, sync: { callback: 'link' } },
    ]),
  )(
    'revives an end-dated crosswalk, with the values that the sync does not read: %s',
    async (_, { id, ...parts }) => {
      const tenant = await startTenant(parts);
      tenant.put('a');
      tenant.putFromSalesforce('a', { Description: 'Met at the fair' });
      tenant.reltio.endDate('a', { source: 'Salesforce' });
      const reader = await tenant.open();
      expect(await reader.ownerOf('contacts-a')).toBeUndefined();
      await tenant.callBack('contacts', (await tenant.read(['a']))[0], { ids: [id] }, 'contacts-a');
      expect(await reader.ownerOf('contacts-a')).toBe('a');
      expect(tenant.held('a')).toContain('Description=Met at the fair');
    },
  );

  it('is no value with `callback: link`, which leaves what the crosswalk holds', async () => {
    const { reltio, put, putFromSalesforce, deliver, held } = await startTenant({
      sync: { callback: 'link' },
    });
    put('a', { Title: 'Buyer' });
    await deliver('a');
    expect(held('a')).toEqual([]);
    putFromSalesforce('a', { Title: 'Buyer' });
    await deliver('a');
    reltio.patch('a', { Title: null });
    expect(await deliver('a')).toMatchObject({ Title: 'Buyer' });
    expect([held('a'), reltio.writes]).toEqual([['Title=Buyer'], 1]);
  });
});

describe('a copy', () => {
  it.each(rules)('follows a change and a withdrawal by its origin under %s', async (_, rule) => {
    const { reltio, put, deliver, held } = await startTenant(under(rule));
    put('a', { Title: 'Buyer', Phone: work('1') });
    await deliver('a');
    reltio.patch('a', { Title: 'Manager', Phone: work('2') });
    expect(await deliver('a')).toMatchObject({ Title: 'Manager', Phone: '2' });
    expect(held('a')).toEqual(['LastName=a', 'Number=2', 'Title=Manager', 'Type=Work']);
    reltio.patch('a', { Title: null, Phone: null });
    expect(await deliver('a')).toMatchObject({ Title: null, Phone: null });
    expect(Object.keys(reltio.entity('a').attributes)).toEqual(['LastName']);
  });

  it.each(rules)(
    'gives way to the next source, with two syncs that each hold one, under %s',
    async (_, rule) => {
      const { reltio, put, deliver } = await startTenant({ ...under(rule), ...secondOrg });
      put('a', { Title: 'Clerk' }, { source: 'HR' });
      put('a', { Title: 'Buyer' });
      const both = async () =>
        [await deliver('a'), await deliver('a', 'partners')].map((one) => one.Title ?? one);
      expect(await both()).toEqual(['Buyer', 'Buyer']);
      reltio.patch('a', { Title: null });
      const [first, second] = await both();
      expect(first).toBeOneOf(['Clerk', 'HIDDEN_BY_COPY']);
      expect(second).toBe('Clerk');
      expect(await both()).toEqual(['Clerk', 'Clerk']);
      expect(reltio.entity('a').attributes.Title).toMatchObject([{ value: 'Clerk' }]);
    },
  );

  it('is dated before the stalest of its origins', async () => {
    const { reltio, put, deliver, crosswalk } = await startTenant();
    put('a', { Title: 'Buyer' });
    const loaded = {
      type: 'configuration/entityTypes/Contact',
      uri: 'entities/a',
      attributes: { Title: [{ value: 'Buyer' }] },
    };
    const crosswalks = [
      { type: 'configuration/sources/ERP', value: 'old', updateDate: '2020-01-01T00:00:00.000Z' },
    ];
    const request = {
      method: 'POST',
      headers: { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json' },
    };
    await fetch(`${reltio.url}/entities?options=preserveURIs`, {
      ...request,
      body: JSON.stringify([{ ...loaded, crosswalks }]),
    });
    await deliver('a');
    expect(crosswalk('a').updateDate).toBe('2019-12-31T23:59:59.000Z');
  });

  it("is not made of another sync's orphan, which would then last for ever", async () => {
    const { reltio, put, deliver } = await startTenant(secondOrg);
    put('a', { Title: 'Buyer' });
    await deliver('a', 'partners');
    reltio.patch('a', { Title: null });
    expect(await deliver('a')).toMatchObject({ Title: null });
    await deliver('a', 'partners');
    expect(reltio.entity('a').attributes.Title).toBeUndefined();
  });

  it("is known by a memo that came from a merge's loser", async () => {
    const tenant = await startTenant();
    tenant.put('a');
    tenant.put('b', { Title: 'Buyer' }, { source: 'HR' });
    const [callback] = await callbacksFor(tenant, ['b']);
    await (await tenant.open()).callBack([callback]);
    tenant.reltio.patch('b', { Title: null }, { source: 'HR' });
    tenant.reltio.merge('a', 'b');
    tenant.remember('a', 'contacts', callback.memo);
    expect(await tenant.record('a')).toMatchObject({ Title: null });
  });

  it('is still taken back after a merge has moved it to the winner', async () => {
    const { reltio, put, deliver } = await startTenant();
    put('b', { Title: 'Buyer' }, { source: 'HR' });
    put('a');
    for (const id of ['a', 'b']) await deliver(id);
    reltio.merge('a', 'b');
    await deliver('a');
    reltio.patch('a', { Title: null }, { source: 'HR' });
    expect(await deliver('a')).toMatchObject({ Title: null });
    expect(reltio.entity('a').attributes.Title).toBeUndefined();
  });
});

describe('a value that came from Salesforce', () => {
  it('stays, read or not, and keeps its date', async () => {
    const { reltio, put, putFromSalesforce, deliver, held, crosswalk } = await startTenant();
    put('a', { Phone: work('1'), Description: 'Shared' });
    await deliver('a');
    putFromSalesforce('a', { Title: 'Buyer', Description: 'Shared', Phone: [work('1'), work('2')] });
    const { updateDate } = crosswalk('a');
    await deliver('a');
    reltio.patch('a', { Phone: null, Description: null });
    expect(await deliver('a')).toMatchObject({ Title: 'Buyer', Phone: '2' });
    expect(held('a')).toEqual(['Description=Shared', 'LastName=a', 'Number=2', 'Title=Buyer', 'Type=Work']);
    expect(crosswalk('a').updateDate).toBe(updateDate);
  });

  it('outlasts a later source that gave the same value for a while', async () => {
    const { reltio, put, putFromSalesforce, deliver } = await startTenant();
    put('a');
    putFromSalesforce('a', { Title: 'Buyer' });
    reltio.patch('a', { Title: 'Buyer' }, { source: 'HR' });
    await deliver('a');
    reltio.endDate('a', { source: 'HR' });
    expect(await deliver('a')).toMatchObject({ Title: 'Buyer' });
  });

  it('is not taken for a copy by another sync', async () => {
    const { reltio, put, putFromSalesforce, deliver } = await startTenant(secondOrg);
    put('a');
    putFromSalesforce('a', { Title: 'Buyer' });
    reltio.patch('a', { Title: 'Buyer' }, { source: 'HR' });
    await deliver('a', 'partners');
    reltio.endDate('a', { source: 'HR' });
    expect(await deliver('a')).toMatchObject({ Title: 'Buyer' });
  });

  it('keeps its entity in force', async () => {
    const { reltio, put, putFromSalesforce, deliver } = await startTenant();
    put('a');
    putFromSalesforce('a', { LastName: 'Okafor' });
    await deliver('a');
    reltio.endDate('a');
    expect(await deliver('a')).toMatchObject({ LastName: 'Okafor' });
  });
});

it('an entity that only copies keep alive has ended, for every sync, until a source is back', async () => {
  const { reltio, put, deliver, held } = await startTenant(secondOrg);
  put('a', { FirstName: 'Ada', Phone: work('1'), Description: 'Not read' });
  const both = async () => [await deliver('a'), await deliver('a', 'partners')];
  await both();
  reltio.endDate('a');
  expect([...(await both()), ...(await both())]).toEqual(['ended', 'ended', 'ended', 'ended']);
  expect(held('a')).toEqual([]);
  put('a', { LastName: 'Back' });
  expect(await deliver('a')).toMatchObject({ LastName: 'Back' });
});

describe('sending callbacks', () => {
  it.each(titled([{}, { oldItemResults: true, uriOnlyResult: 'object', writeToLoser: 'refused' }]))(
    'recreates no deleted entity, and its neighbours land: %s',
    async (_, switches) => {
      const tenant = await startTenant({ switches });
      const callbacks = await callbacksFor(tenant, tenant.putMany(3));
      tenant.reltio.remove('c1');
      const results = await (await tenant.open()).callBack(callbacks);
      expect(results.map((result) => result?.failure.code)).toEqual([undefined, 'RELTIO_242', undefined]);
      expect(tenant.reltio.ids('Contact')).toEqual(['c0', 'c2']);
    },
  );

  it.each([
    ['OBJECT_TOO_LARGE_TO_SAVE_IT', 'permanent'],
    [119, 'blocked'],
    [242, 'transient'],
    [31_337, 'transient'],
  ])('classes the refusal %s as %s, after one call', async (errorCode, kind) => {
    const tenant = await startTenant();
    const callbacks = await callbacksFor(tenant, tenant.putMany(1));
    tenant.reltio.server.intercept = faultOn(isCallback, {
      status: 200,
      body: [{ index: 0, errors: { errorCode } }],
    });
    expect(await (await tenant.open()).callBack(callbacks)).toMatchObject([{ failure: { kind } }]);
  });

  it('does not repeat one whose answer was lost, and says that it may have landed', async () => {
    const tenant = await startTenant();
    const callbacks = await callbacksFor(tenant, tenant.putMany(1));
    tenant.reltio.server.intercept = faultOn(isCallback, 'lose-response');
    expect(await (await tenant.open()).callBack(callbacks)).toMatchObject([{ failure: { uncertain: true } }]);
    expect(tenant.reltio.writes).toBe(1);
  });

  it('keeps each call under 4 MiB', async () => {
    const tenant = await startTenant();
    const Title = Array.from({ length: 100 }, (_, at) => `${at}`.padEnd(10_000, 'x'));
    const callbacks = await callbacksFor(tenant, tenant.putMany(5, { Title }));
    const calls = tenant.watch(isCallback);
    await (await tenant.open()).callBack(callbacks);
    expect(calls.map(({ body }) => JSON.parse(body).length).sort()).toEqual([1, 4]);
  });
});
