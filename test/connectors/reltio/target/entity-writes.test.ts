import { describe, expect, it } from 'vitest';
import { childrenOf, secondOrg, titled, work } from '../tenant.ts';
import { childEdits, edits, mishaps, references, startPulls } from './pulls.ts';

describe("a record's edit", () => {
  it('takes the place of all copies, wins by its date, and is not written twice', async () => {
    const { linked, edit, held, record, crosswalk, reltio } = await startPulls();
    await linked('a', { Title: 'Buyer', Phone: work('1') });
    const editedAt = Date.now() + 5000;
    const result = await edit('a', { Title: 'Chief' }, { editedAt, record: { LastName: 'a' } });
    expect(result).toMatchObject({ status: 'delivered', ids: ['a'], memo: expect.stringMatching(/^.{11}$/) });
    expect(held('a')).toEqual(['Title=Chief']);
    expect(await record('a')).toMatchObject({ Title: 'Chief', LastName: 'a', Phone: '1' });

    const { writes } = reltio;
    expect(await edit('a', { Title: 'Chief' })).toMatchObject({ isUnchanged: true, memo: result.memo });
    expect(reltio.writes).toBe(writes);
    await edit('a', { LastName: 'Okafor' }, { editedAt: 1 });
    expect(held('a')).toEqual(['LastName=Okafor', 'Title=Chief']);
    expect(Date.parse(crosswalk('a').updateDate)).toBe(editedAt);
    await edit('a', { Title: null });
    expect(await record('a')).toMatchObject({ Title: 'Buyer', LastName: 'Okafor' });
  });

  it('drops an orphan, and keeps a value that came from Salesforce before', async () => {
    const { linked, edit, held, reltio, putFromSalesforce } = await startPulls();
    await linked('a', { Phone: work('1') });
    putFromSalesforce('a', { FirstName: 'Ada' });
    reltio.patch('a', { Phone: null });
    await edit('a', { Title: 'Chief' });
    expect(held('a')).toEqual(['FirstName=Ada', 'Title=Chief']);
  });

  it('changes and clears one of several values, and makes none of constants alone', async () => {
    const { create, pull, held } = await startPulls();
    const owner = await create('s', { 'Phone[1].Number': '1', 'Phone[2].Number': '2' });
    await pull({ key: 's', owner, fields: { 'Phone[2].Number': '3' } });
    expect(held(owner)).toEqual(['LastName=s', 'Number=1', 'Number=3', 'Type=Mobile', 'Type=Work']);
    await pull({ key: 's', owner, fields: { 'Phone[1].Number': null } });
    expect(held(owner)).toEqual(['LastName=s', 'Number=3', 'Type=Mobile']);
  });

  it('tells values with no constant apart by what they agree in', async () => {
    const fields = Object.fromEntries(
      [1, 2].flatMap((n) => ['ID', 'Type'].map((name) => [`Identifiers[${n}].${name}`, 'Title'])),
    );
    const { pull, values } = await startPulls({ syncs: { edits: { ...edits, fields } } });
    const record = Object.fromEntries(Object.keys(fields).map((field, at) => [field, `v${at}`]));
    const [owner] = (await pull({ key: 's', record })).ids;
    await pull({
      key: 's',
      owner,
      fields: { 'Identifiers[2].ID': 'new' },
      record: { 'Identifiers[1].ID': 'other' },
    });
    expect(values(owner, 'Identifiers', 'ID')).toEqual(['new', 'v0']);
  });

  it('updates an embedded address in place, and keeps it through other writes and callbacks', async () => {
    const { linked, edit, reltio, values, deliver, held } = await startPulls();
    await linked('a', { Address: { City: 'Lyon' } });
    await edit('a', { 'Address.City': 'Oslo', 'Address.Zip.Zip5': '01500' });
    const relations = () =>
      reltio.entity('a').attributes.Address.map(({ refRelation }) => refRelation.objectURI);
    const before = relations();
    expect(await edit('a', { 'Address.City': 'Oslo' })).toMatchObject({ isUnchanged: true });
    await edit('a', { 'Address.City': 'Bergen' });
    await edit('a', { Title: 'Chief' }, { editedAt: 1 });
    reltio.survivorship.simple = { sourcePriority: ['ERP'] };
    reltio.patch('a', { Title: 'Buyer' });
    await deliver('a');
    expect([held('a'), values('a', 'Address', 'City'), relations()]).toEqual([
      [],
      ['Bergen', 'Lyon'],
      before,
    ]);
    await edit('a', { 'Address.City': null, 'Address.Zip.Zip5': null });
    expect(values('a', 'Address', 'City')).toEqual(['Lyon']);
  });

  it('keeps its address through a callback that comes before the mark is known', async () => {
    const { linked, edit, remember, deliver, held, values } = await startPulls();
    await linked('a');
    await edit('a', { 'Address.City': 'Oslo' });
    remember('a', 'contacts', '');
    await deliver('a');
    expect([held('a'), values('a', 'Address', 'City')]).toEqual([['LastName=a'], ['Oslo']]);
  });

  it('takes paths that only a hook gives, lists, and lookups by code or label', async () => {
    const { linked, edit, held } = await startPulls();
    await linked('a');
    const fields = { Gender: 'F', Description: ['one', 'two'], 'Phone[3].Number': '3' };
    await edit('a', fields);
    for (const Gender of ['F', 'Female'])
      expect(await edit('a', { ...fields, Gender })).toMatchObject({ isUnchanged: true });
    await edit('a', { Description: 'two' });
    expect(held('a')).toEqual(['Description=two', 'Gender=Female', 'Number=3']);
  });

  it('keeps a hidden value that a batched read leaves out', async () => {
    const { linked, edit, held, putFromSalesforce } = await startPulls({
      switches: { byUrisParametersIn: 'neither' },
    });
    await linked('a');
    putFromSalesforce('a', { InternalRating: 'A' });
    await edit('a', { Title: 'Chief' });
    expect(held('a')).toEqual(['InternalRating=A', 'Title=Chief']);
  });

  it('with no baseline, is news only if it is later than the link and differs from what was sent', async () => {
    const { linked, edit, held } = await startPulls();
    await linked('a', { Title: 'Buyer', Address: { City: 'Lyon' } });
    const sent = { LastName: 'a', Title: 'Buyer', 'Address.City': 'Lyon', 'Email.Email': null };
    const quiet = { isUnchanged: true, memo: undefined };
    expect(await edit('a', sent, { isBlind: true })).toMatchObject(quiet);
    expect(await edit('a', { ...sent, Title: 'Old' }, { isBlind: true, editedAt: 1 })).toMatchObject(quiet);
    await edit('a', { ...sent, Title: 'Chief' }, { isBlind: true });
    expect(held('a')).toEqual(['Title=Chief']);
  });

  it.each(titled([{}, { uriOnlyResult: 'object', entityUriKey: 'URI', oldItemResults: true }]))(
    'creates one entity even if an answer is lost, with %s',
    async (_, switches) => {
      const { pull, spoil, reltio } = await startPulls({ switches });
      spoil(1, 'lose-response');
      expect((await pull({ key: 's', record: { LastName: 'Okafor' } })).failure.uncertain).toBe(true);
      expect((await pull({ key: 's' })).ids).toEqual(reltio.ids('Contact'));
    },
  );

  it('follows a link that has moved, adds one that is owed, and recreates no entity', async () => {
    const { linked, put, edit, held, reltio } = await startPulls();
    for (const id of ['loser', 'gone', 'racing']) await linked(id);
    for (const id of ['winner', 'owed']) put(id);
    reltio.merge('winner', 'loser');
    reltio.remove('gone');
    const fields = { Title: 'Chief' };
    expect(await edit('loser', fields)).toEqual({ status: 'elsewhere', owner: 'winner' });
    expect(await edit('loser', fields, { owner: 'owed' })).toEqual({ status: 'elsewhere', owner: 'winner' });
    expect(await edit('gone', fields)).toEqual({ status: 'filtered', why: 'orphaned' });
    await edit('owed', fields);
    expect(held('owed')).toEqual(['Title=Chief']);
    reltio.server.intercept = ({ url }) =>
      void (url.pathname.endsWith('/entities') && reltio.remove('racing'));
    expect((await edit('racing', fields)).failure).toMatchObject({ kind: 'transient', code: 'RELTIO_242' });
    expect(reltio.ids('Contact').sort()).toEqual(['owed', 'winner']);
  });

  it('ends the link at a delete, and brings it back only at an undelete', async () => {
    const { linked, edit, record, destination } = await startPulls({
      switches: { writeRevivesCrosswalk: false },
    });
    await linked('a', { Title: 'Buyer' });
    await edit('a', { Title: 'Chief' });
    await edit('a', {}, { operation: 'delete' });
    expect(await edit('a', {}, { operation: 'delete' })).toMatchObject({ ids: ['a'], isUnchanged: true });
    expect(await edit('a', { Title: 'Late' })).toEqual({ status: 'filtered', why: 'unlinked' });
    expect((await record('a')).Title).toBe('Buyer');
    expect(await (await destination()).find(['contacts-a', 'x'])).toEqual(new Map([['contacts-a', ['a']]]));
    await edit('a', {}, { revives: true });
    expect((await record('a')).Title).toBe('Chief');
  });

  it('takes only batched calls, also to find the owners', async () => {
    const { write, destination, reltio } = await startPulls();
    const keys = Array.from({ length: 400 }, (_, at) => `s${at}`);
    await write(
      'edits',
      keys.map((key) => ({ key, record: { LastName: key } })),
    );
    const { calls } = reltio;
    const owners = await (await destination()).find(keys);
    const results = await write(
      'edits',
      keys.map((key) => ({ key, owner: owners.get(key)[0], fields: { Title: 'Chief' } })),
    );
    expect(results.map(({ ids }) => ids)).toEqual(keys.map((key) => owners.get(key)));
    // Four searches, two small trial reads, two reads of the rest and two writes.
    expect(reltio.calls - calls).toBe(10);
  });

  it.each(['behind', 'forbidden'])('finds every owner when the search is %s', async (search) => {
    const { create, destination } = await startPulls({ switches: { search } });
    const owners = [[await create('s1')], [await create('s2')]];
    expect([...(await (await destination()).find(['s1', 's2', 's3'])).values()]).toEqual(owners);
  });
});

