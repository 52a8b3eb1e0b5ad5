import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { codeOf, startStack, templateOf } from './stack.ts';

/** `log` belongs to the handler's module, so its count shows whether that was loaded afresh. */
const REPORT = `
  if (event.spin) for (;;);
  log.runs = (log.runs ?? 0) + 1;
  return { pid: process.pid, runs: log.runs, env, cwd: process.cwd() };`;

// No two tests use one memory size, so that none gets another's spare process.
async function start(MemorySize, { Variables = {}, reuseProcesses = true } = {}) {
  const worker = { MemorySize, Environment: { Variables } };
  return (await startStack(REPORT, { worker }, { reuseProcesses })).aws;
}

async function runAndClose(...settings) {
  const aws = await start(...settings);
  const report = await aws.invoke('worker');
  await aws.close();
  return report;
}

describe('with reuseProcesses', () => {
  it("an instance takes an ended stack's process, with fresh code and only its own environment", async () => {
    const first = await runAndClose(601, { Variables: { FIRST: '1' } });
    const second = await runAndClose(601, { Variables: { SECOND: '2' } });
    expect(second).toMatchObject({ pid: first.pid, runs: 1, env: { SECOND: '2' } });
    expect(second.env).not.toHaveProperty('FIRST');
    expect(second.env.AWS_ACCESS_KEY_ID).not.toBe(first.env.AWS_ACCESS_KEY_ID);
    expect(second.cwd).not.toBe(first.cwd);
  });

  it('a deployment runs its own version of a file that is imported late, and misses one that is absent', async () => {
    const aws = await start(604);
    async function deployAndRun(files) {
      const code = codeOf("return [process.pid, (await import('./late.mjs')).default];");
      for (const [name, text] of Object.entries(files)) writeFileSync(join(code, name), text);
      await aws.deploy(templateOf({ worker: { MemorySize: 604 } }), code);
      return aws.invoke('worker');
    }
    const [pid, first] = await deployAndRun({ 'late.mjs': 'export default 1;' });
    expect([first, await deployAndRun({ 'late.mjs': 'export default 2;' })]).toEqual([1, [pid, 2]]);
    await expect(deployAndRun({})).rejects.toThrow('ERR_MODULE_NOT_FOUND');
  });

  it('a function with other memory, or a stack without the option, gets a process of its own', async () => {
    const reports = [
      await runAndClose(602),
      await runAndClose(640),
      await runAndClose(602, { reuseProcesses: false }),
    ];
    expect(new Set(reports.map(({ pid }) => pid)).size).toBe(3);
  });

  it('a restart is still cold, and a kill still ends the process', async () => {
    const aws = await start(603);
    await aws.invoke('worker');
    await aws.restart();
    const { pid, runs } = await aws.invoke('worker');
    expect(runs).toBe(1);
    const failure = aws.invoke('worker', { spin: true }).catch(String);
    expect(await aws.kill()).toBe(1);
    expect(await failure).toContain('Killed');
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});
