// The runtime of one function instance. It is JavaScript so that stripping types adds nothing to the
// instance's measured time and memory.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [file = '', exportName = '', functionArn] = process.argv.slice(2);
const RealDate = Date;
let offsetMs = 0;
let importMs = 0;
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

/** @param {import('./instance.ts').HostRequest} request */
async function invoke({ event, deadline }) {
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

process.on('message', async (/** @type {import('./instance.ts').HostRequest} */ request) => {
  offsetMs = request.offsetMs;
  const ending = await invoke(request).then(
    (result) => ({ result }),
    (error) => ({ error: String(error?.stack ?? error) }),
  );
  const { user, system } = process.cpuUsage();
  process.send?.({ ...ending, cpuMs: (user + system) / 1000, peakRssMb: peakRssMb(), importMs });
});
process.on('disconnect', () => process.exit());
