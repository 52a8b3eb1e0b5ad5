import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { connectStack } from '../../../shared/engine/stack.ts';
import { readStatus } from '../../../shared/engine/status.ts';
import { contact, goldline, jsonLines, project } from '../../cli/run.ts';
import { startTestPipeline } from '../../local/start.ts';
import { faultOn } from '../../world.ts';
import { isUpsert, lakeConfig, MINUTE } from './lake.ts';

const config = lakeConfig({
  lake: { bulkThreshold: 1000, shards: 1 },
  to: { types: {} },
  sync: {
    filter: 'Age > 17',
    onFilterExit: 'delete',
    fields: { person_id: 'meta.id', 'Last Name': 'LastName', age: 'Age' },
  },
});

let [pipeline, lake, reltio] = [];
const put = (id, more = {}) =>
  reltio.put({ id, type: 'Contact', attributes: { LastName: id, Age: 40, ...more } });
const row = (id) => lake.records('person').find(({ person_id }) => person_id === id);
const status = () =>
  readStatus(connectStack(pipeline.resources, pipeline.config, pipeline.clientOptions), pipeline.config, 10);

async function pass(minutes) {
  pipeline.clock.advance(minutes * MINUTE);
  await pipeline.invoke('poll');
  await pipeline.invoke('sweep');
  await pipeline.idle();
}

function run(...args) {
  const cwd = project({ 'goldline.yaml': config, 'dev.json': JSON.stringify(pipeline.endpoints) });
  const input = JSON.stringify([
    contact('a', { LastName: 'Okafor', Age: '40' }),
    contact('b', { Age: '41' }),
  ]);
  return goldline([...args, '--endpoints', 'dev.json', '--config', 'goldline.yaml'], { cwd, input });
}

beforeAll(async () => {
  pipeline = await startTestPipeline(config);
  [lake, reltio] = [pipeline.simulator('data360'), pipeline.reltio()];
});
afterAll(() => pipeline.close());

describe('golden records in Data 360, step by step', () => {
  it('shows the schema first, typed by the model, and creates nothing', async () => {
    const [plan, file] = await Promise.all([run('validate'), run('validate', '--openapi')]);
    expect(plan.stdout).toMatch(
      /would create in lake.*\(Profile, upsert\).*Last_Name +Text, for Last Name.*age +Number/s,
    );
    expect(parse(file.stdout).components.schemas.person.properties).toMatchObject({
      age: { type: 'number' },
      goldline_modified_at: { type: 'string', format: 'date-time' },
    });
    expect([plan.code, file.code, lake.callsByKind.provision]).toEqual([0, 0, 0]);
  });

  it('logs in by a rotating token, provisions, and sends no record twice', async () => {
    pipeline.setSecret('lake', lake.refreshSecret);
    for (const _ of [1, 2]) {
      put('ada');
      reltio.patch('ada', { Description: String(_) });
      pipeline.sendEvents([
        { body: '{"type":"ENTITY_CHANGED"}', attributes: { sourceObjectUri: 'entities/ada' } },
      ]);
      await pipeline.idle();
    }
    expect(row('ada')).toMatchObject({ Last_Name: 'ada', age: 40 });
    expect([(await status()).syncs.people.accepted, lake.callsByKind.upsert]).toEqual([1, 1]);
  });

  it("previews with the service's test endpoint, and stores nothing", async () => {
    const report = {
      validationReport: [{ record: '{"person_id":"b"}', causingExceptions: ['#/age: too old'] }],
    };
    lake.server.intercept = faultOn(({ body }) => body.includes('Okafor'), {
      status: 400,
      body: { details: report },
    });
    const { stdout } = await run('preview', 'people', '-', '--json');
    expect(jsonLines(stdout)).toMatchObject([
      { outcome: 'mapped', record: { Last_Name: 'Okafor' } },
      { outcome: 'failed', reason: expect.stringContaining('too old') },
    ]);
    expect(lake.records('person')).toHaveLength(1);
  });

  it('brings back a row whose delete overtook its return', async () => {
    lake.delays.streamingMs = 3 * MINUTE;
    lake.switches.deleteOrder = 'last';
    for (const Age of [10, 41]) {
      put('ada', { Age });
      await pipeline.idle();
    }
    await pass(4);
    expect(row('ada')).toBeUndefined();
    await pass(12);
    lake.settle();
    expect(row('ada')).toMatchObject({ age: 41 });
  });

  it('loads many by one job, and turns a row that never landed into a failure', async () => {
    lake.server.intercept = faultOn(isUpsert, { status: 202, body: { accepted: true } });
    put('lost');
    await pipeline.idle();
    pipeline.pause('deliver');
    for (let at = 0; at < 120; at++) put(`p${at}`);
    await pipeline.idle();
    pipeline.resume();
    await pipeline.idle();
    const before = (await status()).syncs.people;
    for (const minutes of [1, 16, 16]) await pass(minutes);
    expect(lake.jobs).toMatchObject([{ state: 'JobComplete', rows: 120 }]);
    expect((await status()).syncs.people).toMatchObject({ accepted: before.accepted - 1, failed: 1 });
    expect(JSON.stringify(await status())).toContain('NOT_LANDED');
    expect(pipeline.errors).toEqual([]);
  });
});
