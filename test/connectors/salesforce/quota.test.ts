import { describe, expect, it } from 'vitest';
import { onComposite, openOrg, refusal, skip, storyOf, tally } from './org.ts';

const SIX_MINUTES = 6 * 60_000;

describe('the daily API quota', () => {
  it.each([
    ['the reserve is reached', 20, 799, {}, 'reservedApiPercent'],
    [
      'the reserve is reached, by a longer header',
      20,
      799,
      { limitInfoHasMoreEntries: true },
      '800 of its 1000',
    ],
    ['it is spent', 20, 1000, {}, 'is spent'],
    ['it is spent and there is no reserve', 0, 1000, {}, 'is spent'],
    ['it is spent and limits still answers', 20, 1000, { limitsAnswerWhenSpent: true }, 'is spent'],
  ])(
    'makes work wait when %s, asks seldom, and resumes',
    async (_, reservedApiPercent, used, switches, cause) => {
      const { org, write, upserts, callsOf } = await openOrg({ crm: { reservedApiPercent }, switches });
      Object.assign(org.quota, { used, max: 1000 });
      await write(upserts(1));
      const tryMany = async () => {
        const results = (await Promise.all(upserts(5).map((one) => write([one])))).flat();
        expect(tally(results)).toEqual({ 'blocked QUOTA': 5 });
      };
      expect((await write(upserts(1)))[0].failure.message).toContain(cause);
      expect(await callsOf(tryMany)).toBe(0);
      skip(SIX_MINUTES);
      expect(await callsOf(tryMany)).toBe(1);
      expect(await callsOf(tryMany)).toBe(0);

      org.quota.used = 0;
      skip(SIX_MINUTES);
      expect(tally(await write(upserts(5)))).toEqual({ delivered: 5 });
    },
  );

  it('is used to the last call when there is no reserve', async () => {
    const { org, write, upserts } = await openOrg({ crm: { reservedApiPercent: 0 } });
    Object.assign(org.quota, { used: 998, max: 1000 });
    const stories = [];
    for (const one of upserts(3)) stories.push(storyOf((await write([one]))[0]));
    expect(stories).toEqual(['delivered', 'delivered', 'blocked QUOTA']);
  });

  it('waits after a refusal with no usage header, and resumes after an answer with none', async () => {
    const { org, write, upserts } = await openOrg();
    org.server.intercept = () => refusal(403, 'REQUEST_LIMIT_EXCEEDED', 'TotalRequests Limit exceeded.');
    await write(upserts(1));
    org.server.intercept = ({ url }) =>
      url.pathname.endsWith('/limits') ? refusal(403, 'API_DISABLED_FOR_ORG') : undefined;
    expect(tally(await write(upserts(1)))).toEqual({ 'blocked QUOTA': 1 });
    skip(SIX_MINUTES);
    expect(tally(await write(upserts(1)))).toEqual({ delivered: 1 });
  });

  it('is not taken for a changed schema when it stops the second look', async () => {
    const { org, write, upsert } = await openOrg({ crm: { reservedApiPercent: 0 } });
    org.quota.max = org.quota.used + 1;
    org.hideField('Contact', 'Title');
    expect(tally(await write([upsert('a', { Title: 'x' })]))).toEqual({ 'blocked QUOTA': 1 });
  });

  it('is not taken for proof that a 500 was the fault of a record', async () => {
    const { org, write, upserts } = await openOrg();
    org.quota.max = org.quota.used;
    org.server.intercept = onComposite(refusal(500, 'UNKNOWN_EXCEPTION'));
    expect(tally(await write(upserts(2)))).toEqual({ 'outage UNKNOWN_EXCEPTION': 2 });
  });

  it('is not taken to be spent when too many long requests run', async () => {
    const { org, write, upserts } = await openOrg();
    org.concurrencyRefusals = 1;
    expect(tally(await write(upserts(1)))).toEqual({ 'outage CONCURRENT_LIMIT': 1 });
    expect(tally(await write(upserts(1)))).toEqual({ delivered: 1 });
  });
});
