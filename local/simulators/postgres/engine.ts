import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import manifest from '../../../package.json' with { type: 'json' };

const VERSION = manifest.dependencies['@electric-sql/pglite'];
const EMPTY_DATABASE = join(import.meta.dirname, '..', '..', '..', '.goldline', `postgres-${VERSION}.tar`);

/** PostgreSQL itself, in memory. `initdb` takes most of a start, so its result is kept for the next. */
export async function startEngine(): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  const kept = await readFile(EMPTY_DATABASE).catch(() => undefined);
  if (kept) return PGlite.create({ loadDataDir: new Blob([kept]) });
  const engine = await PGlite.create();
  // An install that cannot be written to only starts more slowly.
  await keep(await engine.dumpDataDir('none')).catch(() => undefined);
  return engine;
}

/** Another process never sees half of the file. */
async function keep(archive: Blob): Promise<void> {
  const partial = `${EMPTY_DATABASE}.${crypto.randomUUID()}`;
  await mkdir(dirname(partial), { recursive: true });
  await writeFile(partial, await archive.bytes());
  await rename(partial, EMPTY_DATABASE);
}
