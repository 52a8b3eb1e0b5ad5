import { onTestFinished } from 'vitest';
import { Clock } from '../../../../local/clock.ts';
import { startSalesforce } from '../../../../local/simulators/salesforce/simulator.ts';

export const BASE = '/services/data/v67.0';

const OBJECTS = [
  { name: 'Account', externalId: 'Key__c', fields: {} },
  { name: 'Contact', externalId: 'Key__c', fields: { Score__c: 'number', Seen__c: 'datetime' } },
];

export const typed = (type, records) => records.map((record) => ({ attributes: { type }, ...record }));

export const upsertOf = (type, records, allOrNone = false) => ({
  method: 'PATCH',
  url: `${BASE}/composite/sobjects/${type}/Key__c`,
  body: { allOrNone, records: typed(type, records) },
});

export const codesOf = (results) => results.map(({ errors }) => errors[0]?.statusCode ?? 'ok');

export const refusalOf = ({ status, body }) => `${status} ${body[0].errorCode}`;

/** A simulator that lasts for one test, and a plain HTTP client logged in as its service user. */
export async function openOrg(options = {}) {
  const clock = new Clock();
  const org = await startSalesforce({ clock, objects: OBJECTS, ...options });
  onTestFinished(() => org.server.close());

  async function exchange(path, init) {
    const response = await fetch(org.url + path, init);
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text ? JSON.parse(text) : undefined };
  }
  const grant = (form) =>
    exchange('/services/oauth2/token', { method: 'POST', body: new URLSearchParams(form) });
  const login = ({ clientId, clientSecret } = org.secret) =>
    grant({ grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret });
  const token = (await login()).body.access_token;

  const send = (method, path, body, headers = {}) =>
    exchange(path.startsWith('/services') ? path : BASE + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
  const get = (path, headers) => send('GET', path, undefined, headers);
  const upsert = (type, records, headers) => {
    const { method, url, body } = upsertOf(type, records);
    return send(method, url, body, headers);
  };
  const query = (soql, resource = 'query') => get(`/${resource}?q=${encodeURIComponent(soql)}`);
  const composite = (subrequests, flags = {}, headers = {}) => {
    const compositeRequest = subrequests.map((one, index) => ({ referenceId: `r${index}`, ...one }));
    return send('POST', '/composite', { ...flags, compositeRequest }, headers);
  };
  return { org, clock, token, grant, login, send, get, upsert, query, composite };
}
