import { expect, it } from 'vitest';
import { openOrg } from './org.ts';

const matchesOf = (result) => result.matchResults[0].matchRecords.map(({ record }) => record);

async function openWithRule() {
  const opened = await openOrg();
  opened.org.duplicateRule = { object: 'Contact', fields: ['LastName'], action: 'block' };
  return { ...opened, ids: ['l', 'L'].map((LastName) => opened.org.insert('Contact', { LastName })) };
}

it('names the matches on the single-row route, with their fields only on request', async () => {
  const { org, send, ids } = await openWithRule();
  const create = async (headers) =>
    (await send('POST', '/sobjects/Contact', { LastName: 'L' }, headers)).body[0];
  expect(matchesOf((await create()).duplicateResult)).toEqual(
    ids.map((Id) => ({ attributes: expect.anything(), Id })),
  );
  org.switches.duplicateResultIsMisspelt = true;
  const detailed = await create({ 'sforce-duplicate-rule-header': 'includeRecordDetails=true' });
  expect(matchesOf(detailed.duplicateResut)).toMatchObject([{ LastName: 'l' }, { LastName: 'L' }]);
});

it('names no matches in a Collections result unless the switch is on', async () => {
  const { org, upsert, ids } = await openWithRule();
  const error = async () => (await upsert('Contact', [{ Key__c: 'a', LastName: 'L' }])).body[0].errors[0];
  expect(await error()).toEqual({
    statusCode: 'DUPLICATES_DETECTED',
    message: expect.any(String),
    fields: [],
  });
  org.switches.collectionsNameDuplicates = true;
  expect(matchesOf((await error()).duplicateResult).map(({ Id }) => Id)).toEqual(ids);
});
