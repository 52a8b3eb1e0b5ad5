import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { wrongUse } from './errors.ts';
import type { GlobalOptions } from './project.ts';
import { example, SCHEMA_LINE, scaffoldFor, writeFile } from './scaffold.ts';
import { print, printJson, styled, table } from './terminal.ts';

const DOCS = 'node_modules/goldline/docs';
const SAMPLE = 'samples/contacts.json';

export function init(folder: string, { config, json }: GlobalOptions): void {
  if (config)
    throw wrongUse('init writes a new goldline.yaml, and takes no --config. Name a folder instead.');
  const file = join(folder, 'goldline.yaml');
  if (existsSync(file)) throw wrongUse(`${file} exists, and init replaces nothing. Choose another folder.`);

  const scaffold = scaffoldFor(folder);
  const files = {
    ...scaffold?.files,
    ...(existsSync(join(folder, SAMPLE)) ? {} : { [SAMPLE]: example('contacts.json') }),
    'goldline.yaml': SCHEMA_LINE + example('project', 'goldline.yaml'),
  };
  for (const [name, text] of Object.entries(files)) writeFile(join(folder, name), text);

  const names = Object.keys(files).sort();
  if (json) {
    printJson({ folder, files: names });
    return;
  }
  const steps = [
    ...(scaffold?.needsInstall ? [['Install Goldline there', 'npm install']] : []),
    ['Check the config', 'npx goldline validate'],
    ['See what its mapping gives', `npx goldline preview contacts ${SAMPLE}`],
    ['Run it on this machine', 'npx goldline dev --endpoints dev.json'],
    scaffold ? ['Deploy it', `${DOCS}/deploy.md`] : ['Add it to your CDK app', `${DOCS}/cdk.md`],
  ];
  print(
    styled('bold', `Wrote ${names.join(', ')}.`),
    'The sync is in shadow mode: it writes to no system until you set it live.',
    '',
    ...table([folder === '.' ? 'Next' : `Next, in ${folder}`, ''], steps),
  );
}
