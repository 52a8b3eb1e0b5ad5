import { availableParallelism } from 'node:os';
import { Option, program } from 'commander';
import { wholeNumber } from '../cli/whole-number.ts';
import { sum } from '../shared/engine/sum.ts';
import { runCampaign } from './campaign.ts';
import { BUGS } from './planted.ts';
import type { RunResult } from './run.ts';
import type { Breach } from './scenes/oracle.ts';

interface Options {
  readonly seed: number;
  readonly runs: number;
  readonly step: number;
  readonly processes: number;
  readonly bail?: boolean;
  readonly json?: boolean;
  readonly trace?: boolean;
  readonly plant?: string;
}

const FINDINGS_SHOWN = 5;
const MOST = 999_999_999;

const options = program
  .name('npm run chaos --')
  .description('Plays random histories through the real handlers under faults, and checks the promises.')
  .option('--seed <n>', 'the first seed', wholeNumber(0, MOST), 1)
  .option('--runs <n>', 'how many seeds', wholeNumber(1, MOST), 1)
  .option('--step <n>', 'from one seed to the next; 10 stays in one world', wholeNumber(1, MOST), 1)
  .option('--processes <n>', 'how many seeds to play at once', wholeNumber(1, MOST), availableParallelism())
  .option('--bail', 'stop at the first seed that fails')
  .option('--json', 'print a line for each run, and the totals last')
  .option('--trace', 'print every step, fault, request and log line to standard error')
  .addOption(new Option('--plant <bug>', 'run with a known mistake in the source').choices(Object.keys(BUGS)))
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<Options>();

const faultsOf = ({ faults }: RunResult) => sum(Object.values(faults));

function describe(result: RunResult): string {
  const { seed, world, findings, digest } = result;
  const head = `seed ${seed} (${world}, ${faultsOf(result)} faults, trace ${digest})`;
  const lines = findings.slice(0, FINDINGS_SHOWN).map(({ breach, text }) => `\n  ${breach}: ${text}`);
  if (findings.length === 0) return `${head}: clean`;
  const plant = options.plant ? ` --plant ${options.plant}` : '';
  return `${head}: FAILED${lines.join('')}\n  replay: npm run chaos -- --seed ${seed}${plant} --trace`;
}

const results: RunResult[] = [];
const seeds = Array.from({ length: options.runs }, (_, place) => options.seed + place * options.step);
const isEnough = ({ findings }: RunResult) => options.bail === true && findings.length > 0;
await runCampaign(seeds, { ...options, isEnough }, (result) => {
  results.push(result);
  console.log(options.json ? JSON.stringify(result) : describe(result));
});

const findings = results.flatMap((result) => result.findings);
const count = (wanted: Breach) => findings.filter(({ breach }) => breach === wanted).length;
const totals = {
  runs: results.length,
  faults: sum(results.map(faultsOf)),
  lost: count('lost'),
  duplicated: count('duplicated'),
  stale: count('stale'),
  resubscribed: count('resubscribed'),
  ...(count('leaked') > 0 && { leaked: count('leaked') }),
};
const inWords = Object.entries(totals).map(([name, total]) => `${total} ${name}`);
console.log(options.json ? JSON.stringify(totals) : inWords.join(', '));
process.exitCode = findings.length > 0 ? 1 : 0;
