import { describe, expect, it } from 'vitest';
import { contact, contactType, crosswalk, startTenant } from './tenant.ts';

describe('the values of an entity', () => {
  it('show once when equal, and stand in each crosswalk with their sub-values', async () => {
    const { reltio, put } = await startTenant();
    put('a', { LastName: 'Okafor', Phone: { Type: 'Work', Number: '1' } });
    put('a', { LastName: 'Okafor', Phone: { Number: '1', Type: 'Work' } }, { source: 'Shop' });
    const { attributes, crosswalks } = reltio.entity('a');
    const [phone] = attributes.Phone;
    const uris = [attributes.LastName[0].uri, phone.uri, phone.value.Type[0].uri, phone.value.Number[0].uri];
    expect([attributes.LastName.length, attributes.Phone.length]).toEqual([1, 1]);
    expect(crosswalks.map((one) => one.attributes)).toEqual([uris, uris]);
  });

  it('survive by recency when simple, and all together when nested', async () => {
    const { reltio, put, ov } = await startTenant();
    put('a', { Title: 'Buyer', Phone: { Number: '1' } });
    put('a', { Title: 'Chief', Phone: { Number: '2' } }, { source: 'Shop' });
    expect(ov('a', 'Title')).toEqual(['Chief']);
    expect(ov('a', 'Phone')).toHaveLength(2);
    reltio.patch('a', { Title: null }, { source: 'Shop' });
    expect(ov('a', 'Title')).toEqual(['Buyer']);
  });

  it('follow a changed survivorship rule on the next read', async () => {
    const { reltio, put, get } = await startTenant();
    put('a', { Title: 'Buyer' });
    put('a', { Title: 'Chief' }, { source: 'Shop' });
    const read = async () =>
      (await get('/entities/a?options=ovOnly')).attributes.Title.map(({ value }) => value);
    expect(await read()).toEqual(['Chief']);
    reltio.survivorship.simple = 'aggregation';
    expect(await read()).toEqual(['Buyer', 'Chief']);
    reltio.survivorship.attributes.Title = { sourcePriority: ['Web', 'ERP', 'Shop'] };
    expect(await read()).toEqual(['Buyer']);
  });

  it.each([
    ['all', ['Buyer', 'Chief']],
    ['first', ['Buyer']],
    ['last', ['Chief']],
  ])('of equal dates go to %s', async (recencyTie, winners) => {
    const { reltio, put, post, ov } = await startTenant();
    reltio.switches.recencyTie = recencyTie;
    put('a', { Title: 'Buyer' });
    const { updateDate } = reltio.entity('a').crosswalks[0];
    const copy = contact({ Title: 'Chief' }, crosswalk('Shop', '1', { updateDate }));
    await post('?options=preserveURIs', { ...copy, uri: 'entities/a' });
    expect(ov('a', 'Title')).toEqual(winners);
  });

  it('lose with an old updateDate, unless their own dates are stamped', async () => {
    const { put, post, ov } = await startTenant();
    put('a', { Title: 'Buyer' });
    const old = crosswalk('Shop', '1', { updateDate: '2020-01-01T00:00:00.000+0000' });
    const copy = { ...contact({ Title: 'Chief' }, old), uri: 'entities/a' };
    await post('?options=preserveURIs', copy);
    expect(ov('a', 'Title')).toEqual(['Buyer']);
    await post('?options=preserveURIs,updateAttributeUpdateDates', copy);
    expect(ov('a', 'Title')).toEqual(['Chief']);
  });

  it('stop winning when ignored or end-dated, and the last end date ends the entity', async () => {
    const { reltio, put, ov } = await startTenant();
    for (const source of ['ERP', 'Shop', 'Web']) put('a', { Title: source }, { source });
    reltio.ignore('a', 'Title');
    expect(reltio.entity('a').attributes.Title[2]).toMatchObject({ ignored: true, ov: false });
    reltio.endDate('a', { source: 'Shop' });
    reltio.endDate('a', { source: 'Web' });
    expect([ov('a', 'Title'), reltio.entity('a').endDate]).toEqual([['ERP'], undefined]);
    reltio.endDate('a');
    expect([ov('a', 'Title'), reltio.entity('a').endDate]).toEqual([[], expect.any(Number)]);
  });

  it('resolve lookups by code or label', async () => {
    const { reltio, put } = await startTenant();
    put('a', { Gender: ['F', 'Female', 'X'] });
    expect(reltio.entity('a').attributes.Gender).toMatchObject([
      { value: 'Female', lookupCode: 'F', lookupRawValue: 'F' },
      { value: 'X', lookupError: expect.any(String) },
    ]);
  });

  it('are text, or native JSON when switched', async () => {
    const { reltio, put, ov } = await startTenant();
    put('a', { Age: 41, Active: true, Title: '7' });
    const read = () => ['Age', 'Active', 'Title'].flatMap((name) => ov('a', name));
    expect(read()).toEqual(['41', 'true', '7']);
    reltio.switches.nativeValues = true;
    expect(read()).toEqual([41, true, '7']);
  });

  it('of a reference belong to the referenced type and to the relation', async () => {
    const { post } = await startTenant();
    const address = {
      value: { City: [{ value: 'Springfield' }], AddressType: [{ value: 'Home' }] },
      refEntity: { crosswalks: [crosswalk('ERP', 'A1')] },
      refRelation: { crosswalks: [crosswalk('ERP', 'C1-A1')] },
    };
    const [{ object }] = await post('', { type: contactType, attributes: { Address: [address] } });
    const [{ uri, value, refEntity, refRelation }] = object.attributes.Address;
    expect(value.City[0].type).toBe('configuration/entityTypes/Location/attributes/City');
    expect(value.AddressType[0].type).toBe('configuration/relationTypes/HasAddress/attributes/AddressType');
    expect(refEntity.crosswalks).toMatchObject([{ value: 'A1', attributeURIs: [uri, value.City[0].uri] }]);
    expect(refRelation).toMatchObject({
      objectURI: `relations/${uri.split('/').at(-1)}`,
      crosswalks: [{ value: 'C1-A1', attributeURIs: [uri, value.AddressType[0].uri] }],
    });
    expect(object.crosswalks[0].attributes).toEqual([]);
  });
});
