import { expect, it, vi } from 'vitest';
import { AwsError } from '../../../local/aws/call.ts';
import { Bucket } from '../../../shared/files/bucket.ts';
import { faultOn, isWrite, startWorld } from '../../world.ts';
import { isJobCall, withBackfills } from './loads.ts';

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
const named = (prefix) => ({ syncs: ['contacts'], where: `startsWith(attributes.LastName,'${prefix}')` });

it('loads Salesforce through bulk jobs, whatever happens meanwhile', { timeout: 120_000 }, async () => {
  const world = withBackfills(await startWorld({ crm: { bulkThreshold: 3, shards: 2 } }));
  const { pipeline, salesforce, reltio, contact } = world;
  const { jobs } = salesforce.bulk;
  const loaded = (ids) => ids.map((id) => world.links(id).join() === contact(id)?.Id);
  let ordinaryWrites = 0;
  const countWrites = (request) => void (isWrite(request) && ordinaryWrites++);
  salesforce.server.intercept = countWrites;

  // A job that ends with 100 failed rows reports exactly those, and sends none again.
  const many = world.seed('a', 130, (at) => (at < 100 ? { Title: 'Refused' } : {}));
  const refusal = {
    statusCode: 'FIELD_CUSTOM_VALIDATION_EXCEPTION',
    message: 'No: never',
    fields: ['Title'],
  };
  salesforce.trigger = ({ records }) =>
    records.map(({ Title }) => (Title === 'Refused' ? refusal : undefined));
  expect(await world.backfill(named('a'))).toMatchObject({
    state: 'finished',
    syncs: [{ listed: 130, sent: 130, inBulk: 0, bulkJobs: 1, counts: { delivered: 30, failed: 100 } }],
  });
  const { failures } = await world.counts();
  expect(failures.map(({ key }) => key).sort()).toEqual(many.slice(0, 100).sort());
  expect(failures[0]).toMatchObject({ field: 'Title', message: expect.stringContaining('"No: never"') });
  expect(loaded(many.slice(100))).not.toContain(false);
  expect(ordinaryWrites).toBe(0);
  await world.expectInputs(130 + 30);

  // A linked record goes by its id, a null clears, and a field that nobody mapped or changed stays.
  const linked = salesforce.insert('Contact', { LastName: 'Old', Title: 'Old', Department: 'Kept' });
  const crosswalks = [{ type: 'Salesforce', sourceTable: 'Contact', value: linked.slice(0, 15) }];
  const title = 'One, "two"\r\nthree';
  world.quietly(() => [
    world.put('b0', {}, { crosswalks }),
    world.put('b1'),
    world.put('b2', { Title: title }),
    world.put('b3', { Title: '#N/A' }),
  ]);
  await world.backfill(named('b'));
  expect(contact('b0')).toMatchObject({ Id: linked, LastName: 'b0', Title: null, Department: 'Kept' });
  expect(world.links('b0')).toEqual([linked.slice(0, 15)]);
  expect(['b1', 'b2', 'b3'].map((id) => contact(id).Title)).toEqual([null, title, '#N/A']);
  expect(
    jobs
      .slice(1)
      .map(({ operation }) => operation)
      .sort(),
  ).toEqual(['update', 'upsert']);

  // Changes to a running job's keys wait for its end, and then win. Other changes do not wait.
  const [changed, deleted, ...rest] = world.seed('c', 4, () => ({ Title: 'Old' }));
  salesforce.bulk.isHeld = true;
  await world.order(named('c'));
  const running = world.runSchedule();
  await until(() => expect(jobs.at(-1).state).toBe('InProgress'));
  reltio.patch(changed, { Title: 'New' });
  reltio.remove(deleted);
  world.put('live');
  await until(() => expect(contact('live')).toBeDefined());
  await until(async () => expect((await world.entry(changed)).bulk.isOwed).toBe(true));
  expect(contact(changed)).toBeUndefined();
  salesforce.bulk.isHeld = false;
  await running;
  expect([changed, deleted, ...rest].map((id) => contact(id)?.Title)).toEqual([
    'New',
    undefined,
    'Old',
    'Old',
  ]);

  // An answer is lost, or a function dies, at each step.
  const ids = world.seed('d', 6);
  const die = (name) => async () => (await pipeline.kill(name)) && 'lose-response';
  const faults = [
    faultOn(isJobCall('POST', ''), 'lose-response'),
    faultOn(isJobCall('PUT', '/\\w+/batches'), 'lose-response'),
    faultOn(isJobCall('PATCH', '/\\w+'), 'lose-response', 2),
    faultOn(isJobCall('GET', '/\\w+/successfulResults/'), die('backfill')),
  ];
  salesforce.server.intercept = (request) =>
    faults
      .values()
      .map((fault) => fault(request))
      .find(Boolean);
  const seen = new Set();
  pipeline.intercept = async ({ action, input }, proceed) => {
    const isTally = input.Item?.pk.S === 'tally' && seen.has('results');
    const step = action === 'PutObject' ? /^backfill\/\w+\/(\w+)/.exec(input.Key)?.[1] : isTally && 'tally';
    if (!step || seen.has(step)) return proceed();
    seen.add(step);
    throw new AwsError('InvalidRequest');
  };
  expect(await world.backfill(named('d'))).toMatchObject({
    state: 'finished',
    syncs: [{ counts: { delivered: 6 } }],
  });
  expect([...seen]).toEqual(['keys', 'receipts', 'results', 'tally']);
  expect(loaded(ids)).not.toContain(false);
  salesforce.server.intercept = countWrites;

  // The rows that a failed job left out go the ordinary way.
  const halved = world.seed('e', 4);
  salesforce.bulk.failsAfterRows = 2;
  await world.backfill(named('e'));
  expect(loaded(halved)).not.toContain(false);
  salesforce.bulk.failsAfterRows = undefined;

  // Cancelled rows are not written, unless a live change has asked for them.
  const [wanted] = world.seed('f', 3);
  salesforce.server.intercept = faultOn(isJobCall('POST', ''), { status: 503 });
  await world.order(named('f'));
  expect(await world.runSchedule(1)).toMatchObject({ state: 'waiting', syncs: [{ inBulk: 3 }] });
  await expect(world.order(named('g'))).rejects.toThrow('only one runs at a time');
  reltio.patch(wanted, { Title: 'Wanted' });
  await world.idle();
  await world.steer('cancel');
  expect(await world.runSchedule()).toMatchObject({ state: 'cancelled' });
  expect(['f0', 'f1', 'f2'].map((id) => contact(id)?.Title)).toEqual(['Wanted', undefined, undefined]);

  // An org that takes no jobs is loaded all the same, after a pause.
  salesforce.bulk.isForbidden = true;
  await world.order(named('f'));
  world.seed('ff', 2);
  await world.steer('pause');
  expect(await world.runSchedule(1)).toMatchObject({ state: 'paused', syncs: [{ sent: 0 }] });
  await world.steer('run');
  expect(await world.runSchedule()).toMatchObject({ syncs: [{ counts: { delivered: 4, unchanged: 1 } }] });

  expect(await world.backfill({ where: 'equals(' })).toMatchObject({
    state: 'failed',
    problem: { message: expect.stringContaining('filter is malformed') },
  });
  const keys = world.contacts().map(({ Reltio_Id__c }) => Reltio_Id__c);
  expect(new Set(keys).size).toBe(keys.length);
  expect(await world.counts()).toMatchObject({ waiting: 0, failed: 100 });
  expect(await new Bucket(world.site().s3, pipeline.resources.bucket).list('backfill/')).toEqual([]);
});
