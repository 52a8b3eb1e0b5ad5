import { expect, test } from 'vitest';
import { bareEvent, startWorld } from '../world.ts';

test('a wave of 5,000 deletes is held by default, while other changes flow, until it is approved', async () => {
  const world = await startWorld();
  world.reltio.streaming.enabled = false;
  const ids = Array.from({ length: 5000 }, (_, index) => {
    const value = world.salesforce.insert('Contact', { LastName: 'Okafor', Reltio_Id__c: `c${index}` });
    return world.put(
      `c${index}`,
      {},
      { crosswalks: [{ type: 'Salesforce', sourceTable: 'Contact', value }] },
    );
  });
  world.reltio.streaming.enabled = true;
  for (const id of ids) world.reltio.remove(id);
  world.put('new');
  await world.idle();
  expect(world.contacts()).toHaveLength(4501);
  expect(await world.status()).toMatchObject({
    pending: 0,
    syncs: { contacts: { held: 4500, delivered: 501 } },
  });

  await world.decide(true);
  expect(world.contacts()).toMatchObject([{ LastName: 'new' }]);
  expect(await world.counts()).toMatchObject({ held: 0, delivered: 5001 });
});

test('a held delete outlasts the hour, and a rejected one is not tried again', async () => {
  const world = await startWorld({ sync: { brake: { deletesPerHour: 1 } } });
  const ids = await world.putMany(4);
  const repeatRemovals = async () => {
    world.pipeline.sendEvents(ids.slice(1).map((id) => bareEvent(id, {}, 'ENTITY_REMOVED')));
    await world.idle();
  };
  for (const id of ids.slice(1)) world.reltio.remove(id);
  await world.idle();
  await world.sweep(62);
  await repeatRemovals();
  expect(await world.counts()).toMatchObject({ held: 2 });

  await world.decide(false);
  expect(await world.counts()).toMatchObject({ held: 0, filteredBy: { rejected: 2 } });
  await repeatRemovals();
  expect(world.contacts()).toHaveLength(3);

  world.reltio.remove('c0');
  await world.idle();
  expect(world.contacts()).toHaveLength(2);
});

test('cleared fields are held while the same records take their other changes', async () => {
  const world = await startWorld({ sync: { brake: { clearsPerHour: 0 } } });
  await world.putMany(2, () => ({ Title: 'Buyer' }));
  await world.putMany(2, () => ({ LastName: 'Okafor' }));
  expect(world.contacts()).toMatchObject(Array(2).fill({ LastName: 'Okafor', Title: 'Buyer' }));
  expect(await world.counts()).toMatchObject({ held: 2 });

  world.reltio.patch('c0', { Title: 'Chief' });
  await world.idle();
  expect(await world.counts()).toMatchObject({ held: 1 });

  await world.decide(true);
  expect([world.contact('c0').Title, world.contact('c1').Title]).toEqual(['Chief', null]);
});

test('a rejected clear keeps the value until the source has one again', async () => {
  const world = await startWorld({ sync: { brake: { clearsPerHour: 0 } } });
  await world.putMany(1, () => ({ Title: 'Buyer' }));
  await world.putMany(1);
  await world.decide(false);
  await world.putMany(1, () => ({ LastName: 'Okafor' }));
  expect(world.contacts()).toMatchObject([{ LastName: 'Okafor', Title: 'Buyer' }]);
  expect(await world.counts()).toMatchObject({ held: 0 });

  await world.putMany(1, () => ({ Title: 'Chief' }));
  await world.putMany(1);
  expect(world.contacts()).toMatchObject([{ Title: 'Chief' }]);
  expect(await world.counts()).toMatchObject({ held: 1 });
});

test('values in records that Goldline has never written are behind the brake too', async () => {
  const world = await startWorld({ sync: { brake: { clearsPerHour: 0 } } });
  const insert = (fields) => world.salesforce.insert('Contact', { LastName: 'Old', ...fields });
  const linkTo = (value) => ({ crosswalks: [{ type: 'Salesforce', sourceTable: 'Contact', value }] });
  insert({ Title: 'Buyer', Reltio_Id__c: 'byKey' });
  world.put('byKey');
  world.put('byLink', {}, linkTo(insert({ Title: 'Buyer' })));
  world.put('empty', {}, linkTo(insert({})));
  await world.idle();
  expect(world.contacts().map(({ LastName, Title }) => [LastName, Title])).toEqual([
    ['byKey', 'Buyer'],
    ['byLink', 'Buyer'],
    ['empty', null],
  ]);
  expect(await world.counts()).toMatchObject({ held: 2, delivered: 1 });
});

test('a rejected filter exit does not swallow a later erasure', async () => {
  const world = await startWorld({ sync: { onFilterExit: 'delete', brake: { deletesPerHour: 0 } } });
  await world.putMany(1);
  await world.putMany(1, () => ({ Status: 'Inactive' }));
  await world.decide(false);
  world.reltio.erase('c0');
  await world.idle();
  expect((await world.counts()).held).toBe(1);
});
