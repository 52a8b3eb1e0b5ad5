import { describe, expect, it } from 'vitest';
import { crosswalk, startTenant } from './tenant.ts';

describe('GET entity', () => {
  it('serves what is selected, and hidden attributes only on request', async () => {
    const { put, get } = await startTenant();
    put('a', { Title: 'Buyer', InternalRating: 'B', Phone: { Type: 'Work', Number: '1' } });
    expect(Object.keys((await get('/entities/a')).attributes)).toEqual(['Title', 'Phone']);
    expect((await get('/entities/a?options=sendHidden')).attributes).toHaveProperty('InternalRating');
    const narrow = await get('/entities/a?select=uri,attributes.Phone.Number');
    expect(Object.keys(narrow)).toEqual(['uri', 'attributes']);
    expect(Object.keys(narrow.attributes)).toEqual(['Phone']);
    expect(Object.keys(narrow.attributes.Phone[0].value)).toEqual(['Number']);
  });

  it('reads its own writes, and tells ids apart by case', async () => {
    const { reltio, put, get } = await startTenant();
    put('a', { LastName: 'Lower' });
    put('A', { LastName: 'Upper' });
    expect((await get('/entities/a')).label).toBe('Lower');
    reltio.patch('a', { LastName: 'Newer' });
    expect([(await get('/entities/a')).label, (await get('/entities/A')).label]).toEqual(['Newer', 'Upper']);
  });

  it('answers for a merge loser with its last winner, until that is deleted', async () => {
    const { reltio, put, get, call } = await startTenant();
    for (const id of ['a', 'b', 'c']) put(id, {});
    reltio.merge('b', 'c');
    reltio.merge('a', 'b');
    expect([(await get('/entities/c')).uri, reltio.ids('Contact')]).toEqual(['entities/a', ['a']]);
    reltio.switches.getLoser = 'redirect';
    expect((await call('GET', '/entities/c')).headers.get('location')).toBe(`${reltio.url}/entities/a`);
    await call('DELETE', '/entities/a');
    expect(await call('GET', '/entities/c')).toMatchObject({ status: 404, body: { errorCode: 101 } });
    expect(() => put('a', {})).toThrow('deleted for good');
  });

  it('has the oddities of old examples when switched', async () => {
    const { reltio, put, get } = await startTenant();
    put('a', { Title: ['"uri":', 'Chief'] });
    const oddities = { entityUriKey: 'URI', pagingMember: true, reverseValueOrder: true };
    Object.assign(reltio.switches, oddities, { crosswalkDateSuffix: '+0000' });
    expect(await get('/entities/a')).toMatchObject({
      URI: 'entities/a',
      attributes: { paging: {}, Title: [{ value: 'Chief' }, { value: '"uri":' }] },
      crosswalks: [{ updateDate: expect.stringMatching(/\d\+0000$/) }],
    });
  });
});

describe('_byUris', () => {
  const [a, b] = [{ uri: 'entities/a' }, { uri: 'entities/b' }];
  const refusal = expect.objectContaining({ severity: 'Error' });
  const whole = expect.objectContaining({ isFavorite: false });

  it.each([
    [{}, [a, b, b]],
    [{ byUrisOrder: 'reversed' }, [b, b, a]],
    [{ byUrisLosers: 'omitted' }, [a, b]],
    [{ byUrisMissing: 'null' }, [a, null, b, b]],
    [{ byUrisMissing: 'error' }, [a, { uri: 'entities/gone', errors: refusal }, b, b]],
    [{ byUrisMaximum: 3 }, refusal],
    [{ byUrisMaximum: 2, byUrisExcess: 'cut' }, [a]],
    [{ byUrisOptionsForm: 'array' }, refusal],
    [{ byUrisParametersIn: 'query' }, [whole, whole, whole]],
  ])('answers under the switches %j', async (switches, answer) => {
    const { reltio, put, call } = await startTenant();
    for (const id of ['a', 'b', 'loser']) put(id, {});
    reltio.merge('b', 'loser');
    Object.assign(reltio.switches, switches);
    const uris = ['a', 'gone', 'loser', 'b'].map((id) => `entities/${id}`);
    const { body } = await call('POST', '/entities/_byUris', { uris, select: 'uri', options: 'ovOnly' });
    expect(body).toEqual(answer);
  });
});

describe('_byCrosswalk', () => {
  it('finds by source, table and value, in the path or the body', async () => {
    const { put, get, call } = await startTenant();
    put('a', {}, { crosswalks: [crosswalk('Shop', 'x/1', { sourceTable: 'people' })] });
    const found = [{ index: 0, object: { uri: 'entities/a' } }];
    const query = '?type=Shop&sourceTable=people';
    expect(await get(`/entities/_byCrosswalk/x%2F1${query}`)).toMatchObject(found);
    const posted = await call('POST', `/entities/_byCrosswalk${query}`, { crosswalkValue: 'x/1' });
    expect(posted.body).toMatchObject(found);
    expect(await get('/entities/_byCrosswalk/x%2F1?type=Shop')).toEqual([]);
  });

  it.each([
    ['404', { status: 404, body: { errorCode: 101 } }],
    ['error', { status: 200, body: [{ errors: { errorCode: 101 } }] }],
  ])('can report no match as %s', async (form, answer) => {
    const { reltio, call } = await startTenant();
    reltio.switches.byCrosswalkNoMatch = form;
    expect(await call('GET', '/entities/_byCrosswalk/1?type=Shop')).toMatchObject(answer);
  });
});
