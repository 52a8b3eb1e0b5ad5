import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../../local/random.ts';
import { contactType, startTenant } from './tenant.ts';

/** What one patch emits, on an entity with a title, a phone and an address. */
async function patched(attributes, { source = 'ERP', streaming = {}, switches = {} } = {}) {
  const { reltio, put, messages } = await startTenant();
  put('a', { Title: 'Buyer', Phone: { Type: 'Work', Number: '1' }, Address: { City: 'Lagos' } });
  Object.assign(reltio.streaming, streaming);
  Object.assign(reltio.switches, switches);
  reltio.patch('a', attributes, { source });
  return messages[1];
}

async function deltasOf(attributes, options = {}) {
  return JSON.parse((await patched(attributes, options)).body).deltas;
}

describe('events', () => {
  it('carry a rising version, which a write that changes nothing raises in silence', async () => {
    const { reltio, put, messages } = await startTenant();
    put('a', { Title: ['Buyer', 'Chief'] });
    put('a', { Title: ['Chief', 'Buyer'] }, { user: 'idle' });
    expect(reltio.entity('a').updatedBy).not.toBe('idle');
    put('a', { Title: 'Chief' });
    reltio.remove('a');
    expect(messages.map(({ attributes }) => [attributes.eventType, attributes.objectVersion])).toEqual([
      ['ENTITY_CREATED', '1'],
      ['ENTITY_CHANGED', '3'],
      ['ENTITY_REMOVED', '4'],
    ]);
  });

  it('of a creation hold the whole object twice, hidden attributes included', async () => {
    const { reltio, put, events } = await startTenant();
    put('a', { InternalRating: 'B' });
    const object = reltio.entity('a');
    const deltas = {
      ovChanged: false,
      entityType: 'Contact',
      delta: [{ type: 'ENTITY_CREATED', newValue: object }],
    };
    expect(object.attributes).toHaveProperty('InternalRating');
    expect(events()).toEqual([{ type: 'ENTITY_CREATED', uri: 'entities/a', object, deltas }]);
  });

  it('of a merge are three', async () => {
    const { reltio, put, events } = await startTenant();
    put('a', {});
    put('b', { Title: 'Buyer' });
    reltio.merge('a', 'b');
    expect(events().slice(2)).toMatchObject([
      { type: 'ENTITY_LOST_MERGE', uri: 'entities/b', object: { crosswalks: [{ value: 'ERP-b' }] } },
      { type: 'ENTITY_CHANGED', uri: 'entities/a', deltas: { delta: [{ type: 'ATTRIBUTE_ADDED' }] } },
      { type: 'ENTITIES_MERGED', uris: ['entities/a', 'entities/b'] },
    ]);
  });

  it.each([
    [{}, expect.objectContaining({ updatedBy: 'editor', label: '' })],
    [{ removedBy: 'remover' }, expect.objectContaining({ updatedBy: 'cleaner' })],
    [
      { removedKeeps: 'crosswalks' },
      { uri: 'entities/a', type: contactType, crosswalks: [expect.any(Object)] },
    ],
    [{ removedKeeps: 'nothing' }, { uri: 'entities/a', type: contactType }],
  ])('of a removal keep what the switches %j say', async (switches, object) => {
    const { reltio, put, events } = await startTenant();
    Object.assign(reltio.switches, switches);
    put('a', {}, { user: 'editor' });
    reltio.remove('a', 'cleaner');
    expect(events()[1].object).toEqual(object);
  });

  it.each([
    [{ payloadType: 'SNAPSHOT' }, ['type', 'object']],
    [{ payloadType: 'SNAPSHOT', analyzeOvChanges: true }, ['type', 'object', 'ovChanged']],
    [{ payloadType: 'DELTAS' }, ['type', 'uri', 'deltas']],
    [{ skipPayload: true }, ['type', 'ovChanged']],
    [{ maxMessageBytes: 500 }, ['type', 'ovChanged', 'exceededQueueSizeLimit']],
  ])('under %j have the keys %j', async (streaming, keys) => {
    expect(Object.keys(JSON.parse((await patched({ Title: 'Chief' }, { streaming })).body))).toEqual(keys);
  });

  it.each([
    { enabled: false },
    { typeFilter: ['ENTITY_CREATED'] },
    { maxMessageBytes: 500, largeObjectsSupport: false },
  ])('are not sent under %j', async (streaming) => {
    expect(await patched({ Title: 'Chief' }, { streaming })).toBeUndefined();
  });

  it('can be cut to some fields, zipped and wrapped by SNS', async () => {
    const wrapping = { format: 'JSON_ZIP_BASE64', snsEnvelope: true, objectVersionHeader: false };
    const streaming = { ...wrapping, filteringFields: ['uri'] };
    const { body, attributes } = await patched({ Title: 'Chief' }, { streaming });
    const { Message, MessageAttributes } = JSON.parse(body);
    expect(attributes).toEqual({});
    expect(Object.keys(MessageAttributes)).toEqual(['tenantId', 'eventType', 'sourceObjectUri']);
    expect(JSON.parse(gunzipSync(Buffer.from(Message, 'base64'))).object).toEqual({ uri: 'entities/a' });
  });
});

