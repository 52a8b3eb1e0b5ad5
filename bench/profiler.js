// Runs inside a handler's process. It is JavaScript so that stripping types does not show in a profile.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';

/**
 * Writes one CPU profile for each invocation, since an instance is killed with no chance to write.
 * @param {(event: unknown, context: object) => Promise<unknown>} handler
 * @param {string} pathPrefix
 * @returns {typeof handler}
 */
export function profiled(handler, pathPrefix) {
  const session = new Session();
  session.connect();
  let invocations = 0;
  return async (event, context) => {
    await session.post('Profiler.enable');
    await session.post('Profiler.start');
    const result = await handler(event, context);
    const { profile } = await session.post('Profiler.stop');
    writeFileSync(`${pathPrefix}-${process.pid}-${++invocations}.cpuprofile`, JSON.stringify(profile));
    return result;
  };
}
