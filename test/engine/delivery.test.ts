import { expect, test } from 'vitest';
import { bareEvent, faultOn, isCallback, startWorld } from '../world.ts';

test('an entity is created, changed field by field, and deleted, with no echo write', async () => {
  const world = await startWorld();
  world.put('ada', { Title: 'Buyer' });
  await world.idle();
  expect(world.takeWrites()).toMatchObject([{ operation: 'create' }]);
  expect(world.links('ada')).toEqual([world.contact('ada').Id]);

  world.reltio.patch('ada', { Title: 'Chief' });
  await world.idle();
  expect(world.takeWrites()).toMatchObject([{ operation: 'update', fields: ['Title'] }]);

  const calls = world.salesforce.calls;
  world.pipeline.sendEvents([bareEvent('ada')]);
  await world.idle();
  // An identical hint must not vanish in the FIFO queue as a duplicate of the first.
  world.pipeline.sendEvents([bareEvent('ada')]);
  world.reltio.patch('ada', { Description: 'not mapped' });
  await world.idle();
  expect(world.salesforce.calls).toBe(calls);

  world.reltio.remove('ada');
  await world.idle();
  expect(world.contacts()).toEqual([]);
  expect(await world.counts()).toMatchObject({
    delivered: 3,
    unchanged: 2,
    filteredBy: { echo: 2, unmapped: 1 },
  });
});

test('versions that come late, twice or unnumbered leave the current state, in one record', async () => {
  const world = await startWorld();
  world.reltio.streaming.enabled = false;
  world.put('ada', { Title: 'Chief' });
  const version = (objectVersion) => bareEvent('ada', { objectVersion });
  for (const events of [[version('7'), version('7')], [version('6')], [bareEvent('ada')]]) {
    world.pipeline.sendEvents(events);
    await world.idle();
  }
  expect(world.takeWrites()).toHaveLength(1);
  expect(world.contacts()).toMatchObject([{ Title: 'Chief' }]);
  expect(await world.counts()).toMatchObject({ delivered: 1, stale: 1, unchanged: 2 });
});

test('an event that waited in the queue while its record was delivered costs no read', async () => {
  const world = await startWorld();
  const { pipeline, reltio } = world;
  reltio.streaming.enabled = false;
  world.put('ada');
  const hint = (at) =>
    JSON.stringify({ v: 1, id: `m${at}`, hops: 1, hints: [{ sync: 'contacts', key: 'ada', inputs: 1, at }] });
  const deliver = async (at) => {
    await world.stack().queues.send(pipeline.resources.workQueues.crm.url, [{ body: hint(at), group: '0' }]);
    await world.idle();
  };
  await deliver(pipeline.clock.now());
  const calls = reltio.calls;
  await deliver(pipeline.clock.now() - 60_000);
  expect(reltio.calls).toBe(calls);
  await deliver(pipeline.clock.now());
  expect(reltio.calls).toBe(calls + 1);
});

test('10,000 records with 100 invalid give 9,900 stored and 100 failed, each naming its field', async () => {
  const world = await startWorld();
  const faults = [
    ['Email', { Email: { Email: 'not an address' } }],
    ['Title', { Title: 'x'.repeat(129) }],
    ['LastName', { LastName: null }],
    // Only Salesforce knows of this rule.
    ['Title', { Title: 'Forbidden' }],
  ];
  const faultOf = (index) => (index % 100 === 7 ? faults[Math.floor(index / 100) % 4] : []);
  const refusal = {
    statusCode: 'FIELD_CUSTOM_VALIDATION_EXCEPTION',
    message: 'No such title',
    fields: ['Title'],
  };
  world.salesforce.trigger = ({ records }) =>
    records.map(({ Title }) => (Title === 'Forbidden' ? refusal : undefined));
  world.reltio.streaming.typeFilter = ['ENTITY_CREATED'];
  await world.putMany(10_000, (index) => faultOf(index)[1]);

  expect(world.contacts()).toHaveLength(9900);
  const { failures, ...counts } = await world.counts();
  expect(counts).toMatchObject({ delivered: 9900, failed: 100, waiting: 0 });
  expect(failures).toHaveLength(100);
  for (const { key, field, message } of failures) {
    expect(field).toBe(faultOf(Number(key.slice(1)))[0]);
    expect(message).toContain(field);
  }
  expect(world.pipeline.logs.map(({ text }) => text).join()).not.toMatch(/not an address|Forbidden|xxxx/);
});

test('a failure is closed by the change that mends it', async () => {
  const world = await startWorld();
  for (const Email of ['wrong', 'wrong again']) {
    world.put('ada', { Email: { Email } });
    await world.idle();
    expect(await world.counts()).toMatchObject({ failed: 1, failures: [{ key: 'ada', field: 'Email' }] });
  }
  world.put('ada', { Email: { Email: 'ada@example.com' } });
  await world.idle();
  expect(await world.counts()).toMatchObject({
    failed: 0,
    failures: [],
    delivered: 1,
    stale: 1,
    unchanged: 1,
  });
});

test('a callback that fails is retried from a fresh read, without a second write to Salesforce', async () => {
  const world = await startWorld({ mdm: { maxRetries: 0 } });
  world.reltio.server.intercept = faultOn(isCallback, { status: 503 }, 2);
  await world.putMany(1);
  expect(world.takeWrites()).toHaveLength(1);
  expect(world.links('c0')).toEqual([world.contact('c0').Id]);
  expect(await world.counts()).toMatchObject({ delivered: 1, waiting: 0 });
});

test.each([
  ['keep', [{ Title: 'Buyer' }]],
  ['delete', []],
  [{ set: { Title: 'Former' } }, [{ Title: 'Former' }]],
])('the policy %j applies to a delete and to a filter exit, and a return undoes it', async (policy, left) => {
  const world = await startWorld({ sync: { onDelete: policy, onFilterExit: policy } });
  world.put('never', { Status: 'Inactive' });
  await world.putMany(1, () => ({ Title: 'Buyer' }));
  world.reltio.patch('c0', { Status: 'Inactive' });
  await world.idle();
  expect(world.contacts()).toMatchObject(left);

  world.reltio.patch('c0', { Status: 'Active' });
  await world.idle();
  expect(world.contacts()).toMatchObject([{ Title: 'Buyer' }]);
  expect(world.links('c0')).toEqual([world.contact('c0').Id]);

  world.reltio.remove('c0');
  await world.idle();
  expect(world.contacts()).toMatchObject(left);
});

test('a removal event for an entity that still exists deletes nothing', async () => {
  const world = await startWorld();
  await world.putMany(1);
  world.pipeline.sendEvents([bareEvent('c0', {}, 'ENTITY_REMOVED')]);
  await world.idle();
  expect(world.contacts()).toHaveLength(1);
});
