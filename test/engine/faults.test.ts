import { expect, test } from 'vitest';
import { BrokenConnection } from '../../local/aws/call.ts';
import { groupOf } from '../../shared/engine/stack/hint.ts';
import { faultOn, isWrite, startWorld } from '../world.ts';

const LOCKED = { statusCode: 'UNABLE_TO_LOCK_ROW', message: 'unable to obtain exclusive access', fields: [] };
const isRead = ({ url }) => url.pathname.endsWith('/_byUris');

test('a record that keeps failing leaves the line, uses its tries with no chain of 16, and is dead-lettered', async () => {
  const world = await startWorld({ crm: { shards: 1, maxRetries: 12, delayBetweenRetries: 1 } });
  let tries = 0;
  world.salesforce.trigger = ({ records }) =>
    records.map(({ LastName }) => (LastName === 'c0' && ++tries ? LOCKED : undefined));
  await world.putMany(3);
  expect(world.contacts()).toHaveLength(2);
  while ((await world.status()).pending > 0) await world.sweep();

  expect(tries).toBe(13);
  expect(await world.counts()).toMatchObject({
    failed: 1,
    failures: [{ key: 'c0', code: 'UNABLE_TO_LOCK_ROW' }],
  });
  expect(world.pipeline.errors).toEqual([]);
});

test('a long outage uses no tries and few calls, and the work resumes by itself', async () => {
  const world = await startWorld({ crm: { maxRetries: 0 } });
  let requests = 0;
  world.salesforce.server.intercept = () => ++requests && { status: 503, body: '<html>Down</html>' };
  await world.putMany(50);
  await world.sweep(5);
  requests = 0;
  for (let hour = 0; hour < 3; hour++) await world.sweep(8 * 60);
  expect(requests).toBeLessThanOrEqual(3 * 4);
  expect(await world.counts()).toMatchObject({ waiting: 50, failed: 0, problem: { code: 'UNAVAILABLE' } });

  world.salesforce.server.intercept = undefined;
  await world.sweep();
  await world.sweep();
  expect(await world.counts()).toMatchObject({ delivered: 50, waiting: 0, problem: undefined });
});

test('a missing secret parks the work, by name, until it is there', async () => {
  const world = await startWorld();
  world.pipeline.deleteSecret('goldline/reltio');
  await world.putMany(1);
  expect((await world.counts()).problem.message).toContain('goldline/reltio');
  world.pipeline.setSecret('goldline/reltio', world.reltio.secret);
  await world.sweep();
  expect(world.contacts()).toHaveLength(1);
});

test('throttling that uses up every receive count gives up no message', async () => {
  const world = await startWorld();
  const { pipeline } = world;
  const deadLetters = ({ deadLetterUrl }) => pipeline.queue(deadLetterUrl).size;
  pipeline.throttle('intake', 5);
  pipeline.throttle('deliver', 8);
  await world.putMany(1);
  expect(deadLetters(pipeline.resources.eventQueues.mdm)).toBe(1);
  await world.sweep();
  expect(deadLetters(pipeline.resources.workQueues.crm)).toBe(1);
  expect((await world.status()).pending).toBe(1);
  await world.sweep();
  expect(await world.counts()).toMatchObject({ delivered: 1, failed: 0 });
  expect(pipeline.logs.filter(({ text }) => text.includes('"deadLettered":1'))).toHaveLength(2);
});

test('a record that kills its worker is narrowed down and fails alone', async () => {
  const world = await startWorld({ crm: { shards: 1 } });
  world.reltio.server.intercept = async (request) => {
    if (isRead(request) && String(request.body).includes('entities/c7"'))
      await world.pipeline.kill('deliver');
  };
  await world.putMany(25);
  while ((await world.status()).pending > 0) await world.sweep();
  expect(world.contacts()).toHaveLength(24);
  expect(await world.counts()).toMatchObject({
    delivered: 24,
    failed: 1,
    failures: [{ key: 'c7', code: 'KILLS_WORKER' }],
  });
});

test('while one group is stuck, the others flow', async () => {
  const world = await startWorld();
  const other = ['a', 'b', 'c', 'd'].find((id) => groupOf(id, 4) !== groupOf('stuck', 4));
  const { promise: released, resolve: release } = Promise.withResolvers();
  world.salesforce.server.intercept = faultOn(isWrite, () => {
    world.put(other);
    return released;
  });
  world.put('stuck');
  await expect.poll(() => world.contacts(), { timeout: 20_000 }).toMatchObject([{ LastName: other }]);
  release(undefined);
  await world.idle();
  expect(world.contacts()).toHaveLength(2);
});

test.each(['before', 'after'])(
  'a worker that dies just %s its receipt counts each input once',
  async (when) => {
    const world = await startWorld({ crm: { shards: 1 } });
    let isArmed = true;
    world.pipeline.intercept = async ({ action, input }, proceed) => {
      if (!isArmed || action !== 'PutItem' || input.Item.pk.S !== 'tally') return proceed();
      isArmed = false;
      if (when === 'after') await proceed();
      await world.pipeline.kill('deliver');
      throw new BrokenConnection();
    };
    await world.putMany(3, (index) => ({ Email: { Email: index === 0 ? 'wrong' : 'a@example.com' } }));
    expect(isArmed).toBe(false);
    expect(await world.counts()).toMatchObject({ delivered: 2, failed: 1, unchanged: 0, waiting: 0 });
  },
);

