import { checkCompanies, type Origin } from './companies-check.ts';
import { companyUsers } from './company-users.ts';
import { MARK, type Play, type Scene, type Stage } from './scene.ts';

const IDS = ['firm1ab', 'firm1aB', 'firm1Ab', 'firm2cd', 'firm2CD'] as const;
const NAMES = [`North ${MARK}`, `South ${MARK}`] as const;
const NUMBERS = [`1 ${MARK}`, `2 ${MARK}`, `3 ${MARK}`] as const;
const RELATIONS = ['Subsidiary', 'Partner'] as const;

const organization = { connection: 'mdm', entityType: 'Organization' };
const relation = (relationType: string) => ({ connection: 'mdm', relationType });
const object = (name: string) => ({ connection: 'crm', object: name });
const keyed = (name: string) => ({ ...object(name), externalId: 'Reltio_Id__c' });

const TO_SALESFORCE = {
  accounts: {
    from: organization,
    to: keyed('Account'),
    filter: "Status != 'Inactive'",
    onFilterExit: 'delete',
    fields: { Name: 'Name' },
  },
  phones: {
    from: { ...organization, each: 'Phone' },
    to: keyed('Phone__c'),
    parent: { sync: 'accounts', field: 'Account__c' },
    deleteRelatedObjects: true,
    fields: { Number__c: 'Number' },
  },
  owners: {
    from: relation('Subsidiary'),
    to: object('Account'),
    start: { sync: 'accounts', field: 'Owner_Account__c' },
    end: { sync: 'accounts' },
  },
  partners: {
    from: relation('Partner'),
    to: keyed('Partnership__c'),
    start: { sync: 'accounts', field: 'From__c' },
    end: { sync: 'accounts', field: 'To__c' },
    fields: { Tier__c: 'Tier' },
  },
};

const TO_RELTIO = {
  accountEdits: { from: object('Account'), to: organization, fields: { Name: 'Name' } },
  phoneEdits: {
    from: object('Phone__c'),
    to: { ...organization, each: 'Phone' },
    parent: { sync: 'accountEdits', field: 'Account__c' },
    fields: { Number: 'Number__c', Type: { value: 'Work' } },
  },
  ownerEdits: {
    from: object('Account'),
    to: relation('Subsidiary'),
    start: { sync: 'accountEdits', field: 'Owner_Account__c' },
    end: { sync: 'accountEdits' },
  },
  partnerEdits: {
    from: object('Partnership__c'),
    to: relation('Partner'),
    start: { sync: 'accountEdits', field: 'From__c' },
    end: { sync: 'accountEdits', field: 'To__c' },
    fields: { Tier: 'Tier__c' },
  },
};

/** Accounts with children, a lookup and a junction, which merge and unmerge. Both ways, Salesforce's users join in. */
export function companies(ways: 'one way' | 'both ways'): Scene {
  const isBoth = ways === 'both ways';
  return {
    syncs: { ...TO_SALESFORCE, ...(isBoth && TO_RELTIO) },
    steps: 28,
    start: (stage) => play(stage, isBoth),
  };
}

function play(stage: Stage, isBoth: boolean): Play {
  const { dice, note } = stage;
  const reltio = stage.vendors.reltio();
  const origins = new Map<string, Origin>();
  const winnerOf = (id: string) => reltio.entity(id)?.uri.slice('entities/'.length);

  function edit(id: string, change: Partial<Origin>): void {
    if (origins.has(id) && !winnerOf(id)) return;
    const origin = { Name: NAMES[0], Status: 'Active', numbers: [NUMBERS[0]], ...origins.get(id), ...change };
    origins.set(id, origin);
    note(`${id} becomes ${JSON.stringify(origin)}`);
    const Phone = origin.numbers.map((number) => ({ Type: 'Work', Number: number }));
    reltio.put({ id, type: 'Organization', attributes: { Name: origin.Name, Status: origin.Status, Phone } });
  }

  function withTwo(what: string, act: (one: string, other: string) => unknown): void {
    const ids = [dice.pick(IDS), dice.pick(IDS)];
    for (const id of ids) if (!origins.has(id)) edit(id, {});
    const [one, other] = ids.map(winnerOf);
    if (!one || !other || one === other) return;
    note(`${what} ${one} ${other}`);
    act(one, other);
  }

  function withOne(what: string, ids: readonly string[], act: (id: string) => void): void {
    const id = dice.pick(ids);
    if (id === undefined) return;
    note(`${what} ${id}`);
    act(id);
  }

  const relate = (type: string) =>
    withTwo(type, (start, end) =>
      reltio.relate({ type, start, end, attributes: type === 'Partner' ? { Tier: `Gold ${MARK}` } : {} }),
    );
  const losers = () => [...origins.keys()].filter((id) => winnerOf(id) && winnerOf(id) !== id);
  const typed = new Map<string, string>();
  const inSalesforce = companyUsers(stage, typed);

  return {
    step: () =>
      dice.act([
        [5, () => edit(dice.pick(IDS), { numbers: dice.some(NUMBERS) })],
        [2, () => edit(dice.pick(IDS), { Name: dice.pick(NAMES) })],
        [1, () => edit(dice.pick(IDS), { Status: dice.pick(['Active', 'Active', 'Inactive']) })],
        [3, () => withTwo('merge', reltio.merge)],
        [2, () => withOne('unmerge', losers().slice(0, 1), reltio.unmerge)],
        [4, () => relate(dice.pick(RELATIONS))],
        [1, () => withOne('unrelate', RELATIONS.flatMap(reltio.relationIds), reltio.unrelate)],
        [1, () => withTwo('remove the first of', (one) => reltio.remove(one))],
        [isBoth ? 16 : 0, inSalesforce],
      ]),
    check: (oracle) => checkCompanies(oracle, stage.vendors, origins, typed),
  };
}
