import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.ts';
import { claimsOf } from '../../shared/connectors/claims.ts';
import { connectors } from '../../shared/connectors/registry.ts';
import { Catalog } from '../../shared/engine/catalog.ts';
import { arrive } from '../../shared/files/arrival.ts';
import { Staging } from '../../shared/files/staging.ts';
import { takeTurn } from '../../shared/files/turn.ts';
import { withoutZeros } from './landing.ts';

const config = parseConfig(`
name: test
connections:
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: crm }
syncs:
  hotels:
    from: { file: '*.csv', key: Id, snapshot: true }
    to: { connection: crm, object: Account, externalId: Hotel_Id__c }
    fields: { Name: Name }
`);
const [hotels] = claimsOf(new Catalog(config, connectors), 'files');

class Crash extends Error {}

/** A bucket in memory, and a target that takes each row at once. Any write can be the last before a crash. */
function siteOf(claim, crashAfter = []) {
  const [objects, ledger, messages] = [new Map(), new Map(), new Set()];
  const site = { objects, backlog: 0, inputs: 0, metrics: [] };
  let writes = 0;
  const wrote = () => {
    if (crashAfter.includes(++writes)) throw new Crash();
  };
  const write = async (key, bytes) => {
    objects.set(key, Buffer.from(bytes));
    wrote();
  };
  const bucket = {
    name: 'landing',
    write,
    open: async (key) => ({ body: Readable.from([objects.get(key)]), etag: hash('md5', objects.get(key)) }),
    readJson: async (key, schema) => objects.get(key) && schema.parse(JSON.parse(objects.get(key))),
    readRange: async (key, start, length) => objects.get(key).subarray(start, start + length),
    writeJson: async (key, value, { ifAbsent } = {}) =>
      (ifAbsent && objects.has(key)) || write(key, JSON.stringify(value)),
    upload: async (key, bytes) => write(key, Buffer.concat(await Array.fromAsync(bytes))),
    list: async (prefix) => [...objects.keys()].filter((key) => key.startsWith(prefix)).sort(),
    async remove(keys) {
      for (const key of keys) objects.delete(key);
      wrote();
    },
  };
  const setting = {
    claim,
    bucket,
    staging: new Staging(bucket, 'key'),
    catalog: { config: { syncs: {} } },
    partBytes: 150,
    endsAt: Number.POSITIVE_INFINITY,
    backlog: async () => site.backlog,
    telemetry: { info() {}, warn() {}, count: (metric) => site.metrics.push(metric) },
    table: {
      put: async () => wrote(),
      getAll: async (keys) =>
        keys.map(({ pk }) => {
          const { stamp } = ledger.get(pk.replace('record#', ''));
          return { pk, doc: JSON.stringify({ v: 1, stamp, outcome: 'delivered' }) };
        }),
    },
    dispatcher: {
      addressOf: () => ({ group: '0' }),
      async send(hints, { parent }) {
        for (const { key, row } of messages.has(parent) ? [] : hints) {
          site.inputs += 1;
          if (row.stamp >= (ledger.get(key)?.stamp ?? '')) ledger.set(key, row);
        }
        messages.add(parent);
        wrote();
      },
    },
  };
  const once = (work) =>
    work().then(
      () => true,
      (error) => (error instanceof Crash ? false : Promise.reject(error)),
    );
  return Object.assign(site, {
    turn: () => once(() => takeTurn(setting)),
    /** Gives a function that delivers the upload's event. */
    upload(name, rows) {
      const [key, bytes] = [`inbound/${name}`, Buffer.from(['Id,Name', ...rows].join('\n'))];
      objects.set(key, bytes);
      const object = { key, size: bytes.length, eTag: hash('md5', bytes) };
      const record = { eventTime: new Date().toISOString(), s3: { bucket, object } };
      return async () => {
        while (!(await once(() => arrive(setting, bucket, [claim], record))));
      };
    },
    target: () =>
      Object.fromEntries([...ledger].flatMap(([key, { values }]) => (values ? [[key, values.Name]] : []))),
    reports: () =>
      [...objects].filter(([key]) => /^reports.*json$/.test(key)).map(([, bytes]) => JSON.parse(bytes)),
  });
}

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

