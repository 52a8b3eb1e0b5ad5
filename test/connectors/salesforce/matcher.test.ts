import { describe, expect, it } from 'vitest';
import { openOrg, skip, storyOf, tally, toContact } from './org.ts';

const matchOn = (...names) => ({
  sync: { matchOn: names, fields: Object.fromEntries(['LastName', ...names].map((name) => [name, name])) },
});

describe('matching on fields', () => {
  it('needs every field to be equal, ignores case, and never matches on a null', async () => {
    const { destination, insert, callsOf } = await openOrg(matchOn('LastName', 'Title'));
    const ada = insert("O'Hara \\ @{x}", { Title: 'Émir' });
    const twins = [insert('Bo', { Title: 'Cook' }), insert('BO', { Title: 'cook' })];
    insert('Bo', { Title: 'Émir' });
    insert('Cy');
    const records = [
      { LastName: "o'hara \\ @{X}", Title: 'éMIR' },
      { LastName: 'Bo', Title: 'Cook' },
      { LastName: 'Cy', Title: null },
      { LastName: '\ud800', Title: 'Cook' },
    ];
    const calls = await callsOf(async () =>
      expect(await destination.match(records)).toEqual([[ada], twins, [], []]),
    );
    expect(calls).toBe(1);
  });

  it('compares numbers, days, times, checkboxes and ids', async () => {
    const names = ['Score__c', 'Birthdate', 'Seen__c', 'DoNotCall', 'AccountId'];
    const { org, destination, insert } = await openOrg(matchOn(...names));
    const AccountId = org.insert('Account', { Name: 'A' });
    const values = {
      Score__c: 1234.5,
      Birthdate: '1990-01-02',
      Seen__c: '2027-01-01T10:00:00+01:00',
      AccountId,
    };
    const ids = [false, true].map((DoNotCall) => insert('a', { ...values, DoNotCall }));
    const records = [false, true].map((DoNotCall) => destination.convert({ ...values, DoNotCall }).fields);
    expect(await destination.match(records)).toEqual([[ids[0]], [ids[1]]]);
  });

  it('leaves out records that have a key, or that Goldline has only just made', async () => {
    const { destination, open, insert, write, upsert } = await openOrg(matchOn('LastName'));
    insert('Ada', { Key__c: 'other' });
    const [made] = await write([{ ...upsert('Ada', { Key__c: null }), operation: 'create' }]);
    expect(await destination.match([{ LastName: 'Ada' }])).toEqual([[]]);
    skip(16 * 60_000);
    expect(await (await open()).match([{ LastName: 'Ada' }])).toEqual([made.ids]);
  });

  it('finds a rare value beside one that fills the query', async () => {
    const { org, destination } = await openOrg(matchOn('LastName'));
    const insert = (LastName) => org.insert('Contact', { LastName }, { unchecked: true });
    for (let count = 0; count < 2100; count++) insert('Common');
    const rare = insert('Rare');
    const [many, one] = await destination.match([{ LastName: 'Common' }, { LastName: 'Rare' }]);
    expect([many.length, one]).toEqual([2000, [rare]]);
  });

  it('knows each way to write an id', async () => {
    const { destination } = await openOrg();
    expect(destination.spellings('001xx000000Ab1C')).toEqual([
      '001xx000000Ab1C',
      '001xx000000Ab1CAAS',
      '001XX000000AB1CAAS',
      '001xx000000ab1caas',
    ]);
    expect(destination.spellings('no id')).toEqual(['no id']);
  });
});

describe('a duplicate rule', () => {
  async function openWithRule(linkDuplicates, switches = {}) {
    const opened = await openOrg({ sync: toContact({ linkDuplicates }), switches });
    const titled = (Title, fields = {}) =>
      opened.org.insert('Contact', { LastName: 'Old', Title, ...fields });
    opened.org.duplicateRule = { object: 'Contact', fields: ['Title'], action: 'block' };
    return { ...opened, titled };
  }

  it.each([{}, { duplicateResultIsMisspelt: true, failureHaltsSiblings: true }])(
    'gives its one match, if that has no key (%o)',
    async (switches) => {
      const { org, write, upsert, titled } = await openWithRule(true, switches);
      titled('two');
      titled('two');
      titled('taken', { Key__c: 'other' });
      const id = titled('one');
      const results = await write(['two', 'taken', 'one'].map((Title) => upsert(Title, { Title })));
      expect(tally(results)).toEqual({ 'permanent DUPLICATES_DETECTED': 2, duplicate: 1 });
      expect(results[2].id).toBe(id);
      expect(results[0].failure.shared).toBe(false);
      expect(org.records('Contact')).toHaveLength(4);
    },
  );

  it('gives its match for a create, and for text that a composite call would misread', async () => {
    const { write, upsert, titled } = await openWithRule(true);
    const id = titled('@{x}');
    expect(await write([{ ...upsert('a', { Title: '@{x}' }), operation: 'create' }])).toMatchObject([{ id }]);
  });

  it.each([
    ['by default', undefined, 'new'],
    ['for a key that has its record', true, 'known'],
  ])('links nothing %s', async (_, linkDuplicates, key) => {
    const { write, upsert, titled } = await openWithRule(linkDuplicates);
    titled('one');
    titled('own', { Key__c: 'known' });
    expect((await write([upsert(key, { Title: 'one' })])).map(storyOf)).toEqual([
      'permanent DUPLICATES_DETECTED',
    ]);
  });
});
