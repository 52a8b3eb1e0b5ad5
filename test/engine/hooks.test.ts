import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, root } from '../cli/run.ts';
import { startWorld } from '../world.ts';

/** `logs` gathers what the functions log. */
async function startHooked(hooks, parts = {}) {
  const logs = [];
  const world = await startWorld({ ...parts, top: { hooks } }, { onLog: (line) => logs.push(line) });
  return { ...world, logs };
}

/** The attributes in which the entity's Salesforce crosswalks hold a value. */
function heldBy(world, id) {
  const own = world.reltio.entity(id).crosswalks.filter(({ type }) => type.endsWith('/Salesforce'));
  const uris = own.flatMap(({ attributes }) => attributes ?? []);
  return [...new Set(uris.map((uri) => uri.split('/')[3]))].sort();
}

test('the example hooks shape what is sent and called back, and keep the delta filter', async () => {
  const world = await startHooked(join(root, 'examples/hooks/hooks.ts'), {
    sync: { onFilterExit: 'delete' },
  });
  const ada = { Title: 'n/a', MiddleName: 'Zoé', Email: [{ Email: 'ada@example.com' }] };
  world.put('a', ada);
  world.put('b', { LastName: 'Test record' });
  await world.idle();
  expect(world.contacts()).toMatchObject([
    { Reltio_Id__c: 'a', Title: null, Email: 'ada@example.com', Description: 'Middle name: Zoe' },
  ]);
  expect(heldBy(world, 'a')).toEqual(['LastName', 'Title']);

  world.put('a', { ...ada, MiddleName: 'Eve' });
  await world.idle();
  expect(world.contact('a').Description).toBe('Middle name: Eve');

  const { readAt } = await world.entry('a');
  world.put('a', { ...ada, MiddleName: 'Eve', FirstName: 'Ada' });
  await world.idle();
  expect((await world.entry('a')).readAt).toBe(readAt);

  world.put('a', { ...ada, LastName: 'Test' });
  await world.idle();
  expect(world.contacts()).toEqual([]);
});

const UNRULY = `export default { contacts: {
  accept({ uri }) {
    if (uri.endsWith('/throws')) throw new Error('Confidential');
    return uri.endsWith('/rejects') ? Promise.reject(new Error('Confidential')) : true;
  },
  afterMapping: (record, { uri, attributes, updatedTime }) => ({
    ...record,
    Title: attributes.FirstName?.[0].value ?? null,
    Description: updatedTime + ' ' + Object.keys(attributes).sort(),
    ...(uri.endsWith('/misnames') && { Confidential: 1 }),
  }),
  beforeCallback(item) {
    if (item.uri.endsWith('/alters')) return { LastName: [{ value: 'Other' }] };
    item.uri = 'entities/other';
    return { MiddleName: [{ value: String(Math.random()) }] };
  },
}, phones: {
  reads: ['Nickname'],
  beforeMapping(entity) {
    entity.attributes.Phone = entity.attributes.Phone.filter(({ value }) => value.Number[0].value !== '0');
    return entity;
  },
  afterMapping: (record, entity, { value }) => ({ Number__c: '+' + value.Number[0].value }),
  beforeCallback: ({ attributes }) => ({ ...attributes, Gender: [{ value: String(Math.random()) }] }),
} }`;

const phones = {
  from: { connection: 'mdm', entityType: 'Contact', each: 'Phone' },
  to: { connection: 'crm', object: 'Phone__c', externalId: 'Reltio_Id__c' },
  parent: { sync: 'contacts', field: 'Contact__c' },
  fields: { Number__c: 'Number' },
};

test('hooks with no reads see every change, cannot loop, and fail one record in silence', async () => {
  const world = await startHooked(join(project({ 'hooks.ts': UNRULY }), 'hooks.ts'), {
    mdm: { serviceUser: 'nobody' },
    syncs: { phones },
  });
  const faulty = {
    throws: 'accept threw Error: Confidential',
    rejects: 'accept gave a wrong result. It is a promise',
    misnames: 'Confidential',
    alters: 'beforeCallback gave a wrong result. The sync reads LastName',
  };
  for (const id of ['a', ...Object.keys(faulty)]) world.put(id);
  await world.idle();
  for (const [id, message] of Object.entries(faulty))
    expect((await world.entry(id)).parked).toMatchObject({
      state: 'failed',
      reason: { message: expect.stringContaining(message) },
    });
  expect(JSON.stringify(world.logs)).toContain('failed HOOK accept');
  expect(JSON.stringify(world.logs)).not.toContain('Confidential');
  expect(heldBy(world, 'a')).toEqual(['MiddleName']);

  world.put('a', { FirstName: 'Ada', Phone: [{ Number: '0' }, { Number: '1' }] });
  await world.idle();
  expect(world.salesforce.records('Phone__c')).toMatchObject([{ Number__c: '+1' }]);
  expect(heldBy(world, 'a')).toEqual(['Gender', 'MiddleName', 'Phone']);
  expect(world.contact('a')).toMatchObject({
    Title: 'Ada',
    Description: expect.stringMatching(/ FirstName,LastName,Phone$/),
  });
  expect(await world.counts()).toMatchObject({ failed: 4, waiting: 0 });
});
