import { describe, expect, it, onTestFinished } from 'vitest';
import { startData360 } from '../../../local/simulators/data360/simulator.ts';
import { Data360Client } from '../../../shared/connectors/data360/client.ts';
import { resumeQuery, runQuery } from '../../../shared/connectors/data360/query.ts';
import { data360Connection } from '../../../shared/connectors/data360/settings.ts';

const fields = [
  { name: 'Id__c', type: 'LONG' },
  { name: 'Amount__c', type: 'DECIMAL' },
  { name: 'At__c', type: 'DATE_TIME' },
];
const ALL = { sql: 'SELECT "Id__c", "Amount__c", "At__c" FROM "Sale__dlm" ORDER BY 1' };
const soon = () => Date.now() + 30_000;

async function connect(rows, options = {}) {
  const lake = await startData360({
    objects: [{ name: 'Sale__dlm', fields, primaryKeys: ['Id__c'] }],
    ...options,
  });
  onTestFinished(() => lake.server.close());
  lake.put('Sale__dlm', rows);
  const settings = data360Connection.parse({ type: 'data360', secret: 'lake', ...lake.settings });
  const client = new Data360Client(settings, async () => JSON.stringify(lake.secret));
  return { lake, client, pages: (query) => Array.fromAsync(runQuery(client, query, soon())) };
}

const numbered = (count) => Array.from({ length: count }, (_, Id__c) => ({ Id__c }));

describe('a Data 360 query', () => {
  it('loses no digit, and gives times in UTC', async () => {
    const long = '12345678901234567890.123456789012345678';
    const { pages } = await connect([
      { Id__c: 1, Amount__c: 7.5, At__c: '2027-01-15T10:00:00Z' },
      { Id__c: '9007199254740993', Amount__c: long },
    ]);
    expect((await pages(ALL))[0].rows).toEqual([
      [1, 7.5, '2027-01-15T10:00:00.000Z'],
      ['9007199254740993', long, null],
    ]);
  });

  it.each([
    [{}, 0],
    [{ queryStatusIsNested: true, queryEndsAs: 'ResultsProduced' }, 20],
    [{}, 20],
  ])('reads every short page, with %j after %i ms', async (switches, queryMs) => {
    const { pages } = await connect(numbered(7), {
      switches: { queryPageSize: 3, ...switches },
      delays: { queryMs },
    });
    expect((await pages(ALL)).flatMap(({ rows }) => rows.map(([id]) => id))).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });

  it('goes on from a cursor without running again', async () => {
    const { lake, client, pages } = await connect(numbered(3));
    const [first, second] = await pages({ ...ALL, rowsPerPage: 2 });
    expect(await Array.fromAsync(resumeQuery(client, first.next, soon()))).toEqual([second]);
    expect(lake.queries).toHaveLength(1);
  });

  it('gives the columns of an empty result', async () => {
    const { pages } = await connect([]);
    expect(await pages(ALL)).toMatchObject([{ rows: [], columns: [{ name: 'Id__c' }, {}, {}] }]);
  });

  it("passes on the service's word on bad SQL", async () => {
    const { pages } = await connect([]);
    await expect(pages({ sql: 'SELECT 1 FROM "Nowhere"' })).rejects.toMatchObject({
      failure: { code: 'HTTP_400', message: expect.stringContaining('Nowhere') },
    });
  });
});