test('a crash and then a change of shards count each input once, whichever group comes to the key first', async () => {
  const world = await startWorld({ crm: { shards: 1 } });
  const { pipeline } = world;
  const moving = ['a', 'b', 'c', 'd'].find((id) => groupOf(id, 2) === '1');
  pipeline.intercept = async ({ action, input }, proceed) => {
    if (action !== 'PutItem' || input.Item.pk.S !== 'tally') return proceed();
    pipeline.intercept = undefined;
    pipeline.pause('deliver');
    await pipeline.kill('deliver');
    throw new BrokenConnection();
  };
  world.put(moving, { Email: { Email: 'wrong' } });
  await world.idle();
  await world.redeploy({ crm: { shards: 2 } });
  world.put(moving, { Email: { Email: 'right@example.com' } });
  await world.idle();
  pipeline.resume('deliver');
  await world.idle();
  await world.sweep(3);
  expect(await world.counts()).toMatchObject({ delivered: 2, failed: 0, waiting: 0, stale: 0, unchanged: 0 });
});

test('a conditional write whose answer is lost does not pass for a conflict', async () => {
  const world = await startWorld({ crm: { shards: 1 } });
  let isArmed = true;
  world.pipeline.intercept = async ({ action, input }, proceed) => {
    const answer = await proceed();
    if (!isArmed || action !== 'PutItem' || input.Item.pk.S !== 'tally') return answer;
    isArmed = false;
    throw new BrokenConnection();
  };
  await world.putMany(1);
  expect([isArmed, world.pipeline.errors]).toEqual([false, []]);
});

test('the part of a batch that SQS or DynamoDB hands back is sent again', async () => {
  const world = await startWorld();
  const refused = new Set();
  world.pipeline.intercept = async ({ action, input }, proceed) => {
    if (action === 'SendMessageBatch' && input.Entries.length > 1) {
      const [first, ...Entries] = input.Entries;
      refused.add(action);
      return {
        ...(await proceed({ ...input, Entries })),
        Failed: [{ Id: first.Id, SenderFault: false, Code: 'InternalError' }],
      };
    }
    if (!['BatchWriteItem', 'BatchGetItem'].includes(action) || refused.has(action)) return proceed();
    refused.add(action);
    return { Responses: {}, UnprocessedItems: input.RequestItems, UnprocessedKeys: input.RequestItems };
  };
  const ids = await world.putMany(30);
  expect(refused.size).toBe(3);
  expect(await world.counts()).toMatchObject({ delivered: 30 });
  for (const id of ids) expect((await world.entry(id)).ids).toEqual([world.contact(id).Id]);
});

test('messages that each fit, but not together, are sent in several batches', async () => {
  const { pipeline, stack } = await startWorld();
  const { deadLetterUrl } = pipeline.resources.retryQueue;
  await stack().queues.send(deadLetterUrl, Array(5).fill({ body: 'é'.repeat(300_000) }));
  expect(pipeline.queue(deadLetterUrl).size).toBe(5);
});

test('a warm worker carries nothing of one batch into the next', async () => {
  const world = await startWorld({ crm: { shards: 1 } });
  world.put('first', { Email: { Email: 'wrong' } });
  world.put('second');
  await world.idle();
  world.takeWrites();
  world.put('third');
  await world.idle();
  expect(world.takeWrites()).toMatchObject([{ id: world.contact('third').Id }]);
  expect(await world.counts()).toMatchObject({ delivered: 2, failed: 1, unchanged: 0 });
});

test('a worker that is short of time starts no call, and the work goes round', async () => {
  const shorten = (template) => {
    for (const { Properties } of Object.values(template.Resources))
      if (Properties?.Timeout === 120) Properties.Timeout = 67;
  };
  const world = await startWorld({}, { adjust: shorten });
  world.reltio.server.intercept = faultOn(isRead, () => new Promise((resolve) => setTimeout(resolve, 2100)));
  await world.putMany(1);
  expect((await world.entry('c0')).history.map(([, story]) => story)).toEqual([
    'waiting:OUT_OF_TIME',
    'delivered',
  ]);
});

test('a work message that cannot be read is dead-lettered, and its group flows on', async () => {
  const world = await startWorld({ crm: { shards: 1 } });
  await world
    .stack()
    .queues.send(world.pipeline.resources.workQueues.crm.url, [{ body: '{"v":99}', group: '0' }]);
  await world.putMany(1);
  expect(await world.status()).toMatchObject({
    pending: 0,
    events: { malformed: 1 },
    syncs: { contacts: { delivered: 1 } },
  });
});

test('a key whose entry would not fit in a row fails alone', async () => {
  const world = await startWorld({ crm: { shards: 1 }, sync: { mode: 'paused' } });
  const heirlooms = Array.from({ length: 12_000 }, (_, index) => ({
    id: `id${index}`,
    from: `loser${index}`,
  }));
  const hints = [
    { sync: 'contacts', key: 'huge', inputs: 1, heirlooms },
    { sync: 'contacts', key: 'small', inputs: 1 },
  ];
  await world.stack().dispatcher.send(hints, { hops: 1 });
  await world.idle();
  expect(await world.counts()).toMatchObject({ waiting: 1, failures: [{ key: 'huge', code: 'TOO_LARGE' }] });
});
