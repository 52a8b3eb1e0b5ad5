import { expect, test } from 'vitest';
import { textElement } from '../../../../local/simulators/xml.ts';
import { CHILD, codesOf, openAccount, person, row } from './account.ts';

test('a token dies after 20 minutes, and a wrong secret or unit gets none', async () => {
  const { clock, grant, retrieve } = await openAccount();
  expect(await grant()).toMatchObject({ status: 200, expires_in: 1079 });
  expect(await grant({ client_secret: 'wrong' })).toMatchObject({ status: 401, error: 'invalid_client' });
  expect(await grant({ account_id: 5 })).toMatchObject({ status: 401 });
  clock.advance(20 * 60_000);
  expect(await retrieve('List', 'ID')).toMatchObject({
    status: 500,
    faultcode: 'q0:Security',
    faultstring: 'Token Expired',
  });
});

test('a token reaches one unit and its own scopes, while a username reaches the unit that Client names', async () => {
  const { cloud, session, login, upsert, retrieve } = await openAccount();
  const inChild = { Client: { ID: CHILD }, ...person('bo') };
  expect((await upsert(inChild)).detail.apifault.Code).toBe('11');
  await login({ account_id: String(CHILD), scope: 'list_and_subscribers_write' });
  await upsert(person('ada'));
  expect((await retrieve('List', 'ID')).OverallStatus).toBe('Error: API Permission Failed');

  const { username, password } = cloud.logins.legacySecret;
  const credentials = textElement('Username', username) + textElement('Password', password);
  session.header = `<Security xmlns="http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"><UsernameToken>${credentials}</UsernameToken></Security>`;
  await upsert(inChild);
  expect(cloud.subscribers()).toEqual([]);
  expect(cloud.unit(CHILD).subscribers()).toHaveLength(2);
  expect((await retrieve('Subscriber', 'ID', undefined, { QueryAllAccounts: true })).Results).toHaveLength(2);
  session.header = session.header.replace(username, 'other');
  expect((await retrieve('List', 'ID')).faultstring).toBe('Login failed');
});

test('a message that breaks XML or the schema is refused whole', async () => {
  const { cloud, send, upsert } = await openAccount();
  expect(await upsert(row({ Id: 'a' }), row({ Id: '\u0001' }))).toMatchObject({
    status: 400,
    text: 'Bad Request',
  });
  const misordered = { $: 'Subscriber', SubscriberKey: 'a', EmailAddress: 'a@example.com' };
  expect((await upsert(misordered)).faultstring).toContain('EmailAddress was not expected');
  expect((await upsert(person('a', { Status: 'active' }))).faultstring).toContain('not a valid Status');
  expect((await send('Perform', {})).faultstring).toContain('SOAPAction: Perform.');
  expect(codesOf(await upsert({ EmailAddress: 'a@example.com' }, { $: 'ListSubscriber' }))).toEqual([8, 5]);
  expect(cloud.log).toEqual([]);
  expect([cloud.calls, cloud.callsByAction.Update]).toEqual([5, 4]);
});

test('throttling is a 500 with code 17, for a staged fault, the rate and calls at once', async () => {
  const { cloud, clock, retrieve } = await openAccount();
  const code = async () => (await retrieve('List', 'ID')).detail?.apifault.Code;
  cloud.failNext('outage');
  cloud.switches.callsPerMinute = 1;
  expect([await code(), await code(), await code()]).toEqual(['2', undefined, '17']);
  clock.advance(60_000);
  Object.assign(cloud.switches, { callsPerMinute: 9, mostConcurrentCalls: 1 });
  cloud.server.latency = { perCallMs: 0, perRecordMs: 250 };
  expect((await Promise.all([code(), code()])).sort()).toEqual(['17', undefined]);
  expect(await code()).toBeUndefined();
});

test.each([
  ['error-results', { OverallStatus: 'Error' }, [71000, 71000], 0],
  ['ok-results', { OverallStatus: 'Error' }, [0, 0], 0],
  ['half-results', { OverallStatus: 'Error' }, [0], 1],
  ['gateway', { status: 504 }, [], 2],
])('a batch that is too large times out as %s', async (timeoutLooksLike, shape, codes, saved) => {
  const { cloud, upsert } = await openAccount();
  Object.assign(cloud.switches, { mostObjectsInTime: 1, timeoutLooksLike });
  const answer = await upsert(row({ Id: 'a' }), row({ Id: 'b' }));
  expect(answer).toMatchObject(shape);
  expect(codesOf(answer)).toEqual(codes);
  expect(cloud.rows('Guests')).toHaveLength(saved);
});

test('a deadlock has the code and message of bad data, but names no column', async () => {
  const { cloud, upsert } = await openAccount();
  cloud.traffic.deadlocks = 1;
  const { Results, OverallStatus } = await upsert(
    row({ Id: 'a' }),
    row({ Id: 'b', Visits: 'x' }),
    row({ Id: 'c' }),
  );
  const failed = { ErrorCode: '2', StatusMessage: 'Errors Occurred' };
  expect(Results).toMatchObject([failed, failed, { StatusCode: 'OK', OrdinalID: '2' }]);
  expect(Results.map(({ ValueErrors }) => ValueErrors?.ValueError[0].Name)).toEqual([
    undefined,
    'Visits',
    undefined,
  ]);
  expect(OverallStatus).toBe('Has Errors');
});
