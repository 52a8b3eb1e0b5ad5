import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { allow, arn, codeOf, POLLING, startStack, templateOf } from './stack.ts';

describe('a deployment', () => {
  it.each([
    [
      'a standard dead-letter queue on a FIFO queue',
      { fifo: true, more: { Dead: { Type: 'AWS::SQS::Queue' } } },
      'both be FIFO',
    ],
    ['a visibility timeout below the timeout', { queue: { VisibilityTimeout: 19 } }, 'is shorter'],
    ['a large batch with no window', { mapping: { BatchSize: 11 } }, 'needs a batch window'],
    [
      'a window on a FIFO queue',
      { fifo: true, mapping: { MaximumBatchingWindowInSeconds: 1 } },
      'no batch window',
    ],
    ['a role that cannot poll', { mapping: { EventSourceArn: arn('Dead') } }, 'lacks sqs:ReceiveMessage'],
    [
      'an intrinsic function that is not emulated',
      { queue: { QueueName: { 'Fn::Base64': 'a' } } },
      'Fn::Base64',
    ],
  ])('refuses %s', async (_, shape, reason) => {
    await expect(startStack('', shape)).rejects.toThrow(reason);
  });

  it('stands in for a queue in another account, and leaves no URL that points at AWS', async () => {
    const EventSourceArn = 'arn:aws:sqs:eu-west-1:444455556666:theirs';
    const url = {
      'Fn::Join': ['', ['https://sqs.eu-west-1.', { Ref: 'AWS::URLSuffix' }, '/444455556666/theirs']],
    };
    const { aws, logged } = await startStack('log(Records?.[0].body ?? env.QUEUE);', {
      mapping: { EventSourceArn },
      grants: [allow(POLLING, EventSourceArn)],
      worker: { Environment: { Variables: { QUEUE: url } } },
    });
    await aws.invoke('worker');
    aws.send(logged()[0], ['arrived']);
    await aws.idle();
    expect(logged()).toEqual([`${aws.clientOptions.endpoint}/444455556666/theirs`, 'arrived']);
  });

  it('swaps code and environment the second time, and keeps messages and rows', async () => {
    const grants = [allow('dynamodb:*', arn('Table'))];
    const put = "await dynamodb('PutItem', { Item: { pk: { S: 'a' } } });";
    const { aws, send, logged } = await startStack(put, { grants });
    await aws.invoke('worker');
    aws.pause();
    send('waiting');

    const worker = { Environment: { Variables: { TABLE: { Ref: 'Table' }, VERSION: '2' } } };
    const code = codeOf("log([env.VERSION, Records[0].body, (await dynamodb('Scan')).Count]);");
    await aws.deploy(templateOf({ grants, worker }), code);
    aws.resume();
    await aws.idle();
    expect(logged()).toEqual([['2', 'waiting', 1]]);
  });

  it.each([
    [true, 1],
    [false, 0],
  ])('with schedules %s runs a due schedule %i times', async (schedules, runs) => {
    const Properties = { ScheduleExpression: 'rate(1 minute)', Targets: [{ Arn: arn('Worker') }] };
    const more = { Rule: { Type: 'AWS::Events::Rule', Properties } };
    const { aws, send, logged } = await startStack(
      "log(event['detail-type'] ?? 'polled');",
      { more },
      { schedules },
    );
    aws.clock.advance(600_000);
    send('a');
    await aws.idle();
    expect(logged().filter((kind) => kind === 'Scheduled Event')).toHaveLength(runs);
  });
});

describe('an instance', () => {
  it('stays warm until a restart, and reports its usage', async () => {
    const { aws } = await startStack('globalThis.runs = (globalThis.runs ?? 0) + 1; return runs;');
    const runs = [await aws.invoke('worker'), await aws.invoke('worker')];
    await aws.restart();
    expect([...runs, await aws.invoke('worker')]).toEqual([1, 2, 1]);
    expect(aws.usage.worker.invocations).toBe(3);
    expect(Math.min(...Object.values(aws.usage.worker))).toBeGreaterThan(0);
  });

  it("gets none of the host's environment", async () => {
    vi.stubEnv('AWS_SESSION_TOKEN', 'of the host');
    onTestFinished(() => vi.unstubAllEnvs());
    const { aws } = await startStack('return env;');
    const environment = await aws.invoke('worker');
    expect(environment).toMatchObject({ TABLE: 'Table', AWS_EC2_METADATA_DISABLED: 'true' });
    expect(Object.keys(environment).filter((name) => /SESSION|HOME|^PATH/.test(name))).toEqual([]);
  });

  it('is killed at its timeout, even in a loop', async () => {
    const { aws } = await startStack('for (;;);', { worker: { Timeout: 1 } });
    await expect(aws.invoke('worker')).rejects.toThrow('Timed out after 1 s');
  });

  it('ends when its parent is killed, even in a loop', async () => {
    const script = `
      import { LocalAws } from '${new URL('../../../local/aws/aws.ts', import.meta.url)}';
      const aws = new LocalAws({ onLog: ({ text }) => console.log(text) });
      await aws.deploy(${JSON.stringify(templateOf())}, ${JSON.stringify(codeOf('log(process.pid); for (;;);'))});
      await aws.invoke('worker');`;
    const parent = spawn(process.execPath, ['--input-type=module', '-e', script]);
    const pid = Number(await once(parent.stdout, 'data'));
    expect(process.kill(pid, 0)).toBe(true);
    parent.kill('SIGKILL');
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000);
  });
});
