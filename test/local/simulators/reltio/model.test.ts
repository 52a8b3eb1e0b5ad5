import { describe, expect, it } from 'vitest';
import { tenantModel } from '../../../../local/simulators/reltio/simulator.ts';
import { contact, contactType, crosswalk, readsOf, startTenant } from './tenant.ts';

/** The attribute at a path such as `Contact.Email.Type`, once Contact's syncs read these trees. */
function fitted(path, ...trees) {
  const entityTypes = trees.map((tree) => ({ name: 'Contact', reads: readsOf(tree) }));
  const [type, ...names] = path.split('.');
  const root = tenantModel({ entityTypes, sources: [] }).entityTypes.find(({ label }) => label === type);
  return names.reduce((holder, name) => holder?.attributes?.find((one) => one.name === name), root);
}

describe('the fitted model', () => {
  it.each([
    ['Contact.Age', { Age: 'number' }, 'Int'],
    ['Contact.Status', { Status: 'boolean' }, 'Boolean'],
    ['Contact.Tier', { Tier: {} }, 'String'],
    ['Contact.Seen', { all: { Seen: 'datetime' } }, 'Timestamp'],
    ['Contact.Email', { Email: {} }, 'String'],
    ['Contact.Email', { Email: { Email: {} }, all: { Email: {} } }, 'Nested'],
    ['Contact.Title.Text', { Title: { Text: {} } }, 'String'],
    ['Contact.Phone.Rank', { all: { Phone: { all: { Rank: 'number' } } } }, 'Number'],
    ['Location.AddressLine2', { Address: { AddressLine2: {} } }, 'String'],
    ['Contact.Ago', { Ago: {} }, 'String'],
    ['Contact.meta', { meta: { id: {} } }, undefined],
    ['Contact.all', { all: { Title: {} } }, undefined],
    ['Location.AddressType', { Address: { AddressType: {} } }, undefined],
  ])('types %s, read as %j, as %s', (path, tree, type) => {
    expect(fitted(path, tree)?.type).toBe(type);
  });

  it.each(['LastNmae', 'lastname', 'LastNam', 'Titel', 'dob'])('leaves out the slip %s', (name) => {
    expect(fitted(`Contact.${name}`, { [name]: {} })).toBeUndefined();
  });

  it('leaves out a slip among the members of a reference', () => {
    expect(fitted('Location.AddresLine1', { Address: { AddresLine1: {} } })).toBeUndefined();
  });

  it('keeps an attribute nested when any sync reads its members', () => {
    expect(fitted('Contact.Phone.Type', { Phone: {} }, { Phone: { Number: {} } }).type).toBe('String');
  });

  it('makes a lookup of an attribute whose code is read', async () => {
    const entityTypes = [{ name: 'Guest', reads: readsOf({ codes: { Tier: {} } }) }];
    const { reltio } = await startTenant({ entityTypes });
    reltio.put({ id: 'a', type: 'Guest', attributes: { Tier: 'G' } });
    expect(reltio.entity('a').attributes.Tier[0].lookupCode).toBe('G');
  });

  it('is served whole, by section and by type', async () => {
    const { get, call } = await startTenant({ sources: ['Salesforce'] });
    expect(await get('/configuration')).toEqual(tenantModel({ entityTypes: [], sources: ['Salesforce'] }));
    expect(Object.keys(await get('/configuration?select=entityTypes'))).toEqual(['entityTypes']);
    expect((await get('/configuration/entityTypes/Contact')).uri).toBe(contactType);
    expect((await call('GET', '/configuration/entityTypes/Nothing')).status).toBe(404);
  });

  it('is served in each undocumented form', async () => {
    const { reltio, get } = await startTenant();
    const switches = { modelUriKey: 'URI', modelMarksHidden: false, modelListsNestedMembers: false };
    Object.assign(reltio.switches, switches);
    const { URI, attributes } = await get('/configuration/entityTypes/Contact');
    expect(URI).toBe(contactType);
    expect(attributes.filter((one) => 'hidden' in one || 'attributes' in one || 'uri' in one)).toEqual([]);
    reltio.switches.modelForbidden = true;
    expect((await get('/configuration')).errorCode).toBe(804);
  });

  it('accepts what it does not know, but not another shape for what a mapping reads', async () => {
    const entityTypes = [{ name: 'Contact', reads: readsOf({ Email: { Email: {} } }) }];
    const { post } = await startTenant({ entityTypes });
    const results = await post(
      '',
      contact({ Shoe: '9', Phone: '555' }, crosswalk('Shop', '1')),
      contact({ Email: 'ada@example.com' }),
    );
    expect(results.map(({ successful }) => successful)).toEqual([true, false]);
  });
});

describe('a saved model', () => {
  it('is served as it is, and refuses other types, attributes and sources', async () => {
    const name = { uri: `${contactType}/attributes/Name`, name: 'Name', type: 'String', searchable: true };
    const configuration = {
      entityTypes: [{ URI: contactType, attributes: [name] }],
      sources: [{ uri: 'configuration/sources/ERP' }],
    };
    const { get, post } = await startTenant({ savedSchemas: { configuration } });
    expect(await get('/configuration')).toEqual(configuration);
    const results = await post(
      '',
      contact({ Name: 'Ada' }, crosswalk('ERP', '1')),
      contact({ LastName: 'Okafor' }),
      contact({ Name: 'Ada' }, crosswalk('Shop', '1')),
      { type: 'configuration/entityTypes/Organization' },
    );
    expect(results.map(({ errors }) => errors?.errorCode)).toEqual([undefined, 119, 119, 119]);
  });
});
