import { expect, test } from 'vitest';
import { faultOn, startWorld } from '../../world.ts';
import { EMAIL } from './account.ts';

const from = { connection: 'mdm', entityType: 'Contact' };
const sync = (to, fields, more = {}) => ({ from, to: { connection: 'email', ...to }, fields, ...more });
const person = { EmailAddress: 'Email.Email', 'Last Name': 'LastName', Title: 'Title' };
const row = { Name: 'LastName', Title: 'Title' };
const byTitle = (prefix) => `'${prefix} ' + default(Title, 'None')`;

const syncs = {
  subscribers: sync({ object: 'Subscriber' }, person, {
    filter: "Title != 'Retired'",
    onFilterExit: 'delete',
  }),
  known: sync(
    { object: 'Subscriber', operation: 'update' },
    { SubscriberKey: 'Email.Email', Title: 'Title' },
  ),
  lists: sync({ object: 'List' }, { ListName: "'Friends of ' + LastName" }),
  members: sync({ object: 'ListSubscriber', list: 'News' }, { EmailAddress: 'Email.Email' }),
  leavers: sync(
    { object: 'ListSubscriber', list: 'Offers', operation: 'update' },
    { SubscriberKey: 'Email.Email' },
  ),
  guests: sync({ dataExtension: 'Guests', key: 'Id' }, row),
  scores: sync(
    { dataExtension: 'Scores', key: 'Email', operation: 'update' },
    { Email: 'Email.Email', ...row },
  ),
  log: sync({ dataExtension: 'Log' }, row),
  teams: sync({ template: 'Team', tableName: byTitle('Team'), key: 'Id' }, row),
  squads: sync({ template: 'Squad', tableName: byTitle('Squad'), key: 'Id', operation: 'update' }, row),
  visits: sync(
    { dataExtension: 'ScribeTemplate_Visits' },
    { ScribeDataExtensionName: byTitle('Visits'), ...row },
  ),
};

test('Reltio changes reach every kind of target in Marketing Cloud, and its outage holds up nothing else', {
  timeout: 120_000,
}, async () => {
  const world = await startWorld({ connections: { email: EMAIL }, syncs });
  const account = world.pipeline.simulator('marketing-cloud');
  const put = (id, name, Title) =>
    world.put(id, { LastName: name, Title, Email: { Email: `${name}@example.com` } });
  const counts = async (name) => (await world.status()).syncs[name];
  account.addSubscribers([{ emailAddress: 'ada@example.com', lists: ['Offers'] }]);
  account.putRows('Scores', [{ Email: 'ada@example.com' }]);
  account.addTable({
    ...account.tables().find(({ name }) => name === 'Squad'),
    name: 'Squad Buyer',
    customerKey: 's',
  });
  account.putRows('Squad Buyer', [{ Id: 'aB~2' }]);

  // Upserts create, updates only change what is there, and ids that differ by case stay two people.
  put('aB', 'ada', 'Buyer');
  put('Ab', 'bo', 'Chief');
  await world.idle();
  const ada = { Id: 'aB~2', Name: 'ada', Title: 'Buyer' };
  const bo = { Id: 'Ab~1', Name: 'bo', Title: 'Chief' };
  expect(account.subscriber('Ab~1')).toMatchObject({
    emailAddress: 'bo@example.com',
    status: 'Active',
    attributes: { 'Last Name': 'bo', Title: 'Chief' },
    lists: { News: 'Active' },
  });
  expect(account.subscriber('aB~2').lists.News).toBe('Active');
  expect(account.subscriber('ada@example.com')).toMatchObject({
    attributes: { Title: 'Buyer' },
    lists: { Offers: 'Unsubscribed' },
  });
  expect(account.subscriber('bo@example.com')).toBeUndefined();
  expect(account.lists().map(({ name }) => name)).toEqual(
    expect.arrayContaining(['Friends of ada', 'Friends of bo']),
  );
  expect(account.rows('Guests')).toEqual(expect.arrayContaining([ada, bo]));
  expect(account.rows('Scores')).toEqual([{ Email: 'ada@example.com', Name: 'ada', Title: 'Buyer' }]);
  expect(account.rows('Log')).toHaveLength(2);
  expect(['Team Buyer', 'Team Chief', 'Squad Buyer'].map((name) => account.rows(name))).toEqual([
    [ada],
    [bo],
    [ada],
  ]);
  expect(account.tables().map(({ name }) => name)).not.toContain('Squad Chief');
  expect(account.rows('Visits Chief')).toEqual([{ Name: 'bo', Title: 'Chief' }]);
  for (const name of ['known', 'leavers', 'scores', 'squads'])
    expect(await counts(name), name).toMatchObject({
      delivered: 1,
      filteredBy: { missing: expect.any(Number) },
    });

  // A change updates in place, a cleared value is cleared, and a row follows its table's name.
  put('Ab', 'bob', null);
  await world.idle();
  expect(account.subscriber('Ab~1').emailAddress).toBe('bob@example.com');
  expect(account.subscriber('Ab~1').attributes).toEqual({ 'Last Name': 'bob' });
  expect(account.lists().find(({ customerKey }) => customerKey === 'Ab~1').name).toBe('Friends of bob');
  const bob = { Id: 'Ab~1', Name: 'bob', Title: null };
  expect(account.rows('Guests')).toContainEqual(bob);
  expect([account.rows('Team Chief'), account.rows('Team None')]).toEqual([[], [bob]]);
  expect(account.rows('Log')).toHaveLength(3);

  // A delete removes what it may. Added rows, lists and opt-outs stay.
  account.unsubscribe('aB~2');
  for (const id of ['aB', 'Ab']) world.reltio.remove(id);
  await world.idle();
  expect(account.subscriber('Ab~1')).toBeUndefined();
  expect(account.subscriber('aB~2').status).toBe('Unsubscribed');
  expect(account.subscriber('aB~2').attributes).toEqual({});
  expect(
    ['Guests', 'Scores', 'Team Buyer', 'Team None', 'Squad Buyer'].flatMap((name) => account.rows(name)),
  ).toEqual([]);
  expect(account.rows('Log')).toHaveLength(3);
  expect(account.lists()).toHaveLength(5);

  // A row whose answer is lost is not added again.
  const isLogRow = ({ body }) => body.includes('<CustomerKey>Log<');
  account.server.intercept = faultOn(isLogRow, 'lose-response');
  put('c', 'cy', 'Buyer');
  await world.idle();
  expect(account.rows('Log')).toHaveLength(4);
  expect(await counts('log')).toMatchObject({ held: 1 });

  // While every call to Marketing Cloud hangs, Salesforce gets its record.
  const outage = Promise.withResolvers();
  account.server.intercept = () => outage.promise;
  put('d', 'di', 'Buyer');
  await expect.poll(() => world.contact('d'), { timeout: 20_000 }).toBeDefined();
  expect(account.subscriber('d')).toBeUndefined();
  account.server.intercept = undefined;
  outage.resolve(account.fault('maintenance'));
  await world.idle();
  await world.sweep();
  expect(account.subscriber('d').lists).toEqual({ News: 'Active' });

  // One sync's delete takes along another's membership, which that sync puts back.
  put('d', 'di', 'Retired');
  await world.idle();
  expect([account.subscriber('d').attributes, account.subscriber('d').lists]).toEqual([
    {},
    { News: 'Active' },
  ]);

  const unsettled = Object.entries((await world.status()).syncs).filter(
    ([, { failed, waiting }]) => failed || waiting,
  );
  expect([unsettled, account.resubscribed]).toEqual([[], []]);
});
