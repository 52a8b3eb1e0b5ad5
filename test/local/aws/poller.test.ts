import { describe, expect, it, vi } from 'vitest';
import { allow, arn, startStack } from './stack.ts';

const LOG_BODIES = 'log(Records.map((record) => record.body));';
const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));
const sending = { grants: [allow('sqs:SendMessage', arn('Queue'))] };

describe('an event source', () => {
  it('gives records the attributes that AWS gives, on the skipped clock', async () => {
    const { aws, sendWith, logged } = await startStack('log(Records[0]);', { fifo: true });
    aws.clock.advance(86_400_000);
    const MessageAttributes = { kind: { DataType: 'String', StringValue: 'hint' } };
    await sendWith({ MessageGroupId: 'g', MessageDeduplicationId: 'd', MessageAttributes });
    await aws.idle();

    const [record] = logged();
    expect(record).toMatchObject({
      body: 'x',
      eventSourceARN: 'arn:aws:sqs:us-east-1:000000000000:Queue.fifo',
      attributes: { ApproximateReceiveCount: '1', MessageGroupId: 'g' },
      messageAttributes: { kind: { dataType: 'String', stringValue: 'hint' } },
    });
    expect(Number(record.attributes.SentTimestamp)).toBeGreaterThan(Date.now() + 86_000_000);
  });

  it('repeats only the reported failures, then dead-letters them', async () => {
    const { aws, send, logged, deadBodies } = await startStack(`${LOG_BODIES}
      const bad = Records.filter((record) => record.body === 'bad');
      return { batchItemFailures: bad.map((record) => ({ itemIdentifier: record.messageId })) };`);
    send('good', 'bad');
    await aws.idle();
    expect(logged().flat().sort()).toEqual(['bad', 'bad', 'bad', 'good']);
    expect(deadBodies()).toEqual(['bad']);
  });

  it.each([
    ['names an unknown id', "return { batchItemFailures: [{ itemIdentifier: 'nobody' }] };", 'unknown id'],
    ['throws', "throw new Error('broken');", 'broken'],
    ['crashes', "Promise.reject(new Error('unhandled')); await sleep(9000);", 'Error: unhandled'],
  ])('fails the whole batch when the handler %s', async (_, body, reason) => {
    const { aws, send, errors, deadBodies } = await startStack(body);
    send('a', 'b');
    await aws.idle();
    expect(deadBodies().sort()).toEqual(['a', 'b']);
    expect(errors()).toEqual(Array(3).fill(expect.stringContaining(reason)));
  });

  it('fills batches and runs no more at once than the maximum concurrency', async () => {
    const { aws, send, logged } = await startStack('log([process.pid, Records.length]);');
    aws.pause();
    send(...numbers(100));
    await aws.idle();
    expect(logged()).toEqual([]);
    aws.resume();
    await aws.idle();
    expect(logged().map(([, size]) => size)).toEqual(Array(10).fill(10));
    expect(new Set(logged().map(([pid]) => pid)).size).toBe(2);
  });

  it('ends a batch at 6 MB', async () => {
    const { aws, send, logged } = await startStack('log(Records.length);');
    send(...Array(8).fill('x'.repeat(1_000_000)));
    await aws.idle();
    expect(logged().sort()).toEqual([2, 6]);
  });

  it('sends a full batch at once, the rest when the window ends, and holds a lone message longer', async () => {
    const mapping = { BatchSize: 50, MaximumBatchingWindowInSeconds: 1 };
    const options = { skipWaits: false, quietQueueWaitMs: 1300 };
    const body = 'log([Records.length, Date.now() - Records[0].attributes.SentTimestamp]);';
    const [busy, quiet] = [
      await startStack(body, { mapping }, options),
      await startStack(body, { mapping }, options),
    ];
    busy.send(...numbers(51));
    quiet.send('lone');
    expect([busy, quiet].map(({ aws }) => aws.usage)).toEqual([{}, {}]);
    await vi.waitFor(() => expect(busy.aws.usage.worker?.invocations).toBe(1), { interval: 1 });
    await Promise.all([busy.aws.idle(), quiet.aws.idle()]);

    expect(busy.logged().map(([size]) => size)).toEqual([50, 1]);
    expect(busy.logged()[1][1]).toBeGreaterThanOrEqual(1000);
    expect(quiet.logged()[0][1]).toBeGreaterThanOrEqual(1300);
  });

  it('uses up receive counts while the function is throttled', async () => {
    const { aws, send, logged } = await startStack('log(Records[0].attributes.ApproximateReceiveCount);');
    aws.throttle('worker', 2);
    send('a');
    await aws.idle();
    expect(logged()).toEqual(['3']);
  });

  it('stops a chain after 16 invocations', async () => {
    const body = "await sqs('SendMessage', { MessageBody: String(Number(Records[0].body) + 1) });";
    const { aws, send, deadBodies } = await startStack(body, sending);
    send('1');
    await aws.idle();
    expect(deadBodies()).toEqual(['17']);
  });

  it('skips the clock over a delay, once for messages that wait together', async () => {
    const body = `
      if (!Records) for (const _ of [1, 2, 3]) await sqs('SendMessage', { MessageBody: 'x', DelaySeconds: 900 });
      for (const record of Records ?? []) log(new Date() - record.attributes.SentTimestamp >= 900_000);`;
    const { aws, logged } = await startStack(body, sending);
    await aws.invoke('worker');
    await aws.idle();
    expect(logged()).toEqual([true, true, true]);
    expect(aws.clock.offsetMs).toBeGreaterThan(890_000);
    expect(aws.clock.offsetMs).toBeLessThan(905_000);
  });

  it('brings back the messages that a killed handler received by itself', async () => {
    const { aws, send, logged } = await startStack(`
      if (Records) return log(Records.map((record) => record.attributes.ApproximateReceiveCount));
      await sqs('ReceiveMessage', { MaxNumberOfMessages: 10 });`);
    aws.intercept = async (_, proceed) => {
      await proceed();
      return { killed: await aws.kill('worker') };
    };
    aws.pause();
    send('a', 'b');
    await expect(aws.invoke('worker')).rejects.toThrow('Killed');
    aws.resume();
    await aws.idle();
    expect(logged()).toEqual([['2', '2']]);
  });

  it("names the stuck queue and the handler's error when it does not become idle", async () => {
    const { aws, send, errors } = await startStack("throw new Error('broken');", {}, { skipWaits: false });
    send('a');
    await vi.waitFor(() => expect(errors()).toHaveLength(1), 10_000);
    await expect(aws.idle(20)).rejects.toThrow(/Queue: .*"inFlight":1.*\nworker: Error: broken/);
  });
});

