import { describe, expect, it } from 'vitest';
import { FailureError } from '../../shared/engine/failure.ts';
import { Census } from '../../shared/feeds/census.ts';
import { ALL_SLOTS, Staging } from '../../shared/files/staging.ts';

const MEMBERS = 25_001;
const PAGE = 5000;
const subscriber = (key) => [key, `${key}@Example.com`, key === 'k1'];

/** As the service does, it moves on with each call, whether or not the answer arrives. */
function setUp() {
  const objects = new Map();
  const bucket = {
    write: async (key, bytes) => objects.set(key, bytes),
    writeJson: async (key, value) => objects.set(key, JSON.stringify(value)),
    readJson: async (key, schema) => objects.get(key) && schema.parse(JSON.parse(objects.get(key))),
    readRange: async (key, start, length) => objects.get(key).subarray(start, start + length),
    remove: async ([key]) => objects.delete(key),
  };
  const service = { pages: 0, lookedUp: [], losesPage: -1 };
  const pager = (total, toRow) => {
    let from = 0;
    return async (cursor) => {
      from = cursor ? from + PAGE : 0;
      if (++service.pages === service.losesPage) throw new FailureError({ kind: 'outage', code: 'TIMEOUT' });
      const rows = Array.from({ length: Math.min(PAGE, total - from) }, (_, at) => toRow(`k${from + at}`));
      return { rows, next: from + PAGE < total ? 'more' : undefined };
    };
  };
  const roster = {
    memberPage: pager(MEMBERS, (key) => key),
    subscriberPage: pager(MEMBERS - 1, subscriber),
    async subscribers(keys) {
      service.lookedUp.push(...keys);
      return keys.map(subscriber);
    },
  };
  const censusWith = (minutes) => {
    const deadline = Date.now() + minutes * 60_000;
    return new Census({ bucket, staging: new Staging(bucket, 'key'), folder: '', deadline }, 'members');
  };
  return { service, roster, censusWith };
}

describe('the census of a large list', () => {
  it('goes on across invocations, starts a read over when a page is lost, and looks up whom it missed', async () => {
    const { service, roster, censusWith } = setUp();
    service.losesPage = 2;
    expect(await censusWith(1).take(roster)).toBeUndefined();
    await expect(censusWith(1).take(roster)).rejects.toThrow(FailureError);
    expect(await censusWith(1).take(roster)).toBeUndefined();
    const census = censusWith(15);
    const members = await census.members(await census.take(roster), ALL_SLOTS);
    expect([members.size, service.pages, service.lookedUp]).toEqual([MEMBERS, 2 + 6 + 5, ['k25000']]);
    expect(members.get('k1@example.com')).toEqual({ address: 'k1@Example.com', isMailed: false });
  });
});
