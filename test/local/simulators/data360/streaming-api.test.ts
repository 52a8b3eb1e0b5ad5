import { expect, it } from 'vitest';
import { at, openLake, PERSON, person } from './lake.ts';

const PATH = '/ingest/sources/Mdm/person';

it('shows accepted rows only after the micro-batch delay, and drops bad ones silently', async () => {
  const { lake, upsert, query } = await openLake();
  const bad = [
    person('quoted', 1, { score: '7' }),
    person('empty', 1, { score: '' }),
    person('huge', 1, { score: 1e20 }),
    person('offset', 1, { at: '2027-01-15T10:00:00.000+0000' }),
    person('no-day', 1, { at: '2027-02-30T10:00:00Z' }),
    person('nested', 1, { name: ['Ada'] }),
  ];
  expect(await upsert(person('p1', 1, { score: 7 }), ...bad)).toMatchObject({
    status: 202,
    body: { accepted: true },
  });
  const sql = `SELECT "id__c", "score__c", "at__c" FROM "${lake.stream('person').table.spec.name}"`;
  lake.clock.advance(170_000);
  expect((await query(sql)).body.data).toEqual([]);
  lake.clock.advance(10_000);
  expect((await query(sql)).text).toContain('"data":[["p1",7.0,"2027-01-15T10:00:01+00:00"]]');
  expect(lake.problems.map(({ key }) => key)).toEqual(bad.map(({ id }) => id));
});

it('replaces a whole row, unless the stored one is newer', async () => {
  const { lake, upsert, settled } = await openLake();
  await upsert(person('p1', 2, { name: 'Ada', score: 1 }), person('p1', 1, { name: 'Old' }));
  expect(settled()).toEqual([person('p1', 2, { name: 'Ada', score: 1 })]);
  await upsert({ id: 'p1', at: at(2), score: 2 });
  expect(settled()).toEqual([person('p1', 2, { score: 2 })]);
  lake.switches.tieReplaces = false;
  await upsert(person('p1', 2, { score: 3 }));
  expect(settled()[0].score).toBe(2);
});

it('merges into a partial stream only what is strictly newer', async () => {
  const { lake, upsert, settled } = await openLake({
    streams: [{ ...PERSON, refreshMode: 'PARTIAL_UPDATE' }],
  });
  await upsert(person('p1', 1, { name: 'Ada', score: 1 }), { id: 'p1', at: at(2), score: 2 });
  await upsert({ id: 'p1', at: at(2), score: 3 }, { id: 'p1', score: 4 });
  expect(settled()).toEqual([person('p1', 2, { name: 'Ada', score: 2 })]);
  lake.switches.partialClearsWith = 'empty';
  await upsert({ id: 'p1', at: at(3), name: '', score: null });
  expect(settled()).toEqual([person('p1', 3, { score: 2 })]);
});

it('orders a micro-batch as the switches say', async () => {
  const { lake, upsert, remove, settled } = await openLake({
    streams: [{ ...PERSON, recordModified: undefined }],
  });
  for (const [deleteOrder, reversesUpserts, names] of [
    ['arrival', false, ['second']],
    ['arrival', true, ['first']],
    ['last', false, []],
    ['first', false, ['gone', 'second']],
  ]) {
    Object.assign(lake.switches, { deleteOrder, reversesUpserts });
    await upsert(person('p1', 1, { name: 'first' }), person('p2', 1, { name: 'gone' }));
    await remove('p1', 'p2');
    await upsert(person('p1', 1, { name: 'second' }));
    expect(
      settled()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(names);
  }
});

it('keeps one blank row for records with the names of the DLO', async () => {
  const { upsert, settled } = await openLake();
  await upsert({ id__c: 'p1' }, { id__c: 'p2' });
  expect(settled()).toEqual([{ id: null, name: null, score: null, at: null }]);
});

it('reports bad rows at the test endpoint, and stores nothing there', async () => {
  const { lake, direct, upsert, settled } = await openLake();
  const test = (...data) => direct('POST', `${PATH}/actions/test`, { data });
  expect((await test(person('p1', 1))).status).toBe(200);
  const { status, body } = await test(person('p1', 1), { id: 'p2', score: '7', at: at(1), tier: 'a' });
  expect(status).toBe(400);
  expect(body.details.validationReport).toEqual([
    {
      record: `{"tier":"a","at":"${at(1)}","score":"7","id":"p2"}`,
      causingExceptions: [
        '#: required key [name] not found',
        '#/score: expected type: Number, found: String',
        '#: extraneous key [tier] is not permitted',
      ],
    },
  ]);
  Object.assign(lake.switches, { blank: 'empty', badRows: 'refused' });
  expect((await test(person('p1', 1, { score: '' }))).status).toBe(200);
  expect((await upsert(person('p1', 1, { score: 1 }), person('p2', 1))).status).toBe(400);
  expect(settled()).toEqual([]);
});

it('limits the bytes of a body, the ids of a delete and the requests of a second', async () => {
  const { lake, direct, upsert, remove } = await openLake({ switches: { oversizeStatus: 413 } });
  const body = JSON.stringify({ data: [person('p1', 1)] });
  expect((await direct('POST', PATH, body.padEnd(200_000))).status).toBe(202);
  expect((await direct('POST', PATH, body.padEnd(200_001))).status).toBe(413);
  expect(lake.requestBytes.upsert).toBe(400_001);
  const ids = Array.from({ length: 200 }, (_, index) => `p${index}`);
  expect((await direct('DELETE', `${PATH}?ids=${ids}`)).status).toBe(202);
  expect((await remove(...ids, 'more')).status).toBe(400);
  expect([lake.calls, lake.callsByKind.delete]).toEqual([4, 2]);

  let now = Date.now() + 1000;
  lake.clock.now = () => now;
  lake.limits.requestsPerSecond = 1;
  expect([(await remove('p1')).status, (await upsert(person('p1', 1))).status]).toEqual([202, 429]);
  now += 1000;
  expect((await remove('p1')).status).toBe(202);
});
