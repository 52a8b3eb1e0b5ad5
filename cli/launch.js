// Runs a TypeScript file or an installed tool of this checkout, after getting whatever a bare clone
// lacks. It is plain JavaScript with no dependencies, so that it starts on Node 20.
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isNodeCurrent, NEEDED_NODE } from './node-version.js';

const root = join(dirname(fileURLToPath(import.meta.url)), '..');

/**
 * Runs a set-up step. Its output goes to stderr, which keeps stdout for the command's own result.
 * @param {string} notice
 * @param {string} command
 * @param {string[]} args
 */
function fetchWith(notice, command, args) {
  console.error(`goldline: ${notice}`);
  const shell = process.platform === 'win32';
  return spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell }).status === 0;
}

/** @returns {string} the path of a Node that runs TypeScript and every dependency */
function currentNode() {
  if (isNodeCurrent) return process.execPath;

  const conda = join(root, '.goldline', 'node-conda');
  const npm = join(root, '.goldline', 'node-npm');
  const candidates = [join(conda, 'bin', 'node'), join(npm, 'node_modules', 'node', 'bin', 'node')];
  const fetched = () => candidates.find((path) => existsSync(path));
  const why = `Node ${process.versions.node} is too old; fetching Node 24 into .goldline/`;
  if (!fetched() && spawnSync('micromamba', ['--version']).status === 0) {
    const args = ['create', '-qy', '-p', conda, '--override-channels', '-c', 'conda-forge', 'nodejs=24'];
    fetchWith(`${why} from conda-forge`, 'micromamba', args);
  }
  if (!fetched()) {
    const args = ['install', '--prefix', npm, '--no-save', 'node@24'];
    fetchWith(`${why} as the npm package "node", a third party's copy`, 'npm', args);
  }
  return fetched() ?? fail(`could not get Node 24. Install ${NEEDED_NODE}, and run this again.`);
}

function installDependencies() {
  const stamp = join(root, 'node_modules', '.goldline-installed');
  const lock = readFileSync(join(root, 'package-lock.json'));
  const wanted = createHash('sha256').update(lock).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  // A checkout runs from its sources, so it needs no build.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (!fetchWith('installing the packages in package-lock.json', 'npm', args)) fail('`npm ci` failed.');
  writeFileSync(stamp, wanted);
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`goldline: ${message}`);
  process.exit(1);
}

const node = currentNode();
process.env.PATH = [dirname(node), join(root, 'node_modules', '.bin'), process.env.PATH].join(delimiter);
// Set before the program starts, it also spares Node the loading of its type stripper.
process.env.NODE_COMPILE_CACHE ??= join(root, '.goldline', 'compile-cache');
installDependencies();

const [program = '', ...args] = process.argv.slice(2);
// npm moves to the package's root, but paths that the user typed start from where they stood.
const child = program.endsWith('.ts')
  ? spawn(node, [join(root, program), ...args], { stdio: 'inherit', cwd: process.env.INIT_CWD })
  : spawn(program, args, { stdio: 'inherit', shell: process.platform === 'win32' });
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM'])) {
  process.on(signal, () => child.kill(signal));
}
// npm passes a signal on only to the shell between us, so losing that parent is the signal.
const parent = process.ppid;
setInterval(() => process.ppid === parent || child.kill('SIGTERM'), 500).unref();
child.on('error', (error) => fail(error.message));
child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal ?? 'SIGTERM']));
