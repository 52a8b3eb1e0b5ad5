import { describe, expect, it } from 'vitest';
import { NEW_RECORD } from '../../../shared/engine/source.ts';
import { startTenant, titled } from './tenant.ts';

const from = { connection: 'mdm', relationType: 'Knows' };
const syncs = (fields = { Tier__c: 'Tier', Uri__c: 'meta.uri' }) => ({
  junctions: {
    from,
    to: { connection: 'crm', object: 'Knows__c', externalId: 'Reltio_Id__c' },
    start: { sync: 'contacts', field: 'From__c' },
    end: { sync: 'contacts', field: 'To__c' },
    fields,
  },
  lookups: {
    from,
    to: { connection: 'crm', object: 'Contact' },
    start: { sync: 'contacts', field: 'Friend__c' },
    end: { sync: 'contacts' },
  },
});

async function startRelations(parts = {}) {
  const tenant = await startTenant({ syncs: syncs(), ...parts });
  const relate = (id, more) =>
    tenant.reltio.relate({
      id,
      type: 'Knows',
      start: 'c0',
      end: 'c1',
      attributes: { Tier: 'Gold' },
      ...more,
    });
  const look = async (key = 'r', sync = 'junctions') => (await tenant.read([key], sync))[0];
  tenant.putMany(3);
  relate('r');
  const link = async () => tenant.callBack('junctions', await look(), { ids: [NEW_RECORD] }, 'j');
  /** Posts r's crosswalk on another relation, which merges the two. */
  const mergeIn = (id) => relate(relate(id), { crosswalks: [{ type: 'ERP', value: 'ERP-r' }] });
  return { ...tenant, relate, look, link, mergeIn };
}

describe('a relation', () => {
  it('has its attributes, and the winners at its ends', async () => {
    const { reltio, look, map } = await startRelations();
    reltio.merge('c2', 'c1');
    const found = await look();
    expect(map(found, 'junctions')).toEqual({ Tier__c: 'Gold', Uri__c: 'relations/r' });
    expect(found.relation).toEqual({ start: 'c0', end: 'c2', createdAt: reltio.relation('r').createdTime });
  });

  it('ends at its end date, or when only its link is left', async () => {
    const { reltio, relate, look, link } = await startRelations();
    relate('past', { endDate: 1_600_000_000_000 });
    relate('future', { endDate: 9_000_000_000_000 });
    expect(await look('past')).toMatchObject({ ended: true });
    expect(await look('future')).toMatchObject({ ended: false, endsAt: 9_000_000_000_000 });
    await link();
    await fetch(`${reltio.url}/${reltio.relation('r').crosswalks[0].uri}/deleteDate`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ value: '2020-01-01T00:00:00.000Z' }),
    });
    expect([await look(), await look('r', 'lookups')]).toMatchObject([{ ended: true }, { ended: true }]);
  });

  it("is gone by Reltio's word alone, and names the winner of its merge", async () => {
    const { reltio, look, mergeIn } = await startRelations();
    mergeIn('s');
    expect([await look('s'), await look('never')]).toEqual([
      { status: 'merged', into: 'r' },
      { status: 'gone' },
    ]);
    reltio.server.intercept = () => ({ status: 404, body: 'No route' });
    expect(await look()).toMatchObject({ failure: { kind: 'blocked' } });
  });

  it('is not asked for again and again during an outage', async () => {
    const { reltio, open, read } = await startRelations({ mdm: { maxRetries: 0 } });
    await open('junctions');
    let calls = 0;
    reltio.server.intercept = () => ++calls && { status: 503, body: '' };
    const results = await read(
      Array.from({ length: 200 }, (_, at) => `r${at}`),
      'junctions',
    );
    expect([calls, new Set(results.map(({ failure }) => failure.kind))]).toEqual([16, new Set(['outage'])]);
  });

  it('has its names checked against the model', async () => {
    const { open } = await startRelations({ syncs: syncs({ Tier__c: 'Teir' }), modelOf: { syncs: syncs() } });
    await expect(open('junctions')).rejects.toThrow(/Teir.*Tier/);
  });

  it('can be previewed, alone or in an event', async () => {
    const { reltio, preview, events } = await startRelations();
    const { lines } = preview('junctions', [reltio.relation('r'), events.at(-1).body, reltio.entity('c0')]);
    const mapped = ['r', { Tier__c: 'Gold' }];
    expect(lines).toMatchObject([mapped, mapped, ['c0', expect.stringMatching(/^other-type/)]]);
  });
});

