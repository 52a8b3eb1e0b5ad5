import { describe, expect, it } from 'vitest';
import { codesOf, openOrg, refusalOf, typed, upsertOf } from './org.ts';

const people = (count) =>
  Array.from({ length: count }, (_, index) => ({ Key__c: `k${index}`, LastName: 'L' }));

describe('values', () => {
  it('fail their own record, with the real code and field', async () => {
    const { org, upsert } = await openOrg();
    org.changeField('Contact', 'LeadSource', { restrictedPicklist: true });
    const cases = [
      [{ LastName: '  ' }, 'REQUIRED_FIELD_MISSING', ['LastName']],
      [{ FirstName: 'x'.repeat(41) }, 'STRING_TOO_LONG', ['FirstName']],
      [{ Email: 'ada@example' }, 'INVALID_EMAIL_ADDRESS', ['Email']],
      [{ LeadSource: 'Fair' }, 'INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST', ['LeadSource']],
      [{ Score__c: 1e16 }, 'NUMBER_OUTSIDE_VALID_RANGE', ['Score__c']],
      [{ Birthdate: '1699-12-31' }, 'FIELD_INTEGRITY_EXCEPTION', ['Birthdate']],
      [{ Name: 'N' }, 'INVALID_FIELD_FOR_INSERT_UPDATE', ['Name']],
      [{ AccountId: org.userIds.service }, 'MALFORMED_ID', ['AccountId']],
      [{ AccountId: '001xx0000000001' }, 'INVALID_CROSS_REFERENCE_KEY', ['AccountId']],
      [{ Nope__c: 1 }, 'INVALID_FIELD', []],
      [{ Key__c: null }, 'MISSING_ARGUMENT', []],
    ];
    const records = people(cases.length + 1).map((person, index) => ({ ...person, ...cases[index]?.[0] }));
    const { body } = await upsert('Contact', records);
    expect(body.map(({ errors }) => errors)).toMatchObject([
      ...cases.map(([, statusCode, fields]) => [{ statusCode, fields }]),
      [],
    ]);
    expect(org.records('Contact')).toHaveLength(1);
  });

  it('are normalised, cleared by null and left alone when absent', async () => {
    const { org, upsert } = await openOrg();
    org.insert('Contact', { Key__c: 'a', LastName: 'L', Title: 'T', Department: 'D', Phone: '1' });
    const sent = { key__c: 'a', LASTNAME: ' Bo ', Email: 'Bo@Example.com', Title: null, Phone: '' };
    await upsert('Contact', [{ ...sent, Seen__c: '2027-01-15T10:00:00.789+01:00' }]);
    const stored = { LastName: 'Bo', Email: 'bo@example.com', Title: null, Phone: null, Department: 'D' };
    expect(org.records('Contact')).toMatchObject([{ ...stored, Seen__c: '2027-01-15T09:00:00.000+0000' }]);
    Object.assign(org.switches, { lowerCasesEmails: false, emptyTextIsNull: false });
    await upsert('Contact', [sent]);
    expect(org.records('Contact')).toMatchObject([{ Email: 'Bo@Example.com', Phone: '' }]);
    expect(org.log.at(-1)).toMatchObject({
      operation: 'update',
      user: 'service',
      fields: ['Key__c', 'LastName', 'Email', 'Title', 'Phone'],
    });
  });

  it.each([
    [{ Score__c: '1' }, 'wrongTypeFailsRequest', 'JSON_PARSER_ERROR'],
    [{ Birthdate: '2027-02-30' }, 'wrongTypeFailsRequest', 'JSON_PARSER_ERROR'],
    [{ Name: 'N' }, 'unwritableFieldFailsRequest', 'INVALID_FIELD_FOR_INSERT_UPDATE'],
  ])('like %j fail the request or the record, by %s', async (bad, name, code) => {
    const { org, upsert } = await openOrg();
    const [first, second] = people(2);
    org.switches[name] = true;
    expect(refusalOf(await upsert('Contact', [first, { ...second, ...bad }]))).toBe(`400 ${code}`);
    expect(org.records('Contact')).toEqual([]);
    org.switches[name] = false;
    expect(codesOf((await upsert('Contact', [first, { ...second, ...bad }])).body)).toEqual(['ok', code]);
  });
});