describe('a merge', () => {
  const merge = { key: 'lost', operation: 'merge', ids: ['kept', 'lost'] };

  it.each(mishaps(2))('joins the entities and ends the link, after call %i meets %s', async (nth, fault) => {
    const { create, pull, spoil, reltio, link } = await startPulls();
    const [owner, survivor] = [await create('lost'), await create('kept')];
    spoil(nth, fault);
    expect((await pull({ ...merge, owner })).status).toBe('failed');
    expect((await pull({ ...merge, owner })).ids).toEqual([survivor]);
    expect(reltio.ids('Contact')).toEqual([survivor]);
    expect(['kept', 'lost'].map((id) => Boolean(link(survivor, id).deleteDate))).toEqual([false, true]);
  });

  it('awaits a survivor that has no entity', async () => {
    const { create, pull } = await startPulls();
    const { failure } = await pull({ ...merge, owner: await create('lost') });
    expect([failure.kind, failure.code, failure.field]).toEqual(['awaiting', 'AWAITING', undefined]);
  });
});

describe.each([
  ['Phone', 'Number', 2],
  ['Address', 'City', 3],
])('a child of %s', (each, member, calls) => {
  async function start() {
    const syncs = {
      ...childrenOf(each, { Name: member }).syncs,
      kids: childEdits(each, { [member]: 'Name' }),
    };
    const pulls = await startPulls({ syncs });
    const child = (parent, more) =>
      pulls.pull({ key: 'k', references: references({ parent }), ...more }, 'kids');
    return { ...pulls, child, valuesOf: (id) => pulls.values(id, each, member) };
  }

  it('awaits its parent, and then is one value, until it is deleted', async () => {
    const { child, create, valuesOf } = await start();
    expect((await child('p', { fields: { [member]: '1' } })).failure).toMatchObject({
      kind: 'awaiting',
      field: 'parentField',
    });
    const owner = await create('p');
    expect((await child('p')).ids).toEqual([owner]);
    await child('p', { owner, fields: { [member]: '2' } });
    await child('p', { owner, references: {} });
    expect(valuesOf(owner)).toEqual(['2']);
    await child('p', { owner, operation: 'delete' });
    expect(valuesOf(owner)).toEqual([]);
    await child('p', { owner, revives: true });
    expect(valuesOf(owner)).toEqual(['2']);
    expect(await child(null, { owner })).toEqual({ status: 'filtered', why: 'no-parent' });
    expect(valuesOf(owner)).toEqual([]);
  });

  it("leaves another source's value for its own when it is edited", async () => {
    const { child, linked, read, callBack, remember, destination } = await start();
    await linked('a', { [each]: { [member]: 'old' } });
    const [{ parts, memo }] = await read(['a'], 'children');
    remember('a', 'children', memo);
    await callBack('children', parts[0], { ids: ['k'] });
    expect(await (await destination('kids')).find(['k'])).toEqual(new Map([['k', ['a']]]));
    const blind = { owner: 'a', fields: { [member]: 'old' }, isBlind: true };
    expect(await child('contacts-a', blind)).toMatchObject({ isUnchanged: true });
    await child('contacts-a', { owner: 'a', fields: { [member]: 'new' } });
    const [after] = await read(['a'], 'children');
    expect(after.parts.map(({ scope, ids }) => [scope[member], ids])).toEqual([
      ['new', ['k']],
      ['old', []],
    ]);
  });

  it.each(mishaps(calls))('moves to a new parent, after call %i meets %s', async (nth, fault) => {
    const { child, create, spoil, valuesOf, reltio } = await start();
    const [owner, next] = [await create('p'), await create('q')];
    await child('p', { fields: { [member]: '1' } });
    spoil(nth, fault);
    expect((await child('q', { owner })).status).toBe('failed');
    const result = await child('q', { owner });
    expect(result.owner ?? result.ids[0]).toBe(next);
    expect([valuesOf(owner), valuesOf(next), reltio.ids('Contact').length]).toEqual([[], ['1'], 2]);
  });
});

