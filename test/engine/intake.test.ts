import { expect, test } from 'vitest';
import { Intake } from '../../shared/engine/flow/intake.ts';
import { MalformedInput } from '../../shared/engine/source.ts';
import { coalesce } from '../../shared/engine/stack/hint.ts';

/** Each body is a key, whose first letter is its group. */
function read({ body }) {
  if (body === 'bad') throw new MalformedInput('It is bad.');
  return [{ sync: 'contacts', key: body.trim() }];
}

async function takeIn(bodies, send = async () => undefined) {
  const waiting = bodies.map((body, at) => ({ body, receiptHandle: `r${at}`, sentAt: at }));
  const seen = { sends: [], kept: [], deleted: [], mostReceiving: 0 };
  let receiving = 0;
  const services = {
    catalog: { sourceConnector: () => ({ events: () => read }), connection: () => ({}), syncsAt: () => [] },
    resources: { eventQueues: { mdm: { url: 'events' } } },
    dispatcher: {
      addressOf: ({ key }) => ({ target: 'crm', group: key[0] }),
      async send(hints) {
        if (hints.length === 0) return;
        await send();
        seen.sends.push({ hints: coalesce(hints), waiting: waiting.length });
      },
    },
    queues: {
      async receive() {
        seen.mostReceiving = Math.max(seen.mostReceiving, ++receiving);
        await new Promise(setImmediate);
        receiving--;
        return waiting.splice(0, 10);
      },
      delete: async (_url, handles) => seen.deleted.push(...handles),
    },
    deadLetters: { keep: async (_name, { body }) => seen.kept.push(body), purge: async () => undefined },
    table: { add: async () => undefined, put: async () => undefined, putAll: async () => undefined },
    telemetry: { count: () => undefined, info: () => undefined },
  };
  const error = await new Intake(services, 'mdm').handle(waiting.splice(0, 10)).catch((thrown) => thrown);
  return { ...seen, error };
}

const keys = (count, group) => Array.from({ length: count }, (_, index) => group + index);

test("a group's message leaves as soon as it is full, and the rest when the backlog is through", async () => {
  const bodies = [...keys(300, 'b'), ...keys(600, 'a'), 'bad', ...keys(1500, 'a')];
  const { sends, kept, deleted, error } = await takeIn(bodies);
  expect(error).toBeUndefined();
  expect(sends.map(({ hints }) => hints.length)).toEqual([1000, 800]);
  expect(sends[0].hints.map(({ key }) => key)).toEqual(keys(1000, 'a'));
  expect(sends[0].waiting).toBeGreaterThan(0);
  const inputs = sends.flatMap(({ hints }) => hints).reduce((sum, hint) => sum + hint.inputs, 0);
  expect([inputs, kept, deleted.length]).toEqual([2400, ['bad'], bodies.length - 10]);
});

test('no event is deleted if a full message could not be sent', async () => {
  let sends = 0;
  const { deleted, error } = await takeIn(keys(1500, 'a'), async () => {
    if (sends++ === 0) throw new Error('Refused.');
  });
  expect([error.message, deleted]).toEqual(['Refused.', []]);
});

test.each([
  [15, 10_000, 8],
  [500, 10_000, 16],
  [30, 1_000_000, 1],
])('%i events of %i characters are received in %i calls at a time', async (events, length, calls) => {
  const { mostReceiving } = await takeIn(keys(events, 'a').map((key) => key.padEnd(length)));
  expect(mostReceiving).toBe(calls);
});
