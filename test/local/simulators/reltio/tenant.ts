import { onTestFinished } from 'vitest';
import { Clock } from '../../../../local/clock.ts';
import { startReltio } from '../../../../local/simulators/reltio/simulator.ts';

export const contactType = 'configuration/entityTypes/Contact';

/** `{Email: {Email: {}}, Age: 'number'}` as a tree of reads. */
export function readsOf(tree) {
  if (typeof tree === 'string') return { members: new Map(), usedAs: tree };
  return { members: new Map(Object.entries(tree).map(([name, member]) => [name, readsOf(member)])) };
}

export function crosswalk(source, value, rest = {}) {
  return { type: `configuration/sources/${source}`, value, ...rest };
}

export function contact(simpleValues, ...crosswalks) {
  const attributes = Object.entries(simpleValues).map(([name, value]) => [name, [{ value }]]);
  return { type: contactType, attributes: Object.fromEntries(attributes), crosswalks };
}

export async function startTenant(options = {}) {
  const clock = new Clock();
  const messages = [];
  const emit = (message) => messages.push(message);
  const reltio = await startReltio({
    clock,
    serviceUser: 'sync',
    entityTypes: [],
    sources: [],
    emit,
    ...options,
  });
  onTestFinished(() => reltio.server.close());

  async function call(method, path, json = undefined, headers = {}) {
    const response = await fetch(reltio.url + path, {
      method,
      redirect: 'manual',
      headers: { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json', ...headers },
      body: Buffer.isBuffer(json) ? json : JSON.stringify(json),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }

  return {
    reltio,
    clock,
    messages,
    call,
    get: async (path) => (await call('GET', path)).body,
    post: async (query, ...items) => (await call('POST', `/entities${query}`, items)).body,
    put: (id, attributes, rest = {}) => reltio.put({ id, type: 'Contact', attributes, ...rest }),
    /** The bodies emitted since the last look. */
    events: () => messages.splice(0).map(({ body }) => JSON.parse(body)),
    ov: (id, name) =>
      (reltio.entity(id).attributes[name] ?? []).filter(({ ov }) => ov).map(({ value }) => value),
  };
}
