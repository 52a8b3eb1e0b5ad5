import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCampaign, timeout } from '../../engine/campaign.ts';
import { startWorld } from '../../world.ts';
import { LONG, MEMBER } from '../data360/source/lake.ts';

const IDS = ['ab', 'aB', 'Ab', 'cd'];

// Few values, so that a record often returns to one that it had, and two people often share a nickname.
const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ Title: fc.constantFrom('Buyer', 'Chief', null) }) },
  { weight: 3, arbitrary: fc.record({ Nickname: fc.constantFrom('x', 'y', 'z') }) },
  { weight: 2, arbitrary: fc.record({ Status: fc.constantFrom('Active', 'Inactive') }) },
  { weight: 1, arbitrary: fc.constant('remove') },
);
const history = fc.array(fc.tuple(fc.constantFrom(...IDS), change), { minLength: 20, maxLength: 30 });

const PARTS = {
  connections: {
    db: { type: 'postgres', url: 'postgres://db.example.com/crm', secret: 'db', shards: 2, maxRetries: 20 },
    lake: { type: 'data360', loginUrl: 'https://crm.example.com', secret: 'lake' },
  },
  sync: {
    to: { connection: 'db', table: 'contacts', key: 'id' },
    onFilterExit: 'delete',
    fields: { id: 'meta.id', title: 'Title', nickname: 'Nickname' },
  },
  syncs: {
    // Its rows move when their key changes, and can belong to two people.
    nicknames: {
      from: { connection: 'mdm', entityType: 'Contact' },
      to: { connection: 'db', table: 'nicknames', key: ['run', 'nickname'] },
      fields: { run: 'LastName', nickname: 'Nickname', title: 'Title' },
    },
    members: {
      from: { connection: 'lake', object: 'Member', everyMinutes: 1 },
      to: { connection: 'db', schema: 'lake', table: 'members', key: 'id' },
      fields: { id: 'Id__c', name: 'Name__c', points: 'Points__c' },
    },
  },
};

function player({ put, reltio }, database, prefix, steps) {
  const entities = new Map();
  const removed = new Set();
  const left = [...steps];

  function apply(id, step) {
    if (removed.has(id)) return;
    if (step !== 'remove') {
      entities.set(id, { LastName: prefix, Title: 'Buyer', Nickname: 'x', ...entities.get(id), ...step });
      put(id, entities.get(id));
    } else if (entities.delete(id)) {
      reltio.remove(id);
      removed.add(id);
    }
  }

  async function check() {
    const active = [...entities].filter(([, { Status }]) => Status !== 'Inactive');
    const contacts = await database.sql(`SELECT * FROM contacts WHERE id LIKE '${prefix}%'`);
    const expected = active.map(([id, { Title, Nickname }]) => ({ id, title: Title, nickname: Nickname }));
    expect(new Set(contacts)).toEqual(new Set(expected));

    const sharers = Map.groupBy(entities.values(), ({ Nickname }) => Nickname);
    const rows = await database.sql(`SELECT * FROM nicknames WHERE run = '${prefix}' ORDER BY nickname`);
    expect(rows.map(({ nickname }) => nickname)).toEqual([...sharers.keys()].sort());
    for (const { nickname, title } of rows)
      expect(sharers.get(nickname).map(({ Title }) => Title)).toContain(title);
  }

  return {
    isOver: () => left.length === 0,
    /** Takes the next step, on an entity that `text` names if there is one: that is where races are. */
    step(text = '') {
      const [name, step] = left.shift() ?? [];
      if (step) apply([...entities.keys()].find((id) => text.includes(`"${id}"`)) ?? prefix + name, step);
    },
    check,
  };
}

async function replicateMembers({ pipeline, counts }, database) {
  const lake = pipeline.simulator('data360');
  lake.addObject(MEMBER);
  lake.put('Member__dlm', [
    { Id__c: '007', Name__c: 'Ada', Points__c: LONG },
    { Id__c: 'bad', Name__c: 'a\0b' },
    { Id__c: 'c', Name__c: 'Cy', Points__c: 1 },
  ]);
  async function poll() {
    pipeline.clock.advance(60_000);
    await pipeline.invoke('poll');
    await pipeline.idle();
    return database.sql('SELECT *, xmin::text AS version FROM lake.members ORDER BY id');
  }
  const [first, second] = await poll();
  expect([first, second]).toMatchObject([{ id: '007', name: 'Ada', points: LONG }, { id: 'c' }]);
  expect(await counts('members')).toMatchObject({ delivered: 2, failures: [{ key: 'bad', field: 'name' }] });

  lake.put('Member__dlm', [{ Id__c: 'bad' }, { Id__c: 'c', Points__c: 1 }]);
  expect(await poll()).toMatchObject([first, { id: 'bad' }, { id: 'c', name: null, points: '1' }]);
  expect(await counts('members')).toMatchObject({ delivered: 4, unchanged: 1, failed: 0 });
}

test('PostgreSQL gets only what changed in Data 360, and equals Reltio after any history and faults', {
  timeout,
}, async () => {
  const world = await startWorld(PARTS);
  const database = world.pipeline.simulator('postgres');
  await replicateMembers(world, database);

  const isSave = ({ url, body }) => !url && /(UPDATE|INSERT INTO|DELETE FROM) "|COMMIT\0/.test(String(body));
  const target = { server: database.server, isSave, written: () => database.calls };
  const startPlayer = (prefix, steps) => player(world, database, prefix, steps);
  await runCampaign({ ...world, target }, history, startPlayer, 1);
});
