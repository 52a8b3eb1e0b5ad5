import { join } from 'node:path';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import * as fc from 'fast-check';
import { afterAll, afterEach, describe, expect, it } from 'vitest';
import { selectionOf } from '../../cli/record-listing.ts';
import { Gaps, gapsOf } from '../../shared/connectors/marketing-cloud/gaps.ts';
import { withLease } from '../../shared/engine/stack/lease.ts';
import { leaseOf } from '../../shared/files/under-way.ts';
import { dismissFailures } from '../../shared/operations/failures.ts';
import { findTraces, forgetTraces } from '../../shared/operations/forget.ts';
import { goldline, project } from '../cli/run.ts';
import { at, startFeeds } from '../feeds/site.ts';
import { withoutZeros } from '../files/landing.ts';
import { check, INHERITED, misshapen, oneLine } from './awkward.ts';

const site = await startFeeds([{ folder: 'news', mode: 'merge', resubscribe: 'never' }], {
  connections: {
    email: { type: 'marketing-cloud', authUrl: 'https://mc.example.com', secret: 'goldline/mc' },
    crm: { type: 'salesforce', loginUrl: 'https://crm.example.com', secret: 'goldline/crm', shards: 1 },
  },
  syncs: {
    guests: {
      from: { file: 'guests/**', key: '__proto__' },
      to: { connection: 'crm', object: 'Contact', externalId: 'Guest_Id__c' },
      fields: { LastName: 'row["constructor"]', Email: 'row["toString"]' },
    },
  },
});
const { pipeline, landing, stack } = site;
afterEach(() => expect(pipeline.errors.splice(0)).toEqual([]));
afterAll(() => pipeline.close());

const guests = (...rows) => ['__proto__,constructor,toString', ...rows].join('\n');
const logs = () => pipeline.logs.map(({ text }) => text).join('\n');

const cwd = project({ 'goldline.yaml': site.config, 'endpoints.json': JSON.stringify(pipeline.endpoints) });
const command = (...words) => goldline([...words, '--endpoints', 'endpoints.json'], { cwd });

async function rowsWith(pattern) {
  const client = new DynamoDBClient(pipeline.clientOptions);
  const pages = await Array.fromAsync(paginateScan({ client }, { TableName: pipeline.resources.table }));
  return pages.flatMap(({ Items }) => Items).filter((item) => pattern.test(JSON.stringify(item)));
}

describe('a dropped file', () => {
  it('may have keys and columns that every object inherits', async () => {
    const file = guests(...INHERITED.map((key) => `${key},${key},`));
    expect(withoutZeros((await landing.drop('guests/1.csv', file)).outcomes)).toEqual({ delivered: 4 });
    expect(withoutZeros((await landing.drop('guests/2.csv', file)).outcomes)).toEqual({ unchanged: 4 });
    const names = pipeline
      .salesforce('crm')
      .records('Contact')
      .map(({ LastName }) => LastName);
    expect(names.sort()).toEqual(INHERITED.toSorted());
  });

  it('gets its report under any name, and no name reaches a log', async () => {
    const name = oneLine.filter((text) => !text.includes('/'));
    await check(6, fc.tuple(fc.constantFrom('guests/', 'nowhere/'), name), async ([folder, text]) => {
      const path = `${folder}Okafor${text}.csv`;
      const status = folder === 'guests/' ? 'done' : 'failed';
      expect(await landing.drop(path, guests('a,A,'))).toMatchObject({ file: { path }, status });
    });
    expect(logs()).toContain('Finished a file');
    expect(logs()).not.toContain('Okafor');
  });

  it("fails alone when the vendor's reason is too long to store", async () => {
    const { server } = pipeline.salesforce('crm');
    const body = [{ errorCode: 'INVALID_INPUT', message: 'No', fields: ['Title', 'x'.repeat(500_000)] }];
    server.intercept = ({ url }) => (url.pathname.includes('/composite') ? { status: 400, body } : undefined);
    const { outcomes } = await landing.drop('guests/long.csv', guests('long,Long,'));
    server.intercept = undefined;
    expect(withoutZeros(outcomes)).toEqual({ failed: 1 });
  });
});

it('survives S3 notifications of any shape', async () => {
  const object = { key: 'inbound/guests/none.csv', size: 1, eTag: 'e' };
  const s3 = { bucket: { name: pipeline.resources.bucket }, object };
  const eventOf = (more) => ({ Records: [{ eventTime: '2026-01-01T00:00:00Z', s3: { ...s3, ...more } }] });
  const keyed = (key) => JSON.stringify(eventOf({ object: { ...object, key: `inbound/${key}` } }));
  const odd = ['%', '%ED%A0%80', '%00', '../x', 'guests/../../x', 'é'.repeat(500)].map(keyed);
  const bodies = await fc.sample(misshapen(eventOf({})), { seed: 1, numRuns: 20 });
  const sendable = bodies.map((body) => body.replaceAll('\uffff', ''));
  pipeline.send(pipeline.resources.eventQueues.files.url, [...odd, ...sendable]);
  await pipeline.idle();
  expect(logs()).toContain('It is not an event from S3.');
  expect(await landing.drop('guests/next.csv', guests('a,A,'))).toMatchObject({ status: 'done' });
});

