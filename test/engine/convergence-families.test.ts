import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCampaign, timeout } from './campaign.ts';
import { startCompanies } from './companies.ts';

const name = fc.constantFrom('ab', 'aB', 'Ab', 'cd', 'CD');
const step = (kind, weight, more = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), one: name, other: name, ...more }),
});
const history = fc.array(
  fc.oneof(
    step('edit', 5, { change: fc.record({ numbers: fc.subarray(['1', '2', '3']) }) }),
    step('edit', 2, { change: fc.record({ Name: fc.constantFrom('North', 'South') }) }),
    step('edit', 1, { change: fc.record({ Status: fc.constantFrom('Active', 'Active', 'Inactive') }) }),
    step('merge', 3),
    step('unmerge', 2),
    step('relate', 4, { type: fc.constantFrom('Subsidiary', 'Partner') }),
    step('unrelate', 1),
    step('remove', 1),
  ),
  { minLength: 25, maxLength: 40 },
);

function startPlayer(world, prefix, steps) {
  const { reltio, salesforce } = world;
  /** What the source system says of each entity that it made, whatever that has been merged into. */
  const origins = new Map();
  const relations = [];
  const left = [...steps];
  const winnerOf = (id) => reltio.entity(id)?.uri.slice('entities/'.length);

  function edit(id, change) {
    if (origins.has(id) && !winnerOf(id)) return;
    const origin = { Name: 'North', Status: 'Active', numbers: ['1'], ...origins.get(id), ...change };
    origins.set(id, origin);
    world.company(id, origin.numbers, { Name: origin.Name, Status: origin.Status });
  }

  function play({ kind, one, other, change, type }) {
    const [a, b] = [prefix + one, prefix + other];
    if (kind === 'edit') return edit(a, change);
    for (const id of [a, b]) if (!origins.has(id)) edit(id, {});
    const [start, end] = [winnerOf(a), winnerOf(b)];
    if (kind === 'unmerge') {
      const loser = [...origins.keys()].find((id) => winnerOf(id) && winnerOf(id) !== id);
      if (loser) reltio.unmerge(loser);
    } else if (kind === 'unrelate') {
      const id = relations.find((relation) => reltio.relation(relation));
      if (id) reltio.unrelate(id);
    } else if (start && end && start !== end) {
      if (kind === 'merge') reltio.merge(start, end);
      if (kind === 'remove') reltio.remove(start);
      if (kind === 'relate')
        relations.push(
          reltio.relate({ type, start, end, attributes: type === 'Partner' ? { Tier: 'Gold' } : {} }),
        );
    }
  }

  const firstOv = (id, attribute) =>
    reltio
      .entity(id)
      .attributes[attribute].filter(({ ov }) => ov)
      .map(({ value }) => value)
      .sort()[0];
  const ofThisRun = (object) => salesforce.records(object).filter(({ Id }) => !earlier.has(Id));
  const earlier = new Set(
    ['Account', 'Phone__c', 'Partnership__c'].flatMap((object) =>
      salesforce.records(object).map(({ Id }) => Id),
    ),
  );

  function check() {
    const families = Map.groupBy([...origins.keys()].filter(winnerOf), winnerOf);
    const keys = [...families.keys()].filter((key) => firstOv(key, 'Status') !== 'Inactive').sort();
    expect(
      ofThisRun('Account')
        .map(({ Reltio_Id__c }) => Reltio_Id__c)
        .sort(),
      'accounts',
    ).toEqual(keys);

    const idOf = ({ objectURI }) => world.account(objectURI.slice('entities/'.length))?.Id;
    const live = relations.flatMap((id) => reltio.relation(id) ?? []);
    const ends = (type) =>
      live
        .filter((relation) => relation.type.endsWith(type))
        .map(({ startObject, endObject }) => [idOf(startObject), idOf(endObject)])
        .filter(([start, end]) => start && end);

    let phones = 0;
    for (const key of keys) {
      const { Id, Name, Owner_Account__c } = world.account(key);
      const members = families.get(key).map((id) => origins.get(id));
      expect(Name).toBe(firstOv(key, 'Name'));
      expect(
        members.map((origin) => origin.Name),
        'no copy outlives its origin',
      ).toContain(Name);
      expect(world.linksTo(key, 'Account')).toEqual([Id]);

      const numbers = [...new Set(members.flatMap((origin) => origin.numbers))].sort();
      expect(world.phonesOf(key), `phones of ${key}`).toEqual(numbers);
      expect(world.linksTo(key, 'Phone__c')).toHaveLength(numbers.length);
      phones += numbers.length;

      const owners = ends('Subsidiary').flatMap(([start, end]) => (end === Id ? [start] : []));
      expect(owners.length > 0 ? owners : [null], `owner of ${key}`).toContain(Owner_Account__c);
    }
    expect(ofThisRun('Phone__c'), 'orphans').toHaveLength(phones);
    const junctions = ofThisRun('Partnership__c').map(({ From__c, To__c }) => [From__c, To__c]);
    expect(junctions.sort(), 'partnerships').toEqual(ends('Partner').sort());
  }

  return { isOver: () => left.length === 0, step: () => left.length > 0 && play(left.shift()), check };
}

test('merges, unmerges, children and relations end converged and quiet, under any faults', {
  timeout,
}, async () => {
  const world = await startCompanies(
    { accounts: { onFilterExit: 'delete' } },
    { crm: { shards: 2, maxRetries: 20 } },
  );
  await runCampaign(world, history, (prefix, steps) => startPlayer(world, prefix, steps));
});
