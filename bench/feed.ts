import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3Client } from '@aws-sdk/client-s3';
import * as z from 'zod';
import { loadConfig } from '../shared/config/load.ts';
import { sum } from '../shared/engine/sum.ts';
import { Bucket } from '../shared/files/bucket.ts';
import { FOLDERS } from '../shared/files/names.ts';
import { type Bench, type Settings, scaled } from './bench.ts';
import { measureCommand } from './command.ts';
import { GOLDLINE } from './contenders.ts';
import { addressAt, subscriberFile } from './feed-file.ts';
import { NO_CALLS, type Result } from './result.ts';
import { Stage } from './stage.ts';

const ROWS = 1_000_000;
/** Half of the changes are people who leave, and half are people who join. */
const CHANGED = 0.01;
const OPT_OUTS = 100;

const timingSchema = z.object({ records: z.int(), wallMs: z.int(), cpuMs: z.int() });
const batchSchema = z.record(z.string(), z.array(z.unknown()));

async function timeReaders(bench: string, readers: string[], rows: number, seed: number): Promise<Result[]> {
  const folder = mkdtempSync(join(tmpdir(), 'goldline-feed-'));
  try {
    await writeFile(join(folder, 'file.csv'), subscriberFile(0, rows, seed));
    const results: Result[] = [];
    for (const contender of readers) {
      const script = join(import.meta.dirname, 'feed-process.ts');
      const { peakMb } = await measureCommand([script, contender, 'file.csv'], folder, {});
      const timing = timingSchema.parse(JSON.parse(readFileSync(join(folder, 'timing.json'), 'utf8')));
      assert.equal(timing.records, rows, `the rows that ${contender} read`);
      results.push({ bench, contender, ...timing, peakMb, calls: NO_CALLS });
    }
    return results;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Times cold instances from the upload's end to the final report. The schedule runs whenever the queues are empty. */
async function send(stage: Stage, bench: string, path: string, bytes: AsyncIterable<Buffer>) {
  const account = stage.simulator('marketing-cloud');
  const bucket = new Bucket(new S3Client(stage.clientOptions), stage.resources.bucket);
  let dynamoWrites = 0;
  stage.intercept = ({ service, action, input }, proceed) => {
    if (action === 'BatchWriteItem')
      dynamoWrites += Object.values(batchSchema.parse(input.RequestItems)).flat().length;
    else if (service === 'dynamodb' && /^(Put|Update|Delete)Item$/.test(action)) dynamoWrites += 1;
    return proceed();
  };
  const writeCalls = () =>
    sum((['Create', 'Update', 'Delete'] as const).map((verb) => account.callsByAction[verb]));
  await stage.startCold(bench);
  const before = { calls: account.calls, writeCalls: writeCalls() };
  await bucket.upload(FOLDERS.inbound + path, bytes);
  const startedAt = performance.now();
  for (await stage.settle(); (await bucket.list(FOLDERS.open)).length > 0; await stage.settle())
    await stage.invoke('split');
  return {
    bench,
    contender: GOLDLINE.name,
    wallMs: Math.round(performance.now() - startedAt),
    ...stage.costOfRun,
    calls: { ...NO_CALLS, marketingCloud: account.calls - before.calls },
    writeCalls: writeCalls() - before.writeCalls,
    written: account.log.splice(0).length,
    figures: { 'DynamoDB writes': dynamoWrites },
  };
}

function checkList(stage: Stage, first: number, rows: number, seed: number): void {
  const account = stage.simulator('marketing-cloud');
  const members = account.members('Newsletter').filter(({ status }) => status === 'Active');
  const addresses = new Set(members.map(({ emailAddress }) => emailAddress.toLowerCase()));
  assert.equal(members.length, rows, 'the number of members');
  for (let index = 0; index < first + rows; index++) {
    const address = addressAt(index, seed);
    assert(
      index < first ? account.subscriber(address)?.status === 'Unsubscribed' : addresses.has(address),
      address,
    );
  }
}

async function deliver(rows: number, settings: Settings): Promise<Result[]> {
  const { seed } = settings;
  const stage = new Stage(loadConfig(join(import.meta.dirname, 'feed.yaml')), GOLDLINE, settings);
  try {
    await stage.startCold('setup');
    // With none stored, no row would be held against the suppressions.
    await send(stage, 'setup', 'global-unsubscribe-2026-01-01.csv', subscriberFile(2 * rows, OPT_OUTS, seed));
    const first = await send(
      stage,
      'feed-first',
      'subscriber-list--2026-01-02.csv',
      subscriberFile(0, rows, seed),
    );
    checkList(stage, 0, rows, seed);
    const left = Math.ceil((rows * CHANGED) / 2);
    const second = await send(
      stage,
      'feed-second',
      'subscriber-list--2026-01-03.csv',
      subscriberFile(left, rows, seed),
    );
    checkList(stage, left, rows, seed);
    const percent = (of: (run: typeof first) => number) =>
      Math.round((10_000 * of(second)) / of(first)) / 100;
    const figures = {
      ...second.figures,
      "% of the first file's writes to Marketing Cloud": percent(({ written }) => written),
      "% of the first file's writes to DynamoDB": percent((run) => run.figures['DynamoDB writes']),
    };
    return [
      { ...first, records: rows },
      { ...second, records: rows, figures },
    ];
  } finally {
    await stage.close();
  }
}

/** Staging beside bare csv-parse, then at ten times the size, and then two Replace files through the pipeline. */
export const feed: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  const rows = scaled(ROWS, settings);
  return [
    ...(await timeReaders('feed', ['goldline', 'csv-parse', 'csv-parse-arrays'], rows, settings.seed)),
    ...(await timeReaders('feed-tenfold', ['goldline'], 10 * rows, settings.seed)),
    ...(await deliver(rows, settings)),
  ];
};
