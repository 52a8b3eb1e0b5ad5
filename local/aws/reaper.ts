import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/** Reads `PID` and `-PID` lines, and kills the processes that are left when its input ends. */
const SCRIPT = `
const pids = new Set();
process.on('SIGINT', () => {});
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (line > 0 ? pids.add(+line) : pids.delete(-line)))
  .on('close', () => { for (const pid of pids) try { process.kill(pid, 'SIGKILL'); } catch {} });
`;

let reaper: Socket | undefined;

/** Ends `child` when this process ends, even if this one is killed while the child is stuck in a loop. */
export function endWithThisProcess(child: ChildProcess): void {
  if (!reaper) {
    const started = spawn(process.execPath, ['-e', SCRIPT], { stdio: ['pipe', 'ignore', 'ignore'], env: {} });
    started.unref();
    // If the reaper is gone, instances still end when their channel to this process closes.
    reaper = (started.stdin as Socket).unref().on('error', () => {});
  }
  reaper.write(`${child.pid}\n`);
  child.once('exit', () => reaper?.write(`-${child.pid}\n`));
}
