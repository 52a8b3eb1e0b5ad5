import { describe, expect, it } from 'vitest';
import { NEW_RECORD } from '../../../shared/engine/source.ts';
import { childrenOf, startTenant, work } from './tenant.ts';

async function startChildren(each, fields, { sync, ...parts } = {}) {
  const tenant = await startTenant({ ...childrenOf(each, fields, sync), ...parts });
  async function look(key = 'a') {
    const [result] = await tenant.read([key], 'children');
    tenant.remember(key, 'children', result.memo);
    return result;
  }
  return {
    ...tenant,
    look,
    records: ({ parts }) => parts.map(({ scope }) => tenant.map({ status: 'found', scope }, 'children')),
    /** Links the values, in order, to the children k0, k1 and so on. */
    async linkAll(key = 'a') {
      for (const [at, part] of (await look(key)).parts.entries())
        expect(await tenant.callBack('children', part, { ids: [NEW_RECORD] }, `k${at}`)).toBeUndefined();
      return look(key);
    },
    numbers: () => tenant.reltio.entity('a').attributes.Phone?.map(({ value }) => value.Number[0].value),
  };
}

const phones = (parts) => startChildren('Phone', { Number__c: 'Number' }, parts);
const idsOf = ({ parts }) => parts.map(({ ids }) => ids);

describe('a nested attribute', () => {
  it("gives a part for each value, with its parent's names, even once the entity has ended", async () => {
    const fields = { Number__c: 'Number', Name: 'parent.LastName + meta.id', Type__c: 'all.Type[0]' };
    const { put, look, records } = await startChildren('Phone', fields);
    put('a', { LastName: 'Okafor', Phone: [work('2'), work('1')] }, { endDate: 1_600_000_000_000 });
    expect(records(await look())).toEqual(
      ['1', '2'].map((Number__c) => ({ Number__c, Name: 'Okafora', Type__c: 'Work' })),
    );
  });

  it('has a crosswalk for each child, which holds that one value whole', async () => {
    const tenant = await phones();
    tenant.put('a', { Phone: [work('1'), work('2')] });
    const linked = await tenant.linkAll();
    expect(idsOf(linked)).toEqual([['k0'], ['k1']]);
    expect(tenant.held('a')).toEqual(['Number=1', 'Type=Work']);
    expect(linked.parts[0].callback({ ids: ['k0'], retired: [], sent: true }).items).toEqual([]);
    expect(await (await tenant.open('children')).ownerOf('k1')).toBe('a');
  });

  it.each(['aggregation', 'recency', { sourcePriority: ['Salesforce'] }])(
    'has its copy replaced after an edit that changed no field, under %j',
    async (nested) => {
      const tenant = await phones({ survivorship: { nested } });
      tenant.put('a', { Phone: work('1') });
      await tenant.linkAll();
      tenant.reltio.patch('a', { Phone: { Type: 'Home', Number: '1' } });
      const edited = await tenant.look();
      expect(edited).toMatchObject({ parts: [{ ids: [] }], ids: ['k0'], idle: [] });
      await tenant.callBack('children', edited.parts[0], { ids: ['k0'], sent: false });
      expect([tenant.held('a'), tenant.numbers()]).toEqual([['Number=1', 'Type=Home'], ['1']]);
    },
  );

  it('loses a withdrawn value, whether its child is deleted or kept', async () => {
    const tenant = await phones();
    tenant.put('a', { Phone: [work('1'), work('2')] });
    await tenant.linkAll();
    tenant.reltio.patch('a', { Phone: null });
    const vacant = await tenant.look();
    expect(vacant.parts).toEqual([]);
    expect(await tenant.record('a')).toMatchObject({ Phone: null });
    await tenant.callBack('children', vacant, { retired: ['k0'], sent: false });
    await tenant.callBack('children', vacant, { ids: ['k1'], sent: false });
    expect(await tenant.look()).toMatchObject({ parts: [], ids: ['k1'], retired: ['k0'] });
    expect(tenant.numbers()).not.toContain('2');
  });

  it('leaves the child of an ignored value idle', async () => {
    const tenant = await phones();
    tenant.put('a', { Phone: [work('1'), work('2')] });
    await tenant.linkAll();
    tenant.reltio.ignore('a', 'Phone', { where: { Number: '1' } });
    expect(await tenant.look()).toMatchObject({ parts: [{ ids: ['k1'] }], idle: ['k0'] });
  });

  it('keeps a value that came from the child itself', async () => {
    const tenant = await phones();
    const attributes = { Phone: work('7') };
    tenant.put(
      'a',
      {},
      { crosswalks: [{ type: 'Salesforce', sourceTable: 'Child__c', value: 'k', attributes }] },
    );
    await tenant.callBack('children', (await tenant.look()).parts[0], { ids: ['k'] });
    expect([idsOf(await tenant.look()), tenant.reltio.writes]).toEqual([[['k']], 0]);
  });

  it.each([
    ['`callback: link`', 'Phone', { Number__c: 'Number' }, { callback: 'link' }],
    ['a deeper path', 'Address.Zip', { Zip__c: 'Zip5' }, {}],
  ])('has bare links with %s', async (_, each, fields, sync) => {
    const tenant = await startChildren(each, fields, { sync });
    tenant.put('a', { Phone: work('1'), Address: { City: 'Lagos', Zip: { Zip5: '1' } } });
    const linked = await tenant.linkAll();
    expect([tenant.records(linked).flatMap(Object.values), linked.ids, tenant.held('a')]).toEqual([
      ['1'],
      ['k0'],
      [],
    ]);
  });
});