describe('deltas', () => {
  it('pair a value with the one that it replaced', async () => {
    const crosswalks = [{ type: 'configuration/sources/ERP', value: 'ERP-a' }];
    expect((await deltasOf({ Title: 'Chief' })).delta).toMatchObject([
      {
        type: 'ATTRIBUTE_CHANGED',
        attributeType: `${contactType}/attributes/Title`,
        oldValue: { value: 'Buyer', ov: true },
        newValue: { value: 'Chief', ov: true, sources: ['ERP'], crosswalks },
      },
    ]);
    const { delta } = await deltasOf(
      { Title: 'Chief' },
      { switches: { replacementDelta: 'removed-and-added' } },
    );
    expect(delta.map(({ type }) => type)).toEqual(['ATTRIBUTE_REMOVED', 'ATTRIBUTE_ADDED']);
  });

  it('show a value that loses its OV, unless switched off', async () => {
    expect((await deltasOf({ Title: 'Chief' }, { source: 'Shop' })).delta).toMatchObject([
      { type: 'ATTRIBUTE_CHANGED', oldValue: { value: 'Buyer', ov: true }, newValue: { ov: false } },
      { type: 'ATTRIBUTE_ADDED', newValue: { value: 'Chief', sources: ['Shop'] } },
    ]);
    const switches = { deltasListKeptValues: false };
    expect((await deltasOf({ Title: 'Chief' }, { source: 'Shop', switches })).delta).toHaveLength(1);
  });

  it('show a source that joins an equal value, as no change of OV', async () => {
    expect(await deltasOf({ Title: 'Buyer' }, { source: 'Shop' })).toMatchObject({
      ovChanged: false,
      delta: [{ oldValue: { sources: ['ERP'] }, newValue: { sources: ['ERP', 'Shop'] } }],
    });
    const streaming = { ovOnly: true, payloadType: 'DELTAS' };
    expect(await patched({ Title: 'Buyer' }, { source: 'Shop', streaming })).toBeUndefined();
  });

  it.each([
    ['lists', { newValue: { value: { Number: [{ value: '2' }] } } }],
    ['single', { newValue: { value: { Number: { value: '2' } } } }],
    ['sub-attributes', { attributeType: `${contactType}/attributes/Phone/attributes/Number` }],
  ])('give nested values as %s', async (nestedDeltas, entry) => {
    const { delta } = await deltasOf(
      { Phone: { Type: 'Work', Number: '2' } },
      { switches: { nestedDeltas } },
    );
    expect(delta.at(-1)).toMatchObject(entry);
  });

  it('give a reference no value and no sources, or no entry at all', async () => {
    const moved = (referenceDeltas) =>
      deltasOf({ Address: { City: 'Accra' } }, { switches: { referenceDeltas } });
    expect(Object.keys((await moved('listed')).delta[0].newValue)).toEqual(['ov', 'id', 'crosswalks']);
    expect(await moved('empty')).toMatchObject({ ovChanged: true, delta: [] });
    expect(await moved('missing')).toEqual({ ovChanged: true, entityType: 'Contact' });
  });

  it('replay to the stored values after any run of changes', async () => {
    const { reltio, put, events } = await startTenant();
    const random = seededRandom(1);
    const pick = (...choices) => choices[Math.floor(random() * choices.length)];
    const some = () => pick(null, 'x', 'y', 'z', ['x', 'y']);
    const line = (type, { value, ov }) => `${type} ${value} ${ov}`;
    const sources = ['ERP', 'Shop', 'Web'];
    for (const source of sources) put('a', {}, { source });
    events();
    const replayed = new Set();
    for (let step = 0; step < 300; step += 1) {
      const author = { source: pick(...sources) };
      pick(
        () => put('a', { Title: some(), Status: some() }, author),
        () => reltio.patch('a', { [pick('Title', 'Status')]: some() }, author),
        () => reltio.endDate('a', author),
      )();
      for (const { attributeType, oldValue, newValue } of events().flatMap(({ deltas }) => deltas.delta)) {
        if (oldValue) expect(replayed.delete(line(attributeType, oldValue))).toBe(true);
        if (newValue) replayed.add(line(attributeType, newValue));
      }
      const stored = Object.values(reltio.entity('a').attributes).flat();
      expect(replayed).toEqual(new Set(stored.map((value) => line(value.type, value))));
    }
  });
});
