// The runtime of one function instance. It is JavaScript so that stripping types adds nothing to the
// instance's measured time and memory.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const RealDate = Date;
let offsetMs = 0;
let importMs = 0;
/** What earlier instances in this process have used. */
let earlierCpuMs = 0;
/** @type {import('./host-process.ts').HostSetup} */
let setup;
/** @type {((event: unknown, context: object) => unknown) | undefined} */
let handler;

const now = () => RealDate.now() + offsetMs;
globalThis.Date = new Proxy(RealDate, {
  construct: (target, values, subclass) =>
    Reflect.construct(target, values.length ? values : [now()], subclass),
  get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
});

function peakRssMb() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS / 1024;
  // On Linux, maxRSS starts from the parent's.
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) / 1024;
}

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** @param {import('./host-process.ts').HostSetup} given */
function becomeInstance(given) {
  if (setup) earlierCpuMs = cpuMs();
  setup = given;
  handler = undefined;
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, setup.environment);
  process.chdir(setup.codeFolder);
}

/** @param {import('./instance.ts').HostRequest} request */
async function invoke({ event, deadline }) {
  const { codeFolder, fileName, exportName, functionArn } = setup;
  const file = join(codeFolder, fileName);
  if (!handler) {
    const startedAt = performance.now();
    handler = (await import(pathToFileURL(file).href))[exportName];
    importMs = performance.now() - startedAt;
  }
  if (!handler) throw new Error(`${file} does not export ${exportName}`);
  return handler(event, {
    awsRequestId: randomUUID(),
    functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    functionVersion: process.env.AWS_LAMBDA_FUNCTION_VERSION,
    memoryLimitInMB: process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE,
    invokedFunctionArn: functionArn,
    getRemainingTimeInMillis: () => deadline - RealDate.now(),
  });
}

/** @param {import('./instance.ts').HostRequest} request */
async function answer(request) {
  offsetMs = request.offsetMs;
  const ending = await invoke(request).then(
    (result) => ({ result }),
    (error) => ({ error: String(error?.stack ?? error) }),
  );
  process.send?.({ ...ending, cpuMs: cpuMs() - earlierCpuMs, peakRssMb: peakRssMb(), importMs });
}

process.on(
  'message',
  (/** @type {import('./instance.ts').HostRequest | { setup: typeof setup }} */ message) =>
    'setup' in message ? becomeInstance(message.setup) : answer(message),
);
process.on('disconnect', () => process.exit());
