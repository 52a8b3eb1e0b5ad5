import { expect, it } from 'vitest';
import { MEMBER } from '../../connectors/data360/source/lake.ts';
import { startWorld } from '../../world.ts';
import { withBackfills } from './loads.ts';

const toTable = (table, from, fields) => ({
  from,
  to: { connection: 'db', table, key: 'id', types: { id: 'text', name: 'text' } },
  fields,
});
const partsWith = (sync = {}) => ({
  connections: {
    db: { type: 'postgres', url: 'postgres://db.example.com/crm', secret: 'db', shards: 1 },
    lake: {
      type: 'data360',
      loginUrl: 'https://crm.example.com',
      secret: 'lake',
      connector: 'Mdm',
      shards: 1,
    },
    email: { type: 'marketing-cloud', authUrl: 'https://mc.example.com', secret: 'mc' },
  },
  sync: {
    to: { connection: 'lake', object: 'person', key: 'id' },
    fields: { id: 'meta.id', name: 'LastName' },
    ...sync,
  },
  syncs: {
    members: toTable('members', { connection: 'lake', object: 'Member' }, { id: 'Id__c', name: 'Name__c' }),
    guests: toTable(
      'guests',
      { connection: 'email', dataExtension: 'Guests', key: 'Id' },
      { id: 'Id', name: 'Name' },
    ),
    leads: toTable('leads', { connection: 'crm', object: 'Lead' }, { id: 'Id', name: 'LastName' }),
  },
});

it('loads every kind of source, in shadow too, and recreates tables', { timeout: 120_000 }, async () => {
  const world = withBackfills(await startWorld(partsWith({ mode: 'shadow' })));
  const { pipeline, salesforce } = world;
  const [database, lake, email] = ['postgres', 'data360', 'marketing-cloud'].map((type) =>
    pipeline.simulator(type),
  );
  const namesIn = async (table) =>
    (await database.sql(`SELECT name FROM ${table} ORDER BY 1`)).map(({ name }) => name);
  const people = () =>
    lake
      .records('person')
      .map(({ name }) => name)
      .sort();
  lake.addObject(MEMBER);
  for (const name of ['Ada', 'Bo', 'Cy']) {
    lake.put('Member__dlm', [{ Id__c: name, Name__c: name }]);
    email.putRows('Guests', [{ Id: name, Name: name }]);
    salesforce.insert('Lead', { LastName: name, Company: 'Example' });
  }
  world.seed('p', 2);

  // Each source has a filter language of its own, and says when it cannot read a filter.
  for (const [sync, where] of [
    ['members', `"Name__c" = 'Bo'`],
    ['guests', 'Name = Bo'],
    ['leads', "LastName = 'Bo'"],
  ]) {
    expect((await world.backfill({ syncs: [sync], where })).problem).toBeUndefined();
    expect(await namesIn(sync)).toEqual(['Bo']);
    expect(await world.backfill({ syncs: [sync], where: 'Nmae = 1' })).toMatchObject({ state: 'failed' });
  }
  await world.backfill({ syncs: ['guests'], keys: ['Cy'] });
  expect(await namesIn('guests')).toEqual(['Bo', 'Cy']);

  // A row that is polled after the backfill has listed its own wins, though it arrives first.
  pipeline.intercept = async ({ functionName, action }, proceed) => {
    if (functionName !== 'backfill' || action !== 'SendMessageBatch') return proceed();
    pipeline.intercept = undefined;
    lake.put('Member__dlm', [{ Id__c: 'Ada', Name__c: 'Ada again' }]);
    await pipeline.invoke('poll');
    return proceed();
  };
  await world.backfill({ syncs: ['members'] });
  expect(await namesIn('members')).toEqual(['Ada again', 'Bo', 'Cy']);

  expect((await world.backfill({ syncs: ['contacts'] })).syncs).toMatchObject([{ counts: { filtered: 2 } }]);
  expect([(await world.counts()).filteredBy, lake.callsByKind.provision]).toEqual([
    { 'shadow-upsert': 2 },
    0,
  ]);
  await expect(world.order({ syncs: ['contacts'], recreate: true })).rejects.toThrow('mode: shadow');

  // Only a backfill of the whole source clears the flag of a changed mapping.
  await world.redeploy(partsWith());
  await world.backfill({ syncs: ['contacts'], keys: ['p0'] });
  expect((await world.counts()).mappingChangedAt).toBeDefined();
  await world.backfill({ syncs: ['contacts'] });
  expect((await world.counts()).mappingChangedAt).toBeUndefined();

  // Nothing is cleared while one table does not fit its sync.
  await database.sql("INSERT INTO members VALUES ('stray', 'Stray')");
  await database.sql('ALTER TABLE leads ADD COLUMN owner text NOT NULL DEFAULT 1');
  await database.sql('ALTER TABLE leads ALTER COLUMN owner DROP DEFAULT');
  pipeline.clock.advance(30 * 60_000);
  expect(await world.backfill({ recreate: true })).toMatchObject({
    state: 'failed',
    problem: { code: 'MAPPING' },
  });
  expect([await namesIn('members'), people()]).toEqual([expect.arrayContaining(['Stray']), ['p0', 'p1']]);

  await database.sql('ALTER TABLE leads DROP COLUMN owner');
  world.quietly(() => world.reltio.remove('p1'));
  expect(await world.backfill({ recreate: true })).toMatchObject({ state: 'finished' });
  pipeline.clock.advance(30 * 60_000);
  expect([people(), ...(await Promise.all(['members', 'guests', 'leads'].map(namesIn)))]).toEqual([
    ['p0'],
    ['Ada again', 'Bo', 'Cy'],
    ['Ada', 'Bo', 'Cy'],
    ['Ada', 'Bo', 'Cy'],
  ]);
});
