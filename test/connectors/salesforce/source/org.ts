import { onTestFinished, vi } from 'vitest';
import { orgFor } from '../../../../local/provision/salesforce.ts';
import { startSalesforce } from '../../../../local/simulators/salesforce/simulator.ts';
import { parseConfig } from '../../../../shared/config/load.ts';
import { connectors } from '../../../../shared/connectors/registry.ts';
import { Catalog } from '../../../../shared/engine/catalog.ts';
import { deadline } from '../org.ts';

export const MINUTE = 60_000;

export const syncFrom = (object, fields, more = {}, from = {}) => ({
  from: { connection: 'crm', object, ...from },
  to: { connection: 'copy', object, externalId: 'Key__c' },
  fields,
  ...more,
});

export const CONTACTS = syncFrom('Contact', { LastName: 'LastName', Title: 'Title' });

export const RELAY = 'aws.partner/salesforce.com/00Dxx0000000001EAA/0YLxx0000000001GAA';

export function configText(syncs, crm = {}, copy = {}) {
  const org = (name) => ({ type: 'salesforce', loginUrl: `https://${name}.example.com`, secret: name });
  const connections = {
    crm: { ...org('crm'), ...crm },
    copy: { ...org('copy'), crosswalkSource: 'Copy', ...copy },
  };
  return JSON.stringify({ name: 'test', connections, syncs });
}

export const configWith = (syncs, crm = {}) => parseConfig(configText(syncs, crm));

/** The real source and a simulated org, for one test. `as` changes compiled syncs, such as into pulls. */
export async function connectSource({ syncs = { contacts: CONTACTS }, hooks, objects = [], as = {} } = {}) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.UTC(2027, 0, 15, 10) });
  const provided = orgFor(configWith(syncs), 'crm', hooks);
  const org = await startSalesforce({ objects: [...objects, ...provided.objects] });
  onTestFinished(() => {
    vi.useRealTimers();
    return org.server.close();
  });
  const config = configWith(syncs, { loginUrl: org.url });
  const catalog = new Catalog(config, connectors, hooks);
  const compiled = Object.fromEntries(
    [...catalog.syncs].map(([name, sync]) => [name, { ...sync, ...as[name] }]),
  );
  const secrets = vi.fn(async () => JSON.stringify(org.secret));
  const source = catalog.connectSource('crm', secrets);
  const checkpoints = {};

  /** Stops after `mostPages` pages with records, as a crash would. */
  async function poll(mostPages = Number.POSITIVE_INFINITY) {
    const before = org.calls;
    const pages = [];
    const requests = Object.values(compiled).map((sync) => ({ sync, checkpoint: checkpoints[sync.name] }));
    for await (const page of source.poll(requests, deadline())) {
      pages.push(page);
      checkpoints[page.sync] = page.checkpoint ?? checkpoints[page.sync];
      if (pages.filter(({ records }) => records?.length).length >= mostPages) break;
    }
    const records = pages.flatMap((page) => page.records ?? []);
    return { pages, records, keys: records.map(({ key }) => key), calls: org.calls - before };
  }

  return {
    org,
    source,
    secrets,
    catalog,
    syncs: compiled,
    poll,
    pollAfter(ms, mostPages) {
      vi.setSystemTime(Date.now() + ms);
      return poll(mostPages);
    },
    async read(keys, { sync = 'contacts', gone = false } = {}) {
      const reader = await source.open(compiled[sync], deadline());
      return reader.read(keys.map((key) => ({ key, gone })));
    },
    addContacts: (count) =>
      Array.from({ length: count }, (_, at) =>
        org.insert('Contact', { LastName: `N${at}` }, { unchecked: true }),
      ),
  };
}
