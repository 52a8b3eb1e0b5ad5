import { describe, expect, it } from 'vitest';
import { startWorld } from '../../world.ts';

describe('Salesforce through the whole pipeline', () => {
  it('makes one record of changes a moment apart, and retries only locked rows', async () => {
    const world = await startWorld({ crm: { delayBetweenRetries: 1 } });
    const locked = new Set(['c3', 'c77', 'c150']);
    const tries = [];
    world.salesforce.trigger = ({ records }) =>
      records.map(({ LastName }) => {
        tries.push(LastName);
        return locked.delete(LastName) ? { statusCode: 'UNABLE_TO_LOCK_ROW', message: 'locked' } : undefined;
      });
    world.put('twice', { Title: 'First' });
    world.put('twice', { Title: 'Second' });
    await world.putMany(199);

    expect(world.contacts()).toHaveLength(200);
    expect(world.contact('twice').Title).toBe('Second');
    const repeated = tries.filter((name, index) => name !== 'twice' && tries.indexOf(name) < index);
    expect(repeated.sort()).toEqual(['c150', 'c3', 'c77']);
  });

  it('follows a merge, makes a deleted record again, and mends a crosswalk that is no id', async () => {
    const world = await startWorld();
    const { salesforce } = world;
    await world.putMany(2);
    const winner = salesforce.insert('Contact', { LastName: 'Winner' });
    salesforce.merge(winner, world.contact('c0').Id);
    salesforce.delete(world.contact('c1').Id);
    const account = salesforce.insert('Account', { Name: 'Keep' });
    const crosswalks = [{ type: 'configuration/sources/Salesforce', sourceTable: 'Contact', value: account }];
    world.put('c2');
    world.put('c2', {}, { crosswalks });
    await world.putMany(2, () => ({ Title: 'New' }));

    expect(world.contacts()).toHaveLength(3);
    expect(world.contact('c0')).toMatchObject({ Id: winner, Title: 'New' });
    expect(world.contact('c1').Title).toBe('New');
    for (const id of ['c0', 'c1', 'c2']) expect(world.links(id)).toEqual([world.contact(id).Id]);
  });

  it('deletes the record that has the key when the linked id is unknown', async () => {
    const world = await startWorld();
    const { salesforce } = world;
    await world.putMany(1);
    salesforce.purge(world.contact('c0').Id);
    salesforce.insert('Contact', { LastName: 'Restored', Reltio_Id__c: 'c0' });
    world.reltio.remove('c0');
    await world.idle();
    expect(world.contacts()).toEqual([]);
    expect(await world.counts()).toMatchObject({ failed: 0, waiting: 0 });
  });

  it('waits while the quota is spent, and resumes by itself', async () => {
    const world = await startWorld({ crm: { shards: 1, maxRetries: 0 } });
    const { quota } = world.salesforce;
    quota.used = quota.max;
    await world.putMany(5);
    await world.sweep(1);
    expect(await world.counts()).toMatchObject({ waiting: 5, failed: 0 });
    expect(world.salesforce.calls).toBe(1);

    quota.used = 0;
    await world.sweep(6);
    await world.sweep(1);
    expect(await world.counts()).toMatchObject({ waiting: 0, delivered: 5 });
  });
});
