import { onTestFinished } from 'vitest';
import { startData360 } from '../../../../local/simulators/data360/simulator.ts';

export const PERSON = {
  connector: 'Mdm',
  object: 'person',
  primaryKey: 'id',
  recordModified: 'at',
  fields: { id: 'Text', name: 'Text', score: 'Number', at: 'DateTime' },
};

export const at = (second) => `2027-01-15T10:00:0${second}.000Z`;

export const person = (id, second, fields = {}) => ({
  id,
  name: null,
  score: null,
  at: at(second),
  ...fields,
});

async function call(url, init) {
  const response = await fetch(url, init);
  const text = await response.text();
  return { status: response.status, text, body: text ? JSON.parse(text) : undefined };
}

/** Text goes as it is, anything else as JSON. */
export const sender =
  (base, token) =>
  (method, path, body, type = 'application/json') =>
    call(base + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': type },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });

/** A simulator that lasts for one test, and a plain HTTP client for each of its hosts. */
export async function openLake(options = {}) {
  const lake = await startData360({ streams: [PERSON], ...options });
  onTestFinished(() => lake.server.close());

  const post = (path, form) => call(lake.url + path, { method: 'POST', body: new URLSearchParams(form) });
  const { clientId, clientSecret } = lake.secret;
  const grant = (form) =>
    post('/services/oauth2/token', { client_id: clientId, client_secret: clientSecret, ...form });
  const exchange = (token, more = {}) =>
    post('/services/a360/token', {
      grant_type: 'urn:salesforce:grant-type:external:cdp',
      subject_token: token,
      subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      ...more,
    });
  const tenantToken = (await exchange(lake.token)).body.access_token;
  const connect = sender(`${lake.url}/services/data/v67.0/ssot`, lake.token);
  const direct = sender(`${lake.tenantUrl}/api/v1`, tenantToken);
  const upsert = (...data) => direct('POST', '/ingest/sources/Mdm/person', { data });
  const remove = (...ids) => direct('DELETE', '/ingest/sources/Mdm/person', { ids });
  const query = (sql, more = {}) => connect('POST', '/query-sql', { sql, ...more });
  const settled = () => {
    lake.settle();
    return lake.records('person');
  };
  return { lake, grant, exchange, tenantToken, connect, direct, upsert, remove, query, settled };
}
