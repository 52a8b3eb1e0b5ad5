import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runCampaign, timeout } from '../../engine/campaign.ts';
import { startWorld } from '../../world.ts';
import { CONSENT_SWITCHES, EMAIL } from './account.ts';

const IDS = ['ab', 'aB', 'Ab', 'cd', 'CD', 'e', 'f'];
const anyId = fc.constantFrom(...IDS);
const weighted = (weight, arbitrary) => ({ weight, arbitrary });

// `own` and `other` are each entity's alone. `shared` is everyone's, in either letter case.
const change = fc.oneof(
  weighted(6, fc.record({ Title: fc.constantFrom('Buyer', 'Chief', null) })),
  weighted(6, fc.record({ mailbox: fc.constantFrom('own', 'other', 'other', 'shared', 'SHARED') })),
  weighted(2, fc.record({ Status: fc.constantFrom('Active', 'Active', 'Inactive') })),
  weighted(2, fc.record({ optOut: fc.constantFrom('All Subscribers', 'News') })),
  weighted(1, fc.record({ mergeInto: anyId })),
  weighted(1, fc.constant({ remove: true })),
);
const history = fc.array(fc.tuple(anyId, change), { minLength: 30, maxLength: 45 });
const switches = fc.record(
  Object.fromEntries(
    Object.entries(CONSENT_SWITCHES).map(([name, ways]) => [name, fc.constantFrom(...ways)]),
  ),
);

const sync = (to, fields) => ({
  from: { connection: 'mdm', entityType: 'Contact' },
  to,
  filter: "Status != 'Inactive'",
  onFilterExit: 'delete',
  fields,
});
const values = { EmailAddress: 'Email.Email', Owner: 'LastName', Title: 'Title' };
const PARTS = {
  connections: {
    keyed: { ...EMAIL, maxRetries: 20 },
    plain: { ...EMAIL, maxRetries: 20, shards: 2, subscriberPrimaryKey: 'email-address' },
  },
  syncs: {
    contacts: sync({ connection: 'keyed', object: 'Subscriber' }, values),
    members: sync(
      { connection: 'keyed', object: 'ListSubscriber', list: 'News' },
      { EmailAddress: 'Email.Email' },
    ),
    mailboxes: sync({ connection: 'plain', object: 'Subscriber' }, values),
    addresses: sync(
      { connection: 'plain', object: 'ListSubscriber', list: 'News' },
      { EmailAddress: 'Email.Email' },
    ),
    rows: sync({ connection: 'plain', dataExtension: 'Guests', key: 'EmailAddress' }, values),
  },
};

const statusOn = (list, subscriber) => (list === 'News' ? subscriber.lists.News : subscriber.status);
const lower = (text) => text.toLowerCase();

