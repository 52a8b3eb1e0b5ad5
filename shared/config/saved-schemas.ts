import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Config } from '../engine/settings.ts';

const EXTENSION = '.json';

function readJson(file: string): unknown {
  // TextDecoder drops the byte order mark that some editors add.
  const text = new TextDecoder().decode(readFileSync(file));
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`The saved schema ${file} is not valid JSON. Mend it, or delete it and save it again.`, {
      cause,
    });
  }
}

/** The files `<schemas>/<connection>/<name>.json`, by name. Empty when none were saved. */
export function readSavedSchemas(
  config: Pick<Config, 'schemas'>,
  connectionName: string,
): Record<string, unknown> {
  const folder = join(config.schemas, connectionName);
  if (!existsSync(folder)) return {};
  const files = readdirSync(folder).filter((file) => file.endsWith(EXTENSION) && !file.startsWith('.'));
  return Object.fromEntries(
    files.sort().map((file) => [basename(file, EXTENSION), readJson(join(folder, file))]),
  );
}

/** Writes one file a schema, and leaves the folder's other files alone. */
export function saveSchemas(
  config: Config,
  connectionName: string,
  schemas: Readonly<Record<string, unknown>>,
): void {
  const folder = join(config.schemas, connectionName);
  for (const [name, schema] of Object.entries(schemas)) {
    if (!/^\w[\w.-]*$/.test(name))
      throw new Error(`A schema cannot be saved as ${JSON.stringify(name)}: not a file name.`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, name + EXTENSION), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