describe("a claim's files", () => {
  it('end at the newest snapshot, in any order, with repeated events and crashes after any write', async () => {
    const rows = fc.array(fc.tuple(fc.constantFrom(...'abcdefgh'), fc.constantFrom(...'XYZ')), {
      minLength: 1,
    });
    const file = fc.record({ day: fc.integer({ min: 10, max: 28 }), rows, turns: fc.nat(2) });
    const files = fc.uniqueArray(file, { minLength: 2, maxLength: 4, selector: ({ day }) => day });
    const crashes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 2, maxLength: 4 });
    const property = fc.asyncProperty(files, crashes, async (history, crashAfter) => {
      const site = siteOf(hotels, crashAfter);
      const events = [];
      for (const { day, rows, turns } of history) {
        events.push(site.upload(`2026-01-${day}.csv`, rows));
        await events.at(-1)();
        for (let turn = 0; turn < turns; turn++) await site.turn();
      }
      for (const deliver of events) await deliver();
      while (!(await site.turn()));

      const newest = history.reduce((a, b) => (a.day > b.day ? a : b));
      expect(site.target()).toEqual(Object.fromEntries(newest.rows));
      const reports = site.reports();
      expect(
        reports.map(({ status, outcomes }) => [status, total(outcomes), outcomes.waiting]).sort(),
      ).toEqual(history.map(({ rows }) => ['done', rows.length, 0]).sort());
      const queued = reports
        .filter(({ reason }) => !reason)
        .map((one) => one.rows - one.outcomes.unchanged + total(one.absent));
      expect(site.inputs).toBe(total(queued));
      expect([...site.objects.keys()].filter((key) => key.startsWith('files/open/'))).toEqual([]);
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 1),
      numRuns: Number(process.env.RUNS ?? 40),
    });
  });

  it('pass one that is held, which goes on when its review lets it', async () => {
    const reason = { code: 'WAVE', message: 'Too many leave.' };
    const holding = new Set(['2026-01-10.csv']);
    const review = async ({ path }) =>
      holding.has(path) ? { action: 'hold', reason } : { action: 'release', isComplete: false };
    const site = siteOf({ ...hotels, review });
    await site.upload('2026-01-10.csv', ['a,Old', 'b,Old'])();
    await site.upload('2026-01-11.csv', ['a,New'])();
    await site.turn();
    await site.turn();
    expect(site.reports()).toMatchObject([
      { status: 'held', reason, outcomes: { held: 2 } },
      { status: 'done' },
    ]);
    expect([site.target(), site.metrics]).toEqual([{ a: 'New' }, ['held']]);
    holding.clear();
    await site.turn();
    expect(withoutZeros(site.reports()[0].outcomes)).toEqual({ stale: 1, delivered: 1 });
    expect(site.target()).toEqual({ a: 'New', b: 'Old' });
  });

  it('pass one that has crashed its reader, if they are urgent', async () => {
    const check = (row) => {
      if (row.cells[0] === 'fatal') throw new Crash();
      return hotels.check(row);
    };
    const site = siteOf({ ...hotels, check, pace: 'urgent' });
    await site.upload('2026-01-10.csv', ['fatal,Old'])();
    await site.upload('2026-01-11.csv', ['a,New'])();
    await site.turn();
    await site.turn();
    expect(site.target()).toEqual({ a: 'New' });
  });

  it('are fed in only while the work queue has room', async () => {
    const many = Array.from({ length: 1001 }, (_, at) => ({
      line: at ? null : 2,
      hint: { sync: 'hotels', key: `k${at}`, row: { stamp: '9' } },
    }));
    const site = siteOf({ ...hotels, release: async () => ({ queued: many }) });
    site.backlog = 200;
    await site.upload('large.csv', ['a,A'])();
    await site.turn();
    expect([site.inputs, site.reports()[0].status]).toEqual([0, 'working']);
    site.backlog = 199;
    await site.turn();
    expect([site.inputs, site.reports()[0].status]).toEqual([1001, 'done']);
  });
});
