import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../shared/config/load.ts';
import { decideHolds, groupHolds } from '../shared/engine/ledger/holds.ts';
import { Ledger } from '../shared/engine/ledger/ledger.ts';
import { readStatus } from '../shared/engine/ledger/status.ts';
import { OUTCOMES } from '../shared/engine/outcome.ts';
import { connectStack } from '../shared/engine/stack/stack.ts';
import { startTestPipeline } from './local/start.ts';

/** A config with one sync, `contacts`. Each argument is merged into its part. */
export function configText({ mdm = {}, crm = {}, sync = {}, syncs = {}, connections = {}, top = {} } = {}) {
  return stringify({
    name: 'test',
    ...top,
    connections: {
      mdm: {
        type: 'reltio',
        tenantUrl: 'https://tenant.example.com/reltio/api/ExampleTenant01',
        secret: 'goldline/reltio',
        serviceUser: 'goldline.sync',
        delayBetweenRetries: 1,
        ...mdm,
      },
      crm: { type: 'salesforce', loginUrl: 'https://crm.example.com', secret: 'goldline/salesforce', ...crm },
      ...connections,
    },
    syncs: {
      contacts: {
        from: { connection: 'mdm', entityType: 'Contact' },
        to: { connection: 'crm', object: 'Contact', externalId: 'Reltio_Id__c' },
        filter: "Status != 'Inactive'",
        fields: {
          LastName: 'LastName',
          Title: 'Title',
          Email: 'Email.Email',
          Phone: "all.Phone.filter(p, p.Type == 'Work')[0].Number",
        },
        ...sync,
      },
      ...syncs,
    },
  });
}

/** The real stack on emulators, with a simulated tenant and org. It ends with the test. */
export async function startWorld(parts = {}, options = {}) {
  const pipeline = await startTestPipeline(configText(parts), options);
  onTestFinished(() => pipeline.close());
  const stack = () => connectStack(pipeline.resources, pipeline.config, pipeline.clientOptions);
  const reltio = pipeline.reltio('mdm');
  const salesforce = pipeline.salesforce('crm');

  const world = {
    pipeline,
    reltio,
    salesforce,
    stack,
    idle: () => pipeline.idle(),
    redeploy: (changed) => pipeline.redeploy(parseConfig(configText(changed))),
    put: (id, attributes = {}, more = {}) =>
      reltio.put({ id, type: 'Contact', attributes: { LastName: id, ...attributes }, ...more }),
    /** Creates entities `c0`, `c1`, ... and waits until they have their outcomes. */
    async putMany(count, attributesOf = (_index) => ({})) {
      const ids = Array.from({ length: count }, (_, index) => world.put(`c${index}`, attributesOf(index)));
      await pipeline.idle();
      return ids;
    },
    contacts: () => salesforce.records('Contact'),
    contact: (id) => world.contacts().find((record) => record.Reltio_Id__c === id),
    /** The ids in the entity's live Salesforce crosswalks. */
    links: (id) =>
      reltio
        .entity(id)
        .crosswalks.filter(({ type, deleteDate }) => type.endsWith('/Salesforce') && !deleteDate)
        .map(({ value }) => value),
    /** What Goldline has written to Salesforce since this was last called. */
    takeWrites: () => salesforce.log.splice(0).filter(({ user }) => user === 'service'),
    status: () => readStatus(stack(), pipeline.config, 1000),
    counts: async (sync = 'contacts') => (await world.status()).syncs[sync],
    entry: async (id, sync = 'contacts') => (await new Ledger(stack().table).read(sync, [id])).get(id),
    /** Lets time pass, runs the schedule once, and waits for the work that it wakes. */
    async sweep(afterMinutes = 1) {
      pipeline.clock.advance(afterMinutes * 60_000);
      await pipeline.invoke('sweep');
      await pipeline.idle();
    },
    async decide(approve, sync = 'contacts') {
      const pages = await Array.fromAsync(new Ledger(stack().table).parked('held', sync));
      for (const held of groupHolds(sync, pages.flat())) await decideHolds(stack(), held, approve);
      await pipeline.idle();
    },
    async expectInputs(total, sync = 'contacts') {
      const counts = await world.counts(sync);
      expect(OUTCOMES.reduce((sum, outcome) => sum + counts[outcome], counts.waiting)).toBe(total);
    },
  };
  return world;
}

/** A change event with no payload, as Reltio sends it with `skipPayload`. */
export function bareEvent(id, attributes = {}, type = 'ENTITY_CHANGED') {
  return { body: JSON.stringify({ type }), attributes: { sourceObjectUri: `entities/${id}`, ...attributes } };
}

export function isWrite({ url, body }) {
  return (
    url.pathname.includes('/composite') && /allOrNone":false,"records"|[?&]ids=/.test(`${body}${url.search}`)
  );
}

export function isCallback({ method, url }) {
  return method === 'POST' && url.pathname.endsWith('/entities');
}

/** An interceptor that gives `fault` to the first `times` requests that match. */
export function faultOn(matches, fault, times = 1) {
  let left = times;
  return (request) => {
    if (!matches(request) || left-- <= 0) return undefined;
    return typeof fault === 'function' ? fault(request) : fault;
  };
}
