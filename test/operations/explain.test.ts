import { expect, it } from 'vitest';
import { explain as explainCommand } from '../../cli/explain.ts';
import { explain } from '../../shared/operations/explain.ts';
import { companySyncs } from '../engine/companies.ts';
import { contactEdits } from '../engine/two-way/both-ways.ts';
import { landingOf } from '../files/landing.ts';
import { openDesk } from './desk.ts';

const desk = await openDesk({
  sync: { brake: { deletesPerHour: 0 } },
  connections: {
    email: { type: 'marketing-cloud', authUrl: 'https://mc.example.com', secret: 'goldline/mc', shards: 1 },
  },
  syncs: {
    ...companySyncs(),
    edits: contactEdits,
    guests: {
      from: { file: 'guests/*.csv', key: 'Id' },
      to: { connection: 'email', object: 'Subscriber' },
      fields: { EmailAddress: 'Email', Title: 'Title' },
    },
  },
});
const { pipeline, reltio, salesforce } = desk;
const site = desk.site();
const storiesOf = async (text, options = {}) => (await explain(site, text, options)).items;
const storyOf = async (text, sync) => (await storiesOf(text, { sync }))[0];
const keysOf = async (text) => (await storiesOf(text)).map(({ sync, key }) => `${sync} ${key}`);
const fieldOf = ({ now }, name) => now.fields.find(({ field }) => field === name);

function unannounced(change) {
  reltio.streaming.enabled = false;
  change();
  reltio.streaming.enabled = true;
}

desk.put('Ada', { Title: 'Buyer', Email: { Email: "o'ada@example.com" } });
for (const id of ['gone', 'drifts']) desk.put(id, { Title: 'Buyer' });
desk.put('idle', { Status: 'Inactive', Email: { Email: 'idle@example.com' } });
desk.put('long', { LastName: 'x'.repeat(81) });
const Phone = ['1', '2'].map((number) => ({ Type: 'Work', Number: number }));
reltio.put({ id: 'acme', type: 'Organization', attributes: { Name: 'Acme', Phone } });
reltio.put({ id: 'beta', type: 'Organization', attributes: { Name: 'Beta' } });
const partner = reltio.relate({ type: 'Partner', start: 'acme', end: 'beta', attributes: { Tier: 'Gold' } });
const owner = reltio.relate({ type: 'Subsidiary', start: 'acme', end: 'beta' });
await landingOf(pipeline).drop('guests/a.csv', 'Id,Email,Title\nG:1,guest@example.com,Chef');
const { Id } = desk.contact('Ada');

it.each([
  ['id', 'Ada'],
  ['URI', 'entities/Ada'],
  ['URL', `${reltio.url}/entities/Ada`],
  ['Salesforce id', Id],
  ['short Salesforce id', Id.slice(0, 15)],
  ['email address', " O'Ada@example.com "],
  ["pull's key", `Ada:${Id}`],
])('finds a record in both directions by its %s', async (_, text) => {
  expect(await keysOf(text)).toEqual(['contacts Ada', `edits Ada:${Id}`]);
});

it("shows a record's children and relations, a page at a time, and finds it by their ids", async () => {
  const all = await keysOf('acme');
  const child = expect.stringMatching(/^phones acme:/);
  expect(all).toEqual(['accounts acme', child, child, `owners ${owner}`, `partners ${partner}`]);
  const first = await explain(site, 'acme', { limit: 3 });
  const second = await explain(site, 'acme', { limit: 3, after: first.next });
  expect([...first.items, ...second.items].map(({ sync, key }) => `${sync} ${key}`)).toEqual(all);
  expect(second.next).toBeUndefined();
  expect([...first.items, ...second.items].map(({ now }) => now.action)).toEqual(Array(5).fill('nothing'));
  expect(
    first.items
      .slice(1, 3)
      .map(({ now }) => now.source.Number)
      .sort(),
  ).toEqual(['1', '2']);

  expect(await keysOf(salesforce.records('Phone__c')[0].Id)).toEqual(all);
  expect(await keysOf(salesforce.records('Partnership__c')[0].Id)).toEqual([`partners ${partner}`]);
  expect(await keysOf(`relations/${owner}`)).toEqual([`owners ${owner}`]);
});