describe('a collection', () => {
  it('holds 1 to 200 records in at most 10 chunks', async () => {
    const { send, upsert } = await openOrg();
    expect(refusalOf(await upsert('Contact', []))).toBe('400 REQUIRED_FIELD_MISSING');
    expect(refusalOf(await upsert('Contact', people(201)))).toBe('400 EXCEEDED_ID_LIMIT');
    const records = people(11).flatMap((person, index) => typed(index % 2 ? 'Account' : 'Contact', [person]));
    expect(refusalOf(await send('POST', '/composite/sobjects', { records }))).toBe(
      '400 INVALID_BATCH_REQUEST',
    );
  });

  it('fails every record of a repeated external id, and a clash with a stored one', async () => {
    const { send, upsert } = await openOrg();
    const { body } = await upsert('Contact', [...people(2), ...people(1), { Key__c: 'K0', LastName: 'L' }]);
    expect(codesOf(body)).toEqual(['DUPLICATE_VALUE', 'ok', 'DUPLICATE_VALUE', 'ok']);
    const created = await send('POST', '/composite/sobjects', { records: typed('Contact', people(2)) });
    expect(codesOf(created.body)).toEqual(['ok', 'DUPLICATE_VALUE']);
  });

  it('applies twelve updates of one row in order', async () => {
    const { org, send } = await openOrg();
    const id = org.insert('Contact', { LastName: 'L' });
    const changes = people(13).map((_, index) => (index ? { id, Score__c: index } : { id, Title: 'T' }));
    const { body } = await send('PATCH', '/composite/sobjects', { records: typed('Contact', changes) });
    expect(codesOf(body).slice(11)).toEqual(['ok', 'DUPLICATE_VALUE']);
    expect(org.records('Contact')).toMatchObject([{ Title: 'T', Score__c: 11 }]);
  });

  it('with allOrNone leaves no trace of a failed call', async () => {
    const { org, send, upsert } = await openOrg();
    const { method, url, body } = upsertOf('Contact', [...people(1), { Key__c: 'bad' }], true);
    const results = (await send(method, url, body)).body;
    expect(codesOf(results)).toEqual(['ALL_OR_NONE_OPERATION_ROLLED_BACK', 'REQUIRED_FIELD_MISSING']);
    expect([org.records('Contact'), org.log]).toEqual([[], []]);
    expect((await upsert('Contact', people(1))).body).toMatchObject([{ created: true }]);
  });

  it('links a parent by external id, once that exists', async () => {
    const { org, upsert } = await openOrg();
    const child = [{ Key__c: 'c', LastName: 'L', Account: { Key__c: 'Pa' } }];
    expect((await upsert('Contact', child)).body[0].errors[0].message).toMatch(
      /^Foreign key external ID: pa /,
    );
    const AccountId = org.insert('Account', { Key__c: 'Pa', Name: 'P' });
    await upsert('Contact', child);
    expect(org.records('Contact')).toMatchObject([{ AccountId }]);
  });
});

describe('the recycle bin', () => {
  it('keeps a row apart from live ones for 15 days', async () => {
    const { org, clock, send, get, upsert } = await openOrg();
    const id = org.insert('Contact', people(1)[0]);
    const destroy = async () =>
      codesOf((await send('DELETE', `/composite/sobjects?ids=${id},nonsense`)).body);
    expect(await destroy()).toEqual(['ok', 'MALFORMED_ID']);
    expect(await destroy()).toEqual(['ENTITY_IS_DELETED', 'MALFORMED_ID']);
    expect((await get(`/composite/sobjects/Contact?ids=${id}&fields=Name`)).body).toEqual([null]);
    Object.assign(org.switches, { deletedRowIsNotFound: true, upsertSeesRecycleBin: true });
    expect(refusalOf(await get(`/sobjects/Contact/${id}`))).toBe('404 NOT_FOUND');
    expect(codesOf((await upsert('Contact', people(1))).body)).toEqual(['ENTITY_IS_DELETED']);
    Object.assign(org.switches, { upsertSeesRecycleBin: false, sessionTimeoutMs: Infinity });
    expect((await upsert('Contact', people(1))).body).toMatchObject([{ created: true }]);
    clock.advance(15 * 86_400_000);
    expect(await destroy()).toEqual(['INVALID_CROSS_REFERENCE_KEY', 'MALFORMED_ID']);
  });

  it("takes a merge's loser without its children, and a deleted account with its contacts", async () => {
    const { org, query } = await openOrg();
    const [winner, loser] = ['W', 'L'].map((Name) => org.insert('Account', { Name }));
    org.insert('Contact', { LastName: 'L', AccountId: loser });
    org.merge(winner, loser);
    expect(org.records('Contact')).toMatchObject([{ AccountId: winner }]);
    const merged = 'SELECT Id, MasterRecordId FROM Account WHERE IsDeleted = true AND MasterRecordId != null';
    expect((await query(merged, 'queryAll')).body.records).toMatchObject([
      { Id: loser, MasterRecordId: winner },
    ]);
    expect((await query(merged)).body.records).toEqual([]);
    org.purge(loser);
    expect((await query(merged, 'queryAll')).body.records).toEqual([]);
    org.delete(winner);
    expect(org.records('Contact')).toEqual([]);
  });
});

