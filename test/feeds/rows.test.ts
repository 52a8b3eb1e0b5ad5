import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.ts';
import { fileNamesOf } from '../../shared/connectors/claims.ts';
import { connectors } from '../../shared/connectors/registry.ts';
import { Catalog } from '../../shared/engine/catalog.ts';
import { rowsOfFeed } from '../../shared/feeds/row.ts';
import { isNamed } from '../../shared/files/names.ts';
import { goldline, jsonLines } from '../cli/run.ts';
import { feedsConfig } from './site.ts';

const { check } = rowsOfFeed({ kind: 'global-unsubscribe' });
const checked = (address, time = null, reason = null) => check({ line: 2, cells: [address, time, reason] });
const FEED = { folder: 'news', resubscribe: 'never' };

describe("a feed's row", () => {
  it.each([
    ['2017-07-17', '2017-07-17T00:00:00.000Z'],
    ['2013-07-16T19:45', '2013-07-16T19:45:00.000Z'],
    ['2013-07-16T19:23Z', '2013-07-16T19:23:00.000Z'],
    ['2024-02-29 23:59:59.1234-05:30', '2024-03-01T05:29:59.123Z'],
    ['20130716T192301+0200', '2013-07-16T17:23:01.000Z'],
  ])('takes the time %s', (time, instant) => {
    expect(checked('a@example.com', time).cells[1]).toBe(Date.parse(instant));
  });

  it.each([
    ['a@example.com', '2023-02-29', null, 'time must be ISO 8601'],
    ['a@example.com', '7/8/2017 19:45', null, 'time must be ISO 8601'],
    ['a@example.com', '45123', null, 'time must be ISO 8601'],
    ['a@example.com', null, 'é'.repeat(513), 'reason is longer than 1024 bytes'],
    [null, null, null, 'emailAddress is empty'],
    [
      `${'a'.repeat(243)}@example.com`,
      null,
      null,
      'has 255 characters, and Marketing Cloud Engagement takes 254',
    ],
    [`${'a'.repeat(309)}@example.com`, null, null, 'longer than 320 bytes'],
    ['o’neil@example.com', null, null, 'a curly quote'],
    ['a\u200bb@example.com', null, null, 'an invisible character'],
    ...[
      'Ada <a@example.com>',
      'mailto:a@example.com',
      'a..b@example.com',
      'a@example',
      'a\u200b@example.com',
    ].map((address) => [address, null, null, 'not a valid address']),
  ])('is rejected with the cause: %#', (address, time, reason, cause) => {
    expect(checked(address, time, reason).reason).toContain(cause);
  });

  it.each([
    ['Ada <A@example.com>', 'a@example.com'],
    ['mailto:a@example.com', 'a@example.com'],
    ['“a@example.com”', 'a@example.com'],
    ['a\u200b@example.com;', 'a@example.com'],
    ['b a@example.com', 'b a@example.com'],
    ['b@example.com, Ada <a@example.com>', 'b@example.com, ada <a@example.com>'],
  ])('stands for the address that %s plainly holds, so a Replace keeps that member', (cell, key) => {
    expect(checked(cell)).toEqual({ key, reason: expect.stringContaining('not a valid address') });
  });
});

describe('the feeds of a config', () => {
  it.each([
    ['news/subscriber-list--2026-03-14_09-30-00.csv', [true, false]],
    ['news/subscriber-list-2026-03-14.csv.gz.pgp', [true, false]],
    ['news/global-unsubscribe-2026-03-14_09.zip', [false, true]],
    ['global-unsubscribe-2026-03-14_09-30-00.csv', [false, true]],
    ['subscriber-list--2026-03-14_09-30-00.csv', [false, false]],
    ['news/subscriber-list.csv', [false, false]],
  ])('read %s or not', (path, expected) => {
    const claims = fileNamesOf(new Catalog(parseConfig(feedsConfig([FEED])), connectors), 'files');
    expect(claims.map(({ names }) => isNamed(path, names))).toEqual(expected);
  });

  it.each([
    [[{ folder: 'news' }], /resubscribe: is missing/],
    [[{ ...FEED, connection: 'emial' }], /Did you mean email/],
    [[{ ...FEED, subscriberKey: 'lower(email)' }], /must be made from emailAddress/],
    [[FEED, { ...FEED, folder: 'News', list: 'Other' }], /folder: must differ/],
    [[FEED, { ...FEED, folder: 'other', list: 'NEWS' }], /list: is the list of another feed/],
    [[], /feeds: cannot be empty/],
  ])('are refused with the key at fault: %#', (feeds, message) => {
    expect(() => parseConfig(feedsConfig(feeds))).toThrow(message);
  });

  it("preview a file by its name's kind", async () => {
    const file = 'examples/feeds/global-unsubscribe-2026-03-15_02-00-00.csv';
    const config = ['--config', 'examples/feeds/goldline.yaml'];
    const { code, stdout } = await goldline(['preview', 'feeds', file, '--json', ...config]);
    expect([code, jsonLines(stdout).map(({ key, record }) => [key, record.time, record.reason])]).toEqual([
      0,
      [
        ['ada@example.com', '2026-03-14T08:15:00.000Z', 'Unsubscribe'],
        ['chen+news@example.net', '2026-03-14T00:00:00.000Z', 'Complaint'],
        ['emil@example.org', null, 'PermanentBounce'],
        ['farah@example.com', '2026-03-14T17:40:00.000Z', 'Unknown'],
      ],
    ]);
  });
});
