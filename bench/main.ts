import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { wholeNumber } from '../cli/whole-number.ts';
import { bundleHandlers } from '../infra/bundle.ts';
import { backfill } from './backfill.ts';
import { backlog, backlogNew } from './backlog.ts';
import type { Bench, Settings } from './bench.ts';
import { consoleScreens } from './console.ts';
import { CONTENDERS, type Contender } from './contenders.ts';
import { cost } from './cost/cost.ts';
import { cpu } from './cpu.ts';
import { data360Export } from './data360-export.ts';
import { data360Bad, data360Load, data360Stream } from './data360-write.ts';
import { day } from './day.ts';
import { salesforceEdits } from './edits.ts';
import { families, merges } from './families.ts';
import { feed } from './feed.ts';
import { importBundles } from './import.ts';
import { mcExport } from './mc-export.ts';
import { marketingCloudRows } from './mc-rows.ts';
import { operate } from './operate.ts';
import type { Result } from './result.ts';
import { SHAPES } from './shapes/shapes.ts';
import { formatTable } from './table.ts';
import { trickle } from './trickle.ts';

const BENCHES: Readonly<Record<string, Bench>> = {
  backlog,
  'backlog-new': backlogNew,
  backfill,
  day,
  families,
  merges,
  edits: salesforceEdits,
  trickle,
  feed,
  'mc-rows': marketingCloudRows,
  operate,
  console: consoleScreens,
  cost,
  cpu,
  import: importBundles,
  'data360-export': data360Export,
  'data360-stream': data360Stream,
  'data360-load': data360Load,
  'data360-bad': data360Bad,
  'mc-export': mcExport,
  ...SHAPES,
};

interface Options extends Omit<Settings, 'bundles'> {
  readonly json?: true;
  readonly only?: readonly Contender[];
}

function aboveZero(text: string): number {
  const number = Number(text);
  if (Number.isFinite(number) && number > 0) return number;
  throw new InvalidArgumentError('It must be a number above 0.');
}

function contendersNamed(list: string): Contender[] {
  return list.split(',').map((wanted) => {
    const contender = CONTENDERS.find(({ name }) => name === wanted.trim());
    if (contender) return contender;
    throw new InvalidArgumentError(`The contenders are ${CONTENDERS.map(({ name }) => name).join(', ')}.`);
  });
}

async function runBench(name: string, bench: Bench, options: Options, bundles: string): Promise<void> {
  const results: Result[] = [];
  for (const contender of options.only ?? CONTENDERS) {
    if (process.stderr.isTTY) console.error(`Running ${name}: ${contender.name}`);
    const own = await bench(contender, { ...options, bundles }).catch((cause: unknown) => {
      throw new Error(`${contender.name} failed ${name}.`, { cause });
    });
    results.push(...own);
    if (!options.json) continue;
    for (const result of own) console.log(JSON.stringify({ ...result, leanEvents: options.leanEvents }));
  }
  if (options.json) return;
  for (const [title, rows] of Map.groupBy(results, (result) => result.bench)) {
    console.log(rows[0]?.page ?? formatTable(title, rows));
  }
}

async function run(wanted: string | undefined, options: Options): Promise<void> {
  const bundles = mkdtempSync(join(tmpdir(), 'goldline-bench-'));
  try {
    bundleHandlers(bundles);
    if (options.profile) mkdirSync(options.profile, { recursive: true });
    for (const [name, bench] of Object.entries(BENCHES)) {
      if (name.startsWith(wanted ?? '')) await runBench(name, bench, options, bundles);
    }
  } finally {
    rmSync(bundles, { recursive: true });
  }
}

await new Command('bench')
  .description('Runs Goldline and its baselines against the same simulators, and checks what they leave.')
  .addArgument(
    new Argument('[name]', 'all by default; backlog includes backlog-new').choices([
      ...Object.keys(BENCHES),
      'shapes',
    ]),
  )
  .option('--seed <n>', 'seeds the data', wholeNumber(0, 999_999_999), 1)
  .option('--scale <factor>', 'multiplies the sizes', aboveZero, 1)
  .option('--only <contenders>', 'a list with commas, such as goldline,jsforce', contendersNamed)
  .option('--lean-events', "cuts attributes and crosswalks from the events' snapshots", false)
  .option('--profile <folder>', 'writes CPU profiles, which slows the handlers', (folder) => resolve(folder))
  .option('--json', 'prints one line for each result')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action(run)
  .parseAsync();
