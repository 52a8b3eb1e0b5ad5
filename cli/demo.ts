import { constants } from 'node:os';
import { join } from 'node:path';
import { readStatus } from '../shared/engine/status.ts';
import { Stage, type Step } from './demo/stage.ts';
import { tellStory } from './demo/story.ts';
import { verify } from './demo/verify.ts';
import { EXIT, wrongUse } from './errors.ts';
import { docsPath, EXAMPLES_FOLDER } from './installation.ts';
import { type LocalRun, withLocalPipeline } from './local-pipeline.ts';
import { type GlobalOptions, readConfig } from './project.ts';
import { outcomeTable } from './status.ts';
import { commandLine, counted, type Line, listCounts, print, printJson, styled, table } from './terminal.ts';

const CONFIG = join(EXAMPLES_FOLDER, 'demo', 'goldline.yaml');

export async function demo({ config, json }: GlobalOptions): Promise<void> {
  if (config !== undefined) {
    const advice = `To run yours: ${commandLine('dev', '--config', config)}`;
    throw wrongUse('The demo runs only on its own config and sample data.', advice);
  }
  const say = json ? () => {} : print;
  say(
    styled('bold', 'Goldline: from Reltio to Salesforce'),
    'The real stack and handlers run on this machine, against emulated AWS and simulated vendors.',
  );
  const options = { skipWaits: true, schedules: false, maxWorkers: 1 };
  const result = await withLocalPipeline(readConfig(CONFIG), options, (run) =>
    Promise.race([play(run, say), run.stopped]),
  );
  // The interrupted scene would go on waiting for a pipeline that is gone.
  if (!result) process.exit(128 + constants.signals.SIGINT);
  const { verified, records, differences, status, salesforceCalls } = result;
  if (!verified) process.exitCode = EXIT.finding;
  if (json) return printJson(result);

  print('', ...outcomeTable(status), '', `Salesforce API calls used: ${salesforceCalls}.`);
  if (!verified) return print(styled('red', 'Salesforce is not as expected:'), ...differences);
  const verdict = `Verified: Salesforce holds exactly the ${counted(records, 'record')} in`;
  print(styled('green', `${verdict} examples/demo/salesforce.json.`), '', ...nextSteps());
}

async function play({ pipeline, stack }: LocalRun, say: (...lines: Line[]) => void) {
  const steps: Step[] = [];
  await tellStory(new Stage(pipeline, stack, (step) => say('', ...describe(step, steps.push(step)))));
  const status = await readStatus(stack, pipeline.config, 10);
  const { records, differences } = verify(pipeline.salesforce());
  const salesforceCalls = pipeline.salesforce().calls;
  return { verified: differences.length === 0, records, differences, salesforceCalls, steps, status };
}

function describe({ title, facts, outcomes, salesforceCalls }: Step, number: number): Line[] {
  const cost = styled('dim', `  (${counted(salesforceCalls, 'Salesforce call')})`);
  return [
    styled('bold', `${String(number).padStart(2)}. ${title}`),
    ...facts.map((fact) => `    ${fact}`),
    ['    ', styled('cyan', `=> ${listCounts(outcomes)}`), cost],
  ];
}

function nextSteps(): Line[] {
  return table(
    ['Try next', ''],
    [
      ['Start a project of your own', commandLine('init', 'my-sync')],
      ['See what each command does', docsPath('commands.md')],
      ['Deploy it', docsPath('deploy.md')],
    ],
  );
}
