import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import { type BuildFailure, buildSync } from 'esbuild';
import { HOOK_NAMES, type HooksBySync } from '../engine/hooks.ts';
import { type Config, kindOf, type Sync } from '../engine/settings.ts';
import { choices } from './issues.ts';
import { type Finding, isSection } from './problems.ts';

/** `code` and `hooks` are absent when the config names no hooks, or there are findings. */
export interface LoadedHooks {
  /** One self-contained CommonJS module. */
  readonly code?: string;
  readonly hooks?: HooksBySync;
  readonly findings: readonly Finding[];
}

function bundle(file: string): string {
  const { outputFiles } = buildSync({
    absWorkingDir: dirname(file),
    entryPoints: [file],
    bundle: true,
    write: false,
    platform: 'node',
    target: 'node24',
    format: 'cjs',
    logLevel: 'silent',
  });
  return outputFiles.map(({ text }) => text).join('');
}

function describeBuildFailure({ errors }: BuildFailure): string[] {
  return errors.map(({ text, location }) => {
    const place = location ? `${location.file}:${location.line}: ` : '';
    return `does not build. ${place}${text}`;
  });
}

function defaultExportOf(code: string, file: string): unknown {
  const module: { exports: { default?: unknown } } = { exports: {} };
  compileFunction(code, ['module', 'exports', 'require'])(module, module.exports, createRequire(file));
  return module.exports.default;
}

function findHookFault({ connections }: Config, sync: Sync, name: string, hook: unknown): string | undefined {
  if (name === 'reads') {
    const areNames =
      Array.isArray(hook) && hook.every((one) => typeof one === 'string' && /^[^./]+$/.test(one));
    return areNames ? undefined : "must be a list of top-level attributes or fields, such as ['Phone'].";
  }
  if (!HOOK_NAMES.some((known) => known === name))
    return `is not a hook.${choices(name, [...HOOK_NAMES, 'reads'])}`;
  if (typeof hook !== 'function') return 'must be a function.';
  if (name === 'beforeCallback' && connections[sync.from.connection]?.type !== 'reltio')
    return 'would never run: only a sync from Reltio has a callback.';
  if (name === 'beforeCallback' && sync.start)
    return "would never run: a relation's callback has no attributes.";
  if (name === 'afterMapping' && kindOf(sync) === 'lookup')
    return 'has nothing to change: a lookup maps no fields.';
  return undefined;
}

function findFaults(exported: unknown, config: Config): string[] {
  const { syncs } = config;
  if (!isPlain(exported))
    return ['needs a default export: an object with the hooks of each sync, by its name.'];
  return Object.entries(exported).flatMap(([name, hooks]) => {
    const sync = Object.hasOwn(syncs, name) ? syncs[name] : undefined;
    if (!sync) return `has hooks for ${name}, but there is no such sync.${choices(name, Object.keys(syncs))}`;
    if (!isPlain(hooks)) return `has a fault: ${name} must be a plain object of hooks.`;
    return Object.entries(hooks).flatMap(([key, hook]) => {
      const fault = findHookFault(config, sync, key, hook);
      return fault ? `has a fault: ${name}.${key} ${fault}` : [];
    });
  });
}

/** The members of a promise or a class's instance would escape the checks. */
function isPlain(value: unknown): value is Record<string, unknown> {
  return isSection(value) && Object.getPrototypeOf(value) === Object.prototype;
}

/** Builds the config's hooks file, runs its top level, and checks what it exports. */
export function loadHooks(config: Config): LoadedHooks {
  if (config.hooks === undefined) return { findings: [] };
  const file = resolve(config.hooks);
  const refuse = (faults: readonly string[]): LoadedHooks => ({
    findings: faults.map((fault) => ({ path: ['hooks'], message: `${basename(file)} ${fault}` })),
  });
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    return refuse([`is not a file in ${dirname(file)}.`]);
  let code: string;
  try {
    code = bundle(file);
  } catch (error) {
    if (!(error instanceof Error && 'errors' in error)) throw error;
    return refuse(describeBuildFailure(error as BuildFailure));
  }
  let exported: unknown;
  try {
    exported = defaultExportOf(code, file);
  } catch (error) {
    return refuse([`threw as it was loaded. ${error}`]);
  }
  const faults = findFaults(exported, config);
  return faults.length > 0 ? refuse(faults) : { code, hooks: exported as HooksBySync, findings: [] };
}

/** For callers that have no file to point into. */
export function requireHooks(config: Config): Omit<LoadedHooks, 'findings'> {
  const { findings, ...loaded } = loadHooks(config);
  if (findings.length > 0) throw new Error(findings.map(({ message }) => `hooks: ${message}`).join('\n'));
  return loaded;
}
