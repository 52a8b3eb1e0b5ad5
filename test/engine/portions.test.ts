import { expect, test } from 'vitest';
import { inPortions } from '../../shared/engine/turn/portions.ts';
import { read } from '../../shared/engine/turn/read.ts';
import { startWorld } from '../world.ts';

const keys = (count, prefix = 'k') => Array.from({ length: count }, (_, index) => prefix + index);

async function portionsOf(tasks, reader = {}, onPrepare = () => undefined, lanes = 1) {
  const syncs = new Map(['a', 'b'].map((name) => [name, { name, family: 'one', pulls: [] }]));
  const setting = {
    lanes,
    catalog: { syncs },
    controls: { isPaused: () => false },
    openPassage: async () => ({ reader }),
  };
  const portions = [];
  await inPortions(setting, tasks, async (sync, own, joint) => {
    portions.push([sync, own.length, joint !== undefined]);
    await new Promise(setImmediate);
    onPrepare(portions.length);
  });
  return portions;
}

test('a reader is given few keys until it has seen its records, and then as many as fit in memory', async () => {
  let most = 40;
  const tasks = keys(400).map((key) => ({ sync: 'a', key }));
  const portions = await portionsOf(tasks, { mostInMemory: () => most }, () => {
    most = 120;
  });
  expect(portions.map(([, size]) => size)).toEqual([40, 120, 120, 120]);
});

test.each([
  [1, 3],
  [2, 6],
  [8, 6],
])('a worker with %i groups reads %i portions at once', async (groups, portions) => {
  const begun = [];
  const tasks = keys(4000).map((key) => ({ sync: 'a', key }));
  await portionsOf(tasks, {}, (count) => begun.push(count), groups);
  expect(begun[0]).toBe(portions);
});

test('syncs of one source that have different keys each get full portions', async () => {
  const tasks = keys(800).map((key, at) => ({ sync: 'ab'[at % 2], key }));
  expect(await portionsOf(tasks)).toEqual([
    ['a', 400, false],
    ['b', 400, false],
  ]);
});

test('a sync that comes late to a shared record gets the memos from before it was read', async () => {
  const memos = { a: 'orphan', b: '' };
  const ledger = { read: async (sync) => new Map([['k', { memo: memos[sync] }]]) };
  const reader = { read: async (requests) => requests };
  const joint = { since: 1 };
  const readAs = (name, sibling) => {
    const passage = { sync: { name, siblings: [sibling] }, reader, books: { ledger } };
    return read(passage, [{ key: 'k', entry: { memo: memos[name] } }], joint);
  };
  await readAs('a', 'b');
  memos.a = '';
  const [[{ entry }, request]] = await readAs('b', 'a');
  expect([request.siblingMemo, entry.readAt]).toEqual(['orphan', 1]);
});

test('an entity is read and called back once for all of its syncs, and each ledger entry at most twice', async () => {
  const objects = keys(4, 'Copy');
  const copyTo = (object) => ({
    from: { connection: 'mdm', entityType: 'Contact' },
    to: { connection: 'crm', object: `${object}__c`, externalId: 'Reltio_Id__c' },
    fields: { Name: 'LastName' },
  });
  const syncs = Object.fromEntries(objects.map((object) => [object.toLowerCase(), copyTo(object)]));
  const { reltio, pipeline, salesforce, put, stack, idle } = await startWorld({ crm: { shards: 1 }, syncs });
  reltio.streaming.enabled = false;
  put('c0');
  const seen = { entityReads: 0, callbacks: 0, entries: 0 };
  reltio.server.intercept = ({ url }) => {
    if (url.pathname.endsWith('/_byUris')) seen.entityReads++;
    if (url.pathname.endsWith('/entities')) seen.callbacks++;
  };
  pipeline.intercept = ({ action, input }, proceed) => {
    if (action === 'BatchGetItem') seen.entries += JSON.stringify(input).split('record#c0').length - 1;
    return proceed();
  };
  const hints = ['contacts', ...Object.keys(syncs)].map((sync) => ({ sync, key: 'c0', inputs: 1 }));
  await stack().dispatcher.send(hints, { hops: 1 });
  await idle();
  for (const object of objects) expect(salesforce.records(`${object}__c`)).toMatchObject([{ Name: 'c0' }]);
  expect(seen).toEqual({ entityReads: 1, callbacks: 1, entries: 9 });
});
