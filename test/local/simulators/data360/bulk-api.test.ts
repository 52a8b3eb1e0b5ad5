import { expect, it } from 'vitest';
import { at, openLake, PERSON, person } from './lake.ts';

async function openBulk(options) {
  const opened = await openLake(options);
  const { direct } = opened;
  const create = (more) =>
    direct('POST', '/ingest/jobs', { object: 'person', sourceName: 'Mdm', operation: 'upsert', ...more });
  const upload = (id, csv) => direct('PUT', `/ingest/jobs/${id}/batches`, csv, 'text/csv');
  const move = (id, state) => direct('PATCH', `/ingest/jobs/${id}`, { state });
  const stateOf = async (id) => (await direct('GET', `/ingest/jobs/${id}`)).body.state;
  async function load(csv, operation = 'upsert') {
    const { id } = (await create({ operation })).body;
    await upload(id, csv);
    await move(id, 'UploadComplete');
    return id;
  }
  return { ...opened, create, upload, move, stateOf, load };
}

it('runs a job through its states, and holds streaming back meanwhile', async () => {
  const { lake, load, stateOf, upsert } = await openBulk();
  const id = await load(
    `at,id,extra,name,score\r\n${at(1)},p1,x,"Okafor, ""Ada""\nJr",1.50\r\n${at(1)},bad,,,seven\r\nshort\r\n`,
  );
  await upsert(person('p2', 1));
  expect(await stateOf(id)).toBe('UploadComplete');
  lake.clock.advance(200_000);
  expect([await stateOf(id), lake.records('person')]).toEqual(['InProgress', []]);
  lake.clock.advance(100_000);
  expect(await stateOf(id)).toBe('JobComplete');
  expect(lake.records('person')).toEqual([
    person('p1', 1, { name: 'Okafor, "Ada"\nJr', score: 1.5 }),
    person('p2', 1),
  ]);
  expect(lake.problems).toHaveLength(2);
  expect(lake.jobs).toMatchObject([{ files: 1, rows: 3 }]);
});

it('replaces whole rows even on a partial stream, and deletes only with a later timestamp', async () => {
  const { load, upsert, settled } = await openBulk({
    streams: [{ ...PERSON, refreshMode: 'PARTIAL_UPDATE' }],
  });
  await upsert(...['p1', 'p2', 'p3'].map((id) => person(id, 2, { score: 1 })));
  settled();
  await load(`id,at\np1,${at(3)}\np2,${at(1)}\n`);
  expect(settled().map(({ score }) => score)).toEqual([null, 1, 1]);
  await load(`p1,${at(4)}\np2,${at(2)}\np3\n`, 'delete');
  expect(settled().map(({ id }) => id)).toEqual(['p2', 'p3']);
});

it('fails a job whose file is not CSV or has no key column', async () => {
  const { lake, load, settled } = await openBulk();
  for (const csv of ['id,name\np1,"open', 'id__c\np1', '\ufeffid\np1']) {
    await load(csv);
    expect([settled(), lake.jobs.at(-1).state]).toEqual([[], 'Failed']);
  }
});

it('lets an open job block its object until it is aborted', async () => {
  const { direct, create, upload, move, settled } = await openBulk();
  const { id } = (await create()).body;
  await upload(id, 'id\np1');
  expect(await create()).toMatchObject({ status: 409, body: { error: '409 CONFLICT' } });
  expect((await direct('DELETE', `/ingest/jobs/${id}`)).status).toBe(409);
  expect((await move(id, 'Aborted')).body.state).toBe('Aborted');
  expect([(await move(id, 'UploadComplete')).status, (await upload(id, 'id\np1')).status]).toEqual([
    409, 409,
  ]);
  const next = (await create()).body.id;
  expect((await direct('GET', '/ingest/jobs?states=Open,UploadComplete')).body.data).toMatchObject([
    { id: next },
  ]);
  expect(settled()).toEqual([]);
});

it('limits jobs at once and in an hour, and the files of a job', async () => {
  const streams = [PERSON, { ...PERSON, object: 'other' }];
  const { lake, create, upload, move } = await openBulk({ streams });
  Object.assign(lake.limits, { jobsAtOnce: 1, jobsPerHour: 1, filesPerJob: 1, bytesPerFile: 5 });
  const { id } = (await create()).body;
  const statuses = [];
  for (const csv of ['id\np10', 'id\np1', 'id\np2']) statuses.push((await upload(id, csv)).status);
  expect(statuses).toEqual([400, 202, 400]);
  expect((await create({ object: 'other' })).body.message).toBe('Too many jobs at once');
  await move(id, 'Aborted');
  expect((await create()).status).toBe(429);
  lake.clock.advance(3_600_000);
  expect((await create()).status).toBe(201);
});
