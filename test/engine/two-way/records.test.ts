import { expect, test } from 'vitest';
import { faultOn, isCallback, isWrite } from '../../world.ts';
import { contactEdits, startContactsBothWays } from './both-ways.ts';

const phone = (number) => ({ Phone: [{ Type: 'Work', Number: number }] });

async function withAda(edits = {}, parts = {}) {
  const world = await startContactsBothWays(edits, parts);
  world.put('ada', { Title: 'Buyer', ...phone('1') });
  await world.idle();
  world.takeWrites();
  world.later();
  const edit = (fields) => {
    world.later();
    world.salesforce.update(world.contact('ada').Id, fields);
    world.later();
  };
  return Object.assign(world, { edit });
}

async function expectQuiet(world) {
  await world.poll();
  const writes = () => world.reltio.writes + world.salesforce.log.length;
  const before = writes();
  await world.poll(12);
  await world.sweep();
  expect(writes()).toBe(before);
  expect((await world.status()).pending).toBe(0);
}

test('an edit reaches Reltio alone, an echo never does, and no copy outlives its origin', async () => {
  const world = await withAda();
  const { reltio } = world;
  // A source has one date for all of its values, so the phone comes from another than the title.
  reltio.patch('ada', { Phone: null });
  reltio.patch('ada', phone('1'), { source: 'Web' });
  await world.idle();
  world.takeWrites();
  const callbacks = reltio.writes;
  await world.poll();
  expect(reltio.writes).toBe(callbacks);

  world.edit({ Title: 'Director' });
  await world.poll();
  expect(world.golden('ada', 'Title')).toEqual(['Director']);
  expect(world.takeWrites()).toEqual([]);
  expect(await world.counts('edits')).toMatchObject({ delivered: 1, failed: 0 });

  reltio.patch('ada', { Phone: null }, { source: 'Web' });
  await world.idle();
  expect(world.golden('ada', 'Phone')).toEqual([]);
  expect(world.contact('ada')).toMatchObject({ Phone: null, Title: 'Director' });

  // The edit that was overwritten must not win again when its crosswalk gets a later date.
  reltio.patch('ada', { Title: 'Chair' });
  await world.idle();
  world.edit({ LastName: 'Lovell' });
  await world.poll();
  expect([world.golden('ada', 'Title'), world.golden('ada', 'LastName')]).toEqual([['Chair'], ['Lovell']]);
  await expectQuiet(world);
});

test('an edit is not missed although the first poll of all is killed, and the next comes an hour later', async () => {
  const world = await withAda();
  const { salesforce, pipeline } = world;
  salesforce.server.intercept = faultOn(Boolean, () => pipeline.kill('poll'));
  await expect(pipeline.invoke('poll')).rejects.toThrow('Killed');
  world.edit({ Title: 'Chief' });
  await world.poll(60);
  expect(world.golden('ada', 'Title')).toEqual(['Chief']);
});

test('an edit made just before our write is not lost, whichever field it is in', async () => {
  const world = await withAda();
  world.edit({ Title: 'Director' });
  world.reltio.patch('ada', phone('2'), { source: 'Web' });
  world.reltio.patch('ada', { LastName: 'Lovell' }, { source: 'Web' });
  await world.idle();
  expect(world.contact('ada')).toMatchObject({ Title: 'Director', LastName: 'Lovell' });
  expect(world.golden('ada', 'Title')).toEqual(['Director']);

  world.pipeline.pause('intake');
  world.reltio.patch('ada', { Title: 'Earlier' }, { source: 'Web' });
  world.edit({ Title: 'Later' });
  world.pipeline.resume('intake');
  await world.idle();
  expect([world.contact('ada').Title, world.golden('ada', 'Title')]).toEqual(['Later', ['Later']]);
  await expectQuiet(world);
});

test.each([
  [true, 'Buyer'],
  [false, 'Director'],
])('with syncBack: %s, a record whose edit loses survivorship shows %s', async (syncBack, title) => {
  const world = await withAda({ syncBack });
  world.reltio.survivorship.simple = { sourcePriority: ['ERP'] };
  world.edit({ Title: 'Director' });
  await world.poll();
  expect(await world.counts('edits')).toMatchObject({ delivered: 1 });
  expect(world.contact('ada').Title).toBe(title);
  await expectQuiet(world);
});

test('a value that a trigger reshapes is no edit, and one that keeps coming back stops the record', async () => {
  const world = await withAda();
  const { reltio, salesforce } = world;
  reltio.survivorship.simple = { sourcePriority: ['ERP'] };
  salesforce.beforeSave = (_object, { Title }) => ({ Title: Title?.toUpperCase() });
  reltio.patch('ada', { Title: 'Chair' });
  await world.idle();
  await expectQuiet(world);
  expect(world.contact('ada').Title).toBe('CHAIR');
  expect(reltio.entity('ada').attributes.Title.map(({ value }) => value)).toEqual(['Chair']);

  salesforce.beforeSave = undefined;
  for (let round = 0; round < 4; round++) {
    world.edit({ LastName: 'Again' });
    await world.poll();
  }
  expect((await world.counts()).failures).toMatchObject([{ key: 'ada', code: 'CONTESTED' }]);
});

