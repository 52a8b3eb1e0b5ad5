import { describe, expect, it } from 'vitest';
import { attempt } from '../../../shared/engine/failure.ts';
import { compositeOf, deadline, onComposite, openOrg, refusal, storyOf, tally } from './org.ts';

const MAINTENANCE = 'INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE';
const page = (status) => ({ status, body: '<html>About Okafor</html>' });

describe("a record's error", () => {
  const KINDS = {
    outage: `SERVER_UNAVAILABLE ${MAINTENANCE}`,
    transient: `UNABLE_TO_LOCK_ROW ALL_OR_NONE_OPERATION_ROLLED_BACK PROCESSING_HALTED DUPLICATE_VALUE
      CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY CANNOT_EXECUTE_FLOW_TRIGGER UNKNOWN_EXCEPTION
      TOO_MANY_APEX_REQUESTS TERRITORY_REALIGN_IN_PROGRESS RECORD_IN_USE_BY_WORKFLOW`,
    permanent: `INVALID_FIELD INVALID_TYPE JSON_PARSER_ERROR INVALID_FIELD_FOR_INSERT_UPDATE ENTITY_IS_DELETED
      INVALID_CROSS_REFERENCE_KEY MALFORMED_ID DUPLICATE_EXTERNAL_ID DUPLICATES_DETECTED REQUIRED_FIELD_MISSING
      STRING_TOO_LONG INVALID_EMAIL_ADDRESS INVALID_OR_NULL_FOR_RESTRICTED_PICKLIST FIELD_INTEGRITY_EXCEPTION
      FIELD_CUSTOM_VALIDATION_EXCEPTION MISSING_ARGUMENT INSUFFICIENT_ACCESS_OR_READONLY ENTITY_IS_LOCKED
      INSUFFICIENT_ACCESS_ON_CROSS_REFERENCE_ENTITY DELETE_FAILED CANNOT_UPDATE_CONVERTED_LEAD MERGE_FAILED
      STORAGE_LIMIT_EXCEEDED A_CODE_OF_A_LATER_RELEASE`,
  };

  it.each(Object.entries(KINDS))('is %s by its code, and spares its neighbour', async (kind, list) => {
    const { org, write, upsert } = await openOrg();
    const codes = list.split(/\s+/);
    org.trigger = ({ records }) =>
      records.map(({ Title }) =>
        Title ? { statusCode: Title, message: 'About Okafor', fields: ['Title'] } : undefined,
      );
    const [good, ...bad] = await write([upsert('good'), ...codes.map((Title) => upsert(Title, { Title }))]);
    expect(good.status).toBe('delivered');
    expect(bad.map(storyOf)).toEqual(codes.map((code) => `${kind} ${code}`));
    for (const { failure } of bad) {
      expect(failure.message.startsWith('Title: Salesforce said "About Okafor"')).toBe(kind !== 'outage');
      expect(failure.message.includes('Okafor')).toBe(kind !== 'outage');
    }
  });

  it('says so when an external id matches two records, and writes neither', async () => {
    const { org, write, upsert } = await openOrg();
    for (const LastName of ['One', 'Two'])
      org.insert('Contact', { LastName, Key__c: 'a' }, { unchecked: true });
    const [{ failure }] = await write([upsert('a')]);
    expect(failure).toMatchObject({ kind: 'permanent', message: expect.stringContaining('Several records') });
    expect(org.records('Contact').map(({ LastName }) => LastName)).toEqual(['One', 'Two']);
  });

  it.each([
    ['alert', false, 'permanent DUPLICATES_DETECTED'],
    ['alert', true, 'delivered'],
    ['block', true, 'permanent DUPLICATES_DETECTED'],
  ])(
    'from a duplicate rule set to %s, with allowDuplicates %s, is %s',
    async (action, allowDuplicates, story) => {
      const { org, write, upsert, insert } = await openOrg({ crm: { allowDuplicates } });
      insert('a');
      org.duplicateRule = { object: 'Contact', fields: ['LastName'], action };
      const [result] = await write([upsert('a')]);
      expect(storyOf(result)).toBe(story);
      if (result.failure) expect(result.failure.message).toMatch(/linkDuplicates, or set allow/);
    },
  );

  it("leaves the result in doubt when another of the key's records took the values", async () => {
    const { org, write, update, insert } = await openOrg();
    const ids = [insert('Open'), insert('Locked')];
    org.trigger = () => [undefined, { statusCode: 'ENTITY_IS_LOCKED', message: '' }];
    expect((await write([update(ids)]))[0].failure).toMatchObject({ kind: 'permanent', uncertain: true });
  });
});

