import { describe, expect, it, onTestFinished } from 'vitest';
import { salesforce } from '../../../../shared/connectors/salesforce/connector.ts';
import { MalformedInput } from '../../../../shared/engine/source.ts';
import { startTestPipeline } from '../../../local/start.ts';
import { CONTACTS, configText, connectSource, MINUTE, RELAY, syncFrom } from './org.ts';

const UNMAPPED = { sync: 'contacts', dropped: 'unmapped' };
const POLLED = { sync: 'contacts', dropped: 'polled' };

/** `routedAfter` gives what the simulated org's events for one transaction mean to the syncs. */
async function listen(options = {}) {
  const connected = await connectSource(options);
  const read = salesforce.source.events(connected.catalog.connection('crm'), Object.values(connected.syncs));
  const route = (body) => read({ body, attributes: {} });
  const bodies = [];
  async function routedAfter(change) {
    connected.org.changeFeed.relay = { source: RELAY, emit: (body) => bodies.push(body) };
    bodies.length = 0;
    await change();
    return bodies.flatMap(route);
  }
  const routeHeader = (header) =>
    route(
      JSON.stringify({ detail: { payload: { ChangeEventHeader: { entityName: 'Contact', ...header } } } }),
    );
  return { ...connected, bodies, route, routeHeader, routedAfter };
}

describe("Salesforce's change events", () => {
  it('give a hint for each of many ids, and vouch for a delete', async () => {
    const { org, addContacts, bodies, routedAfter } = await listen();
    const ids = addContacts(3);
    const hints = (gone) => ids.map((key) => ({ sync: 'contacts', key, gone }));
    expect(await routedAfter(() => ids.map((id) => org.update(id, { Title: 'A' })))).toEqual(hints());
    expect(bodies).toHaveLength(1);
    expect(await routedAfter(() => ids.map((id) => org.delete(id)))).toEqual(hints(true));
    expect(await routedAfter(() => ids.map((id) => org.undelete(id)))).toEqual(hints());
    expect(await routedAfter(() => org.insert('Account', { Name: 'Other' }))).toEqual([]);
  });

  it.each([
    ['LastName', { LastName: 'B' }, true],
    ['Name', { FirstName: 'B' }, true],
    ['MailingCity', { MailingCity: 'Lund' }, true],
    ['SystemModstamp', { Phone: '1' }, true],
    ['MailingCity', { OtherCity: 'Lund' }, false],
    ['LastName', { Phone: '1' }, false],
  ])('pass to a sync that reads %s a change of %j: %s', async (field, change, passes) => {
    const syncs = { contacts: syncFrom('Contact', { Description: field }) };
    const { org, addContacts, routedAfter } = await listen({ syncs });
    const [key] = addContacts(1);
    expect(await routedAfter(() => org.update(key, change))).toEqual([
      passes ? { sync: 'contacts', key } : UNMAPPED,
    ]);
  });

  it.each([
    ['a hook without `reads`', { hooks: { contacts: { accept: () => true } } }],
    ['a hook that reads it', { hooks: { contacts: { reads: ['AccountId'], accept: () => true } } }],
    ['a role', { as: { contacts: { start: { field: 'accountid' } } } }],
    ["a parent's field that is left out", { as: { contacts: { parent: {} } } }],
  ])('pass the change of an unmapped field for %s', async (_, options) => {
    const { org, addContacts, routedAfter } = await listen(options);
    const [key] = addContacts(1);
    const AccountId = org.insert('Account', { Name: 'Example' });
    expect(await routedAfter(() => org.update(key, { AccountId }))).toMatchObject([{ key }]);
  });

  it("pass a person account's change, although its event lists no person field", async () => {
    const syncs = { people: syncFrom('Account', { Description: 'PersonEmail' }) };
    const { org, bodies, routedAfter } = await listen({ syncs });
    const key = org.insert('Account', { LastName: 'Okafor' });
    expect(await routedAfter(() => org.update(key, { PersonEmail: 'a@example.com' }))).toMatchObject([
      { key },
    ]);
    expect(bodies[0]).not.toContain('PersonEmail');
  });

  it("pass a change made within Goldline's own write", async () => {
    const { org, addContacts, routedAfter } = await listen();
    const [key] = addContacts(1);
    const write = () =>
      org.store(org.table('Contact'), { ...org.records('Contact')[0], Title: 'A' }, 'service');
    expect(await routedAfter(write)).toMatchObject([{ key }]);
  });

  it('pass a gap, and leave an overflow or a wildcard to a poll', async () => {
    const { org, addContacts, routeHeader, routedAfter } = await listen();
    const ids = addContacts(3);
    Object.assign(org.changeFeed, { hasGaps: true, overflowsAfter: 1 });
    const routed = await routedAfter(() => ids.map((id) => org.update(id, { Phone: '1' })));
    expect(routed).toEqual([{ sync: 'contacts', key: ids[0] }, POLLED]);
    expect(routeHeader({ changeType: 'UPDATE', recordIds: ['003*'], changedFields: ['Title'] })).toEqual([
      POLLED,
    ]);
    expect(routeHeader({ changeType: 'UPDATE', recordIds: [ids[1]], changedFields: ['0x40'] })).toMatchObject(
      [{ key: ids[1] }],
    );
  });

  it.each(['secret', '{"detail":{"secret":1}}', 'null'])('refuse %s without quoting it', async (body) => {
    const { route } = await listen();
    expect(() => route(body)).toThrow(MalformedInput);
    expect(() => route(body)).not.toThrow('secret');
  });

  it('carry edits to another org through the whole pipeline, with the poll as a net', async () => {
    const text = configText({ contacts: CONTACTS }, { changeEvents: { eventSource: RELAY } }, { shards: 1 });
    const pipeline = await startTestPipeline(text);
    onTestFinished(() => pipeline.close());
    const [crm, copy] = [pipeline.salesforce('crm'), pipeline.salesforce('copy')];
    async function copies(afterMinutes) {
      await pipeline.idle();
      if (afterMinutes) {
        pipeline.clock.advance(afterMinutes * MINUTE);
        await pipeline.invoke('poll');
        await pipeline.idle();
      }
      return Object.fromEntries(copy.records('Contact').map(({ Key__c, Title }) => [Key__c, Title]));
    }
    const [kept, deleted, loser] = ['A', 'B', 'C'].map((LastName) => crm.insert('Contact', { LastName }));
    expect(await copies()).toEqual({ [kept]: null, [deleted]: null, [loser]: null });

    crm.update(kept, { Title: 'By event' });
    crm.purge(deleted);
    crm.merge(kept, loser);
    expect(await copies(1)).toEqual({ [kept]: 'By event' });

    crm.changeFeed.overflowsAfter = 0;
    crm.update(kept, { Title: 'By overflow' });
    expect(await copies(1)).toEqual({ [kept]: 'By overflow' });

    crm.changeFeed.relay = undefined;
    crm.update(kept, { Title: 'By poll' });
    expect(await copies(1)).toEqual({ [kept]: 'By overflow' });
    expect(await copies(14)).toEqual({ [kept]: 'By poll' });
    expect(pipeline.errors).toEqual([]);
  });
});