test('a record that is created, deleted, undeleted and merged in Salesforce is so in Reltio', async () => {
  const world = await withAda();
  const { reltio, salesforce } = world;
  reltio.server.intercept = faultOn(isCallback, 'lose-response', 6);
  const id = salesforce.insert('Contact', { LastName: 'Novak', Phone: '7', Email: 'typed@example.com' });
  await world.poll();
  await world.sweep(11);
  const novak = world.ownerOf('Contact', id);
  expect(reltio.ids('Contact').sort()).toEqual(['ada', novak].sort());
  expect(world.golden(novak, 'Phone', 'Number')).toEqual(['7']);
  // The twin maps the address and the pull does not, so it stays until Reltio has had one.
  expect(world.contact(novak)).toMatchObject({ Id: id, Email: 'typed@example.com' });
  for (const Email of [[{ Email: 'novak@example.com' }], null]) {
    reltio.patch(novak, { Email });
    await world.idle();
    expect(world.contact(novak).Email).toBe(Email?.[0].Email ?? null);
  }

  const ada = world.contact('ada').Id;
  salesforce.delete(ada);
  await world.poll();
  expect([world.links('ada'), world.contacts().length]).toEqual([[], 1]);
  salesforce.undelete(ada);
  await world.poll();
  expect(world.links('ada')).toEqual([ada]);

  salesforce.merge(ada, id);
  await world.poll();
  expect([reltio.ids('Contact'), world.links('ada'), world.contacts().length]).toEqual([['ada'], [ada], 1]);
  await expectQuiet(world);

  salesforce.delete(ada);
  await world.poll();
  await expectQuiet(world);
  expect(world.contacts()).toEqual([]);
  reltio.patch('ada', { Title: 'Back' });
  await world.idle();
  expect(world.contacts()).toMatchObject([{ Title: 'Back' }]);
});

test('our own write is no edit even when its answer is lost and it lands late', async () => {
  const world = await withAda();
  const { reltio, salesforce } = world;
  salesforce.server.intercept = faultOn(isWrite, 'land-late');
  reltio.patch('ada', { Title: 'First' });
  await world.idle();
  reltio.patch('ada', { Title: 'Second' });
  await world.idle();
  world.later();
  await salesforce.server.landLateRequests();
  await world.poll();
  await world.sweep(11);
  expect([world.contact('ada').Title, world.golden('ada', 'Title')]).toEqual(['Second', ['Second']]);
  await expectQuiet(world);
});

test('what a create sent is no edit, even when its answer is lost and a person gets to the record first', async () => {
  const world = await startContactsBothWays();
  const { reltio, salesforce } = world;
  salesforce.server.intercept = faultOn(isWrite, () => {
    salesforce.server.intercept = faultOn(
      () => true,
      () => {
        world.later();
        salesforce.update(world.contact('ada').Id, { Phone: '9' });
      },
    );
    reltio.patch('ada', { Title: 'Chair' });
    return 'lose-response';
  });
  world.put('ada', { Title: 'Buyer' });
  await world.idle();
  await world.poll();
  expect([world.golden('ada', 'Title'), world.golden('ada', 'Phone', 'Number')]).toEqual([['Chair'], ['9']]);
});

test('while an edit is held or paused, nothing writes over it', async () => {
  const brake = { clearsPerHour: 0 };
  const world = await withAda({ brake });
  world.put('bob');
  await world.idle();
  const bob = world.contact('bob').Id;
  world.salesforce.update(bob, { Title: 'Clerk' });
  world.edit({ Phone: '9' });
  await world.poll();
  world.edit({ Phone: null, Title: 'Director' });
  await world.poll();
  expect(await world.counts('edits')).toMatchObject({ held: 1 });
  expect([world.golden('ada', 'Title'), world.golden('ada', 'Phone', 'Number')]).toEqual([
    ['Director'],
    ['1', '9'],
  ]);
  await world.decide(true, 'edits');
  expect(world.golden('ada', 'Phone', 'Number')).toEqual(['1']);

  // The pull reads one more field from now on, which no mirror has.
  const edits = { ...contactEdits, fields: { ...contactEdits.fields, 'Email.Email': 'Email' } };
  await world.redeploy({ syncs: { edits: { ...edits, mode: 'paused' } } });
  world.reltio.patch('ada', { Title: 'Earlier' });
  world.reltio.patch('bob', { Email: [{ Email: 'earlier@example.com' }] });
  world.edit({ Title: 'Later' });
  world.salesforce.update(bob, { Email: 'later@example.com' });
  await world.idle();
  expect((await world.counts()).waitingFor).toEqual({ EDITED: 2 });
  await world.redeploy({ syncs: { edits } });
  await world.sweep();
  expect(world.golden('bob', 'Email', 'Email')).toContain('later@example.com');
  expect([world.contact('ada').Title, world.golden('ada', 'Title')]).toEqual(['Later', ['Later']]);
  await expectQuiet(world);
});

test('an edit in one org reaches the other, and comes back from neither', async () => {
  const west = {
    type: 'salesforce',
    loginUrl: 'https://west.example.com',
    secret: 'west',
    crosswalkSource: 'West',
  };
  const syncs = {
    westContacts: {
      from: { connection: 'mdm', entityType: 'Contact' },
      to: { connection: 'west', object: 'Contact', externalId: 'Reltio_Id__c' },
      fields: { LastName: 'LastName', Title: 'Title', Phone: 'Phone.Number' },
    },
    westEdits: { ...contactEdits, from: { connection: 'west', object: 'Contact' } },
  };
  const world = await withAda({}, { connections: { west }, syncs });
  const other = world.pipeline.salesforce('west');
  world.edit({ Title: 'Director' });
  await world.poll();
  expect(other.records('Contact')).toMatchObject([{ Title: 'Director' }]);

  other.update(other.records('Contact')[0].Id, { Title: 'Buyer' });
  await world.poll();
  await world.poll();
  expect([world.contact('ada').Title, world.golden('ada', 'Title')]).toEqual(['Buyer', ['Buyer']]);
  const delivered = async (sync) => (await world.counts(sync)).delivered;
  expect([await delivered('edits'), await delivered('westEdits')]).toEqual([1, 1]);
});
