import { describe, expect, it, onTestFinished } from 'vitest';
import { startData360 } from '../../../local/simulators/data360/simulator.ts';
import { Data360Client } from '../../../shared/connectors/data360/client.ts';
import { data360Connection } from '../../../shared/connectors/data360/settings.ts';
import { attempt } from '../../../shared/engine/failure.ts';
import { memoryTable, soon } from './lake.ts';

async function start({ switches = {}, secretOf = (lake) => lake.secret, dataSpace = 'default' } = {}) {
  const lake = await startData360({ switches });
  onTestFinished(() => lake.server.close());
  const settings = data360Connection.parse({ type: 'data360', secret: 'lake', dataSpace, ...lake.settings });
  const secret = { text: JSON.stringify(secretOf(lake)), stale: [] };
  const read = async () => secret.stale.shift() ?? secret.text;
  const save = async (_, text) => void Object.assign(secret, { text });
  const table = memoryTable();
  const connect = (secrets = Object.assign(() => read(), { save }), stores = { table }) => {
    const client = new Data360Client(settings, secrets, stores);
    const list = () => client.direct({ method: 'GET', path: '/ingest/jobs', deadline: soon() });
    return () => attempt(list).then(({ status, failure }) => failure ?? status);
  };
  return { lake, secret, read, connect };
}

const refreshing = { secretOf: (lake) => lake.refreshSecret };

describe('logging in to Data 360', () => {
  it.each([200, 400, 401, 500])('renews both tokens once, where a dead one gets %i', async (status) => {
    const { lake, connect } = await start({ switches: { exchangeFailureStatus: status } });
    const call = connect();
    await call();
    lake.expireTokens();
    expect(await Promise.all([call(), call(), call()])).toEqual([200, 200, 200]);
    expect(lake.callsByKind).toMatchObject({ token: 2, exchange: 3 });
  });

  it('names a data space that the user may not use', async () => {
    const { connect } = await start({ dataSpace: 'sales' });
    expect(await connect()()).toMatchObject({
      kind: 'blocked',
      message: expect.stringContaining('space sales'),
    });
  });

  it('takes a tenant address with no scheme for https', async () => {
    const { connect } = await start({ switches: { tenantUrlHasScheme: false } });
    expect((await connect()()).message).toMatch(/EPROTO|ERR_SSL/);
  });

  it('refreshes once for many functions, and stores the rotated token', async () => {
    const { lake, secret, connect } = await start(refreshing);
    const calls = [connect(), connect(), connect()];
    for (const refreshes of [1, 2]) {
      lake.expireTokens();
      expect(await Promise.all(calls.map((call) => call()))).toEqual([200, 200, 200]);
      expect(lake.callsByKind.token).toBe(refreshes);
      expect(JSON.parse(secret.text).refreshToken).toBe(lake.refreshSecret.refreshToken);
    }
  });

  it('does not replay a token that Secrets Manager still gives', async () => {
    const { lake, secret, connect } = await start(refreshing);
    const before = secret.text;
    await connect()();
    secret.stale.push(before);
    expect([await connect()(), lake.callsByKind.token]).toEqual([200, 1]);
  });

  it('writes nothing for an app that does not rotate', async () => {
    const { secret, connect } = await start({ ...refreshing, switches: { rotatesRefreshTokens: false } });
    const before = secret.text;
    expect([await connect()(), await connect()(), secret.text]).toEqual([200, 200, before]);
  });

  it('spends no token whose successor could not be saved', async () => {
    const { lake, secret, read, connect } = await start(refreshing);
    expect((await connect(read, {})()).message).toContain('"rotates": false');
    expect(lake.callsByKind.token).toBe(0);
    secret.text = JSON.stringify({ ...lake.refreshSecret, rotates: false });
    lake.switches.rotatesRefreshTokens = false;
    expect(await connect(read, {})()).toBe(200);
  });
});
