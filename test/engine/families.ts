import * as fc from 'fast-check';
import { expect } from 'vitest';

const name = fc.constantFrom('ab', 'aB', 'Ab', 'cd', 'CD');
export const step = (kind, weight, more = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), one: name, other: name, ...more }),
});

export const reltioSteps = [
  step('edit', 5, { change: fc.record({ numbers: fc.subarray(['1', '2', '3']) }) }),
  step('edit', 2, { change: fc.record({ Name: fc.constantFrom('North', 'South') }) }),
  step('edit', 1, { change: fc.record({ Status: fc.constantFrom('Active', 'Active', 'Inactive') }) }),
  step('merge', 3),
  step('unmerge', 2),
  step('relate', 4, { type: fc.constantFrom('Subsidiary', 'Partner') }),
  step('unrelate', 1),
  step('remove', 1),
];

/** Nothing but people in Salesforce ever give such a value. */
const isTyped = (value) => value.startsWith('typed');

/** Plays one history of companies, and checks where it ends. `playOther` gets the steps that are not Reltio's. */
export function startFamilies(world, prefix, steps, playOther = undefined) {
  const { reltio, salesforce } = world;
  /** What the source system says of each entity that it made, whatever that has been merged into. */
  const origins = new Map();
  const left = [...steps];
  const winnerOf = (id) => reltio.entity(id)?.uri.slice('entities/'.length);
  const relationIds = () => ['Subsidiary', 'Partner'].flatMap((type) => reltio.relationIds(type));
  const earlier = new Set([
    ...['Account', 'Phone__c', 'Partnership__c'].flatMap((object) =>
      salesforce.records(object).map(({ Id }) => Id),
    ),
    ...reltio.ids('Organization'),
    ...relationIds(),
  ]);
  const isOfThisRun = (id) => !earlier.has(id);
  /** A person's record that lost its account before it was ever polled is not Goldline's to remove. */
  const isStray = (row) => !row.Reltio_Id__c && [row.Account__c, row.From__c, row.To__c].includes(null);
  const ofThisRun = (object) =>
    salesforce.records(object).filter((row) => isOfThisRun(row.Id) && !isStray(row));

  function edit(id, change) {
    if (origins.has(id) && !winnerOf(id)) return;
    const origin = { Name: 'North', Status: 'Active', numbers: ['1'], ...origins.get(id), ...change };
    origins.set(id, origin);
    world.company(id, origin.numbers, { Name: origin.Name, Status: origin.Status });
  }

  function play(next) {
    const { kind, one, other, change, type } = next;
    const [a, b] = [prefix + one, prefix + other];
    if (kind === 'edit') return edit(a, change);
    for (const id of [a, b]) if (!origins.has(id)) edit(id, {});
    const [start, end] = [winnerOf(a), winnerOf(b)];
    if (kind.startsWith('salesforce')) {
      playOther(next, ofThisRun);
    } else if (kind === 'unmerge') {
      const loser = [...origins.keys()].find((id) => winnerOf(id) && winnerOf(id) !== id);
      if (loser) reltio.unmerge(loser);
    } else if (kind === 'unrelate') {
      const id = relationIds().find(isOfThisRun);
      if (id) reltio.unrelate(id);
    } else if (start && end && start !== end) {
      if (kind === 'merge') reltio.merge(start, end);
      if (kind === 'remove') reltio.remove(start);
      if (kind === 'relate')
        reltio.relate({ type, start, end, attributes: type === 'Partner' ? { Tier: 'Gold' } : {} });
    }
  }

  const operational = (id, attribute) =>
    (reltio.entity(id).attributes[attribute] ?? [])
      .filter(({ ov }) => ov)
      .map(({ value }) => value.Number?.[0].value ?? value)
      .sort();

  function checkAccount(key, members, owners) {
    const { Id, Name, Owner_Account__c } = world.account(key);
    expect(Name).toBe(operational(key, 'Name')[0]);
    if (!isTyped(Name))
      expect(
        members.map((origin) => origin.Name),
        'no copy outlives its origin',
      ).toContain(Name);
    expect(world.linksTo(key, 'Account')).toEqual([Id]);

    const given = new Set(members.flatMap((origin) => origin.numbers));
    const numbers = [...given, ...operational(key, 'Phone').filter(isTyped)].sort();
    expect(world.phonesOf(key), `phones of ${key}`).toEqual(numbers);
    expect(world.linksTo(key, 'Phone__c')).toHaveLength(numbers.length);
    expect(owners.length > 0 ? owners : [null], `owner of ${key}`).toContain(Owner_Account__c);
    return numbers.length;
  }

  function check() {
    const families = Map.groupBy([...origins.keys()].filter(winnerOf), winnerOf);
    const isWanted = (key) =>
      operational(key, 'Status')[0] !== 'Inactive' && operational(key, 'Name').length > 0;
    const keys = reltio.ids('Organization').filter(isOfThisRun).filter(isWanted).sort();
    expect(
      ofThisRun('Account')
        .map(({ Reltio_Id__c }) => Reltio_Id__c)
        .sort(),
      'accounts',
    ).toEqual(keys);

    const idOf = ({ objectURI }) => world.account(objectURI.slice('entities/'.length))?.Id;
    const ends = (type) =>
      reltio
        .relationIds(type)
        .filter(isOfThisRun)
        .map((id) => reltio.relation(id))
        .filter(({ crosswalks }) => crosswalks.some(({ deleteDate }) => !deleteDate))
        .map(({ startObject, endObject }) => [idOf(startObject), idOf(endObject)])
        .filter(([start, end]) => start && end);

    let phones = 0;
    for (const key of keys) {
      const members = (families.get(key) ?? []).map((id) => origins.get(id));
      const owners = ends('Subsidiary').flatMap(([start, end]) =>
        end === world.account(key).Id ? [start] : [],
      );
      phones += checkAccount(key, members, owners);
    }
    expect(ofThisRun('Phone__c'), 'orphans').toHaveLength(phones);
    const junctions = ofThisRun('Partnership__c').map(({ From__c, To__c }) => [From__c, To__c]);
    expect(junctions.sort(), 'partnerships').toEqual(ends('Partner').sort());
  }

  return { isOver: () => left.length === 0, step: () => left.length > 0 && play(left.shift()), check };
}