it('leaves alone an entity that is referred to and has the link of a child', async () => {
  const { linked, pull, reltio } = await startPulls({
    syncs: { kids: childEdits('Address', { City: 'Name' }) },
  });
  await linked('a');
  const refEntity = { crosswalks: [{ type: 'Salesforce', sourceTable: 'Child__c', value: 'k' }] };
  const entity = {
    type: 'configuration/entityTypes/Contact',
    attributes: { Address: [{ value: { City: [{ value: 'Lyon' }] }, refEntity }] },
    crosswalks: [{ type: 'ERP', value: 'ERP-a' }],
  };
  const headers = { authorization: `Bearer ${reltio.token}`, 'content-type': 'application/json' };
  await fetch(`${reltio.url}/entities`, { method: 'POST', headers, body: JSON.stringify([entity]) });
  const edit = {
    key: 'k',
    owner: 'a',
    fields: { City: 'Oslo' },
    references: references({ parent: 'contacts-a' }),
  };
  expect((await pull(edit, 'kids')).failure).toMatchObject({ kind: 'permanent', code: 'LINK_ON_REFERENT' });
});

describe('a marked crosswalk', () => {
  it('gets no copies, keeps its date, and gives up a value only once its winner is sent', async () => {
    const { linked, edit, deliver, held, crosswalk, reltio, read, callBack } = await startPulls();
    await linked('a', { Title: 'Buyer', Phone: work('1') });
    await edit('a', { Title: 'Chief', LastName: 'Okafor' });
    const { updateDate } = crosswalk('a');
    await deliver('a');
    reltio.survivorship.attributes.Title = { sourcePriority: ['ERP'] };
    await callBack('contacts', (await read(['a']))[0], { ids: ['contacts-a'], sent: false });
    expect(held('a')).toEqual(['LastName=Okafor', 'Title=Chief']);
    await deliver('a');
    expect([held('a'), crosswalk('a').updateDate]).toEqual([['LastName=Okafor'], updateDate]);
  });

  it("is an origin to another org's sync, whose copy goes when the value is cleared", async () => {
    const { create, pull, deliver, held } = await startPulls(secondOrg);
    const owner = await create('s', { Title: 'Chief' });
    await deliver(owner, 'partners');
    expect(held(owner, 'Partner')).toEqual(['LastName=s', 'Title=Chief']);
    await pull({ key: 's', owner, fields: { Title: null } });
    expect(await deliver(owner)).toMatchObject({ LastName: 's', Title: null });
    await deliver(owner, 'partners');
    expect(held(owner, 'Partner')).toEqual(['LastName=s']);
  });

  it('keeps no entity in force when it holds nothing', async () => {
    const { linked, edit, record, reltio } = await startPulls();
    await linked('a', { Title: 'Buyer' });
    await edit('a', { Title: null });
    reltio.endDate('a');
    expect(await record('a')).toBe('ended');
  });

  it("passes its values and its mark to the survivor when its record loses Goldline's merge", async () => {
    const { linked, create, reltio, remember, memoOf, read, callBack, deliver, values } = await startPulls();
    await linked('a');
    const loser = await create('s', { 'Email.Email': 'ada@example.com', 'Address.City': 'Oslo' });
    reltio.merge('a', loser);
    remember('a', 'contacts', memoOf('a', 'contacts') + memoOf(loser, 'contacts'));
    const wanted = { ids: ['contacts-a'], retired: ['s'], sent: true };
    const [found] = await read(['a']);
    remember('a', 'contacts', found.callback(wanted).memo);
    await callBack('contacts', found, wanted);
    await deliver('a');
    expect(await deliver('a')).toMatchObject({ LastName: 's', Email: 'ada@example.com' });
    expect(values('a', 'Address', 'City')).toEqual(['Oslo']);
  });

  it.each(['SNAPSHOT', 'SNAPSHOT_WITH_DELTA'])(
    "hides no edit from another org's sync, in a %s",
    async (payloadType) => {
      const partners = {
        ...secondOrg.syncs.partners,
        fields: { LastName: 'LastName', Title: 'Title', City: 'Address.City' },
      };
      const { linked, deliver, edit, route } = await startPulls({
        ...secondOrg,
        syncs: { partners },
        streaming: { payloadType },
      });
      await linked('a');
      for (const fields of [
        { Title: 'Chief' },
        { Title: null },
        { 'Address.City': 'Oslo' },
        { 'Address.City': null },
      ]) {
        await deliver('a', 'partners');
        route();
        await edit('a', fields);
        expect(route()).toContainEqual(expect.objectContaining({ sync: 'partners', key: 'a' }));
      }
    },
  );
});

