import { expect, test } from 'vitest';
import { BrokenConnection } from '../../local/aws/call.ts';
import { Ledger } from '../../shared/engine/ledger/ledger.ts';
import { faultOn } from '../world.ts';
import { startCompanies } from './companies.ts';

test('each value has a child, which follows its edits and goes when it does', async () => {
  const world = await startCompanies({ phones: { filter: "Number != 'private'" } });
  world.company('a', ['1', '2', 'private']);
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['1', '2']);
  expect(world.linksTo('a', 'Phone__c')).toHaveLength(2);
  expect(await world.counts('phones')).toMatchObject({ delivered: 2, waiting: 0 });

  world.takeWrites();
  world.company('a', ['3', '1']);
  await world.idle();
  expect(world.takeWrites()).toMatchObject([{ operation: 'update', fields: ['Number__c'] }]);

  world.company('a', ['3']);
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['3']);
  expect(world.reltio.entity('a').attributes.Phone.filter(({ ov }) => ov)).toHaveLength(1);

  world.reltio.ignore('a', 'Phone');
  await world.idle();
  expect(world.salesforce.records('Phone__c')).toEqual([]);
  expect(world.linksTo('a', 'Phone__c')).toEqual([]);
});

test('by default a child stays when its value goes, and is taken up again when that returns', async () => {
  const world = await startCompanies({ phones: { deleteRelatedObjects: undefined } });
  for (const numbers of [['1', '2'], ['1'], ['1', '2']]) {
    world.company('a', numbers);
    await world.idle();
    expect(world.phonesOf('a')).toEqual(['1', '2']);
    expect(world.reltio.entity('a').attributes.Phone).toHaveLength(numbers.length);
  }
});

test('children share the fate of their parent, and one bad child costs one child', async () => {
  const world = await startCompanies({ accounts: { brake: { deletesPerHour: 0 } } });
  world.company('a', ['1'], { Status: 'Inactive' });
  await world.idle();
  expect(world.salesforce.records('Phone__c')).toEqual([]);

  world.company('a', ['1', 'x'.repeat(300)]);
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['1']);
  expect(await world.counts('phones')).toMatchObject({ failed: 1, failures: [{ field: 'Number__c' }] });

  world.reltio.remove('a');
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['1']);
  await world.decide(true, 'accounts');
  expect(world.salesforce.records('Phone__c')).toEqual([]);
  expect(await world.status()).toMatchObject({ pending: 0, syncs: { phones: { failed: 0, held: 0 } } });
});

test('a reference attribute gives children, or an embedded address that is cleared in every field', async () => {
  const world = await startCompanies({
    accounts: {
      fields: { Name: 'Name', BillingCity: 'Address.City', BillingStreet: 'Address.AddressLine1' },
    },
    phones: {
      from: { connection: 'mdm', entityType: 'Organization', each: 'Address' },
      fields: { Number__c: "City + '/' + parent.Name" },
    },
  });
  world.company('a', [], { Address: { City: 'Springfield', AddressLine1: '1 Main Street' } });
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['Springfield/a']);
  expect(world.account('a')).toMatchObject({ BillingCity: 'Springfield', BillingStreet: '1 Main Street' });

  world.company('a');
  await world.idle();
  expect(world.salesforce.records('Phone__c')).toEqual([]);
  expect(world.account('a')).toMatchObject({ BillingCity: null, BillingStreet: null });
});

test('a child that is approved during an outage stays approved', async () => {
  const world = await startCompanies(
    { phones: { brake: { deletesPerHour: 0 } } },
    { mdm: { maxRetries: 0 } },
  );
  world.company('a', ['1', '2']);
  await world.idle();
  world.company('a', ['1']);
  await world.idle();
  let left = 1;
  world.reltio.server.intercept = ({ url }) =>
    url.pathname.endsWith('/_byUris') && left-- > 0 ? { status: 503, body: '{}' } : undefined;
  await world.decide(true, 'phones');
  await world.sweep();
  expect(world.phonesOf('a')).toEqual(['1']);
});

test('a parent that was deleted in Salesforce is made again when a child needs it', async () => {
  const world = await startCompanies();
  world.company('a');
  await world.idle();
  world.salesforce.delete(world.account('a').Id);
  world.company('a', ['1']);
  await world.idle();
  expect(world.phonesOf('a')).toEqual(['1']);
  expect(await world.counts('phones')).toMatchObject({ failed: 0, waiting: 0 });
});

test('a deletion is kept even if the links in its event would overfill the entry that lists the children', async () => {
  const world = await startCompanies({ phones: { mode: 'paused' } });
  const { table, dispatcher } = world.stack();
  await new Ledger(table).write([{ sync: 'phones', key: 'a', entry: { v: 1, children: ['a:1'] } }]);
  const ids = Array.from({ length: 20_000 }, (_, index) => String(index).padStart(18, '0'));
  await dispatcher.send([{ sync: 'phones', key: 'a', inputs: 1, gone: true, ids }], { hops: 1 });
  await world.idle();
  const entry = (await new Ledger(table).read('phones', ['a'])).get('a');
  expect(entry).toMatchObject({ children: ['a:1'], removed: [], parked: { state: 'waiting' } });
});

test('a child whose worker died after its write is removed, even if the retry is overtaken', async () => {
  const world = await startCompanies();
  world.salesforce.server.intercept = faultOn(
    ({ body }) => body.includes('Number__c'),
    async () => {
      world.pipeline.pause('deliver');
      await world.pipeline.kill('deliver');
    },
  );
  world.company('a', ['1']);
  await expect.poll(() => world.salesforce.records('Phone__c'), { timeout: 30_000 }).toHaveLength(1);
  // As when the message is split, and its parts go to the back of the queue.
  world.pipeline.queue(world.pipeline.resources.workQueues.crm.url).purge();
  world.pipeline.resume('deliver');
  world.company('a');
  await world.idle();
  expect(world.salesforce.records('Phone__c')).toEqual([]);
});

test('a child whose worker died in its write is not forgotten by a message that overtakes the redelivery', async () => {
  const world = await startCompanies({}, { crm: { delayBetweenRetries: 1 } });
  const { pipeline, salesforce } = world;
  const isChildWrite = ({ body }) => body.includes('"Number__c"');
  // The first try leaves an entry with no record.
  const faults = [{ status: 429, body: [] }];
  salesforce.server.intercept = (request) => (isChildWrite(request) ? faults.shift() : undefined);
  pipeline.intercept = async ({ action, input }, proceed) => {
    if (action !== 'BatchWriteItem' || !/phones.*ids/.test(JSON.stringify(input))) return proceed();
    pipeline.intercept = undefined;
    pipeline.throttle('deliver', 7);
    await pipeline.kill('deliver');
    throw new BrokenConnection();
  };
  world.company('a', ['1']);
  await world.idle();
  expect([world.phonesOf('a'), pipeline.queue(pipeline.resources.workQueues.crm.deadLetterUrl).size]).toEqual(
    [['1'], 1],
  );
  for (const Name of ['North', 'South']) {
    world.company('a', Name === 'North' ? [] : ['2', '3'], { Name });
    await world.idle();
  }
  await world.sweep(11);
  expect(world.phonesOf('a')).toEqual(['2', '3']);
});
