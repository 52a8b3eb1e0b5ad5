import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AwsError, BrokenConnection } from '../../local/aws/call.ts';
import { seededRandom, shuffled } from '../../local/random.ts';
import { OUTCOMES } from '../../shared/engine/outcome.ts';
import { isWrite, startWorld } from '../world.ts';

// A longer campaign: SEED=7 RUNS=200 npm test -- convergence
const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.RUNS ?? 6);

const IDS = ['ab', 'aB', 'Ab', 'AB', 'cd', 'CD'];
const FAULTS_PER_RUN = 8;

// Few values, so that a record often returns to one that it had before.
const change = fc.oneof(
  { weight: 6, arbitrary: fc.record({ Title: fc.constantFrom('Buyer', 'Chief', null) }) },
  { weight: 2, arbitrary: fc.record({ LastName: fc.constantFrom('Okafor', 'Lindqvist') }) },
  { weight: 2, arbitrary: fc.record({ Phone: fc.constantFrom('100', '200', null) }) },
  { weight: 2, arbitrary: fc.record({ Status: fc.constantFrom('Active', 'Inactive') }) },
  { weight: 1, arbitrary: fc.record({ Description: fc.constantFrom('unmapped', null) }) },
  { weight: 1, arbitrary: fc.constant('remove') },
);
const history = fc.array(fc.tuple(fc.constantFrom(...IDS), change), { minLength: 40, maxLength: 60 });

/** Plays a history into Reltio, and keeps its own account of what Salesforce should end with. */
function player(world, prefix, steps) {
  const entities = new Map();
  const removed = new Set();
  const left = [...steps];

  function apply(id, step) {
    if (removed.has(id)) return;
    if (step === 'remove') {
      if (entities.delete(id)) world.reltio.remove(id);
      else return;
      removed.add(id);
      return;
    }
    const entity = { LastName: 'Okafor', Title: 'Buyer', Phone: null, ...entities.get(id), ...step };
    entities.set(id, entity);
    world.put(id, { ...entity, Phone: entity.Phone && { Type: 'Work', Number: entity.Phone } });
  }

  return {
    isOver: () => left.length === 0,
    /** Takes the next step, on an entity that `text` names if there is one: that is where races are. */
    step(text = '') {
      const [name, step] = left.shift() ?? [];
      const isNamed = (id) => text.includes(`${id}"`) || text.includes(world.contact(id)?.Id);
      if (step) apply([...entities.keys()].find(isNamed) ?? prefix + name, step);
    },
    expected: () =>
      [...entities]
        .filter(([, { Status }]) => Status !== 'Inactive')
        .map(([id, { LastName, Title, Phone }]) => ({ id, LastName, Title, Phone })),
  };
}

/** Holds Reltio's events back, and lets them go late, shuffled and sometimes twice. */
function unreliableStream({ pipeline }) {
  const send = pipeline.sendEvents.bind(pipeline);
  const stream = {
    held: [],
    sent: 0,
    release(random, share) {
      const events = shuffled(stream.held.splice(0), random);
      const going = events.splice(0, Math.ceil(events.length * share));
      stream.held.push(...events, ...going.filter(() => share < 1 && random() < 0.3));
      stream.sent += going.length;
      send(going);
    },
  };
  pipeline.sendEvents = (events) => stream.held.push(...events);
  return stream;
}

function injectFaults({ pipeline, reltio, salesforce }, random, onCall, sparesIntake) {
  let left = FAULTS_PER_RUN;
  const strikes = (chance) => random() < chance && left-- > 0;
  const pick = (choices) => choices[Math.floor(random() * choices.length)];

  const onVendorCall = async (request) => {
    const isSave = isWrite(request);
    onCall(isSave ? String(request.body) : '');
    // Slow writes give another worker time to overtake, if it is allowed to.
    if (isSave) await new Promise((resolve) => setTimeout(resolve, random() * 60));
    if (!strikes(isSave ? 0.3 : 0.05)) return undefined;
    const fault = pick([
      'lose-response',
      'lose-response',
      'cut-response',
      'land-late',
      'kill',
      { status: 503 },
    ]);
    if (fault !== 'kill') return fault;
    await pipeline.kill('deliver');
    return pick(['lose-response', 'land-late']);
  };
  reltio.server.intercept = onVendorCall;
  salesforce.server.intercept = onVendorCall;

  pipeline.intercept = async ({ functionName }, proceed) => {
    const isSpared = /sweep/i.test(functionName) || (sparesIntake && /intake/i.test(functionName));
    if (isSpared || !strikes(0.03)) return proceed();
    const fault = pick(['kill-before', 'kill-after', 'kill-after', 'lose-response', 'throttle']);
    if (fault === 'throttle') throw new AwsError('ThrottlingException');
    if (fault !== 'kill-before') await proceed();
    if (fault !== 'lose-response') await pipeline.kill(functionName);
    throw new BrokenConnection();
  };
}

async function countInputs(world) {
  const { syncs, pending } = await world.status();
  expect({ pending, ...syncs.contacts }).toMatchObject({ pending: 0, failed: 0, held: 0, waiting: 0 });
  return OUTCOMES.reduce((sum, outcome) => sum + syncs.contacts[outcome], 0);
}

test('any history, under any faults, leaves Salesforce equal to the mapping of Reltio', {
  timeout: numRuns * 30_000,
}, async () => {
  const world = await startWorld({ crm: { shards: 2, maxRetries: 20 }, sync: { onFilterExit: 'delete' } });
  const { pipeline, reltio, salesforce } = world;
  const stream = unreliableStream(world);
  let run = 0;

  const property = fc.asyncProperty(history, fc.nat(), async (steps, faultSeed) => {
    const prefix = `run${run++}x`;
    const random = seededRandom(faultSeed);
    const source = player(world, prefix, steps);
    const sparesIntake = run % 3 !== 0;
    const inputsBefore = (await countInputs(world)) - stream.sent;

    injectFaults(
      world,
      random,
      (text) => {
        if (text || random() < 0.3) source.step(text);
        stream.release(random, 0.5);
      },
      sparesIntake,
    );
    while (!source.isOver()) {
      for (let count = 0; count < 4; count++) source.step();
      stream.release(random, 0.7);
      await pipeline.idle();
    }

    pipeline.intercept = reltio.server.intercept = salesforce.server.intercept = undefined;
    const drain = async () => {
      do {
        stream.release(random, 1);
        await world.sweep();
      } while (stream.held.length > 0 || (await world.status()).pending > 0);
    };
    await pipeline.idle();
    await Promise.all([reltio, salesforce].map(({ server }) => server.landLateRequests()));
    await drain();
    pipeline.clock.advance(11 * 60_000);
    await drain();

    const byId = (a, b) => (a.id < b.id ? -1 : 1);
    const records = world.contacts().filter((record) => record.Reltio_Id__c.startsWith(prefix));
    const stored = records.map(({ Reltio_Id__c: id, LastName, Title, Phone }) => ({
      id,
      LastName,
      Title,
      Phone,
    }));
    expect(stored.sort(byId)).toEqual(source.expected().sort(byId));
    for (const { Id, Reltio_Id__c: id } of records) expect(world.links(id)).toEqual([Id]);

    // An event that a dying intake had passed on comes again, as a new input.
    const surplus = (await countInputs(world)) - inputsBefore - stream.sent;
    if (sparesIntake) expect(surplus).toBe(0);
    else expect(surplus).toBeGreaterThanOrEqual(0);
  });

  await fc.assert(property, { seed, numRuns, endOnFailure: true });
});
