import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

export const root = join(import.meta.dirname, '..', '..');
export const sampleConfig = readFileSync(join(root, 'goldline.yaml'), 'utf8');

const scratch = mkdtempSync(join(tmpdir(), 'goldline-cli-'));
afterAll(() => rmSync(scratch, { recursive: true }));

/** A new folder with the sample config and these files. */
export function project(files = {}) {
  const folder = mkdtempSync(join(scratch, 'project-'));
  for (const [name, content] of Object.entries({ 'goldline.yaml': sampleConfig, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Starts the real command, with none of this machine's AWS settings. */
export function start(args, { cwd = root, env = {}, input = '' } = {}) {
  const child = spawn(process.execPath, [join(root, 'cli', 'main.ts'), ...args], {
    cwd,
    env: {
      PATH: process.env.PATH,
      NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
      HOME: scratch,
      AWS_EC2_METADATA_DISABLED: 'true',
      ...env,
    },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.end(input);
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export function goldline(args, options = {}) {
  return start(args, options).ended;
}

export function jsonLines(text) {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export function contact(id, values) {
  const attributes = Object.entries(values).map(([name, value]) => [name, [{ value }]]);
  return {
    uri: id && `entities/${id}`,
    type: 'configuration/entityTypes/Contact',
    attributes: Object.fromEntries(attributes),
  };
}
