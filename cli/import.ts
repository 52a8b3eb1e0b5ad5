import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { ConfigError, parseConfig } from '../shared/config/load.ts';
import { readSavedSchemas } from '../shared/config/saved-schemas.ts';
import { parseModel } from '../shared/connectors/reltio/model.ts';
import { type Describe, describeSchema } from '../shared/connectors/salesforce/describe.ts';
import { RELTIO, SALESFORCE } from '../shared/import/draft.ts';
import {
  type Imported,
  type ImportOptions,
  type InputFile,
  importReltioConnector,
} from '../shared/import/import.ts';
import { ImportError } from '../shared/import/json-file.ts';
import { NOTE_KINDS, type Note } from '../shared/import/report.ts';
import { asTextError, finding, wrongUse } from './errors.ts';
import { docsPath } from './installation.ts';
import type { GlobalOptions } from './project.ts';
import { SCHEMA_LINE, scaffoldFor, writeFile } from './scaffold.ts';
import { commandLine, counted, print, printable, printJson, styled } from './terminal.ts';

interface Options extends GlobalOptions {
  readonly profile: string;
  readonly mapping: string;
  readonly out: string;
  readonly profileName?: string;
  readonly schemas?: string;
  readonly force?: boolean;
}

const MOST_MIB = 2;
const YAML_ENDING = /\.ya?ml$/i;
const HEADINGS = { 'left-out': 'Not carried over', changed: 'Works differently', check: 'To check' };

function readInput(name: string, mostMib = MOST_MIB): InputFile {
  try {
    if (statSync(name).size > mostMib * 2 ** 20)
      throw finding(`${name}: The file is larger than ${mostMib} MiB.`);
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(name)) };
  } catch (error) {
    throw asTextError(name, error);
  }
}

function readDescribes(schemas: string): Describe[] {
  return Object.entries(readSavedSchemas({ schemas }, SALESFORCE)).map(([name, saved]) => {
    const { data } = describeSchema.safeParse(saved);
    if (data) return data;
    const file = join(schemas, SALESFORCE, `${name}.json`);
    throw finding(`${file}: This is not an object's describe. Save it with \`validate --save-schemas\`.`);
  });
}

function readSaved(schemas: string, configFile: string): ImportOptions['saved'] {
  const { name, text } = readInput(join(schemas, RELTIO, 'configuration.json'), Infinity);
  const folder = relative(dirname(configFile), schemas).replaceAll(sep, '/') || '.';
  const describes = readDescribes(schemas);
  try {
    const configuration: unknown = JSON.parse(text);
    return { folder, configuration, model: parseModel(configuration), describes };
  } catch {
    throw finding(`${name}: This is not a tenant's configuration. Save it with \`validate --save-schemas\`.`);
  }
}

/** Notes that say the same share their words. */
function describeNotes(notes: readonly Note[]): string[] {
  return NOTE_KINDS.flatMap((kind) => {
    const ofKind = notes.filter((note) => note.kind === kind);
    const groups = Map.groupBy(ofKind, ({ message, action }) => message + action);
    const lines = [...groups.values()].flatMap((group) => [
      ...group.map(({ file, line, path }) => `  ${file}:${line}: ${path}`),
      `    ${group[0]?.message}`,
      `    To do: ${group[0]?.action}`,
    ]);
    return ofKind.length > 0 ? [`${HEADINGS[kind]} (${ofKind.length})`, ...lines, ''] : [];
  });
}

function convert(options: Options, configFile: string): Imported {
  try {
    const imported = importReltioConnector({
      profile: readInput(options.profile),
      mapping: readInput(options.mapping),
      profileName: options.profileName,
      saved: options.schemas === undefined ? undefined : readSaved(options.schemas, configFile),
    });
    // A config has limits of size that no single setting shows.
    if (imported.text) parseConfig(imported.text, configFile);
    return imported;
  } catch (error) {
    if (error instanceof ConfigError)
      throw finding('The result would not load.', ...error.message.split('\n'));
    if (!(error instanceof ImportError && error.place)) throw error;
    const { file, line, path } = error.place;
    throw finding(`${file}:${line}: ${path === '$' ? '' : `${path}: `}${error.message}`);
  }
}

export function importConnector(options: Options): void {
  if (options.config)
    throw wrongUse('import writes a new config, and takes no --config. Name it with --out.');
  const config = YAML_ENDING.test(options.out) ? options.out : join(options.out, 'goldline.yaml');
  const report = config.replace(YAML_ENDING, '.import-report.txt');
  const existing = options.force ? undefined : [config, report].find((file) => existsSync(file));
  if (existing) throw wrongUse(`${existing} exists. Choose another --out, or add --force to replace it.`);

  const { text, syncs, notes } = convert(options, resolve(config));
  const lines = describeNotes(notes);
  if (text === undefined) throw finding(...lines, 'No sync could be carried over, so nothing was written.');
  const scaffold = config === options.out ? undefined : scaffoldFor(options.out);
  for (const [name, content] of Object.entries(scaffold?.files ?? {}))
    writeFile(join(options.out, name), content);
  writeFile(report, lines.map(printable).join('\n'));
  writeFile(config, existsSync(join(dirname(config), 'app.mjs')) ? SCHEMA_LINE + text : text);

  if (options.json) {
    printJson({ config, report, syncs, notes });
    return;
  }
  print(
    ...lines,
    styled(
      'bold',
      `Wrote ${counted(syncs.length, 'sync')} in shadow mode to ${config}: ${syncs.join(', ')}.`,
    ),
    `The list above is also in ${report}.`,
    ...(scaffold?.needsInstall ? [`To deploy from ${options.out}, run npm install there first.`] : []),
    `Next: ${commandLine('validate', '--config', config)}, then ${docsPath('migrating.md')}.`,
  );
}
