import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { type Data360Simulator, startData360 } from '../local/simulators/data360/simulator.ts';
import { NO_DELAYS } from '../local/simulators/data360/switches.ts';
import { type Bench, scaled } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { NO_CALLS } from './result.ts';

const ROWS = 1_000_000;
const OBJECT = 'Order__dlm';
const FIELDS = {
  Id__c: 'STRING',
  Email__c: 'STRING',
  Product__c: 'STRING',
  Quantity__c: 'INTEGER',
  Serial__c: 'LONG',
  Amount__c: 'DECIMAL',
  IsGift__c: 'BOOLEAN',
  Due__c: 'DATE',
  Placed__c: 'DATE_TIME',
};

const usageSchema = z.object({ userCPUTime: z.number(), systemCPUTime: z.number(), maxRSS: z.number() });

/** The serial and the amount have more digits than a double. */
function orderAt(index: number) {
  return {
    Id__c: String(index).padStart(9, '0'),
    Email__c: `person${index}@example.com`,
    Product__c: `Product number ${index % 977}`,
    Quantity__c: index % 9,
    Serial__c: String(2n ** 62n + BigInt(index)),
    Amount__c: `${index}.123456789012345678`,
    IsGift__c: index % 5 === 0,
    Due__c: '2025-03-04',
    Placed__c: new Date(1_700_000_000_000 + index * 1000).toISOString(),
  };
}

async function check(file: string, count: number): Promise<void> {
  let index = -1;
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const expected = index < 0 ? Object.keys(FIELDS) : Object.values(orderAt(index));
    if (line !== expected.join()) throw new Error(`Line ${index + 2} of the export is wrong.`);
    index += 1;
  }
  if (index !== count) throw new Error(`The export has ${index} of ${count} rows.`);
}

/** Runs the real command in a process of its own, so that the simulator's memory is not counted. */
async function runExport(lake: Data360Simulator, folder: string, file: string) {
  const connections = {
    lake: { type: 'data360', secret: 'lake', ...lake.settings },
    db: { type: 'postgres', secret: 'db', url: 'postgres://db.example.com/unused' },
  };
  const from = { connection: 'lake', object: OBJECT };
  const syncs = {
    orders: { from, to: { connection: 'db', table: 'orders', key: 'id' }, fields: { id: 'Id__c' } },
  };
  writeFileSync(join(folder, 'goldline.yaml'), JSON.stringify({ name: 'bench', connections, syncs }));
  const reporter = pathToFileURL(join(import.meta.dirname, 'report-usage.js')).href;
  const main = join(import.meta.dirname, '..', 'cli', 'main.ts');
  const child = spawn(
    process.execPath,
    ['--import', reporter, main, 'export', 'lake', OBJECT, '--out', file],
    {
      cwd: folder,
      env: { GOLDLINE_SECRET_LAKE: JSON.stringify(lake.secret), AWS_EC2_METADATA_DISABLED: 'true' },
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const [usage, [code]] = await Promise.all([json(child.stdout), once(child, 'exit')]);
  if (code !== 0) throw new Error(`The export ended with ${code}.`);
  return usageSchema.parse(usage);
}

export const data360Export: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  const records = scaled(ROWS, settings);
  const fields = Object.entries(FIELDS).map(([name, type]) => ({ name, type }));
  const lake = await startData360({
    delays: NO_DELAYS,
    objects: [{ name: OBJECT, fields, primaryKeys: ['Id__c'] }],
  });
  const folder = mkdtempSync(join(tmpdir(), 'goldline-export-'));
  try {
    for (let index = 0; index < records; index++) lake.put(OBJECT, [orderAt(index)]);
    const file = join(folder, 'orders.csv');
    const startedAt = performance.now();
    const { userCPUTime, systemCPUTime, maxRSS } = await runExport(lake, folder, file);
    const wallMs = Math.round(performance.now() - startedAt);
    await check(file, records);
    const usage = {
      cpuMs: Math.round((userCPUTime + systemCPUTime) / 1000),
      peakMb: Math.round(maxRSS / 1024),
    };
    const calls = { ...NO_CALLS, data360: lake.calls };
    return [{ bench: 'data360-export', contender: contender.name, records, wallMs, ...usage, calls }];
  } finally {
    await lake.server.close();
    rmSync(folder, { recursive: true });
  }
};