describe('a sync with to.source', () => {
  const rows = {
    from: { connection: 'old', entityType: 'Contact' },
    to: { connection: 'mdm', entityType: 'Contact', source: 'Events' },
    fields: { LastName: 'LastName', Title: 'Title', 'Phone.Number': 'Title', 'Phone.Type': 'Title' },
  };
  const old = { type: 'reltio', tenantUrl: 'https://old.example.com/reltio/api/Old', secret: 'old' };

  it('upserts by key, leaves alone what a record leaves out, and ends and revives the crosswalk', async () => {
    const { pull, destination, held, crosswalk, reltio } = await startPulls({
      connections: { old },
      syncs: { rows },
    });
    const { identify, convert, read } = await destination('rows');
    const key = "o'brien/1, a";
    expect(identify(convert({ 'meta.crosswalk': key }).fields)).toBe(key);
    const write = (record, operation) => pull({ key, record, fields: record, operation }, 'rows');
    const first = await write({
      LastName: 'Okafor',
      Title: 'Buyer',
      'Phone.Number': '1',
      'Phone.Type': 'Work',
    });
    expect(first).toMatchObject({ ids: [key], created: true });
    expect(await write({ Title: null, 'Phone.Number': '2' })).toMatchObject({ ids: [key], created: false });
    const expected = { LastName: 'Okafor', Title: null, 'Phone.Number': '2', 'Phone.Type': 'Work' };
    expect(await read([key, 'none'])).toEqual(new Map([[key, expected]]));
    const [id] = reltio.ids('Contact');
    await write({}, 'delete');
    expect(crosswalk(id, 'Events').deleteDate).toBeDefined();
    await write({ LastName: 'Okafor' });
    expect([crosswalk(id, 'Events').deleteDate, held(id, 'Events').length]).toEqual([undefined, 3]);
  });
});
