import { expect, it } from 'vitest';
import { at, openLake } from './lake.ts';

const typed = (types) => Object.entries(types).map(([name, type]) => ({ name, type }));
const MEMBER = {
  name: 'Member__dlm',
  label: 'Club Member',
  category: 'Profile',
  primaryKeys: ['Id__c'],
  fields: typed({
    Id__c: 'LONG',
    Sum__c: 'DECIMAL',
    Age__c: 'INTEGER',
    On__c: 'BOOLEAN',
    Day__c: 'DATE',
    At__c: 'DATE_TIME',
    Odd__c: 'GEO',
  }),
};
const VISIT = {
  name: 'Visit__dlm',
  dataSpaces: ['default', 'emea'],
  primaryKeys: ['Place__c', 'Member__c'],
  fields: typed({ Member__c: 'LONG', Place__c: 'STRING' }),
  relations: [{ field: 'Member__c', to: 'Member__dlm', toField: 'Id__c' }],
};
const LONG = '12345678901234567890.123456789012345678';

async function openMembers(rows, options) {
  const opened = await openLake({ objects: [MEMBER, VISIT], dataSpaces: ['emea'], ...options });
  opened.lake.put('Member__dlm', rows);
  /** The rows as they were written, before JSON.parse can round them. */
  const data = async (sql, ...sqlParameters) => {
    const { text } = await opened.query(sql, { sqlParameters });
    return /^\{"data":(.*),"metadata"/.exec(text)?.[1] ?? text;
  };
  return { ...opened, data };
}

it('answers with every type, and loses no digit', async () => {
  const row = {
    Id__c: 2n ** 63n - 1n,
    Sum__c: LONG,
    Age__c: 7,
    On__c: false,
    Day__c: '1990-04-02',
    At__c: at(1),
    Odd__c: '007',
  };
  const { query, data } = await openMembers([row]);
  const sql = 'SELECT * FROM "Member__dlm"';
  expect(await data(sql)).toBe(
    `[[9223372036854775807,${LONG},7,false,"1990-04-02","2027-01-15T10:00:01+00:00","007"]]`,
  );
  const { metadata } = (await query(sql)).body;
  expect(metadata.map(({ type }) => type).join(' ')).toBe(
    'BigInt Numeric Integer Bool Date TimestampTZ Varchar',
  );
  expect(metadata[1]).toEqual({ name: 'Sum__c', type: 'Numeric', nullable: true, precision: 38, scale: 18 });
});

it('keeps long decimals whole from ingestion to query', async () => {
  const { lake, direct, data } = await openMembers([]);
  await direct(
    'POST',
    '/ingest/sources/Mdm/person',
    `{"data":[{"id":"a","score":-${LONG}},{"id":"b","score":15e-19}]}`,
  );
  lake.settle();
  const sql = `SELECT score__c FROM "${lake.stream('person').name}__dll" ORDER BY 1`;
  expect(await data(sql)).toBe(`[[-${LONG}],[0.000000000000000002]]`);
});

it('filters, sorts and sums decimals that one double would stand for', async () => {
  const sums = ['0.1', '0.100000000000000001', '0.100000000000000002', LONG, '9', '10'];
  const { data } = await openMembers(sums.map((Sum__c, Id__c) => ({ Id__c, Sum__c })));
  const sum = { name: 's', type: 'Numeric', value: sums[2] };
  expect(await data('SELECT "Id__c" FROM "Member__dlm" WHERE "Sum__c" = :s', sum)).toBe('[[2]]');
  expect(await data('SELECT "Id__c" FROM "Member__dlm" WHERE "Sum__c" > 1 ORDER BY "Sum__c"')).toBe(
    '[[4],[5],[3]]',
  );
  expect(await data('SELECT sum("Sum__c"), max("Sum__c"), count(DISTINCT "Sum__c") FROM "Member__dlm"')).toBe(
    `[[12345678901234567909.423456789012345681,${LONG},6]]`,
  );
  expect(await data('SELECT CAST(m."Sum__c" AS varchar) FROM "Member__dlm" m WHERE "Id__c" = 3')).toBe(
    `[["${LONG}"]]`,
  );
});

it('compares timestamps in any zone, joins, and follows later writes', async () => {
  const { lake, data } = await openMembers([1, 2, 3].map((Id__c) => ({ Id__c, At__c: at(Id__c) })));
  const value = '2027-01-15 11:00:02+01:00';
  const after = (bound, type = 'Varchar') =>
    data(`SELECT "Id__c" FROM "Member__dlm" WHERE "At__c" > ${bound} ORDER BY 1`, { name: 't', type, value });
  expect(await after(':t', 'TimestampTZ')).toBe('[[3]]');
  for (const bound of ['CAST(:t AS timestamptz)', ':t::timestamptz', `TIMESTAMP WITH TIME ZONE '${value}'`])
    expect(await after(bound)).toBe('[[3]]');
  lake.put('Member__dlm', [{ Id__c: 1, At__c: at(5) }]);
  lake.remove('Member__dlm', { Id__c: 3 });
  expect(await after(':t', 'TimestampTZ')).toBe('[[1]]');
  lake.put('Visit__dlm', [{ Member__c: 2, Place__c: "O'Hare" }]);
  const join = `SELECT max("At__c") FROM "Visit__dlm" JOIN "Member__dlm" ON "Id__c" = "Member__c" WHERE "Place__c" = 'O''Hare'`;
  expect(await data(join)).toBe('[["2027-01-15T10:00:02+00:00"]]');
});

it('runs for a while, then gives short pages of the rows as they were at the start', async () => {
  const options = { delays: { queryMs: 60_000 }, switches: { queryPageSize: 2 } };
  const { lake, query, connect } = await openMembers(
    [1, 2, 3].map((Id__c) => ({ Id__c })),
    options,
  );
  const { data, status } = (await query('SELECT "Id__c" FROM "Member__dlm" ORDER BY 1')).body;
  expect([data, status.completionStatus]).toEqual([[], 'Running']);
  const get = (path) => connect('GET', `/query-sql/${status.queryId}${path}`);
  expect((await get('/rows?offset=0')).status).toBe(400);
  lake.remove('Member__dlm', { Id__c: 3 });
  lake.clock.advance(60_000);
  expect((await get('?waitTimeMs=10000')).body).toMatchObject({ completionStatus: 'Finished', rowCount: 3 });
  expect((await get('/rows?offset=0&rowLimit=10')).body.data).toEqual([[1], [2]]);
  expect((await get('/rows?offset=2&omitSchema=true')).body).toEqual({ data: [[3]], returnedRows: 1 });
  expect((await get('/rows?offset=3')).status).toBe(400);
  expect((await connect('GET', `/query-sql/${encodeURIComponent(status.queryId)}`)).status).toBe(404);
});

it('refuses wrong names, unbound parameters, writes, and objects of another data space', async () => {
  const { data, connect } = await openMembers([{ Id__c: 1 }]);
  for (const [sql, reason] of [
    ['SELECT * FROM Member__dlm', 'does not exist'],
    ['SELECT "id__c" FROM "Member__dlm"', 'unknown column'],
    ['SELECT "nope" FROM "Member__dlm"', 'no such column'],
    ['SELECT :missing', ':missing'],
    ["SELECT CAST('a' || 'b' AS timestamp)", 'casts only'],
    ['SELECT 1; SELECT 2', 'one SELECT'],
    ['WITH a AS (SELECT 1) DELETE FROM "Member__dlm"', 'readonly'],
  ])
    expect(await data(sql)).toContain(reason);
  const inEmea = async (name) =>
    (await connect('POST', '/query-sql?dataspace=emea', { sql: `SELECT * FROM "${name}"` })).status;
  expect([await inEmea('Visit__dlm'), await inEmea('Member__dlm')]).toEqual([200, 400]);
});

it('describes the objects of a data space, with labels, keys and relations at both ends', async () => {
  const { connect, direct } = await openMembers([]);
  const [member, visit] = (await direct('GET', '/metadata?entityType=DataModelObject')).body.metadata;
  expect(member).toMatchObject({
    displayName: 'Club Member',
    relationships: [{ fromEntityAttribute: 'Member__c', cardinality: 'NTOONE' }],
  });
  expect(visit).toMatchObject({
    category: 'Related',
    relationships: member.relationships,
    primaryKeys: [{ indexOrder: '2' }, { indexOrder: '1' }],
  });
  const [lakeObject] = (await connect('GET', '/metadata?entityType=DataLakeObject')).body.metadata;
  expect(lakeObject.fields).toContainEqual(
    expect.objectContaining({ name: 'id__c', keyQualifier: 'KQ_id__c' }),
  );
  expect((await connect('GET', '/metadata-entities?dataspace=emea')).body.metadata).toMatchObject([
    { name: 'Visit__dlm' },
  ]);
});
