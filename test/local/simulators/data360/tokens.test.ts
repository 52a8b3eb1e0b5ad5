import { expect, it } from 'vitest';
import { openLake, sender } from './lake.ts';

it('takes each token on its own host alone, until it expires', async () => {
  const { lake, grant, exchange } = await openLake();
  const core = (await grant({ grant_type: 'client_credentials' })).body.access_token;
  const { access_token: exchanged, instance_url: tenantUrl } = (await exchange(core)).body;
  const onCore = (token) => sender(lake.url, token)('GET', '/services/data/v67.0/ssot/metadata');
  const onTenant = (token) => sender(tenantUrl, token)('GET', '/api/v1/metadata');
  const statuses = async () => [(await onCore(core)).status, (await onTenant(exchanged)).status];
  expect(await onCore(exchanged)).toMatchObject({ status: 401, body: [{ errorCode: 'INVALID_SESSION_ID' }] });
  expect(await onTenant(core)).toMatchObject({ status: 401, body: { error: 'Unauthorized', details: {} } });
  expect(await statuses()).toEqual([200, 200]);
  lake.clock.advance(7_190_000);
  expect(await statuses()).toEqual([200, 401]);
  lake.clock.advance(10_000);
  expect(await statuses()).toEqual([401, 401]);
});

it('refuses a wrong secret, a dead core token, an unknown data space and a missing scope', async () => {
  const { lake, grant, exchange, remove } = await openLake();
  expect((await grant({ grant_type: 'client_credentials', client_secret: 'no' })).body.error).toBe(
    'invalid_client',
  );
  Object.assign(lake.switches, { exchangeFailureStatus: 200, tenantUrlHasScheme: false });
  expect(await exchange('dead')).toMatchObject({ status: 200, body: { error: 'invalid_request' } });
  expect((await exchange(lake.token, { dataspace: 'emea' })).body.error_description).toBe(
    'invalid dataspace',
  );
  expect((await exchange(lake.token)).body.instance_url).toMatch(/^127\.0\.0\.1:\d+$/);
  lake.scopes.delete('cdp_ingest_api');
  expect((await remove('p1')).status).toBe(403);
});

it('rotates the refresh token, refuses a parallel refresh, and revokes the chain on a replay', async () => {
  const { lake, grant, exchange } = await openLake();
  const refresh = async (token) => (await grant({ grant_type: 'refresh_token', refresh_token: token })).body;
  const first = lake.refreshSecret.refreshToken;
  // Both requests reach the org at once, however busy the machine is.
  const together = Promise.withResolvers();
  let arrivals = 0;
  lake.server.intercept = () => (++arrivals < 2 ? together.promise : together.resolve());
  const answers = await Promise.all([refresh(first), refresh(first)]);
  expect(answers.flatMap((one) => one.error_description ?? [])).toEqual([
    'token request is already being processed',
  ]);
  const third = await refresh(answers.find((one) => one.access_token).refresh_token);
  expect((await exchange(third.access_token)).status).toBe(200);
  expect((await refresh(first)).error).toBe('invalid_grant');
  expect((await refresh(third.refresh_token)).error).toBe('invalid_grant');
  expect((await exchange(third.access_token)).status).toBe(400);
});