it('with no `each`, the entity is the one part', async () => {
  const tenant = await startChildren(undefined, { Title__c: 'Title' });
  tenant.put('a', { Title: 'Buyer' });
  const linked = await tenant.linkAll();
  expect([tenant.records(linked), idsOf(linked)]).toEqual([[{ Title__c: 'Buyer' }], [['k0']]]);
  expect(tenant.held('a')).toEqual(['Title=Buyer']);
});

describe('a reference attribute', () => {
  async function linkedAddress() {
    const tenant = await startChildren('Address', { City__c: 'City' });
    tenant.put('a', { Address: { City: 'Lagos' } });
    const linked = await tenant.linkAll();
    return { ...tenant, linked, relation: linked.parts[0].valueId };
  }

  it("is linked on the value's relation, where the link is found and ended", async () => {
    const { reltio, linked, relation, open, callBack, look } = await linkedAddress();
    expect(idsOf(linked)).toEqual([['k0']]);
    expect(reltio.relation(relation).crosswalks.at(-1)).toMatchObject({ value: 'k0', attributes: [] });
    expect(linked.parts[0].callback({ ids: ['k0'], retired: [], sent: true }).items).toEqual([]);
    const reader = await open('children');
    expect(await reader.ownerOf('k0')).toBe('a');
    await callBack('children', linked, { retired: ['k0'] });
    expect(await look()).toMatchObject({ ids: [], retired: ['k0'] });
    expect(await reader.ownerOf('k0')).toBeUndefined();
  });

  it('is not kept alive by the link alone', async () => {
    const { reltio, relation, look } = await linkedAddress();
    await fetch(`${reltio.url}/${reltio.relation(relation).crosswalks[0].uri}/deleteDate`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ value: '2020-01-01T00:00:00.000Z' }),
    });
    expect(reltio.entity('a').attributes.Address).toMatchObject([{ ov: true }]);
    expect(await look()).toMatchObject({ parts: [], ids: ['k0'], idle: ['k0'] });
  });

  it('takes a link on the entity that is referred to', async () => {
    const { reltio, put, look } = await startChildren('Address', { City__c: 'City' });
    put('a');
    const refEntity = { crosswalks: [{ type: 'Salesforce', sourceTable: 'Child__c', value: 'old' }] };
    const attributes = { Address: [{ value: { City: [{ value: 'Lagos' }] }, refEntity }] };
    const crosswalks = [{ type: 'ERP', value: 'ERP-a' }];
    await fetch(`${reltio.url}/entities`, {
      method: 'POST',
      headers: { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json' },
      body: JSON.stringify([{ type: 'configuration/entityTypes/Contact', attributes, crosswalks }]),
    });
    expect(idsOf(await look())).toEqual([['old']]);
  });

  it("has its links in the entity's last event", async () => {
    const { reltio, route } = await linkedAddress();
    reltio.remove('a');
    expect(route().at(-1)).toMatchObject({ sync: 'children', gone: true, ids: ['k0'] });
  });
});

it('passes changes to the attribute, to what is read of the parent, and to links alone', async () => {
  const tenant = await startChildren('Phone', { Name: 'parent.FirstName', Number__c: 'Number' });
  const verdict = () => tenant.route().findLast(({ sync }) => sync === 'children').dropped ?? 'passed';
  tenant.put('a', { Phone: work('1') });
  await tenant.linkAll();
  expect(verdict()).toBe('echo');
  tenant.reltio.patch('a', { Title: 'Buyer' });
  expect(verdict()).toBe('unmapped');
  tenant.reltio.patch('a', { FirstName: 'Ada' });
  expect(verdict()).toBe('passed');
  tenant.reltio.endDate('a', { source: 'Salesforce' });
  expect(verdict()).toBe('passed');
});

it.each([
  ['Phones', { Number__c: 'Number' }, /each: Contact has no nested .* Phones\..*Phone/],
  ['Title', { Number__c: 'Number' }, /each: Contact has no nested .* Title/],
  ['Phone', { Number__c: 'Title' }, /Number__c.*Title/],
  ['Phone', { Number__c: 'parent.Titel' }, /Number__c.*Title/],
])('stops a sync of each %s with the fields %j', async (each, fields, message) => {
  const tenant = await startTenant({ ...childrenOf(each, fields), modelOf: {} });
  await expect(tenant.open('children')).rejects.toThrow(message);
});

it('previews a line for each value', async () => {
  const { reltio, put, preview } = await startChildren('Phone', {
    Number__c: 'Number',
    Name: 'parent.LastNmae',
  });
  put('a', { Phone: [work('1'), work('2')] });
  put('b');
  expect(preview('children', [reltio.entity('a'), reltio.entity('b')])).toMatchObject({
    lines: [
      ['a:1', { Number__c: '1' }],
      ['a:2', { Number__c: '2' }],
      ['b', expect.stringMatching(/^no-values/)],
    ],
    warnings: [expect.stringMatching(/LastNmae.*LastName/)],
  });
});
