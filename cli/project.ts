import { closeSync, openSync, statSync } from 'node:fs';
import { ConfigError, loadConfig } from '../shared/config/load.ts';
import { readSavedSchemas } from '../shared/config/saved-schemas.ts';
import type { Schemas } from '../shared/engine/connector.ts';
import type { Config } from '../shared/engine/settings.ts';
import { didYouMean } from '../shared/mapping/suggest.ts';
import { asFileError, finding, messageOf, wrongUse } from './errors.ts';

export interface GlobalOptions {
  readonly config?: string;
  readonly json?: boolean;
}

/** A config that cannot be opened is wrong use, while one that is invalid is a finding. */
export function findConfigFile(file = 'goldline.yaml'): string {
  try {
    if (statSync(file).isDirectory()) throw wrongUse(`${file}: This is a folder, not a config file.`);
    closeSync(openSync(file, 'r'));
    return file;
  } catch (error) {
    throw asFileError(`Cannot read the config ${file}`, error);
  }
}

export function readConfig(file: string | undefined): Config {
  try {
    return loadConfig(findConfigFile(file));
  } catch (error) {
    throw error instanceof ConfigError ? finding(...error.message.split('\n')) : error;
  }
}

export function savedSchemasOf(config: Config, connection: string): Schemas {
  try {
    return readSavedSchemas(config, connection);
  } catch (error) {
    throw finding(messageOf(error));
  }
}

export function syncNamed<Named>(syncs: ReadonlyMap<string, Named>, name: string): Named {
  const sync = syncs.get(name);
  if (sync) return sync;
  const names = [...syncs.keys()];
  throw wrongUse(`There is no sync ${name}.${didYouMean(name, names)} The config has: ${names.join(', ')}.`);
}
