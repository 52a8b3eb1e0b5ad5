import { expect, it } from 'vitest';
import { connectSource } from './org.ts';

it('lists each id once, from a cursor too, however the org cuts its pages', async () => {
  const { org, source, syncs } = await connectSource();
  org.switches.queryPageSize = 2;
  const ids = ['a', 'b', 'c', 'd', 'e'].map((LastName) => org.insert('Contact', { LastName }));
  org.delete(ids.pop());
  const list = (cursor) =>
    Array.fromAsync(source.list({ sync: syncs.contacts, cursor }, Date.now() + 60_000));
  const keysOf = (pages) => pages.flatMap(({ records }) => records.map(({ key }) => key));
  const pages = await list();
  expect([keysOf(pages), pages.at(-1).cursor]).toEqual([ids, undefined]);
  expect(keysOf(await list(pages[0].cursor))).toEqual(ids.slice(2));
});