/** Plays a history, and keeps its own account of who is live and who has opted out of what. */
function player(world, accounts, prefix, steps) {
  const entities = new Map();
  const gone = new Set();
  /** Ids and addresses that an opt-out may have spread between. */
  const circles = new Map();
  const optOuts = [];
  const left = [...steps];

  const addressOf = (id, { mailbox }) =>
    lower(mailbox) === 'shared'
      ? `${prefix}${mailbox}@example.com`
      : `${prefix}${mailbox}${IDS.indexOf(id.slice(prefix.length))}@example.com`;
  const subscriberOf = (name, id) =>
    name === 'plain'
      ? accounts.plain.subscriber(entities.get(id).address)
      : accounts.keyed.subscribers().find(({ subscriberKey }) => subscriberKey.split('~')[0] === id);
  function link(one, other) {
    const circle = new Set([one, other, ...(circles.get(one) ?? []), ...(circles.get(other) ?? [])]);
    for (const member of circle) circles.set(member, circle);
  }

  function optOut(id, list) {
    for (const [name, account] of Object.entries(accounts)) {
      const subscriber = subscriberOf(name, id);
      const isTheirs = subscriber?.attributes.Owner === id && subscriber.lists.News;
      if (!isTheirs || entities.get(id).Status === 'Inactive') continue;
      account.unsubscribe(subscriber.subscriberKey, { list });
      optOuts.push({ name, list, key: subscriber.subscriberKey, id, holder: id });
    }
  }

  function apply(id, step) {
    const winner = prefix + step.mergeInto;
    if (gone.has(id)) return;
    if (step.optOut) return void (entities.has(id) && optOut(id, step.optOut));
    if (step.remove || step.mergeInto) {
      if (!entities.has(id) || (step.mergeInto && (winner === id || !entities.has(winner)))) return;
      // A loser brings no values, so that the winner's survive.
      world.put(id, { LastName: null });
      if (step.remove) world.reltio.remove(id);
      else world.reltio.merge(winner, id);
      entities.delete(id);
      gone.add(id);
      if (step.remove) return;
      link(id, winner);
      for (const one of optOuts) if (one.holder === id) one.holder = winner;
      return;
    }
    const entity = { Title: 'Buyer', mailbox: 'own', Status: 'Active', ...entities.get(id), ...step };
    entity.address = addressOf(id, entity);
    entities.set(id, entity);
    link(id, lower(entity.address));
    // Someone who leaves a shared address to others has no subscriber left to take an opt-out from.
    if (entity.Status === 'Inactive')
      for (const one of optOuts) if (one.holder === id && one.name === 'plain') one.holder = '';
    world.put(id, { Title: entity.Title, Status: entity.Status, Email: { Email: entity.address } });
  }

  /** The API has no conditional write, so people opt out only while no call is under way. */
  function step(duringCall) {
    const [name, next] = left[0] ?? [];
    if (!next || (next.optOut && duringCall !== undefined)) return;
    left.shift();
    if (!next.optOut) return apply(prefix + name, next);
    void world.target.server.landLateRequests().then(() => apply(prefix + name, next));
  }

  function check() {
    const live = [...entities].filter(([, { Status }]) => Status === 'Active');
    const isOurs = (text) => text.startsWith(prefix);
    const mayBeOut = (id) => optOuts.some((one) => circles.get(one.id).has(id));
    const ownersOf = (address) => live.filter(([, one]) => lower(one.address) === lower(address));
    const valuesOf = ([id, { Title }]) => ({ Owner: id, Title });

    for (const { name, list, key, holder } of optOuts) {
      expect(statusOn(list, accounts[name].subscriber(key)), `${key} in ${name}`).toBe('Unsubscribed');
      if (!live.some(([id]) => id === holder)) continue;
      const heir = subscriberOf(name, holder);
      expect([heir.status, statusOn(list, heir)], `${holder} after ${key} in ${name}`).toContain(
        'Unsubscribed',
      );
    }
    for (const [id, entity] of live.filter(([one]) => !mayBeOut(one))) {
      const subscribed = { status: 'Active', lists: { News: 'Active' } };
      const { attributes, emailAddress, ...keyed } = subscriberOf('keyed', id);
      expect({ Title: null, ...attributes }).toEqual(valuesOf([id, entity]));
      expect(lower(emailAddress)).toBe(lower(entity.address));
      expect([keyed, subscriberOf('plain', id)], id).toMatchObject([subscribed, subscribed]);
    }
    for (const { subscriberKey, status, lists } of accounts.keyed.subscribers()) {
      if (!isOurs(subscriberKey) || live.some(([id]) => id === subscriberKey.split('~')[0])) continue;
      expect([status, lists.News], `${subscriberKey} stays only as an opt-out`).toContain('Unsubscribed');
    }
    for (const { emailAddress, status, lists } of accounts.plain.subscribers()) {
      if (!isOurs(emailAddress) || ownersOf(emailAddress).length > 0) continue;
      expect([status, lists.News], `${emailAddress} stays only as an opt-out`).toContain('Unsubscribed');
    }

    const rows = accounts.plain.rows('Guests').filter(({ EmailAddress }) => isOurs(EmailAddress));
    const addresses = new Set(live.map(([, { address }]) => lower(address)));
    expect(rows.map(({ EmailAddress }) => lower(EmailAddress)).sort()).toEqual([...addresses].sort());
    for (const { EmailAddress, ...row } of rows)
      expect(ownersOf(EmailAddress).map(valuesOf)).toContainEqual(row);
    expect(Object.values(accounts).flatMap(({ resubscribed }) => resubscribed)).toEqual([]);
  }
  return { isOver: () => left.length === 0, step, check };
}

test('any history, under any faults, leaves Marketing Cloud in step with Reltio and every opt-out in force', {
  timeout,
}, async () => {
  const world = await startWorld(PARTS);
  const [keyed, plain] = ['keyed', 'plain'].map((name) => world.pipeline.simulator('marketing-cloud', name));
  world.target = {
    server: {
      set intercept(interceptor) {
        keyed.server.intercept = plain.server.intercept = interceptor;
      },
      landLateRequests: () => Promise.all([keyed, plain].map(({ server }) => server.landLateRequests())),
    },
    isSave: ({ headers }) => /Create|Update|Delete/.test(headers.soapaction ?? ''),
    written: () => keyed.log.length + plain.log.length,
  };
  const start = (prefix, [steps, ways]) => {
    for (const account of [keyed, plain]) Object.assign(account.switches, ways);
    return player(world, { keyed, plain }, prefix, steps);
  };
  await runCampaign(world, fc.tuple(history, switches), start, 1);
});
