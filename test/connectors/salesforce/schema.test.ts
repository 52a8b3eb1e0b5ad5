import { describe, expect, it } from 'vitest';
import { attempt } from '../../../shared/engine/failure.ts';
import { connectOrg, openOrg, skip, storyOf, tally } from './org.ts';

const change = (field, patch) => (org) => org.changeField('Contact', field, patch);
const deny = (permission) => (org) => Object.assign(org.table('Contact').schema, { [permission]: false });
const asItIs = () => {};

describe('a sync that does not fit its object', () => {
  it.each([
    [/Title is not a field of Contact, or is hidden/, (org) => org.hideField('Contact', 'Title'), {}],
    [/Did you mean LastName/, asItIs, { fields: { LastNmae: 'LastName' } }],
    [/Name is read-only/, asItIs, { fields: { Name: 'LastName' } }],
    [/Title can be set only in a new record/, change('Title', { updateable: false }), {}],
    [/Title cannot be set in a new record/, change('Title', { createable: false }), {}],
    [/Key__c ignores letter case/, change('Key__c', { caseSensitive: false }), {}],
    [/Key__c cannot hold the source key/, change('Key__c', { externalId: false }), {}],
    [/Birthdate must be a real date/, asItIs, { onDelete: { set: { Birthdate: 'never' } } }],
    [/Birthdate must be a real date/, asItIs, { onEnd: { set: { Birthdate: 'never' } } }],
    [/Erased is not a field/, asItIs, { onErase: { set: { Erased: true } } }],
    [/Title is in matchOn.*cannot search/, change('Title', { filterable: false }), { matchOn: ['Title'] }],
    [/choose keep or set for onErase.*turn off processMerge/, deny('deletable'), { onDelete: 'keep' }],
    [/cannot create Contact/, deny('createable'), {}],
    [/cannot edit Contact/, deny('updateable'), {}],
    [/cannot delete Contact.*onDelete/, deny('deletable'), {}],
    [/no object Contcat/, asItIs, { to: { connection: 'crm', object: 'Contcat' } }],
  ])('is stopped before any write: %s', async (message, arrange, sync) => {
    const { org, open } = await connectOrg({ sync });
    arrange(org);
    expect((await open()).failure).toEqual({
      kind: 'blocked',
      code: 'MAPPING',
      message: expect.stringMatching(message),
    });
  });

  it('needs no right to delete, or to set a mark in new records, when it only marks', async () => {
    const sync = { onDelete: { set: { DoNotCall: true } }, onErase: 'keep', processMerge: false };
    const { org, open } = await connectOrg({ sync });
    deny('deletable')(org);
    change('DoNotCall', { createable: false })(org);
    expect(await open()).toHaveProperty('place');
  });

  it('starts by itself soon after the org is mended', async () => {
    const { org, open, callsOf } = await connectOrg();
    org.hideField('Contact', 'Title');
    await open();
    org.hideField('Contact', 'Title', false);
    expect(await callsOf(open)).toBe(0);
    skip(31_000);
    expect(await open()).toHaveProperty('place');
  });
});

describe('an object that changes after it was described', () => {
  const readOnly = change('Title', { createable: false, updateable: false });

  it.each([
    ['a field is hidden', (org) => org.hideField('Contact', 'Title'), {}],
    ['the external id is hidden', (org) => org.hideField('Contact', 'Key__c'), {}],
    ['a field turns read-only', readOnly, { unwritableFieldFailsRequest: false }],
    ['a field turns read-only, and fails the request', readOnly, { unwritableFieldFailsRequest: true }],
  ])('fails no record when %s, and stops the sync by name', async (_, arrange, switches) => {
    const { org, deliver, upsert, open } = await openOrg({ switches });
    arrange(org);
    const results = await deliver(['a', 'b'].map((key) => upsert(key, { Title: 'x' })));
    expect(tally(results)).toEqual({ 'postponed SCHEMA_CHANGED': 2 });
    expect(storyOf(await open())).toBe('blocked MAPPING');
  });

  it.each([true, false])(
    'is noticed by a changed type (wrongTypeFailsRequest %s)',
    async (wrongTypeFailsRequest) => {
      const { org, deliver, upsert } = await openOrg({ switches: { wrongTypeFailsRequest } });
      org.changeField('Contact', 'Title', { type: 'double' });
      expect(tally(await deliver([upsert('a', { Title: 'x' })]))).toEqual({ 'postponed SCHEMA_CHANGED': 1 });
    },
  );

  it('is noticed by a lookup', async () => {
    const { org, destination, insert } = await openOrg();
    org.hideField('Contact', 'Title');
    const result = await attempt(() => destination.read([insert('a')], ['Title']));
    expect(storyOf(result)).toBe('postponed SCHEMA_CHANGED');
  });
});
