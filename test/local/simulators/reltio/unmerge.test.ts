import { describe, expect, it } from 'vitest';
import { contact, crosswalk, startTenant } from './tenant.ts';

async function startWith(...ids) {
  const tenant = await startTenant();
  for (const id of ids) tenant.put(id, { LastName: id });
  return {
    ...tenant,
    link: (id, ...crosswalks) =>
      tenant.post('?options=preserveURIs', { ...contact({}, ...crosswalks), uri: `entities/${id}` }),
    held: (id) => tenant.reltio.entity(id).crosswalks.map(({ value }) => value),
  };
}

describe('an unmerge', () => {
  it('gives the loser its id back, with the values that its crosswalk has now', async () => {
    const { reltio, ov, messages } = await startWith('a', 'b');
    reltio.merge('a', 'b');
    reltio.patch('b', { LastName: 'Eze' });
    reltio.switches.splitUrisOrder = 'detached-first';
    messages.length = 0;
    reltio.unmerge('b');
    expect([ov('a', 'LastName'), ov('b', 'LastName')]).toEqual([['a'], ['Eze']]);
    const split = { type: 'ENTITIES_SPLITTED', uris: ['entities/b', 'entities/a'] };
    expect(
      messages.map(({ body, attributes }) => [JSON.parse(body), attributes.objectVersion]),
    ).toMatchObject([
      [{ ...split, object: { uri: 'entities/a' } }, '4'],
      [{ ...split, object: { uri: 'entities/b' } }, '3'],
    ]);
    expect(() => reltio.unmerge('b')).toThrow('has lost no merge');
  });

  it.each([
    ['leaves', ['ERP-a', 'after'], ['ERP-b', 'before', 'anchored']],
    ['stays', ['ERP-a', 'before', 'after'], ['ERP-b', 'anchored']],
  ])('moves crosswalks with their contributor, when an added one %s', async (fate, ofWinner, ofLoser) => {
    const { reltio, link, held } = await startWith('a', 'b');
    reltio.switches.addedCrosswalkOnUnmerge = fate;
    await link('b', crosswalk('Shop', 'before'));
    reltio.merge('a', 'b');
    await link('b', crosswalk('Shop', 'after'));
    const anchor = crosswalk('ERP', 'ERP-b', { dataProvider: false, contributorProvider: true });
    await link('a', crosswalk('Shop', 'anchored'), anchor);
    reltio.unmerge('b');
    expect([held('a'), held('b')]).toEqual([ofWinner, ofLoser]);
  });

  it.each([
    ['_treeUnmerge?contributorURI=entities/b', 'entities/b', ['ERP-b', 'ERP-a']],
    ['_unmerge?contributorURI=entities/b', 'entities/c', ['ERP-c', 'ERP-a']],
    ['_unmergeAllContributors', 'entities/a', ['ERP-a']],
  ])('by %s leaves the start of a chain in %s', async (path, uri, crosswalks) => {
    const { reltio, call, held } = await startWith('a', 'b', 'c');
    reltio.merge('b', 'a');
    reltio.merge('c', 'b');
    await call('POST', `/entities/c/${path}`);
    expect([reltio.entity('a').uri, held('a')]).toEqual([uri, crosswalks]);
  });

  it.each([
    ['merges', ['a']],
    ['refused', ['a', 'b']],
  ])("is undone or not by a write with the other's crosswalk: %s", async (outcome, ids) => {
    const { reltio, link } = await startWith('a', 'b');
    reltio.switches.writeWithForeignCrosswalk = outcome;
    reltio.merge('a', 'b');
    reltio.unmerge('b');
    const [{ successful }] = await link('a', crosswalk('ERP', 'ERP-b'));
    expect([successful, reltio.ids('Contact')]).toEqual([outcome === 'merges', ids]);
  });
});
