import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const fixture = (name) => readFileSync(join(import.meta.dirname, 'fixtures', name));
export const example = (name) =>
  readFileSync(join(import.meta.dirname, '../../examples/files', name), 'utf8');

export const PGP_SECRET = JSON.stringify({
  privateKey: fixture('test-only-key.asc').toString(),
  passphrase: 'test-only',
});
