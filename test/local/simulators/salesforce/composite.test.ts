import { expect, it } from 'vitest';
import { BASE, codesOf, openOrg, refusalOf, upsertOf } from './org.ts';

const account = (Key__c) => upsertOf('Account', [{ Key__c, Name: 'A' }]);
const child = upsertOf('Contact', [{ Key__c: 'c', LastName: 'L', Account: { Key__c: 'p' } }]);
const halfBad = upsertOf('Account', [{ Key__c: 'good', Name: 'A' }, { Key__c: 'bad' }]);
const count = { method: 'GET', url: `${BASE}/query?q=SELECT+COUNT()+FROM+Account` };

const outcomes = ({ body }) =>
  body.compositeResponse.map((entry) => entry.body[0]?.errorCode ?? entry.httpStatusCode);

it('saves five full collections in one counted call', async () => {
  const { org, composite } = await openOrg();
  const seen = [];
  org.trigger = ({ earlierInCall }) => void seen.push(earlierInCall);
  const full = (prefix) => Array.from({ length: 200 }, (_, index) => ({ Key__c: prefix + index, Name: 'A' }));
  await composite([...'abcde'].map((prefix) => upsertOf('Account', full(prefix))));
  expect([org.records('Account').length, org.calls, seen]).toEqual([1000, 1, [0, 200, 400, 600, 800]]);
});

it('refuses a sixth collection or query, or a 26th subrequest, with one entry', async () => {
  const { org, composite } = await openOrg();
  const six = [...[...'abcde'].map(account), count];
  const single = { method: 'POST', url: `${BASE}/sobjects/Account`, body: { Name: 'A' } };
  for (const subrequests of [six, Array(26).fill(single)])
    expect(outcomes(await composite(subrequests))).toEqual(['LIMIT_EXCEEDED']);
  org.switches.sixthCollectionFailsRequest = true;
  expect(refusalOf(await composite(six))).toBe('400 LIMIT_EXCEEDED');
  expect(org.records('Account')).toEqual([]);
});

it('refuses a bad or repeated referenceId, a lower-case method and an inherited header', async () => {
  const { org, composite } = await openOrg();
  const faults = [
    { referenceId: '_a' },
    { referenceId: 'r0' },
    { method: 'patch' },
    { httpHeaders: { Accept: '*/*' } },
  ];
  for (const fault of faults)
    expect((await composite([account('a'), { ...account('b'), ...fault }])).status).toBe(400);
  expect(org.records('Account')).toEqual([]);
});

it('inserts earlier results, and halts on text that only looks like a reference', async () => {
  const { org, composite } = await openOrg();
  const contact = (fields) => upsertOf('Contact', [{ Key__c: 'c', LastName: 'L', ...fields }]);
  const response = await composite([
    account('p'),
    contact({ AccountId: '@{r0[0].id}' }),
    contact({ Title: '@{x}' }),
  ]);
  expect(outcomes(response)).toEqual([200, 200, 'PROCESSING_HALTED']);
  expect(org.records('Contact')).toMatchObject([{ AccountId: org.records('Account')[0].Id, Title: null }]);
});

it.each([
  [{}, {}, [200, 200, 200], 3],
  [{}, { failureHaltsSiblings: true }, [200, 200, 'PROCESSING_HALTED'], 2],
  [{ allOrNone: true }, {}, ['PROCESSING_HALTED', 200, 'PROCESSING_HALTED'], 0],
])('with %j and %j a failed record leads to %j', async (flags, switches, expected, stored) => {
  const { org, composite } = await openOrg();
  Object.assign(org.switches, switches);
  const response = await composite([account('a'), halfBad, account('b')], flags);
  expect(outcomes(response)).toEqual(expected);
  expect(codesOf(response.body.compositeResponse[1].body)).toEqual(['ok', 'REQUIRED_FIELD_MISSING']);
  expect(org.records('Account')).toHaveLength(stored);
});

it.each([
  [{}, {}, 'ok'],
  [{}, { collationReorders: true }, 'INVALID_FIELD'],
  [{ collateSubrequests: false }, { collationReorders: true }, 'ok'],
  [{ collateSubrequests: false }, { parentsVisibleWithinCall: false }, 'INVALID_FIELD'],
])("with %j and %j a child in its parent's call gets %s", async (flags, switches, code) => {
  const { org, composite } = await openOrg();
  Object.assign(org.switches, switches);
  const { body } = await composite([account('p'), child], flags);
  expect(codesOf(body.compositeResponse[1].body)).toEqual([code]);
});

it.each([
  ['outer', {}, 'ordinary'],
  ['outer', { subrequestsInheritHeaders: true }, 'service'],
  ['inner', {}, 'service'],
  ['inner', { subrequestHeadersApply: false }, 'ordinary'],
])('an %s header against assignment with %j leaves the %s user as owner', async (level, switches, owner) => {
  const { org, composite } = await openOrg();
  Object.assign(org.switches, switches);
  org.assignmentOwnerId = org.userIds.ordinary;
  const headers = { [level]: { 'Sforce-Auto-Assign': 'FALSE' } };
  await composite([{ ...account('a'), httpHeaders: headers.inner }], {}, headers.outer);
  expect(org.records('Account')).toMatchObject([{ OwnerId: org.userIds[owner] }]);
});
