import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Config } from '../engine/settings.ts';
import { checkConfig } from './check.ts';
import { ConfigError, isSection, wholeFileError } from './problems.ts';
import { MAX_BYTES, readYaml, TOO_LARGE } from './yaml-file.ts';

export { ConfigError, type ConfigProblem } from './problems.ts';

/** Throws a `ConfigError` that lists every problem. Paths stay as they were written. */
export function parseConfig(text: string, fileName = 'goldline.yaml'): Config {
  const yaml = readYaml(text, fileName);
  if (!isSection(yaml.data)) {
    const fault = yaml.data === null ? 'is empty' : 'is not a config';
    throw wholeFileError(fileName, `The file ${fault}. It needs the keys name, connections and syncs.`);
  }
  const { config, findings } = checkConfig(yaml.data);
  // What YAML misread is not worth checking further.
  const misread = new Set(yaml.problems.map(({ key }) => key));
  const problems = [...yaml.problems, ...findings.map(yaml.locate).filter(({ key }) => !misread.has(key))];
  if (!config || problems.length > 0) throw new ConfigError(fileName, problems);
  return config;
}

function readText(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw wholeFileError(file, 'There is no such file.');
  if (stats.isDirectory()) throw wholeFileError(file, 'This is a folder, not a config file.');
  if (stats.size > MAX_BYTES) throw wholeFileError(file, TOO_LARGE);
  const bytes = readFileSync(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw wholeFileError(file, 'The file is not UTF-8 text. Save it as UTF-8.', cause);
  }
}

export function loadConfig(file: string): Config {
  const config = parseConfig(readText(file), file);
  const beside = (path: string) => resolve(dirname(file), path);
  return { ...config, schemas: beside(config.schemas), ...(config.hooks && { hooks: beside(config.hooks) }) };
}
