import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { startWorld } from '../../world.ts';

it('dead-letters each malformed message alone, and counts unknown types', async () => {
  const world = await startWorld();
  const bodies = [
    'not JSON',
    JSON.stringify({ Event: 's3:TestEvent' }),
    gzipSync(Buffer.alloc(33 * 2 ** 20), { level: 1 }).toString('base64'),
    '['.repeat(50_000) + ']'.repeat(50_000),
    JSON.stringify({ type: 'POTENTIAL_LINK_FOUND' }),
  ];
  world.put('a');
  world.pipeline.sendEvents(bodies.map((body) => ({ body, attributes: {} })));
  world.put('b');
  await world.idle();
  expect(await world.status()).toMatchObject({ pending: 0, events: { malformed: 4, ignored: 1 } });
  expect(world.contacts()).toHaveLength(2);
});

it('with deltas alone, writes nothing for an echo, withdraws a value and keeps an ended record whole', async () => {
  const world = await startWorld();
  world.reltio.streaming.payloadType = 'DELTAS';
  world.put('a', { Title: 'Buyer', Description: 'Not read' });
  await world.idle();
  expect([world.takeWrites().length, world.reltio.writes]).toEqual([1, 1]);
  world.reltio.patch('a', { Title: null });
  await world.idle();
  expect([world.takeWrites().length, world.reltio.writes]).toEqual([1, 2]);
  expect(world.contact('a').Title).toBeFalsy();
  world.reltio.endDate('a');
  await world.idle();
  expect(world.takeWrites()).toEqual([]);
  expect(await world.counts()).toMatchObject({ failed: 0, filteredBy: { ended: expect.any(Number) } });
});

it('does not loop when a sync reads who last changed the entity, and when', async () => {
  const fields = { LastName: 'LastName', Title: 'meta.updatedBy', Description: 'meta.updatedTime' };
  const world = await startWorld({ sync: { fields } });
  world.put('a');
  await world.idle();
  expect([world.takeWrites().length, world.reltio.writes]).toEqual([1, 1]);
  world.reltio.streaming.payloadType = 'DELTAS';
  world.put('b');
  await world.idle();
  expect([world.takeWrites().length, world.reltio.writes]).toEqual([2, 2]);
});