describe('a FIFO event source', () => {
  const sendAll = async (sendWith, bodies) => {
    for (const body of bodies) {
      await sendWith({ MessageBody: body, MessageGroupId: body[0], MessageDeduplicationId: body });
    }
  };

  it('takes all it can of one group, then others', async () => {
    const { aws, sendWith, logged } = await startStack(LOG_BODIES, { fifo: true });
    aws.pause();
    await sendAll(sendWith, ['a1', 'b1', 'a2', 'a1', 'b2', 'a3']);
    aws.resume();
    await aws.idle();
    expect(logged()).toEqual([['a1', 'a2', 'a3', 'b1', 'b2']]);
  });

  it('keeps a group to one worker and in order, through a skipped clock and a crash', async () => {
    const body = `${LOG_BODIES}
      const [{ body, attributes }] = Records;
      if (body === 'a1' && attributes.ApproximateReceiveCount === '1') await sleep(20_000);`;
    const { aws, sendWith, logged } = await startStack(body, { fifo: true });
    await sendAll(sendWith, ['a1']);
    await vi.waitFor(() => expect(logged()).toEqual([['a1']]), 10_000);
    aws.clock.advance(3_600_000);
    await sendAll(sendWith, ['a2', 'a3', 'b1']);
    await vi.waitFor(() => expect(aws.queue(aws.outputs.Queue).size).toBe(3), 10_000);

    expect(await aws.kill()).toBe(1);
    await aws.idle();
    expect(logged()).toEqual([['a1'], ['b1'], ['a1', 'a2', 'a3']]);
  });
});
