import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { MalformedInput } from '../../../shared/engine/source.ts';
import { eventReader, startTenant, titled } from './tenant.ts';

const read = eventReader();
const route = (body, attributes = {}) =>
  read({ body: typeof body === 'string' ? body : JSON.stringify(body), attributes });

describe('every payload type and format', () => {
  it.each(
    titled([
      { streaming: { payloadType: 'SNAPSHOT' } },
      { streaming: { payloadType: 'DELTAS' } },
      { streaming: { payloadType: 'SNAPSHOT_WITH_DELTA', analyzeOvChanges: true } },
      { streaming: { format: 'JSON_ZIP_BASE64' } },
      { streaming: { snsEnvelope: true } },
      { streaming: { snsEnvelope: true, format: 'JSON_ZIP_BASE64', skipPayload: true } },
      { streaming: { skipPayload: true, objectVersionHeader: false } },
      { streaming: { maxMessageBytes: 200 } },
      { streaming: { maxMessageBytes: 200 }, switches: { stubHasUri: true } },
      { streaming: { payloadType: 'SNAPSHOT', filteringFields: ['updatedBy'] } },
      { streaming: { filteringFields: ['uri', 'type'], ovOnly: true } },
      { streaming: { payloadType: 'DELTAS' }, switches: { oldDeltas: true, creationHasDelta: false } },
      { switches: { entityUriKey: 'URI', removedKeeps: 'nothing' }, streaming: { payloadType: 'SNAPSHOT' } },
      { switches: { mergeEventType: 'ENTITIES_MERGED_MANUALLY', mergeHeaderNames: 'loser' } },
      { switches: { mergeEventType: 'ENTITIES_MERGED_ON_THE_FLY', removedBy: 'remover' } },
    ]),
  )('names the entity of a create, a change, a merge and a removal: %s', async (_, settings) => {
    const { reltio, put, route } = await startTenant(settings);
    const keys = () => route().map(({ key, gone }) => (gone ? `${key} gone` : key));
    put('a');
    put('b');
    expect(keys()).toEqual(['a', 'b']);
    reltio.patch('a', { Title: 'Buyer' });
    expect(keys()).toEqual(['a']);
    reltio.merge('a', 'b');
    expect(new Set(keys())).toEqual(new Set(['a', 'b']));
    reltio.remove('a', 'goldline.sync');
    expect(keys()).toEqual(['a gone']);
  });
});

describe("Reltio's documented shapes", () => {
  const header = { sourceObjectUri: 'entities/k1', objectVersion: '7' };

  it('reads an oversized stub from its headers, whatever ovChanged says', () => {
    const stub = { type: 'ENTITY_CHANGED', ovChanged: false, exceededQueueSizeLimit: true };
    expect(route(stub, header)).toEqual([{ sync: 'contacts', key: 'k1', version: 7 }]);
  });

  it("names both sides of a merge, and gives neither the header's version", () => {
    const merge = { type: 'ENTITIES_MERGED', uris: ['entities/k2', 'entities/k1'] };
    expect(route(merge, header)).toEqual(['k2', 'k1'].map((key) => ({ sync: 'contacts', key })));
  });

  it('names every participant of an unmerge as regrouped', () => {
    const split = { type: 'ENTITIES_SPLITTED', uri: 'entities/k1', uris: ['entities/k2', 'entities/k1'] };
    expect(route(split)).toEqual(['k1', 'k2'].map((key) => ({ sync: 'contacts', key, regrouped: true })));
  });

  it.each(['ENTITY_REMOVED', 'ENTITY_REMOVED_GDPR'])('carries the live links of %s', (type) => {
    const link = { type: 'configuration/sources/Salesforce', sourceTable: 'Contact' };
    const crosswalks = [
      { ...link, value: 'live' },
      { ...link, value: 'ended', deleteDate: '2020-01-01T00:00:00.000+0000' },
      { ...link, value: 'lead', sourceTable: 'Lead' },
      { type: 'configuration/sources/ERP', value: 17 },
    ];
    expect(route({ type, object: { uri: 'entities/k1', crosswalks } })).toMatchObject([
      { gone: true, ids: ['live'], erased: type.endsWith('GDPR') || undefined },
    ]);
  });

  it.each([
    { type: 'ENTITIES_MATCHES_CHANGED', uris: 5 },
    { type: 'RELATIONSHIP_REMOVED', uri: 'relations/r1' },
    { type: 'NOT_INVENTED_YET' },
    { type: 'ENTITY_CHANGED', object: { uri: 'entities/k1', type: 'configuration/entityTypes/Location' } },
    { type: 'ENTITY_REMOVED', uri: 'entities/k1', deltas: { entityType: 'Location' } },
  ])('gives no sync anything for %j', (event) => {
    expect(route(event, header)).toEqual([]);
  });
});

describe('a malformed message', () => {
  it.each([
    ['text', 'Okafor', /not JSON/],
    ['nothing', '', /not JSON/],
    ['null', 'null', /no type/],
    ['s3:TestEvent', { Service: 'Amazon S3', Event: 's3:TestEvent' }, /no type/],
    ['deep nesting', '['.repeat(100_000) + ']'.repeat(100_000), /no type/],
    ['cut gzip', gzipSync('{"type":"Okafor"}').toString('base64').slice(0, 20), /damaged/],
    ['a gzip bomb', gzipSync(Buffer.alloc(33 * 2 ** 20), { level: 1 }).toString('base64'), /32 MiB/],
    ['no entity', { type: 'ENTITY_CHANGED' }, /names no entity/],
    ['a path for an id', { type: 'ENTITY_CHANGED', uri: 'entities/../Okafor' }, /names no entity/],
    ['a wrong member', { type: 'ENTITY_CHANGED', object: 'Okafor' }, /object has the wrong form/],
  ])('is refused by its cause, with none of its content: %s', (_, body, cause) => {
    expect(() => route(body)).toThrow(MalformedInput);
    expect(() => route(body)).toThrow(cause);
    expect(() => route(body)).not.toThrow(/Okafor/);
  });

  it('is not one whose snapshot alone is unreadable: that still names its entity', () => {
    const deep = `${'{"Phone":[{"value":'.repeat(5000)}1${'}]}'.repeat(5000)}`;
    const object = `{"uri":"entities/k1","updatedBy":"goldline.sync","attributes":${deep}}`;
    expect(route(`{"type":"ENTITY_CHANGED","object":${object}}`)).toMatchObject([{ key: 'k1' }]);
  });
});
