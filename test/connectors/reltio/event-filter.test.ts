import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../local/random.ts';
import { eventReader, SERVICE_USER, secondOrg, startTenant, titled, work } from './tenant.ts';

const verdicts = (routed) => routed.map(({ dropped }) => dropped ?? 'passed');
const attributeType = (path) => `configuration/entityTypes/Contact/attributes/${path}`;
const added = (path) => ({
  type: 'ATTRIBUTE_ADDED',
  attributeType: attributeType(path),
  newValue: { value: 'x', sources: ['ERP'] },
});

function verdictOn(delta, { object, ...parts } = {}) {
  const body = JSON.stringify({ type: 'ENTITY_CHANGED', uri: 'entities/k', object, deltas: { delta } });
  return verdicts(eventReader(parts)({ body, attributes: {} }))[0];
}

async function delivered(settings) {
  const tenant = await startTenant(settings);
  tenant.put('a', { Title: 'Buyer', Phone: work('1'), Description: 'Old' });
  await tenant.deliver('a');
  tenant.route();
  return tenant;
}

describe('the delta filter', () => {
  const description = [added('Description')];
  const reranked = {
    ...added('Description'),
    type: 'ATTRIBUTE_CHANGED',
    newValue: { value: 'x', ov: false },
    oldValue: { value: 'x', ov: true },
  };

  it.each([
    ['an attribute that is not read', description],
    ['a member of one', [added('Identifiers/attributes/ID')]],
    ['a name that only begins like a read one', [added('TitleCode')]],
  ])('drops a change to %s', (_, delta) => {
    expect(verdictOn(delta)).toBe('unmapped');
  });

  it.each([
    ['one read attribute among others', [...description, added('Title')]],
    ['an attribute that only the filter reads', [added('Status')]],
    ['any member of a read attribute', [added('Email/attributes/Type')]],
    ['no deltas', undefined],
    ['empty deltas', []],
    ['deltas that cannot be read', [...description, { type: 'CROSSWALK_ADDED' }]],
    ['an unknown kind of delta', [{ ...added('Description'), type: 'ATTRIBUTE_PINNED' }]],
    [
      "another type's attribute",
      [{ ...added(''), attributeType: 'configuration/entityTypes/Location/attributes/City' }],
    ],
    ['a value that only changed rank', [reranked]],
    [
      'a link that comes with a value',
      [{ ...added('Description'), newValue: { value: 'x', sources: ['Salesforce'] } }],
    ],
    ['an end date to come', description, { object: { endDate: 9_000_000_000_000 } }],
    ['an end date', description, { object: { endDate: 1_600_000_000_000 } }],
    ['deltaFiltering off', description, { mdm: { deltaFiltering: false } }],
    ['a sync that reads the label', description, { sync: { fields: { LastName: 'meta.label' } } }],
  ])('passes an event with %s', (_, delta, parts) => {
    expect(verdictOn(delta, parts)).toBe('passed');
  });

  it('drops an unmapped change to an entity that has copies', async () => {
    const { reltio, route } = await delivered();
    reltio.patch('a', { Description: 'New' });
    expect(verdicts(route())).toEqual(['unmapped']);
  });

  it('passes an unmapped change that makes its source the most recent for a read attribute', async () => {
    const { reltio, route, deliver } = await delivered({ switches: { deltasListKeptValues: false } });
    reltio.patch('a', { Title: 'Manager' }, { source: 'HR' });
    await deliver('a');
    route();
    reltio.patch('a', { Description: 'New' });
    expect(verdicts(route())).toEqual(['passed']);
    expect(await deliver('a')).toMatchObject({ Title: 'Buyer' });
  });
});

