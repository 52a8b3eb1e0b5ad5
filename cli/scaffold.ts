import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import own from '../package.json' with { type: 'json' };
import { asFileError, wrongUse } from './errors.ts';
import { dependencyFrom, EXAMPLES_FOLDER, goldlineIn, readManifest } from './installation.ts';

/** A config's first line, by which editors find the JSON Schema. */
export const SCHEMA_LINE = '# yaml-language-server: $schema=node_modules/goldline/goldline.schema.json\n';

export interface Scaffold {
  /** By name in the project's folder. */
  readonly files: Readonly<Record<string, string>>;
  /** Goldline is not yet among the folder's packages. */
  readonly needsInstall: boolean;
}

export function example(...path: string[]): string {
  return readFileSync(join(EXAMPLES_FOLDER, ...path), 'utf8');
}

export function writeFile(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw asFileError(file, error);
  }
}

/** What `folder` lacks for `cdk deploy`. Undefined if it has a CDK app already, which is left alone. */
export function scaffoldFor(folder: string): Scaffold | undefined {
  const has = (name: string) => existsSync(join(folder, name));
  if (has('cdk.json')) return undefined;
  if (has('app.mjs')) throw wrongUse(`${join(folder, 'app.mjs')} exists. Move it, or choose another folder.`);
  const manifest = manifestFor(folder);
  const files = {
    'app.mjs': example('project', 'app.mjs'),
    'cdk.json': example('project', 'cdk.json'),
    ...(has('.gitignore') ? {} : { '.gitignore': 'node_modules/\ncdk.out/\n.goldline/\ndev.json\n' }),
    ...(manifest && { 'package.json': manifest }),
  };
  return { files, needsInstall: !has(join('node_modules', 'goldline')) };
}

/** Undefined if the one that is there will do. */
function manifestFor(folder: string): string | undefined {
  try {
    if (goldlineIn(folder)) return undefined;
    const manifest = readManifest(folder) ?? { private: true, type: 'module' };
    // npm installs no peers for a package that it links by folder.
    const cdk = own.peerDependencies['aws-cdk'];
    const dependencies = { 'aws-cdk': cdk, ...manifest.dependencies, goldline: dependencyFrom(folder) };
    return `${JSON.stringify({ ...manifest, dependencies }, null, 2)}\n`;
  } catch {
    throw wrongUse(`${join(folder, 'package.json')} cannot be read as a package.json. Mend it, or move it.`);
  }
}
