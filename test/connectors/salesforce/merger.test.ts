import { describe, expect, it } from 'vitest';
import { openOrg, storyOf, tally, toContact } from './org.ts';

async function openMerging(options = {}) {
  const opened = await openOrg(options);
  const { org, contacts, insert } = opened;
  return {
    ...opened,
    merge: (ids) => ({ sync: contacts, operation: 'merge', ids, fields: {} }),
    inserts: (count) => Array.from({ length: count }, (_, index) => insert(`c${index}`)),
    liveIds: () => org.records('Contact').map(({ Id }) => Id),
  };
}

const on = (part, fault) => (request) => (request.url.pathname.includes(part) ? fault : undefined);
const soapFault = (code, text = 'About Okafor') => ({
  status: 500,
  body: `<e:Envelope xmlns:e="urn:e"><e:Body><e:Fault><faultcode>${code}</faultcode><faultstring>${text}</faultstring></e:Fault></e:Body></e:Envelope>`,
});

describe("Salesforce's own merge", () => {
  it('folds any number of losers into the first id, which keeps its spelling', async () => {
    const { write, merge, inserts, liveIds, callsOf, destination } = await openMerging();
    const ids = inserts(6).reverse();
    const short = ids[0].slice(0, 15);
    const calls = await callsOf(async () => {
      expect(await write([merge([short, ...ids])])).toEqual([
        { status: 'delivered', ids: [short], created: false },
      ]);
    });
    expect([destination.canMerge, calls, liveIds()]).toEqual([true, 1, [ids[0]]]);
  });

  it('packs 200 requests into a call, and spreads a larger merge over several', async () => {
    const { target, write, merge, inserts, liveIds, callsOf, upsert } = await openMerging();
    const merges = Array.from({ length: 101 }, () => merge(inserts(4)));
    const batches = target.pack([upsert('a'), ...merges]);
    expect(batches.map((batch) => batch.length)).toEqual([100, 2]);
    expect(await callsOf(() => write(batches[0]))).toBe(1);
    expect(tally(await write(batches[1]))).toEqual({ delivered: 2 });
    expect(await callsOf(() => write([merge(inserts(402))]))).toBe(2);
    expect(liveIds()).toHaveLength(103);
  });

  it('is safe to repeat after a lost answer', async () => {
    const { org, write, merge, inserts } = await openMerging();
    const [winner, loser] = inserts(2);
    org.server.intercept = on('Soap', 'lose-response');
    expect((await write([merge([winner, loser])]))[0].failure).toMatchObject({
      kind: 'outage',
      uncertain: true,
    });
    org.server.intercept = undefined;
    expect(await write([merge([winner, loser])])).toEqual([
      { status: 'lost', records: [{ id: loser, mergedInto: winner }] },
    ]);
  });

  it('gives each merge its own result', async () => {
    const { org, write, merge, inserts } = await openMerging();
    const [sound, refused, headless] = [inserts(2), inserts(2), inserts(2)];
    org.delete(headless[0]);
    org.trigger = ({ records }) =>
      records[0].Id === refused[0] ? { statusCode: 'MERGE_FAILED', message: 'A & <B>' } : undefined;
    const results = await write([sound, refused, headless].map(merge));
    expect(results.map(storyOf)).toEqual(['delivered', 'permanent MERGE_FAILED', 'lost']);
    expect(results[1].failure.message).toContain('"A & <B>"');
    expect(results[2].records).toEqual([{ id: headless[0] }]);
  });

  it('logs in again when the session has expired', async () => {
    const { org, write, merge, inserts } = await openMerging();
    org.expireTokens();
    expect(tally(await write([merge(inserts(2))]))).toEqual({ delivered: 1 });
  });

  it.each([
    ['blocked QUOTA', soapFault('sf:REQUEST_LIMIT_EXCEEDED')],
    ['blocked API_DISABLED_FOR_ORG', soapFault('sf:API_DISABLED_FOR_ORG')],
    ['outage SERVER_UNAVAILABLE', soapFault('sf:SERVER_UNAVAILABLE')],
    ['transient UNKNOWN_EXCEPTION', soapFault('UNKNOWN_EXCEPTION')],
    ['outage HTTP_503', { status: 503, body: '<html><br></html>' }],
    ['outage BAD_ANSWER', { status: 200, body: '<Envelope><Body>' }],
  ])('reads a fault as %s', async (story, fault) => {
    const { org, write, merge, inserts } = await openMerging();
    org.server.intercept = on('Soap', fault);
    const [result] = await write([merge(inserts(2))]);
    expect(storyOf(result)).toBe(story);
    expect(result.failure.message).not.toContain('Okafor');
  });
});

describe('a merge service', () => {
  const sync = toContact({ mergeService: '/services/apexrest/Merge' });

  it('chooses the winner, for an object that Salesforce cannot merge too', async () => {
    const { org, write, merge, inserts, liveIds } = await openMerging({ sync });
    org.table('Contact').schema.mergeable = false;
    org.mergeService.keeps = 'last';
    const ids = inserts(4);
    const [result] = await write([merge([ids[1], ids[3], ids[0], ids[2]])]);
    expect([result.ids, liveIds()]).toEqual([[ids[3]], [ids[3]]]);
    expect((await write([merge(ids)]))[0].records.map(({ id }) => id)).toEqual(ids.slice(0, 3));
  });

  it('is tried again when it refuses, or leaves a record out', async () => {
    const { org, write, merge, inserts } = await openMerging({ sync });
    const ids = inserts(3);
    org.mergeService.refusal = 'Busy';
    expect(tally(await write([merge(ids)]))).toEqual({ 'transient MERGE_SERVICE': 1 });
    const body = { success: true, winnerId: ids[0], loserIds: [ids[1]] };
    org.server.intercept = on('apexrest', { status: 200, body });
    expect(tally(await write([merge(ids)]))).toEqual({ 'transient MERGE_SERVICE': 1 });
  });

  it('is named when it does not exist', async () => {
    const { org, write, merge, inserts } = await openMerging({ sync });
    org.server.intercept = on('apexrest', { status: 404, body: [{ errorCode: 'NOT_FOUND', message: '' }] });
    const [{ failure }] = await write([merge(inserts(2))]);
    expect(failure).toMatchObject({ kind: 'blocked', message: expect.stringContaining('apexrest/Merge') });
  });
});