describe('the echo filter', () => {
  const payloads = titled([
    {},
    { streaming: { payloadType: 'SNAPSHOT' } },
    { switches: { deltasListKeptValues: false } },
    { switches: { oldDeltas: true, nestedDeltas: 'single' } },
  ]);

  it.each(payloads)('drops the events of callbacks for their own org alone: %s', async (_, settings) => {
    const { reltio, put, route, deliver } = await startTenant({ ...settings, ...secondOrg });
    put('a', { Title: 'Buyer', Phone: work('1') });
    for (const change of [{}, { Title: 'Manager', Phone: work('2') }, { Title: null }]) {
      reltio.patch('a', change);
      route();
      await deliver('a');
      expect(route()).toMatchObject([
        { sync: 'contacts', dropped: 'echo' },
        { sync: 'partners', key: 'a' },
      ]);
    }
  });

  it.each(payloads)(
    "passes another source's change under the service user's name: %s",
    async (_, settings) => {
      const { reltio, route, deliver } = await delivered(settings);
      const user = SERVICE_USER;
      for (const change of [
        () => reltio.patch('a', { Title: 'Manager' }, { user }),
        () => reltio.patch('a', { Phone: work('2') }, { user }),
        () => reltio.patch('a', { Email: { Email: 'a@example.com' } }, { user }),
        () => reltio.patch('a', { Phone: null, Description: 'New' }, { user }),
        () => reltio.ignore('a', 'Title', user),
        () => reltio.endDate('a', { user }),
      ]) {
        change();
        expect(verdicts(route())).toEqual(['passed']);
        await deliver('a');
        route();
      }
    },
  );

  it('passes a nested value that its source changed in place', () => {
    const phone = (number, sources) => ({
      value: { Number: [{ value: number, sources }] },
      ov: true,
      sources,
    });
    const verdictOnNumber = (number) =>
      verdictOn(
        [
          {
            ...added('Phone'),
            type: 'ATTRIBUTE_CHANGED',
            oldValue: phone('1', ['ERP', 'Salesforce']),
            newValue: phone(number, ['ERP']),
          },
        ],
        { object: { updatedBy: SERVICE_USER } },
      );
    expect(['1', '2'].map(verdictOnNumber)).toEqual(['echo', 'passed']);
  });

  it('passes a value that was ignored, when snapshots hold only operational values', async () => {
    const { reltio, route } = await delivered({ streaming: { payloadType: 'SNAPSHOT', ovOnly: true } });
    reltio.ignore('a', 'Title', SERVICE_USER);
    expect(verdicts(route())).toEqual(['passed']);
  });

  it.each(['SNAPSHOT', 'SNAPSHOT_WITH_DELTA'])(
    'passes a change to a label that is read: %s',
    async (payloadType) => {
      const sync = { fields: { LastName: 'LastName', Title: 'meta.label' } };
      const { reltio, route } = await delivered({ sync, streaming: { payloadType } });
      reltio.patch('a', { FirstName: 'Ada' }, { user: SERVICE_USER });
      expect(verdicts(route())).toEqual(['passed']);
    },
  );

  it("passes a change under the Salesforce crosswalk that is another user's", async () => {
    const { putFromSalesforce, route } = await delivered();
    putFromSalesforce('a', { Email: { Email: 'a@example.com' } });
    expect(verdicts(route())).toEqual(['passed']);
  });
});

describe('on random changes by several sources and users', () => {
  const choices = {
    Title: ['Buyer', 'Clerk', null],
    Status: ['Active', 'Active', 'Inactive', null],
    Phone: [work('1'), [work('2'), { Type: 'Home', Number: '1' }], null],
    Description: ['x', 'y', 'z', null],
    MiddleName: ['x', 'y', null],
  };

  it.each(
    titled([
      { seed: 1 },
      { seed: 2, streaming: { payloadType: 'DELTAS' } },
      { seed: 3, streaming: { payloadType: 'SNAPSHOT' } },
      { seed: 4, switches: { deltasListKeptValues: false } },
      {
        seed: 5,
        switches: {
          replacementDelta: 'removed-and-added',
          nestedDeltas: 'sub-attributes',
          recencyTie: 'last',
        },
      },
      {
        seed: 6,
        survivorship: { simple: 'aggregation', nested: 'recency' },
        switches: { recencyTie: 'first' },
      },
    ]),
  )('no dropped event changes the record, and copies never do: %s', async (_, { seed, ...settings }) => {
    const { reltio, put, route, deliver, record } = await startTenant(settings);
    const random = seededRandom(seed);
    const pick = (items) => items[Math.floor(random() * items.length)];
    // The twin gets the same changes and no callback.
    for (const id of ['a', 'twin']) put(id, { LastName: 'Okafor' });
    let known = await deliver('a');
    let dropped = 0;
    for (let step = 0; step < 40; step++) {
      const names = [pick(Object.keys(choices)), pick(['Description', 'MiddleName', 'Title'])];
      const change = Object.fromEntries(names.map((name) => [name, pick(choices[name])]));
      const author = { source: pick(['ERP', 'ERP', 'HR']), user: pick(['ann', 'ann', SERVICE_USER]) };
      reltio.patch('twin', change, author);
      route();
      reltio.patch('a', change, author);
      for (let round = 0, routed = route(); routed.length > 0; round++, routed = route()) {
        expect(round).toBeLessThan(3);
        if (routed.every((one) => one.dropped)) dropped++;
        else known = await deliver('a');
      }
      expect(known, `step ${step}`).toEqual(await record('twin'));
    }
    expect(dropped).toBeGreaterThan(0);
  });
});
