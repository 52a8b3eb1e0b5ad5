import { expect, it } from 'vitest';
import { BASE, codesOf, openOrg } from './org.ts';

const ADA = { Key__c: 'a', LastName: 'Okafor' };

const firstResult = async ({ upsert }, fields) => (await upsert('Contact', [{ ...ADA, ...fields }])).body[0];
const firstCode = async (opened, fields) => codesOf([await firstResult(opened, fields)])[0];

/** Each switch that no other test turns: a probe, and its answers at the default and with the switch turned. */
const PROBES = {
  nullCheckboxIsFalse: [
    (opened) => firstCode(opened, { DoNotCall: null }),
    'ok',
    'INVALID_TYPE_ON_FIELD_IN_RECORD',
  ],
  resentCreateOnlyFieldFails: [
    (opened) => {
      opened.org.changeField('Contact', 'LastName', { updateable: false });
      return firstCode(opened, {});
    },
    'INVALID_FIELD_FOR_INSERT_UPDATE',
    'ok',
  ],
  lowerCasesMissingParentKey: [
    async (opened) =>
      (await firstResult(opened, { Account: { Key__c: 'Pa' } })).errors[0].message.includes(' Pa '),
    false,
    true,
  ],
  failedResultsHaveAllKeys: [
    async (opened) => (await firstResult(opened, { LastName: null })).id,
    undefined,
    null,
  ],
  unknownIdIsDeleted: [
    (opened) => firstCode(opened, { AccountId: '001xx0000000009' }),
    'INVALID_CROSS_REFERENCE_KEY',
    'ENTITY_IS_DELETED',
  ],
  retrieveSeesRecycleBin: [
    async ({ org, get }) => {
      const id = org.insert('Account', { Name: 'A' });
      org.delete(id);
      return (await get(`/composite/sobjects/Account?ids=${id}&fields=Name`)).body[0]?.Name;
    },
    undefined,
    'A',
  ],
  collectionsUpsertByIdLookup: [
    async ({ send }) => {
      const records = [{ attributes: { type: 'Contact' }, LastName: 'L', Email: 'l@example.com' }];
      return (await send('PATCH', '/composite/sobjects/Contact/Email', { records })).status;
    },
    404,
    200,
  ],
  subrequestUrisAreCapped: [
    async ({ composite }) => {
      const url = `${BASE}/query?q=SELECT+Id+FROM+Contact${'+'.repeat(16_384)}`;
      return (await composite([{ method: 'GET', url }])).body.compositeResponse[0].httpStatusCode;
    },
    414,
    200,
  ],
  limitInfoHasMoreEntries: [
    async ({ get }) => (await get('/limits')).headers.get('sforce-limit-info').split(';').length,
    1,
    2,
  ],
  limitsAnswerWhenSpent: [
    async ({ org, get }) => {
      org.quota.max = 0;
      return (await get('/limits')).status;
    },
    403,
    200,
  ],
};

it.each(Object.entries(PROBES))('changes its answer with %s', async (name, [probe, usual, turned]) => {
  const opened = await openOrg();
  opened.org.insert('Contact', ADA);
  expect(await probe(opened)).toBe(usual);
  opened.org.switches[name] = !opened.org.switches[name];
  expect(await probe(opened)).toBe(turned);
});

it('refuses logins past the hourly rate until the hour is over', async () => {
  const { org, clock, login } = await openOrg();
  org.switches.loginsPerHour = 1;
  expect((await login()).body.error).toBe('invalid_grant');
  clock.advance(3_600_000);
  expect((await login()).status).toBe(200);
});
