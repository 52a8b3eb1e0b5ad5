import { describe, expect, it } from 'vitest';
import { startTenant, titled } from './tenant.ts';

async function startListing(switches = {}, parts = {}) {
  const tenant = await startTenant({ switches, ...parts });
  const { catalog, reltio } = tenant;
  const source = catalog.connectSource('mdm', async () => JSON.stringify(reltio.secret));
  async function list({ sync = 'contacts', ...request } = {}, most = 99) {
    const pages = [];
    for await (const page of source.list({ sync: catalog.syncs.get(sync), ...request }, Date.now() + 60_000))
      if (pages.push(page) === most) break;
    return pages;
  }
  return { ...tenant, list };
}

const keysOf = (pages) => pages.flatMap(({ records }) => records.map(({ key }) => key));

describe('listing a tenant', () => {
  it.each(
    titled([
      {},
      { scanMaximum: 100, scanEnd: 'empty', entityUriKey: 'URI' },
      { scanMaximum: 70, scanExcess: 'cut', scanCursor: 'moves-on' },
    ]),
  )('gives each key once, ended ones too, over several runs (%s)', async (_, switches) => {
    const { list, putMany, reltio } = await startListing(switches);
    const ids = putMany(250);
    reltio.setEndDate('c7', 1000);
    const first = await list({}, 1);
    const rest = await list({ cursor: first[0].cursor });
    expect(keysOf([...first, ...rest])).toEqual(ids);
    expect(rest.at(-1).cursor).toBeUndefined();
  });

  it.each([
    ['repeats', 200],
    ['moves-on', 0],
  ])('misses nothing when a page was lost and a cursor %s', async (scanCursor, from) => {
    const { list, putMany } = await startListing({ scanMaximum: 100, scanCursor });
    const ids = putMany(350);
    const [, { cursor }] = await list({}, 3);
    const pages = await list({ cursor, isInterrupted: true });
    expect(keysOf(pages)).toEqual(ids.slice(from));
    expect(pages[0].isRestart).toBe(from === 0);
  });

  it('narrows the list by a filter, and blames one that Reltio refuses', async () => {
    const { list, putMany } = await startListing();
    putMany(3);
    const where = "equals(attributes.LastName,'c0') or equals(attributes.LastName,'c2')";
    expect(keysOf(await list({ where }))).toEqual(['c0', 'c2']);
    await expect(list({ where: 'equals(' })).rejects.toMatchObject({ failure: { kind: 'permanent' } });
  });
});
