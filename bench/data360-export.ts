import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Data360Simulator, startData360 } from '../local/simulators/data360/simulator.ts';
import { NO_DELAYS } from '../local/simulators/data360/switches.ts';
import { type Bench, scaled } from './bench.ts';
import { CLI, measureCommand } from './command.ts';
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

function runExport(lake: Data360Simulator, folder: string, file: string) {
  const connections = {
    lake: { type: 'data360', secret: 'lake', ...lake.settings },
    db: { type: 'postgres', secret: 'db', url: 'postgres://db.example.com/unused' },
  };
  const from = { connection: 'lake', object: OBJECT };
  const syncs = {
    orders: { from, to: { connection: 'db', table: 'orders', key: 'id' }, fields: { id: 'Id__c' } },
  };
  writeFileSync(join(folder, 'goldline.yaml'), JSON.stringify({ name: 'bench', connections, syncs }));
  const env = { GOLDLINE_SECRET_LAKE: JSON.stringify(lake.secret) };
  return measureCommand([CLI, 'export', 'lake', OBJECT, '--out', file], folder, env);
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
    const usage = await runExport(lake, folder, file);
    await check(file, records);
    const calls = { ...NO_CALLS, data360: lake.calls };
    return [{ bench: 'data360-export', contender: contender.name, records, ...usage, calls }];
  } finally {
    await lake.server.close();
    rmSync(folder, { recursive: true });
  }
};
