import { describe, expect, it } from 'vitest';
import { LONG, lakeConfig, MEMBER, startLake } from '../connectors/data360/source/lake.ts';
import { goldline, jsonLines, project } from './run.ts';

async function start(options = {}) {
  const lake = await startLake(options);
  const cwd = project({ 'goldline.yaml': lakeConfig(lake) });
  const env = { GOLDLINE_SECRET_LAKE: JSON.stringify(lake.secret) };
  return { lake, run: (args, input = '') => goldline(args, { cwd, env, input }) };
}

describe('goldline query', () => {
  it('prints every page with every digit, keeps text as text, and tells repeated columns apart', async () => {
    const { lake, run } = await start({ switches: { queryPageSize: 1 } });
    lake.put('Member__dlm', [
      { Id__c: '001', Name__c: '=1+1', Points__c: LONG },
      { Id__c: '002', Name__c: 'Okafor, Ada', Points__c: 2 },
      { Id__c: "'--", Points__c: 0 },
      { Id__c: '004', Points__c: 10 },
    ]);
    const sql = `SELECT "Id__c", "Name__c", "Points__c", "Id__c" FROM "Member__dlm"
      WHERE "Id__c" <> :id AND "Points__c" < :most ORDER BY 1;`;
    const args = ['query', '-', '--format', 'csv', '--param', "id='--", '--param', 'most:number=9'];
    expect(await run(args, sql)).toEqual({
      code: 0,
      stdout: `Id__c,Name__c,Points__c,Id__c_2\n001,'=1+1,${LONG},001\n002,"Okafor, Ada",2,002\n`,
      stderr: '',
    });
  });
});

describe('goldline objects', () => {
  it('lists fields with the key first, by label unless that is empty or repeated', async () => {
    const visit = {
      name: 'Visit__dlm',
      label: '',
      primaryKeys: ['Number__c', 'Site__c'],
      fields: [
        { name: 'MemberId__c', type: 'STRING', label: 'Who' },
        { name: 'Site__c', type: 'GEO', label: 'Same' },
        { name: 'Number__c', type: 'LONG', label: 'Same' },
        { name: 'Before__c', type: 'LONG' },
      ],
      relations: [
        { field: 'MemberId__c', to: 'Member__dlm', toField: 'Id__c' },
        { field: 'Before__c', to: 'Visit__dlm', toField: 'Number__c' },
        { field: 'Site__c', to: 'Member__dlm', toField: 'Id__c', cardinality: 'ONETOONE' },
      ],
    };
    const { run } = await start({ objects: [visit, MEMBER] });
    const lines = jsonLines((await run(['objects', '--json'])).stdout);
    expect(lines[0]).toMatchObject({
      object: 'Member',
      objectName: 'Member__dlm',
      fieldName: 'Id__c',
      refersTo: null,
    });
    expect(lines.slice(5).map((line) => Object.values(line).slice(0, 5))).toEqual([
      ['Visit__dlm', 'Number__c', 'number', 1, null],
      ['Visit__dlm', 'Site__c', 'text', 2, null],
      ['Visit__dlm', 'Who', 'text', null, 'Member.Id'],
      ['Visit__dlm', 'Before', 'number', null, 'Visit__dlm.Number__c'],
    ]);
  });
});