describe("a junction's link", () => {
  it('is added once, holds nothing, and can be ended and revived', async () => {
    const { reltio, look, link, callBack, open } = await startRelations();
    await link();
    await callBack('junctions', await look(), { ids: ['j'] });
    expect(reltio.writes).toBe(1);
    expect(reltio.relation('r').crosswalks[1]).toMatchObject({
      sourceTable: 'Knows__c',
      value: 'j',
      attributes: [],
    });
    const reader = await open('junctions');
    expect(await reader.ownerOf('j')).toBe('r');
    await callBack('junctions', await look(), { retired: ['j'] });
    expect([await look(), await reader.ownerOf('j')]).toMatchObject([{ ids: [], retired: ['j'] }, undefined]);
    await link();
    expect(await look()).toMatchObject({ ids: ['j'] });
  });

  it('does not recreate a deleted relation', async () => {
    const { reltio, look, callBack } = await startRelations();
    const found = await look();
    reltio.unrelate('r');
    expect(await callBack('junctions', found, { ids: ['j'] })).toMatchObject({ kind: 'transient' });
    expect(reltio.relationIds('Knows')).toEqual([]);
  });

  it("is not a lookup's", async () => {
    const { look, link } = await startRelations();
    await link();
    const found = await look('r', 'lookups');
    expect([found.ids, found.callback({ ids: ['x'], retired: ['j'], sent: true }).items]).toEqual([[], []]);
  });
});

describe('relation events', () => {
  it.each(
    titled([
      {},
      { payloadType: 'SNAPSHOT' },
      { payloadType: 'DELTAS', format: 'JSON_ZIP_BASE64' },
      { skipPayload: true },
      { maxMessageBytes: 100 },
    ]),
  )('reach the syncs of the relation, and no others: %s', async (_, streaming) => {
    const { reltio, route, mergeIn } = await startRelations({ streaming });
    const hints = () =>
      new Set(route().map(({ sync, key, erased }) => `${sync} ${key}${erased ? ' erased' : ''}`));
    const both = (...keys) => keys.flatMap((key) => [`junctions ${key}`, `lookups ${key}`]);
    expect(hints()).toEqual(new Set(['contacts c0', 'contacts c1', 'contacts c2', ...both('r')]));
    mergeIn('s');
    expect(hints()).toEqual(new Set(both('r', 's')));
    reltio.eraseRelation('r');
    expect(hints()).toEqual(new Set(both('r erased')));
  });

  it.each([
    ['SNAPSHOT', ['j']],
    ['DELTAS', []],
  ])('carry the ends and links of a removal in %s', async (payloadType, ids) => {
    const { reltio, route, link } = await startRelations({ streaming: { payloadType } });
    await link();
    reltio.unrelate('r');
    const removal = { gone: true, ends: { start: 'c0', end: 'c1' } };
    expect(route().slice(-2)).toMatchObject([
      { ...removal, ids },
      { ...removal, ids: [] },
    ]);
  });

  it("are dropped for the junction's own link, and not for an end date by the same user", async () => {
    const { reltio, route, link } = await startRelations();
    await link();
    expect(route().at(-2)).toEqual({ sync: 'junctions', dropped: 'echo' });
    reltio.patchRelation('r', {}, { endDate: 9_000_000_000_000, user: 'goldline.sync' });
    expect(route()[0]).toMatchObject({ sync: 'junctions', key: 'r' });
  });
});
