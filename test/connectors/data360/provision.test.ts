import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../shared/config/load.ts';
import { connectLake, lakeConfig, openLake, personStream, soon } from './lake.ts';

const FIELDS = { person_id: 'meta.id', name: 'LastName', score: 'number(Score)', born: 'Born' };
const withFields = (fields, to = {}) => ({ sync: { fields: { ...FIELDS, ...fields } }, to });
const typesOf = (lake) =>
  Object.fromEntries(lake.stream('person').fields.map((one) => [one.name, one.dataType]));

describe('provisioning Data 360', () => {
  it.each([
    {},
    { earlyIngestStatus: 409, streamCreatedStatus: 200, upperCaseEnums: false, streamListHasDetail: false },
  ])('creates everything once for two workers, and waits until it takes rows, with %j', async (switches) => {
    const delays = { schemaMs: 5000, streamMs: 5000, firstIngestMs: 5000 };
    const world = await connectLake(
      { lake: { dataSpace: 'sales' } },
      { switches, delays, dataSpaces: ['sales'] },
    );
    const { lake } = world;
    // Each look at the connector takes two seconds.
    lake.server.intercept = ({ url }) =>
      void (url.pathname.endsWith('/connections') && lake.clock.advance(2000));
    const [one, other] = await Promise.all([world.open(), world.open(undefined, world.connect())]);
    expect(one.place).toBe(other.place);
    expect([lake.connectors.length, lake.streams.size, lake.stream('person').isWritable]).toEqual([
      1,
      1,
      true,
    ]);
    expect(lake.stream('person').settings).toMatchObject({
      primaryKey: 'person_id',
      recordModified: 'goldline_modified_at',
      category: 'Profile',
      refreshMode: 'UPSERT',
      dataSpaces: ['sales'],
    });
    expect(typesOf(lake)).toMatchObject({ person_id: 'Text', score: 'Number', born: 'Date' });
  });

  it('takes a stream that another worker creates between its looks at the schema and at the streams', async () => {
    const world = await connectLake();
    const { server } = world.lake;
    const isList = ({ url }) => url.pathname.endsWith('/data-streams');
    let late: unknown;
    // The first worker's create is held until the second has read the schema.
    server.intercept = async (create) => {
      if (create.method !== 'POST' || !isList(create)) return;
      await new Promise((sendCreate) => {
        server.intercept = async (list) => {
          if (!isList(list)) return;
          server.intercept = undefined;
          sendCreate();
          await early;
        };
        late = world.open(undefined, world.connect());
      });
    };
    const early = world.open();
    const { place } = await early;
    expect(await late).toMatchObject({ place });
  });

  it('takes a stream that lists no data space', async () => {
    const { lake, open } = await connectLake({}, { streams: [personStream()] });
    lake.stream('person').settings.dataSpaces = [];
    expect(await open()).toHaveProperty('place');
  });

  it.each(['by-patch', 'by-themselves'])('adds a column that arrives %s, and drops nothing', async (way) => {
    const streams = [personStream(), personStream({ object: 'other' })];
    const { lake, open } = await openLake({}, { streams, switches: { newFieldsArrive: way } });
    const fields = { person_id: 'meta.id', 'Is VIP?': { value: true } };
    const { convert } = await open({ sync: { fields }, to: { types: {} } });
    expect(convert({ person_id: 'a', 'Is VIP?': true }).fields).toEqual({ person_id: 'a', Is_VIP: true });
    expect(typesOf(lake)).toEqual({ ...personStream().fields, Is_VIP: 'Boolean' });
    expect([...lake.connector('Mdm').objects.keys()].sort()).toEqual(['other', 'person']);
  });

  it('finds a connector by its API name, whatever its label', async () => {
    const { lake, open } = await connectLake();
    lake.connector('Mdm_old', 'Mdm');
    lake.connector('Mdm', 'Master data');
    expect((await open()).failure).toBeUndefined();
    expect([lake.connectors.length, lake.stream('person').connector.label]).toEqual([2, 'Master data']);
  });

  it.each([
    ['its label', 3, undefined, {}],
    ['its name', 31, 'Renamed', {}],
    ['its fields', 3, 'Renamed', { extra: 'Text' }],
  ])("tells an object's stream by %s", async (_, streamNameLength, label, fields) => {
    const streams = [personStream({ object: 'old_person', fields }), personStream()];
    const { lake, open } = await connectLake({}, { streams, switches: { streamNameLength } });
    for (const stream of label ? lake.streams : []) stream.label = label;
    expect((await open()).place).toContain(lake.stream('person').name);
    expect(lake.callsByKind.provision).toBe(0);
  });

  it('asks for a label where nothing tells two streams apart', async () => {
    const streams = [personStream({ object: 'other' }), personStream()];
    const { lake, open } = await connectLake({}, { streams, switches: { streamNameLength: 3 } });
    for (const stream of lake.streams) stream.label = 'Renamed';
    expect((await open()).failure).toMatchObject({
      kind: 'blocked',
      message: expect.stringContaining('the label Mdm-person'),
    });
  });

  it('waits until a deleted stream is gone, since rows sent before would go with it', async () => {
    const { lake, target, upsert } = await openLake();
    lake.server.intercept = () => void lake.clock.advance(20_000);
    await target.clear([upsert('a').sync], soon());
    expect(lake.streams.size).toBe(0);
  });

  it('says how to add a column by hand where the API will not', async () => {
    const { open } = await openLake({}, { switches: { newFieldsArrive: 'by-hand' } });
    expect((await open(withFields({ tier: 'string(Tier)' }))).failure).toMatchObject({
      kind: 'blocked',
      message: expect.stringMatching(/Cannot add tier to the data stream.*as source fields/),
    });
  });

  it('reads back text and labels with the signs that the Connect API would encode for HTML', async () => {
    const name = `O'Neil & <Sons> "\\" &amp;`;
    const world = await openLake(withFields({ 'R&D': 'string(Tier)' }));
    await world.write(world.upsert('a&b', { name }));
    world.rows();
    const stored = await world.destination.read(['a&b'], ['name']);
    expect(stored.get('a&b')).toEqual({ person_id: 'a&b', name });
  });

  it('creates nothing for a shadow sync', async () => {
    const { lake, destination } = await openLake({ sync: { mode: 'shadow' } });
    expect(await destination.read(['a'], ['name'])).toEqual(new Map());
    expect(lake.callsByKind.provision).toBe(0);
  });

  it.each([
    ['no type', withFields({ tier: 'Tier' }), /tier needs a new column, and nothing shows its type/],
    ['a stray type', { to: { types: { nmae: 'text' } } }, /nmae is not one.*Did you mean name/],
    ['another type', withFields({ score: 'string(Score)' }), /score gives text.*holds number/],
    ['a name from a query', withFields({ score__c: 'number(Score)' }), /Write the schema's: score/],
    ['a system field', withFields({ DataSource__c: { value: 'x' } }), /is a system field/],
    ['a key that is no field', { to: { key: 'id' } }, /key must name one of the sync's fields/],
    ['another key', { to: { key: 'name' } }, /has the primary key person_id/],
    ['another category', { to: { category: 'Other' } }, /is Profile. That is fixed/],
    ['another refresh mode', { to: { refreshMode: 'partial' } }, /is upsert. That is fixed/],
    ['another case', { to: { object: 'Person' } }, /differs only by case/],
    ['no event time', { to: { object: 'visit', category: 'Engagement' } }, /needs eventTime/],
    ['another data space', { lake: { dataSpace: 'sales' } }, /not in the data space sales/],
    [
      'a stream in error',
      {},
      /is ERROR, not Active/,
      (lake) => (lake.stream('person').forcedStatus = 'Error'),
    ],
    [
      'a failed connector',
      {},
      /is FAILED, not Connected/,
      (lake) => (lake.connector('Mdm').status = 'Failed'),
    ],
  ])('refuses %s, and changes nothing', async (_, parts, message, spoil = () => {}) => {
    const { lake, open } = await connectLake(parts, { streams: [personStream()], dataSpaces: ['sales'] });
    spoil(lake);
    expect((await open()).failure).toMatchObject({
      kind: 'blocked',
      message: expect.stringMatching(message),
    });
    expect(lake.callsByKind.provision).toBe(0);
  });

  it.each([
    [{ to: { object: 'ssot__Individual__dlm' } }, /data model object/],
    [{ to: { object: 'x'.repeat(80) } }, /at most 79/],
    [{ lake: { connector: undefined } }, /needs a connector/],
    [
      {
        syncs: {
          more: {
            from: { connection: 'mdm', entityType: 'Contact' },
            to: { connection: 'lake', object: 'person', key: 'person_id' },
            fields: { person_id: 'meta.id', title: 'Title' },
          },
        },
      },
      /could undo the other's changes/,
    ],
  ])('refuses the config %j', (parts, message) => {
    expect(() => parseConfig(lakeConfig(parts))).toThrow(message);
  });

  it('keeps a description until it expires or proves wrong', async () => {
    const { lake, open, pass, write, upsert } = await openLake({}, { streams: [personStream()] });
    const { describe: reads } = lake.callsByKind;
    await open();
    expect(lake.callsByKind.describe).toBe(reads);
    pass(31);
    await open();
    expect(lake.callsByKind.describe).toBe(2 * reads);
    lake.stream('person').forcedStatus = 'Error';
    expect((await write(upsert('a')))[0].failure.kind).toBe('outage');
    expect((await open()).failure.message).toContain('not Active');
  });
});