it('says why a record is kept out or fails, also where the ledger has no word of it', async () => {
  expect(await storyOf('idle@example.com')).toMatchObject({
    key: 'idle',
    history: [],
    now: { action: 'nothing', why: expect.stringContaining('filter'), source: { Status: 'Inactive' } },
  });
  const failed = await storyOf('long');
  expect(failed).toMatchObject({
    parked: { state: 'failed' },
    now: { action: 'fail', reason: { field: 'LastName' } },
  });
  expect(fieldOf(failed, 'LastName').mapped).toHaveLength(81);
  expect(await explain(site, 'nobody')).toEqual({ items: [], problems: {} });
});

it("finds a file's row by its key or its address, and compares the target with what was delivered", async () => {
  for (const text of ['G:1', 'guest@example.com']) {
    const story = await storyOf(text);
    expect(story).toMatchObject({ sync: 'guests', key: 'G:1', history: [{ outcome: 'delivered' }] });
    expect(fieldOf(story, 'Title')).toMatchObject({ target: 'Chef' });
    expect(story.now.fields.filter(({ differs }) => differs)).toEqual([]);
  }
});

it('foretells an update, a create, a hold and a pull, and writes nothing anywhere', async () => {
  unannounced(() => {
    reltio.patch('Ada', { Title: 'Chief' });
    reltio.remove('gone');
    desk.put('new');
  });
  salesforce.update(desk.contact('drifts').Id, { Title: 'Edited' });
  const writes = () => [
    reltio.writes,
    salesforce.log.length,
    Object.entries(pipeline.calls).filter(([name]) => /Put|Write|Update|Send|Delete/.test(name)),
  ];
  const before = writes();

  const changed = await storyOf('Ada');
  expect(changed.now).toMatchObject({ action: 'update', source: { Title: 'Chief' } });
  expect(changed.now.fields.filter(({ differs, wouldSend }) => differs || wouldSend)).toEqual([
    { field: 'Title', mapped: 'Chief', target: 'Buyer', differs: true, wouldSend: true },
  ]);
  expect((await storyOf('new')).now.action).toBe('upsert');
  expect((await storyOf('gone')).now).toMatchObject({ action: 'hold', reason: { code: 'DELETE' } });
  const [drifted, pull] = await storiesOf('drifts');
  expect(fieldOf(drifted, 'Title')).toMatchObject({ target: 'Edited', differs: true, wouldSend: false });
  expect(fieldOf(pull, 'Title')).toMatchObject({ mapped: 'Edited', wouldSend: true });

  const text = await desk.printed((options) => explainCommand('Ada', options));
  expect(text).toMatch(
    /Z {2}delivered\n.*Now: it would be updated.*Title +"Chief" +"Buyer" +differs, would be sent/s,
  );
  expect(writes()).toEqual(before);
});

it('still tells what happened while a vendor cannot be asked', async () => {
  const calls = reltio.calls + salesforce.calls;
  expect(await storiesOf('entities/Ada', { ledgerOnly: true })).toMatchObject([
    { ids: [Id], now: undefined },
  ]);
  expect(reltio.calls + salesforce.calls).toBe(calls);

  pipeline.setSecret('goldline/salesforce', {});
  const lockedOut = desk.site();
  expect((await explain(lockedOut, 'Ada')).items[0]).toMatchObject({
    history: [{ outcome: 'delivered' }],
    now: { action: 'unknown', reason: { code: 'SECRET' } },
  });
  expect((await explain(lockedOut, 'nobody@example.com')).problems.contacts).toContain('goldline/salesforce');
});
