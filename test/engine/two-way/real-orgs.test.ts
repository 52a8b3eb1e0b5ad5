import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../cli/run.ts';
import { RELAY } from '../../connectors/salesforce/source/org.ts';
import { contactEdits, startContactsBothWays } from './both-ways.ts';

const HOOKS = `export default { edits: {
  reads: ['Department'],
  beforeMapping(record) {
    if (record.Title === 'Refused') throw new Error('No such title');
    return { ...record, Title: record.Title ?? record.Department };
  },
} }`;

const fields = { ...contactEdits.fields, 'Email.Email': 'Email' };
const Email = [{ Email: 'Ada@Example.com' }];

test('a pull finds the entities that records have, and follows hooks, failures, erasures and purges', async () => {
  const top = { hooks: join(project({ 'hooks.ts': HOOKS }), 'hooks.ts') };
  const world = await startContactsBothWays({ fields }, { top });
  const { reltio, salesforce, pipeline } = world;
  const edit = (id, values) => {
    world.later();
    salesforce.update(id, values);
    return world.poll();
  };

  // Earlier loads left links of 15 characters, and a key with no link. Goldline has seen none of them.
  const names = ['one', 'two', 'three', 'four', 'keyed'];
  pipeline.pause('intake');
  const ids = names.map((LastName) => salesforce.insert('Contact', { LastName, Email: 'ada@example.com' }));
  for (const [at, name] of names.entries()) {
    const crosswalks = [{ type: 'Salesforce', sourceTable: 'Contact', value: ids[at].slice(0, 15) }];
    world.put(name, { Email }, name === 'keyed' ? {} : { crosswalks });
  }
  world.later();
  for (const id of ids) salesforce.update(id, { Title: 'Loaded' });
  salesforce.update(ids[4], { Reltio_Id__c: 'keyed' });
  await world.poll();
  pipeline.resume('intake');
  await world.idle();
  expect(reltio.ids('Contact').sort()).toEqual([...names].sort());
  expect(names.map(world.links)).toEqual([...ids.slice(0, 4).map((id) => [id.slice(0, 15)]), [ids[4]]]);
  for (const name of names)
    expect([world.golden(name, 'Title'), world.golden(name, 'Email', 'Email')]).toEqual([
      ['Loaded'],
      ['Ada@Example.com'],
    ]);

  // The address comes back in lower case, and a person has saved the record since.
  world.put('ada', { Email });
  await world.idle();
  const ada = world.contact('ada').Id;
  await edit(ada, { LastName: 'Lovell' });
  reltio.patch('ada', { Email: null });
  await world.idle();
  expect(world.golden('ada', 'Email')).toEqual([]);

  await edit(ada, { Department: 'Sales' });
  expect([world.golden('ada', 'Title'), world.contact('ada').Title]).toEqual([['Sales'], 'Sales']);

  // An edit that fails is counted once, however often it is met, and taking it back ends the failure.
  const before = await world.counts('edits');
  await edit(ada, { Title: 'Refused' });
  reltio.patch('ada', { LastName: 'Byron' });
  await world.sweep(21);
  await world.poll();
  expect(await world.counts('edits')).toMatchObject({ failed: 1, unchanged: before.unchanged, stale: 0 });
  await edit(ada, { Title: 'Sales' });
  expect(await world.counts('edits')).toMatchObject({ failed: 0 });
  expect(world.contact('ada').LastName).toBe('Byron');

  await edit(ids[4], { Title: 'Refused' });
  reltio.erase('keyed');
  await world.idle();
  expect((await world.counts('edits')).failures).toEqual([]);

  pipeline.pause('deliver');
  salesforce.delete(ada);
  await world.poll();
  salesforce.purge(ada);
  pipeline.resume('deliver');
  await world.idle();
  expect(world.links('ada')).toEqual([]);
});

test('change events feed a pull, whose exits are undone when a record is back', async () => {
  const crm = { changeEvents: { eventSource: RELAY } };
  const marking = {
    fields: { ...contactEdits.fields, Nickname: "DoNotCall ? 'quiet' : 'loud'" },
    filter: "Department != 'Out'",
    onFilterExit: { set: { MiddleName: 'Out' } },
    brake: { clearsPerHour: 0 },
  };
  const world = await startContactsBothWays(marking, { crm });
  const { salesforce } = world;
  const edit = (id, values) => {
    world.later();
    salesforce.update(id, values);
    return world.idle();
  };
  world.put('ada');
  await world.idle();
  const ada = world.contact('ada').Id;

  await edit(ada, { DoNotCall: true });
  await edit(ada, { DoNotCall: false });
  await world.poll(15);
  expect(world.golden('ada', 'Nickname')).toEqual(['loud']);
  expect(await world.counts('edits')).toMatchObject({ delivered: 2, held: 0, unchanged: 0 });

  await edit(ada, { Department: 'Out' });
  expect(world.golden('ada', 'MiddleName')).toEqual(['Out']);
  await edit(ada, { Title: 'Away' });
  await edit(ada, { Department: null });
  expect([world.golden('ada', 'MiddleName'), world.golden('ada', 'Title')]).toEqual([[], ['Away']]);

  salesforce.purge(ada);
  await world.idle();
  expect(world.links('ada')).toEqual([]);

  const unlinking = { ...contactEdits, filter: marking.filter, onFilterExit: 'delete' };
  expect(() => world.redeploy({ crm, syncs: { edits: unlinking } })).toThrow(/could make it a second time/);

  // Now contacts have no twin, and leads have a pull in shadow that cannot run.
  const lead = { connection: 'crm', object: 'Lead' };
  const toLeads = { to: lead, fields: { LastName: 'LastName', Company: 'LastName' } };
  const broken = { ...contactEdits, from: lead, mode: 'shadow', fields: { Titel: 'Title' } };
  await world.redeploy({ crm, sync: toLeads, syncs: { edits: unlinking, broken } });
  const id = salesforce.insert('Contact', { LastName: 'Novak' });
  await world.idle();
  expect(salesforce.records('Lead')).toMatchObject([{ LastName: 'Novak' }]);
  const novak = world.ownerOf('Contact', id);
  await edit(id, { Department: 'Out' });
  expect(world.links(novak)).not.toContain(id);
  await edit(id, { Department: 'In', Title: 'Back' });
  expect([world.ownerOf('Contact', id), world.golden(novak, 'Title')]).toEqual([novak, ['Back']]);
});
