import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import manifest from '../../../package.json' with { type: 'json' };

const VERSION = manifest.dependencies['@electric-sql/pglite'];
const EMPTY_DATABASE = join(import.meta.dirname, '..', '..', '..', '.goldline', `postgres-${VERSION}.tar`);

/** PostgreSQL itself, in memory. */
export async function startEngine(): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  return PGlite.create({ loadDataDir: await emptyDatabase() });
}

/** `initdb` takes most of a start, so its result is kept for the next. */
export async function emptyDatabase(): Promise<Blob> {
  const kept = await readFile(EMPTY_DATABASE).catch(() => undefined);
  if (kept) return new Blob([kept]);
  const { PGlite } = await import('@electric-sql/pglite');
  const engine = await PGlite.create();
  const archive = await engine.dumpDataDir('none');
  await engine.close();
  // An install that cannot be written to only starts more slowly.
  await keep(archive).catch(() => undefined);
  return archive;
}

/** Another process never sees half of the file. */
async function keep(archive: Blob): Promise<void> {
  const partial = `${EMPTY_DATABASE}.${crypto.randomUUID()}`;
  await mkdir(dirname(partial), { recursive: true });
  await writeFile(partial, await archive.bytes());
  await rename(partial, EMPTY_DATABASE);
}
