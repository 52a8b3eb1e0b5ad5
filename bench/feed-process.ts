import { createReadStream, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { parse } from 'csv-parse';
import { limitHeapGrowth } from '../shared/engine/heap.ts';
import { rowsOfFeed } from '../shared/feeds/row.ts';
import { SUBSCRIBER_LIST } from '../shared/feeds/settings.ts';
import type { Bucket } from '../shared/files/bucket.ts';
import { stage } from '../shared/files/stage.ts';
import { Staging } from '../shared/files/staging.ts';

// Reads one file in a process of its own, and leaves the time that this took, start-up apart, in timing.json.

const [reader, file = ''] = process.argv.slice(2);

async function readAndStage(): Promise<number> {
  limitHeapGrowth();
  const disk = { write: (key: string, bytes: Buffer) => writeFile(key, bytes) } as Bucket;
  const setting = { staging: new Staging(disk, 'key'), prefix: 'staged-', secret: async () => '' };
  const { rows, rejected } = await stage(
    createReadStream(file),
    rowsOfFeed({ kind: SUBSCRIBER_LIST }),
    setting,
  );
  return rows - rejected;
}

async function parseAlone(columns: boolean): Promise<number> {
  let rows = 0;
  const parser = createReadStream(file).pipe(parse({ columns, from: columns ? 1 : 2 }));
  await finished(parser.on('data', () => rows++));
  return rows;
}

const [startedAt, before] = [performance.now(), process.cpuUsage()];
const records = reader === 'goldline' ? await readAndStage() : await parseAlone(reader === 'csv-parse');
const { user, system } = process.cpuUsage(before);
const [wallMs, cpuMs] = [performance.now() - startedAt, (user + system) / 1000].map(Math.round);
writeFileSync('timing.json', JSON.stringify({ records, wallMs, cpuMs }));