describe('a call that fails as a whole', () => {
  it.each([
    ['outage SERVER_UNAVAILABLE', true, refusal(503, 'SERVER_UNAVAILABLE')],
    ['outage SERVER_UNAVAILABLE', true, refusal(500, 'SERVER_UNAVAILABLE')],
    ['outage API_CURRENTLY_DISABLED', true, refusal(403, 'API_CURRENTLY_DISABLED')],
    [`outage ${MAINTENANCE}`, false, refusal(400, MAINTENANCE)],
    ['outage UNKNOWN', true, refusal(503, 'About Okafor')],
    ['outage HTTP_420', true, page(420)],
    ['outage HTTP_429', false, page(429)],
    ['outage HTTP_502', true, page(502)],
    ['outage HTTP_504', true, page(504)],
    ['outage BAD_ANSWER', true, page(200)],
    ['outage BAD_ANSWER', true, { status: 200, body: '{"compositeResponse":[{"body":[{"id"' }],
    ['outage BAD_ANSWER', true, compositeOf()],
    ['outage BAD_ANSWER', true, compositeOf({ body: [] })],
    ['outage UNREACHABLE', true, 'cut-response'],
    ['outage UNREACHABLE', true, 'lose-response'],
    ['blocked HTTP_302', false, page(302)],
    ['blocked HTTP_400', false, page(400)],
    ['blocked API_DISABLED_FOR_ORG', false, refusal(403, 'API_DISABLED_FOR_ORG')],
    ['transient REQUEST_RUNNING_TOO_LONG', true, refusal(403, 'REQUEST_RUNNING_TOO_LONG')],
    ['transient PROCESSING_HALTED', false, compositeOf(refusal(400, 'PROCESSING_HALTED'))],
    ['permanent JSON_PARSER_ERROR', false, refusal(400, 'JSON_PARSER_ERROR')],
    ['permanent TOO_LARGE', false, page(413)],
  ])('is %s, and may have landed: %s (case %#)', async (story, uncertain, fault) => {
    const { org, write, upserts } = await openOrg();
    org.server.intercept = onComposite(fault);
    const [result] = await write(upserts(1));
    expect([storyOf(result), result.failure.uncertain ?? false]).toEqual([story, uncertain]);
    if (/^(outage|blocked)/.test(story)) expect(JSON.stringify(result)).not.toContain('Okafor');
  });

  it('is an outage, with no search for a bad record, when every call gets a 500', async () => {
    const { org, deliver, upserts } = await openOrg();
    let requests = 0;
    org.server.intercept = () => ++requests && page(500);
    expect(tally(await deliver(upserts(50)))).toEqual({ 'outage HTTP_500': 50 });
    expect(requests).toBe(2);
  });

  it.each([
    ['blocked MALFORMED_QUERY', refusal(400, 'MALFORMED_QUERY')],
    ['blocked INVALID_FIELD', compositeOf(refusal(400, 'INVALID_FIELD'))],
    ['outage QUERY_TIMEOUT', compositeOf(refusal(400, 'QUERY_TIMEOUT'))],
    ['outage UNKNOWN_EXCEPTION', compositeOf(refusal(500, 'UNKNOWN_EXCEPTION'))],
  ])('is %s for a lookup, which blames no record and quotes no value', async (story, fault) => {
    const { org, destination } = await openOrg();
    org.server.intercept = onComposite(fault);
    const result = await attempt(() => destination.find(['Okafor']));
    expect(storyOf(result)).toBe(story);
    expect(result.failure.message).not.toContain('Okafor');
  });

  it("keeps the results of other collections when one's answer cannot be read", async () => {
    const { org, write, upserts } = await openOrg({ crm: { recordsPerCollection: 1 } });
    const saved = { body: [{ success: true, id: '003xx0000000001AAA' }] };
    org.server.intercept = onComposite(compositeOf(saved, { body: 'oops' }, { status: 'oops' }, saved));
    const unread = 'outage BAD_ANSWER';
    expect((await write(upserts(5))).map(storyOf)).toEqual([
      'delivered',
      unread,
      unread,
      'delivered',
      unread,
    ]);
  });
});

describe('one record that fails its whole batch costs that record alone', () => {
  const exception = (message) => (org) => {
    org.trigger = ({ records }) =>
      records.some(({ Title }) => Title === 'poison')
        ? { statusCode: 'CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY', message }
        : undefined;
  };
  const answer = (fault) => (org) => {
    org.server.intercept = ({ body }) => (body.includes('poison') ? fault : undefined);
  };

  it.each([
    [
      'a trigger exception',
      exception('Credit limit is null'),
      'transient CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
      17,
    ],
    [
      'a governor limit',
      exception('System.LimitException'),
      'transient CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY',
      20,
    ],
    ['a 400', answer(refusal(400, 'INVALID_INPUT')), 'permanent INVALID_INPUT', 17],
    ['a 500', answer(refusal(500, 'UNKNOWN_EXCEPTION')), 'transient UNKNOWN_EXCEPTION', 20],
  ])('by %s', async (_, arrange, story, mostCalls) => {
    const { org, deliver, upsert, upserts, target } = await openOrg();
    arrange(org);
    const writes = upserts(300).with(70, upsert('bad', { Title: 'poison' }));
    const results = await deliver(writes.with(5, upsert('invalid', { Email: 'nobody' })));
    expect(tally(results)).toEqual({ delivered: 298, [story]: 1, 'permanent INVALID_EMAIL_ADDRESS': 1 });
    expect(storyOf(results[70])).toBe(story);
    expect(org.records('Contact')).toHaveLength(298);
    expect(org.calls - 2).toBeLessThanOrEqual(mostCalls);
    expect(target.pack(upserts(1000))).toHaveLength(1);
  });

  it('also in a collection that another object shares', async () => {
    const { org, deliver, update, insert, accounts } = await openOrg();
    exception('Null pointer')(org);
    const account = { ...update(org.insert('Account', { Name: 'A' }), { Name: 'B' }), sync: accounts };
    const results = await deliver([account, update(insert('a')), update(insert('b'), { Title: 'poison' })]);
    expect(results.map(({ status }) => status)).toEqual(['delivered', 'delivered', 'failed']);
  });
});

it.each(['PUT', 'PATCH'])(
  "does not take a gateway's page for the answer to a bulk job's %s",
  async (spoilt) => {
    const { org, target } = await openOrg();
    const job = await target.bulk.create('Contact/Key__c', deadline());
    org.server.intercept = ({ method }) => (method === spoilt ? page(200) : undefined);
    const sent = await attempt(() => target.bulk.submit(job, ['Key__c'], [], deadline()));
    expect(storyOf(sent)).toBe('outage BAD_ANSWER');
  },
);