describe('automation', () => {
  it('assigns an owner unless the header says not to', async () => {
    const { org, upsert } = await openOrg();
    org.assignmentOwnerId = org.userIds.ordinary;
    await upsert('Account', [{ Key__c: 'a', Name: 'A' }]);
    await upsert('Account', [{ Key__c: 'b', Name: 'B' }], { 'sforce-auto-assign': 'FALSE' });
    expect(org.records('Account').map(({ OwnerId }) => OwnerId)).toEqual([
      org.userIds.ordinary,
      org.userIds.service,
    ]);
  });

  it.each([
    ['alert', false, 'DUPLICATES_DETECTED'],
    ['alert', true, 'ok'],
    ['block', true, 'DUPLICATES_DETECTED'],
  ])('with a rule to %s and allowSave=%s gives %s', async (action, allowSave, code) => {
    const { org, upsert } = await openOrg();
    org.duplicateRule = { object: 'Contact', fields: ['LastName'], action };
    org.insert('Contact', { LastName: 'l' });
    const headers = { 'sforce-duplicate-rule-header': `allowSave=${allowSave}` };
    const { body } = await upsert('Contact', [...people(1), { Key__c: 'x', LastName: 'M' }], headers);
    expect(codesOf(body)).toEqual([code, 'ok']);
  });

  it('lets a trigger fail single records or a whole chunk', async () => {
    const { org, upsert } = await openOrg();
    const locked = { statusCode: 'UNABLE_TO_LOCK_ROW', message: 'locked' };
    org.trigger = ({ records }) =>
      records.length > 2 ? locked : records.map(({ Key__c }) => (Key__c === 'k1' ? locked : undefined));
    expect(codesOf((await upsert('Contact', people(3))).body)).toEqual(Array(3).fill('UNABLE_TO_LOCK_ROW'));
    const { body } = await upsert('Contact', [{ Key__c: 'bad' }, ...people(2)]);
    expect(codesOf(body)).toEqual(['REQUIRED_FIELD_MISSING', 'ok', 'UNABLE_TO_LOCK_ROW']);
  });
});

it('serves one row by its external id', async () => {
  const { org, send, get } = await openOrg();
  const path = '/sobjects/Account/Key__c/a%2Fb';
  expect((await send('PATCH', `${path}?updateOnly=true`, { Name: 'A' })).status).toBe(404);
  expect(refusalOf(await send('PATCH', path, { Name: 'A', Key__c: 'a/b' }))).toBe('400 INVALID_FIELD');
  expect((await send('PATCH', path, { Name: 'A', BillingCity: 'Oslo' })).status).toBe(201);
  expect((await get(path)).body).toMatchObject({
    Key__c: 'a/b',
    BillingAddress: { city: 'Oslo' },
    ShippingAddress: null,
  });
  expect((await send('DELETE', path)).status).toBe(204);
  expect(org.records('Account')).toEqual([]);
});

it('stores what the schema forbids only when told not to check', async () => {
  const { org } = await openOrg();
  expect(() => org.insert('Contact', { Key__c: 'a' })).toThrow('REQUIRED_FIELD_MISSING');
  for (const _ of [1, 2]) org.insert('Contact', { Key__c: 'a' }, { unchecked: true });
  expect([org.records('Contact').length, org.calls]).toEqual([2, 0]);
});
