import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';

const code = join(import.meta.dirname, '..');

/** Holds package.json, the docs and the JSON Schema, in a checkout and in an installed package alike. */
const PACKAGE_FOLDER = basename(code) === 'dist' ? dirname(code) : code;
export const EXAMPLES_FOLDER = join(code, 'examples');

const dependencies = z.record(z.string(), z.string()).optional();
const manifestSchema = z.looseObject({ dependencies, devDependencies: dependencies });

export function readManifest(folder: string): z.output<typeof manifestSchema> | undefined {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return undefined;
  return manifestSchema.parse(JSON.parse(new TextDecoder().decode(readFileSync(file))));
}

export function goldlineIn(folder: string): string | undefined {
  const manifest = readManifest(folder);
  return manifest?.dependencies?.goldline ?? manifest?.devDependencies?.goldline;
}

/**
 * How a project in `folder` asks npm for this very Goldline: as whoever installed it did, or else by its
 * folder. A bare version number could fetch a stranger's package of the same name.
 */
export function dependencyFrom(folder: string): string {
  const installer = join(PACKAGE_FOLDER, '..', '..');
  const asked = basename(dirname(PACKAGE_FOLDER)) === 'node_modules' ? goldlineIn(installer) : undefined;
  if (asked && !asked.startsWith('file:')) return asked;
  const place = asked ? resolve(installer, asked.slice('file:'.length)) : PACKAGE_FOLDER;
  return `file:${relative(folder, place).replaceAll(sep, '/')}`;
}

/** The path of one of the package's pages, from the working directory. */
export function docsPath(page: string): string {
  return relative('.', join(PACKAGE_FOLDER, 'docs', page));
}
