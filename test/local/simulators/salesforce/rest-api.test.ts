import { sign } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { openOrg, refusalOf } from './org.ts';

describe('sessions', () => {
  it('end on timeout, on expiry and on rotation, except for the ordinary user', async () => {
    const { org, clock, get, login } = await openOrg();
    const statusWith = async (token) => (await get('/limits', { authorization: `Bearer ${token}` })).status;
    for (const end of [() => clock.advance(7_200_000), () => org.expireTokens(), () => org.rotateSecret()]) {
      const token = (await login()).body.access_token;
      expect(await statusWith(token)).toBe(200);
      end();
      expect([await statusWith(token), await statusWith(org.token)]).toEqual([401, 200]);
    }
    expect([org.tokenRequests, org.calls]).toEqual([4, 6]);
  });

  it('open only with the current secret', async () => {
    const { org, login } = await openOrg();
    const old = org.secret;
    expect((await login(org.rotateSecret())).body.instance_url).toBe(org.url);
    expect(await login(old)).toMatchObject({ status: 400, body: { error: 'invalid_client' } });
  });

  it('open with a JWT only if its signature and every claim hold', async () => {
    const { org, clock, grant } = await openOrg();
    const { clientId, username, privateKey } = org.jwtSecret;
    const exp = Math.floor(clock.now() / 1000) + 180;
    const claims = { iss: clientId, sub: username, aud: 'https://login.salesforce.com', exp };
    const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
    const errorFor = async (changes, signedText) => {
      const text = `${encode({ alg: 'RS256' })}.${encode({ ...claims, ...changes })}`;
      const signature = sign('sha256', Buffer.from(signedText ?? text), privateKey).toString('base64url');
      const assertion = `${text}.${signature}`;
      return (await grant({ grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion })).body
        .error;
    };
    expect(await errorFor({})).toBeUndefined();
    expect(await errorFor({}, 'other text')).toBe('invalid_client');
    expect(await errorFor({ iss: 'other' })).toBe('invalid_client_id');
    for (const changes of [
      { sub: 'x' },
      { aud: 'https://test.salesforce.com' },
      { exp: exp - 999 },
      { exp: exp * 1000 },
    ])
      expect(await errorFor(changes)).toBe('invalid_grant');
    org.switches.sandbox = true;
    expect(await errorFor({ aud: 'https://test.salesforce.com' })).toBeUndefined();
  });
});

describe('limits', () => {
  it('refuse calls with 403 while the quota is spent or the org is busy', async () => {
    const { org, get, upsert } = await openOrg();
    const write = () => upsert('Account', [{ Key__c: 'a', Name: 'A' }]);
    Object.assign(org.quota, { used: 9, max: 10 });
    const last = await get('/limits');
    expect(last.body.DailyApiRequests).toEqual({ Max: 10, Remaining: 0 });
    expect(last.headers.get('sforce-limit-info')).toBe('api-usage=10/10');
    expect(refusalOf(await write())).toBe('403 REQUEST_LIMIT_EXCEEDED');
    org.quota.used = 0;
    org.concurrencyRefusals = 1;
    expect((await write()).body[0].message).toMatch(/^Concurrent/);
    expect(org.records('Account')).toEqual([]);
    expect((await write()).status).toBe(200);
  });

  it('cover versions and the length of a URI', async () => {
    const { org, get } = await openOrg();
    expect((await get('/services/data/')).body.at(-1)).toMatchObject({
      version: '67.0',
      label: "Summer '26",
    });
    expect(org.calls).toBe(0);
    expect((await get('/services/data/v30.0/limits')).status).toBe(410);
    expect((await get(`/query?q=${'x'.repeat(16_384)}`)).status).toBe(431);
  });
});

it('reads a gzipped body, and refuses one that is not what its headers say', async () => {
  const { send } = await openOrg();
  const post = (body, headers) => send('POST', '/sobjects/Account', body, headers);
  expect((await post(gzipSync('{"Name":"A"}'), { 'content-encoding': 'gzip' })).status).toBe(201);
  expect(refusalOf(await post({ Name: 'A' }, { 'content-encoding': 'gzip' }))).toBe('400 JSON_PARSER_ERROR');
  expect((await post({ Name: 'A' }, { 'content-type': 'text/plain' })).status).toBe(415);
});
