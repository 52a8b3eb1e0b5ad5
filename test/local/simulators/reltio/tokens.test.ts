import { describe, expect, it } from 'vitest';
import { contact, startTenant } from './tenant.ts';

async function grant(reltio, { clientId, clientSecret } = reltio.secret, type = 'client_credentials') {
  const response = await fetch(reltio.settings.authUrl, {
    method: 'POST',
    headers: { authorization: `Basic ${btoa(`${clientId}:${clientSecret}`)}` },
    body: new URLSearchParams({ grant_type: type }),
  });
  return { status: response.status, ...(await response.json()) };
}

describe('the token endpoint', () => {
  it('gives the same token until it expires, then a 401 that repeats it', async () => {
    const { reltio, clock, call } = await startTenant();
    const { access_token } = await grant(reltio);
    clock.advance(3_000_000);
    const again = await grant(reltio);
    expect(again.access_token).toBe(access_token);
    expect(again.expires_in).toBeLessThanOrEqual(600);
    reltio.switches.expiresInCountsDown = false;
    expect((await grant(reltio)).expires_in).toBe(3600);

    clock.advance(600_000);
    const refused = await call('GET', '/configuration', undefined, {
      authorization: `Bearer ${access_token}`,
    });
    expect(refused.status).toBe(401);
    expect(refused.body.error_description).toContain(access_token);
    expect((await grant(reltio)).access_token).not.toBe(access_token);
    expect([reltio.tokenRequests, reltio.calls]).toEqual([4, 1]);
  });

  it('answers ten requests a second', async () => {
    const { reltio, clock } = await startTenant();
    let now = 0;
    clock.now = () => now;
    const answers = await Promise.all(Array.from({ length: 11 }, () => grant(reltio)));
    expect(answers.filter(({ status }) => status === 429)).toHaveLength(1);
    now = 1000;
    expect((await grant(reltio)).status).toBe(200);
  });

  it('refuses a secret that was rotated, and other grants', async () => {
    const { reltio } = await startTenant();
    const old = reltio.secret;
    reltio.rotateSecret();
    expect((await grant(reltio, old)).status).toBe(401);
    expect((await grant(reltio, reltio.secret, 'implicit')).error).toBe('unsupported_grant_type');
  });

  it('gives tokens that act as the service user until they are expired', async () => {
    const { reltio, call, post } = await startTenant();
    const headers = { authorization: `Bearer ${(await grant(reltio)).access_token}` };
    expect((await call('POST', '/entities', [contact({})], headers)).body[0].object.updatedBy).toBe('sync');
    reltio.expireTokens();
    expect((await call('POST', '/entities', [contact({})], headers)).status).toBe(401);
    expect((await post('', contact({})))[0].object.updatedBy).toBe('steward@example.com');
    expect(reltio.writes).toBe(1);
  });
});