it("keeps a key's and a vendor's control characters off the terminal", async () => {
  const { server } = pipeline.salesforce('crm');
  const body = [{ errorCode: 'INVALID_INPUT', message: '\u001b[2J\u009b\u202e\r' }];
  server.intercept = ({ url }) => (url.pathname.includes('/composite') ? { status: 400, body } : undefined);
  await landing.drop('guests/controls.csv', guests('a\u202eb,\u001b[31m,'));
  server.intercept = undefined;
  for (const words of [['status'], ['failures', '--list'], ['explain', 'a\u202eb']]) {
    const { stdout, stderr } = await command(...words);
    expect(stdout).toContain('\\u001b[2J\\u009b\\u202e');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

it('refuses a file of keys that is not UTF-8, which would match no record', async () => {
  const keys = join(project({ keys: Buffer.from('\ufeffa\r\n', 'utf16le') }), 'keys');
  await expect(selectionOf([], { keysFrom: keys })).rejects.toThrow(`${keys}: The file is not UTF-8 text.`);
});

describe('forgetting a person', () => {
  const forget = async (...texts) => forgetTraces(stack, await findTraces(stack, texts), 20_000);

  it('leaves no trace of the address in the table, and the opt-out in force', async () => {
    await site.send('news', ['gone', 'stays']);
    await site.unsubscribe(['gone']);
    await landing.drop('guests/3.csv', guests(`${at('Gone')},G,`));
    expect(await rowsWith(/gone@/i)).toHaveLength(3);

    expect(await command('forget', at('GONE'))).toMatchObject({ code: 2 });
    const { code, stdout } = await command('forget', at('GONE'), '--yes', '--json');
    expect([code, JSON.parse(stdout)]).toEqual([0, { forgotten: 3, kept: [] }]);
    expect([await rowsWith(/gone@/i), await findTraces(stack, [at('gone')])]).toEqual([[], []]);
    expect(await rowsWith(/stays@/)).toHaveLength(1);

    const { outcomes } = await site.send('news', ['gone']);
    expect([withoutZeros(outcomes), site.mailed('news')]).toEqual([{ filtered: 1 }, ['stays']]);
  });

  it("takes the address out of a feed's snapshot, also one that has no entry, once no file is at work", async () => {
    await site.send('news', ['erased', 'remains']);
    const find = () => findTraces(stack, [at('Erased'), at('remains')]);
    const [first] = await findTraces(stack, [at('Erased')]);
    const whileBusy = () => forget(at('Erased'));
    const left = await withLease(stack.table, leaseOf(first.sync), Date.now() + 60_000, whileBusy);
    expect(left).toMatchObject([{ key: at('erased'), entry: undefined }]);
    expect(await find()).toContainEqual({ ...first, entry: undefined, isInSnapshot: true });

    expect(await forget(at('Erased'))).toEqual([]);
    expect(await find()).toMatchObject([{ key: at('remains'), isInSnapshot: true }]);
    expect(withoutZeros((await site.send('news', ['remains'])).outcomes)).toEqual({ unchanged: 1 });
  });

  it('says so if it has no sync to look in, and does not report that nothing is stored', async () => {
    const catalog = {
      config: stack.catalog.config,
      syncs: stack.catalog.syncs,
      sourceConnector: () => ({ hasOpaqueKeys: true }),
    };
    await expect(findTraces({ ...stack, catalog }, [at('gone')])).rejects.toThrow(/erased at their source/);
  });

  it('keeps a failed record until it is dismissed, and then drops its row and its reason too', async () => {
    await landing.drop('guests/4.csv', guests('g7,Lindqvist,no address'));
    expect(await forget('g7')).toMatchObject([{ key: 'g7' }]);
    expect(await rowsWith(/Lindqvist/)).toHaveLength(1);
    await dismissFailures(stack, { keys: ['g7'] });
    await pipeline.idle();
    expect(await forget('g7')).toEqual([]);
    expect(await rowsWith(/Lindqvist|#g7/)).toEqual([]);
  });

  it('spares an entry that a newer row has reached since it was found', async () => {
    await landing.drop('guests/5.csv', guests('g8,Old,'));
    const traces = await findTraces(stack, ['g8']);
    await landing.drop('guests/6.csv', guests('g8,New,'));
    await forgetTraces(stack, traces, 0);
    await pipeline.idle();
    expect(await rowsWith(/#g8/)).toHaveLength(1);
  });
});

it('shows the gaps that are refused or that nothing tends, and dismisses no other', async () => {
  const gapOf = (name, owed) => gapsOf([{ name, owed }], Date.now(), Date.now() + 60_000)[0];
  const owed = { isMaster: true, lists: [], reason: 'Title is required' };
  await new Gaps(stack.table, 'email').save([
    gapOf('fresh'),
    { ...gapOf('refused', owed), refusedAt: Date.now() },
  ]);
  await new Gaps(stack.table, 'removed').save([gapOf('left-behind')]);

  expect((await command('status')).stdout).toContain('Opt-outs at risk: 2 subscribers');
  const { stdout } = await command('gaps');
  expect(stdout).toMatch(/email +refused .* all email +Title is required/);
  expect(stdout).toMatch(/removed +left-behind .* unknown +No sync writes subscribers/);
  expect(JSON.parse((await command('gaps', '--dismiss', '--yes', '--json')).stdout).dismissed).toBe(2);
  expect((await stack.table.partition('gaps')).map(({ doc }) => doc)).toEqual([
    expect.stringContaining('fresh'),
  ]);
});
