import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { OUTCOMES } from '../../shared/engine/outcome.ts';
import { startWorld } from '../world.ts';
import { runCampaign, timeout } from './campaign.ts';

const IDS = ['ab', 'aB', 'Ab', 'AB', 'cd', 'CD'];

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

async function countInputs(world) {
  const counts = await world.counts();
  return OUTCOMES.reduce((sum, outcome) => sum + counts[outcome], 0);
}

test('any history, under any faults, leaves Salesforce equal to the mapping of Reltio', {
  timeout,
}, async () => {
  const world = await startWorld({ crm: { shards: 2, maxRetries: 20 }, sync: { onFilterExit: 'delete' } });
  await runCampaign(world, history, async (prefix, steps) => {
    const source = player(world, prefix, steps);
    const inputsBefore = await countInputs(world);

    async function check({ events, sparesIntake }) {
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
      const surplus = (await countInputs(world)) - inputsBefore - events;
      if (sparesIntake) expect(surplus).toBe(0);
      else expect(surplus).toBeGreaterThanOrEqual(0);
    }
    return { ...source, check };
  });
});
