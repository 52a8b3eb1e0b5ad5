// A process that plays the seeds that it is sent, one at a time.
import { takeOverProcess } from './machine/machine.ts';
import { runUntil } from './machine/time.ts';
import { plant } from './planted.ts';

export interface Order {
  readonly seed: number;
  readonly trace: boolean;
}

const [bug] = process.argv.slice(2);
if (bug) plant(bug);
takeOverProcess();

const { TIMEOUT_SECONDS } = await import('../shared/engine/stack/resources.ts');
const { loadFunctions } = await import('./machine/hosts.ts');
const { runSeed } = await import('./run.ts');
await loadFunctions(Object.keys(TIMEOUT_SECONDS));
// A module that is loaded within a run would hold up one function in that run, and not in its replay.
for (const name of [
  'soap',
  'pg',
  'csv-parse',
  'csv-stringify/sync',
  'fauxqs',
  '@electric-sql/pglite',
  '@electric-sql/pglite-socket',
  '@aws-sdk/lib-storage',
])
  await import(name);
// The same goes for the database that a checkout makes at its first start.
const { emptyDatabase } = await import('../local/simulators/postgres/engine.ts');
await runUntil(emptyDatabase());

process.on('message', async ({ seed, trace }: Order) => {
  process.send?.(await runSeed(seed, trace ? (line) => console.error(line) : undefined));
});
process.on('disconnect', () => process.exit());
process.send?.('ready');
